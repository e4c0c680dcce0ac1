//! A record that this run holds.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::names::{self, Name};
use super::{TIDY_TIME, Topic, Work};
use crate::{Error, Fleet, Recovery, Result, locked};

const VERSION: u64 = 1;
/// How long Terraform gets to write a create's result to its state.
const LINGER: Duration = Duration::from_secs(1);
/// How long a create that has ended may wait to learn whether its work is still its own.
const CONFIRM_TIME: Duration = Duration::from_secs(5);

/// Every file of the store. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u64,
    content: T,
}

pub(crate) fn encode(content: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Envelope { version: VERSION, content }).unwrap_or_default()
}

pub(crate) fn decode<T: DeserializeOwned>(file: &impl ToString, bytes: &[u8]) -> Result<T> {
    let envelope = serde_json::from_slice::<Envelope<T>>(bytes).ok();
    let content = envelope.filter(|it| it.version == VERSION).map(|it| it.content);
    content.ok_or_else(|| unreadable(file.to_string()))
}

pub(super) fn unreadable(file: String) -> Error {
    let removal = format!("`maas PROFILE file delete {file}`");
    Error::UnreadableRecord { file, removal }
}

/// Dropping it leaves the work for whoever comes next, as a kill does.
pub struct Record<T> {
    work: T,
    held: Held,
}

pub(super) struct Held {
    fleet: Fleet,
    /// `None` once MAAS no longer has the record.
    name: Option<Name>,
}

impl Recovery<'_> {
    /// Returns once MAAS has the record.
    pub async fn begin<T: Work>(self, topic: Topic, work: T) -> Result<Record<T>> {
        let lease = &self.store().lease;
        let name =
            Name { kind: T::KIND.into(), topic, id: names::new_id(), run: lease.run.clone() };
        let write =
            async { Ok(self.fleet.client.files().put(&name.to_string(), encode(&work)).await?) };
        lease.hold(self.fleet, &name, write).await?;
        Ok(Record::new(self.fleet, name, work))
    }
}

impl<T: Work> Record<T> {
    pub(super) fn new(fleet: &Fleet, name: Name, work: T) -> Self {
        Self { work, held: Held { fleet: fleet.clone(), name: Some(name) } }
    }

    /// Returns once MAAS has the change. `fleet` gives the deadline.
    pub async fn update(&mut self, fleet: &Fleet, change: impl FnOnce(&mut T)) -> Result<()> {
        let mut changed = self.work.clone();
        change(&mut changed);
        let content = encode(&changed);
        if let Some(name) = self.held.name.as_ref().filter(|_| content != encode(&self.work)) {
            fleet.client.files().put(&name.to_string(), content).await?;
        }
        self.work = changed;
        Ok(())
    }

    /// The work is done. Fails if another run has taken it over, or may yet do it again.
    pub async fn finish(self) -> Result<()> {
        self.held.remove().await
    }

    /// The work's result is about to go into the state. The record stays a moment longer, since a
    /// kill before Terraform has written that would lose both. It may then outlive the run, so it
    /// must not let another run take the result.
    ///
    /// Fails only if another run has taken the work over. The result must then stay out of the state.
    pub async fn finish_with_state(self) -> Result<()> {
        let (fleet, held) = (self.held.fleet.detached(CONFIRM_TIME), self.held);
        if let Err(error @ maas::Error::Superseded) = fleet.client.pass_gate().await {
            return Err(error.into());
        }
        let ending = fleet.recovery().store().ending.clone();
        fleet.recovery().store().lingering.spawn(async move {
            ending.run_until_cancelled(tokio::time::sleep(LINGER)).await;
            if !(held.fleet.settings().cli_is_gone)()
                && let Err(error) = held.remove().await
            {
                tracing::warn!("cannot remove a recovery record: {error}");
            }
        });
        Ok(())
    }

    pub(super) fn into_held(self) -> Held {
        self.held
    }
}

impl Held {
    pub async fn remove(mut self) -> Result<()> {
        let (fleet, Some(name)) = (self.fleet.detached(TIDY_TIME), &self.name) else {
            return Ok(());
        };
        fleet.client.pass_gate().await?;
        fleet.recovery().store().lease.let_go(name);
        fleet.client.files().delete(&name.to_string()).await?;
        self.name = None;
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let (store, Some(name)) = (self.fleet.recovery().store(), self.name.take()) else { return };
        store.lease.let_go(&name);
        let mut index = locked(&store.index);
        index.taken.remove(&name.id);
        index.records.insert(name);
    }
}

impl<T> std::ops::Deref for Record<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.work
    }
}
