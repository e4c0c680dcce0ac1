//! The one store for unfinished work, in MAAS's files, so that any computer can finish it.
//!
//! A change of several steps writes a record before the first, and removes it after the last. The
//! record's name says whose it is, and that run's lease says whether it is still alive.

mod creating;
pub(crate) mod dir;
mod lease;
mod lives;
mod names;
mod power;
mod record;
mod released;
mod takeover;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(super) use creating::Creating;
pub use lease::DEFAULT_LEASE;
pub use lives::Life;
pub use names::{Topic, workspace};
pub use power::SavedPower;
pub use record::Record;
pub(crate) use record::{decode, encode};
pub use released::allocation_topic as released_allocation_topic;
pub use takeover::Left;

use self::lease::Lease;
use self::names::{Name, PREFIX};
use crate::{Error, Fleet, Result, Settings, locked};
use maas::Client;

/// For the store's own tidying, which goes on after a timeout or an interruption.
const TIDY_TIME: Duration = Duration::from_secs(20);

/// One kind of unfinished work. Its JSON is a stored format: fields may be added, never changed.
pub trait Work: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// One word, for the names of its records.
    const KIND: &'static str;
}

pub(super) struct Store {
    lease: Arc<Lease>,
    index: Mutex<Index>,
    /// When the last listing began. Whoever holds it is listing.
    listed: tokio::sync::Mutex<Option<Instant>>,
    /// What records said when they were last read.
    contents: tokio::sync::Mutex<BTreeMap<Name, Vec<u8>>>,
    lives: lives::Lives,
    /// Records that wait for Terraform to write its state.
    lingering: TaskTracker,
    ending: CancellationToken,
    recovered: tokio::sync::OnceCell<()>,
}

/// What MAAS has, apart from the records that this run holds.
#[derive(Default)]
struct Index {
    records: BTreeSet<Name>,
    /// The ids that this run is taking over, or has. A listing may still show their earlier names.
    taken: BTreeSet<String>,
    /// The other runs that have a lease, and have not been looked at for tidying.
    leases: BTreeSet<String>,
    /// Files of the store whose names mean nothing to this version.
    unknown_files: Vec<String>,
    unreadable: Option<Error>,
    released: BTreeMap<Name, released::File>,
}

impl Store {
    pub fn new(client: &Client, settings: &Settings) -> Self {
        Self {
            lease: Lease::guarding(client, settings.lease),
            index: Mutex::default(),
            listed: tokio::sync::Mutex::default(),
            contents: tokio::sync::Mutex::default(),
            lives: lives::Lives::default(),
            lingering: TaskTracker::new(),
            ending: CancellationToken::new(),
            recovered: tokio::sync::OnceCell::new(),
        }
    }
}

/// The store for unfinished work.
#[derive(Clone, Copy)]
pub struct Recovery<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl<'a> Recovery<'a> {
    fn store(self) -> &'a Store {
        &self.fleet.shared.store
    }

    /// This run's name, as other runs know it.
    pub(crate) fn run(self) -> String {
        self.store().lease.run.clone()
    }

    /// Lists the records, unless a listing has begun after `since`. With `None`, any will do.
    pub async fn list_records(self, since: Option<Instant>) -> Result<()> {
        let store = self.store();
        let mut listed = self.fleet.wait(|| "MAAS".into(), store.listed.lock()).await?;
        if listed.is_some() && *listed >= since {
            return Ok(());
        }
        let (began, own) = (Instant::now(), &store.lease.run);
        let files = self.fleet.client.files().list(PREFIX).await?;
        let released = released::find(self.fleet);
        let mut index = locked(&store.index);
        // Only this process knows which of its own records it has let go of.
        index.records.retain(|name| name.run == *own);
        index.unknown_files.clear();
        for file in files {
            match (Name::parse(&file), names::run_of_lease(&file)) {
                (Some(name), _) => index.records.extend(Some(name).filter(|it| it.run != *own)),
                (_, Some(run)) if listed.is_none() => index.leases.extend([run.to_owned()]),
                (_, Some(_)) => {}
                (None, None) => index.unknown_files.push(file),
            }
        }
        index.records.extend(released.keys().cloned());
        index.released = released;
        *listed = Some(began);
        Ok(())
    }

    /// Whether the last listing had a record that a live run is not known to be working on.
    pub fn has_record<T: Work>(self, topic: &Topic) -> bool {
        let names = self.names::<T>(Some(topic));
        names.iter().any(|name| !self.store().lives.was_alive(&name.run))
    }

    /// The file of a record in the last listing, whether or not its run is alive.
    pub(crate) fn file_of<T: Work>(self, topic: Option<&Topic>) -> Option<String> {
        self.names::<T>(topic).first().map(Name::to_string)
    }

    fn names<T: Work>(self, topic: Option<&Topic>) -> Vec<Name> {
        let is_it = |name: &&Name| name.kind == T::KIND && topic.is_none_or(|it| *it == name.topic);
        let index = locked(&self.store().index);
        index
            .records
            .iter()
            .filter(is_it)
            .filter(|it| !index.taken.contains(&it.id))
            .cloned()
            .collect()
    }

    /// Fails if the store holds a kind of record that a later version has added.
    pub async fn require_known_records(self) -> Result<()> {
        self.list_records(None).await?;
        let unknown = locked(&self.store().index).unknown_files.first().cloned();
        unknown.map_or(Ok(()), |file| Err(record::unreadable(file)))
    }

    /// Fails if this run has come across a record that it cannot read.
    pub fn require_readable_records(self) -> Result<()> {
        locked(&self.store().index).unreadable.clone().map_or(Ok(()), Err)
    }

    /// Runs `recovery` for the first caller. The others wait for that, and get `None`.
    pub async fn once_in_a_run<T>(self, recovery: impl Future<Output = T>) -> Option<T> {
        let mut outcome = None;
        self.store().recovered.get_or_init(|| async { outcome = Some(recovery.await) }).await;
        outcome
    }

    /// Removes the leases of dead runs that have no work left.
    pub async fn tidy_leases(self) -> Result<()> {
        self.list_records(None).await?;
        let runs = std::mem::take(&mut locked(&self.store().index).leases);
        for run in runs {
            self.tidy_lease(&run).await?;
        }
        Ok(())
    }

    async fn tidy_lease(self, run: &str) -> Result<()> {
        let has_work = locked(&self.store().index).records.iter().any(|name| name.run == run);
        if !has_work && self.life_of(run).await? == Life::Dead {
            self.fleet.client.files().delete(&names::lease(run)).await?;
            lives::remove_run_file(self.fleet, run);
        }
        Ok(())
    }

    /// Ends the run. What it has left unfinished can be taken over at once.
    pub async fn end(self) {
        let store = self.store();
        store.ending.cancel();
        store.lingering.close();
        store.lingering.wait().await;
        store.lease.end(&self.fleet.detached(TIDY_TIME)).await;
    }
}
