//! Holding a machine's tag and its window's record.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use super::marker::{Before, LEASE, Marker, tag_name};
use crate::guard::Access;
use crate::{Error, Fleet, Record, Result, SavedPower, Topic, Work, locked};
use maas::{SystemId, TagParams};

/// Long enough for another run that takes over the same tag to have written its own name.
const TAKEOVER_PAUSE: Duration = Duration::from_secs(1);

/// What must outlive a killed run, and cannot go into the tag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindowIntent {
    pub(super) system_id: SystemId,
    /// The name of the run, as in the tag's [`Marker`].
    pub(super) run: String,
    pub(super) power: Option<SavedPower>,
    /// What edits were about to create.
    pub(super) creating: BTreeSet<String>,
}

impl Work for WindowIntent {
    const KIND: &'static str = "window";
}

/// The tag and the record, held by this run. Dropping it without [`release`](Self::release) leaves
/// both for recovery, as a kill does.
pub(super) struct WindowLease {
    pub marker: Marker,
    tag: String,
    saved: Mutex<WindowIntent>,
    record: tokio::sync::Mutex<Option<Record<WindowIntent>>>,
    _renewal: AbortOnDropHandle<()>,
}

impl WindowLease {
    /// Creates the tag. `None` if another run has it.
    ///
    /// The record comes first, so that no tag is ever without one.
    pub async fn claim(
        access: &Access,
        earlier: Option<Record<WindowIntent>>,
        before: Option<Before>,
    ) -> Result<Option<Self>> {
        let is_new = earlier.is_none();
        let lease = Self::new(access, Marker::new(before), earlier).await?;
        let params = TagParams { name: Some(lease.tag.clone()), ..comment(&lease.marker) };
        let Err(error) = access.fleet.client.tags().create(&params).await else {
            return Ok(Some(lease));
        };
        if is_new && !error.is_unclear() {
            lease.finish_record().await?;
        }
        if error.is_taken() { Ok(None) } else { Err(error.into()) }
    }

    /// Takes over the tag of a dead run. `None` if another run was quicker.
    pub async fn take_over(
        access: &Access,
        earlier: Option<Record<WindowIntent>>,
        dead: Marker,
    ) -> Result<Option<Self>> {
        let is_new = earlier.is_none();
        let has_its_record = earlier.as_ref().is_some_and(|record| record.run == dead.run);
        // A run that has the dead run's record keeps its name, so that record and tag always agree.
        let marker = if has_its_record { dead } else { Marker::new(dead.before) };
        let lease = Self::new(access, marker, earlier).await?;
        match access.fleet.client.tags().update(&lease.tag, &comment(&lease.marker)).await {
            Err(error) if error.is_gone() => {}
            Err(error) => return Err(error.into()),
            Ok(_) if has_its_record => {}
            Ok(_) => tokio::time::sleep(TAKEOVER_PAUSE).await,
        }
        if holder(&access.fleet, &lease.tag).await?.as_ref() == Some(&lease.marker.run) {
            return Ok(Some(lease));
        }
        if is_new {
            lease.finish_record().await?;
        }
        Ok(None)
    }

    async fn new(
        access: &Access,
        marker: Marker,
        earlier: Option<Record<WindowIntent>>,
    ) -> Result<Self> {
        let (fleet, system_id) = (&access.fleet, &access.slot.system_id);
        let mut saved = WindowIntent {
            system_id: system_id.clone(),
            run: marker.run.clone(),
            ..earlier.as_deref().cloned().unwrap_or_default()
        };
        {
            let orphans = &mut access.slot.state().orphans;
            orphans.append(&mut saved.creating);
            saved.creating.clone_from(orphans);
        }
        let record = match earlier {
            Some(mut record) => {
                record.update(fleet, |it| *it = saved.clone()).await.map(|()| record)
            }
            None => fleet.recovery().begin(Topic::of(system_id), saved.clone()).await,
        };
        let (tag, record) = (tag_name(system_id), Some(record?).into());
        let renewal = tokio::spawn(renew(fleet.clone(), tag.clone(), marker.clone()));
        Ok(Self {
            marker,
            tag,
            saved: saved.into(),
            record,
            _renewal: AbortOnDropHandle::new(renewal),
        })
    }

    /// Puts the tag on the machine, where a refresh sees it.
    pub async fn attach(&self, access: &Access) -> Result<()> {
        let machine = std::slice::from_ref(&access.slot.system_id);
        access
            .fleet
            .client
            .tags()
            .update_nodes(&access.fleet.shared.key, &self.tag, machine, &[])
            .await?;
        Ok(())
    }

    pub fn power(&self) -> Option<SavedPower> {
        locked(&self.saved).power.clone()
    }

    pub async fn amend(&self, fleet: &Fleet, change: impl FnOnce(&mut WindowIntent)) -> Result<()> {
        if let Some(record) = self.record.lock().await.as_mut() {
            record.update(fleet, change).await?;
            *locked(&self.saved) = WindowIntent::clone(record);
        }
        Ok(())
    }

    /// Fails if this run was silent for so long that another has taken over.
    pub async fn confirm(&self, access: &Access) -> Result<()> {
        match holder(&access.fleet, &self.tag).await? {
            Some(run) if run != self.marker.run => Err(Error::WindowStuck {
                machine: access.slot.system_id.to_string(),
                advice: "another run has taken it over. Apply again when that has ended".into(),
            }),
            _ => Ok(()),
        }
    }

    /// Removes the tag and the record, once nothing is left to put back.
    pub async fn release(&self, access: &Access) -> Result<()> {
        // Settings that outlived the tag could later overwrite newer ones.
        self.amend(&access.fleet, |saved| saved.power = None).await?;
        access.fleet.client.tags().delete(&self.tag).await?;
        self.finish_record().await
    }

    async fn finish_record(&self) -> Result<()> {
        let record = self.record.lock().await.take();
        match record {
            Some(record) => finish(record).await,
            None => Ok(()),
        }
    }
}

/// Removes the record. If it lists new objects, it stays until Terraform has them in the state.
pub(super) async fn finish(record: Record<WindowIntent>) -> Result<()> {
    if record.creating.is_empty() {
        record.finish().await
    } else {
        record.finish_with_state().await
    }
}

fn comment(marker: &Marker) -> TagParams {
    TagParams { comment: Some(marker.renewed()), ..TagParams::default() }
}

/// The run that has the tag, if there is a tag.
async fn holder(fleet: &Fleet, tag: &str) -> Result<Option<String>> {
    let tag = fleet.client.tags().find(tag).await?;
    Ok(tag.map(|tag| Marker::parse(&tag.comment).map(|marker| marker.run).unwrap_or_default()))
}

/// Renews the tag, which is how other users know this run to be alive. They cannot see its lease.
async fn renew(fleet: Fleet, tag: String, marker: Marker) {
    loop {
        tokio::time::sleep(LEASE / 4).await;
        let fleet = fleet.detached(LEASE / 4).with_priority();
        if holder(&fleet, &tag).await.is_ok_and(|run| run.as_ref() == Some(&marker.run))
            && let Err(error) = fleet.client.tags().update(&tag, &comment(&marker)).await
        {
            tracing::warn!("cannot renew the tag {tag}: {error}");
        }
    }
}
