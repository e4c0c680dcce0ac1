//! Holding a machine's tag and recovery file.

use std::sync::Mutex;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::marker::{Before, LEASE, Marker, tag_name};
use super::store::{Record, Store};
use crate::fleet::guard::Access;
use crate::fleet::{Error, Fleet, Result, locked};
use crate::maas::TagParams;

/// Long enough for another run that takes over the same tag to have written its own name.
const TAKEOVER_PAUSE: Duration = Duration::from_secs(1);

/// The tag and the file, held by this run. Dropping it without [`release`](Self::release) leaves
/// both for recovery, as a kill does.
pub(super) struct Lease {
    pub marker: Marker,
    pub store: Store,
    tag: String,
    record: Mutex<Record>,
    _renewal: AbortOnDropHandle<()>,
}

impl Lease {
    /// Creates the tag. `None` if another run has it.
    ///
    /// The file comes first, so that no tag of this computer is ever without one.
    pub async fn claim(
        access: &Access,
        store: Store,
        before: Option<Before>,
    ) -> Result<Option<Self>> {
        let earlier = store.load()?;
        let lease = Self::new(access, store, Marker::new(before), earlier.clone())?;
        let params = TagParams { name: Some(lease.tag.clone()), ..comment(&lease.marker) };
        let Err(error) = access.fleet.client.tags().create(&params).await else {
            return Ok(Some(lease));
        };
        if !error.is_unclear() {
            earlier.map_or_else(|| lease.store.clear(), |earlier| lease.store.save(&earlier))?;
        }
        if error.is_taken() { Ok(None) } else { Err(error.into()) }
    }

    /// Takes over the tag of a dead run. `None` if another run was quicker.
    pub async fn take_over(access: &Access, store: Store, dead: Marker) -> Result<Option<Self>> {
        let earlier = store.load()?;
        let is_local = earlier.as_ref().is_some_and(|record| record.run == dead.run);
        // A run on this computer keeps its name, so that file and tag agree at every moment.
        let marker = if is_local { dead } else { Marker::new(dead.before) };
        let lease = Self::new(access, store, marker, earlier)?;
        match access.fleet.client.tags().update(&lease.tag, &comment(&lease.marker)).await {
            Err(error) if error.is_gone() => return Ok(None),
            updated => updated?,
        };
        if !is_local {
            tokio::time::sleep(TAKEOVER_PAUSE).await;
        }
        let holder = holder(&access.fleet, &lease.tag).await?;
        Ok((holder.as_ref() == Some(&lease.marker.run)).then_some(lease))
    }

    fn new(access: &Access, store: Store, marker: Marker, earlier: Option<Record>) -> Result<Self> {
        let mut record = Record { run: marker.run.clone(), ..earlier.unwrap_or_default() };
        {
            let orphans = &mut access.slot.state().orphans;
            orphans.append(&mut record.creating);
            record.creating.clone_from(orphans);
        }
        store.save(&record)?;
        let tag = tag_name(&access.slot.system_id);
        let renewal = tokio::spawn(renew(access.fleet.clone(), tag.clone(), marker.clone()));
        let record = Mutex::new(record);
        Ok(Self { marker, store, tag, record, _renewal: AbortOnDropHandle::new(renewal) })
    }

    /// Puts the tag on the machine, where a refresh sees it.
    pub async fn attach(&self, access: &Access) -> Result<()> {
        let machine = std::slice::from_ref(&access.slot.system_id);
        access.fleet.client.tags().update_nodes(&self.tag, machine, &[]).await?;
        Ok(())
    }

    pub fn record(&self) -> Record {
        locked(&self.record).clone()
    }

    pub fn amend(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut record = locked(&self.record);
        change(&mut record);
        self.store.save(&record)
    }

    /// Fails if this run was silent for so long that another has taken over.
    pub async fn confirm(&self, access: &Access) -> Result<()> {
        match holder(&access.fleet, &self.tag).await? {
            Some(run) if run != self.marker.run => Err(Error::WindowStuck {
                machine: access.slot.system_id.clone(),
                advice: "another run has taken it over. Apply again when that has ended".into(),
            }),
            _ => Ok(()),
        }
    }

    /// Removes the tag and the file, once nothing is left to put back.
    pub async fn release(&self, access: &Access) -> Result<()> {
        // Settings that outlived the tag could later overwrite newer ones.
        if self.record().power.is_some() {
            self.amend(|record| record.power = None)?;
        }
        access.fleet.client.tags().delete(&self.tag).await?;
        self.store.clear()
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
