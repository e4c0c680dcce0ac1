//! Other runs' windows: a live one is waited for, and a dead one is closed.

use std::time::Duration;

use tokio::time::Instant;

use super::lease::{self, WindowIntent, WindowLease};
use super::marker::{Marker, tag_name};
use super::table::Power;
use super::{MANUAL, close};
use crate::guard::Access;
use crate::{Error, Fleet, Left, Life, Record, Result, Topic, Windows};
use maas::{Machine, SystemId, Tag};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Whether a window has left a trace on the machine or in the store.
pub fn is_left(fleet: &Fleet, machine: &Machine) -> bool {
    machine.tag_names.contains(&tag_name(&machine.system_id))
        || has_record(fleet, &machine.system_id)
}

pub(super) fn has_record(fleet: &Fleet, system_id: &SystemId) -> bool {
    fleet.recovery().has_record::<WindowIntent>(&Topic::of(system_id))
}

impl Windows<'_> {
    /// The system ids of the machines whose windows dead runs have left open.
    pub async fn abandoned(self) -> Result<Vec<SystemId>> {
        let dead = self.fleet.recovery().left_by_the_dead::<WindowIntent>().await?.into_iter();
        Ok(dead.filter(|it| it.work.power.is_some()).map(|it| it.work.system_id).collect())
    }

    /// Closes them, since no resource may ever ask for such a machine again. One whose secrets this
    /// key cannot open is left for a key that can.
    pub async fn close_abandoned(self) -> Result<()> {
        let mut outcome = Ok(());
        for Left { work, .. } in self.fleet.recovery().abandoned::<WindowIntent>(None).await? {
            if !work.power.is_some_and(|power| power.lacks_secrets(&self.fleet.client)) {
                outcome = outcome.and(self.fleet.locks().take(&work.system_id).await.map(drop));
            }
        }
        outcome
    }
}

/// Returns once no run has the machine's window.
pub async fn wait_or_recover(access: &Access) -> Result<()> {
    let (fleet, system_id) = (&access.fleet, &access.slot.system_id);
    if let Some(error) = access.slot.state().must_not_close.clone() {
        return Err(error);
    }
    let (name, began) = (tag_name(system_id), Instant::now());
    let mut unchanged: Option<(Tag, Instant)> = None;
    let last = access.slot.state().machine.get(None).flatten();
    let mut was_open = last.is_some_and(|machine| machine.tag_names.contains(&name));
    loop {
        if was_open {
            access.slot.invalidate();
        }
        let tag = fleet.client.tags().find(&name).await?;
        if tag.is_none() && !has_record(fleet, system_id) {
            return Ok(());
        }
        was_open = true;
        // A record is written before its tag, so this listing has it.
        fleet.recovery().list_records(Some(Instant::now())).await?;
        let records = fleet.recovery().left::<WindowIntent>(Some(&Topic::of(system_id))).await?;
        let dead = records.iter().filter(|it| it.life == Life::Dead);
        let dead = dead.max_by_key(|it| it.work.power.is_some());
        let holder = match (tag, dead) {
            (None, Some(dead)) => {
                if let Some(record) = fleet.recovery().take_over(dead).await? {
                    Box::pin(clean_up(access, record)).await?;
                }
                continue;
            }
            (None, None) if records.iter().all(|it| it.life == Life::Alive) => {
                access.slot.invalidate();
                return Ok(());
            }
            (None, None) => "a run that has gone silent".to_owned(),
            (Some(tag), _) => {
                let marker =
                    Marker::parse(&tag.comment).ok_or_else(|| unreadable(system_id, &name))?;
                let since = unchanged.take().filter(|(seen, _)| *seen == tag);
                let (_, since) = unchanged.insert(since.unwrap_or((tag, Instant::now())));
                // A tag without a record is another user's, and only its expiry shows whether that run lives.
                let own = records.iter().find(|it| it.work.run == marker.run);
                if own.map_or(marker.is_expired(since.elapsed()), |it| it.life == Life::Dead) {
                    Box::pin(close_abandoned_window(access, own.or(dead), marker)).await?;
                    continue;
                }
                format!("a run on {}, which is given up if it stays silent,", marker.computer)
            }
        };
        let what = || format!("{holder} to close the edit window of machine {system_id}");
        tracing::info!("waiting for {}", what());
        let pause = (began.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        fleet.wait(what, tokio::time::sleep(pause)).await?;
    }
}

async fn close_abandoned_window(
    access: &Access,
    left: Option<&Left<WindowIntent>>,
    marker: Marker,
) -> Result<()> {
    let mut record = None;
    if let Some(left) = left {
        record = access.fleet.recovery().take_over(left).await?;
        if record.is_none() {
            return Ok(());
        }
    }
    tracing::warn!("closing the edit window that a dead run left on {}", access.slot.system_id);
    match WindowLease::take_over(access, record, marker).await? {
        Some(lease) => close::close(access, &lease).await,
        None => Ok(()),
    }
}

/// Deals with a record that has outlived its tag. Only the BMC's settings may be left to restore.
async fn clean_up(access: &Access, record: Record<WindowIntent>) -> Result<()> {
    access.slot.state().orphans.extend(record.creating.iter().cloned());
    if record.power.is_none() {
        return lease::finish(record).await;
    }
    let Some(lease) = WindowLease::claim(access, Some(record), None).await? else { return Ok(()) };
    let (access, mut lost) = (&close::detached(access), Ok(()));
    let machine = access.fleet.machines().read(&access.slot, Some(Instant::now())).await?;
    if let Some(machine) = machine.filter(|machine| machine.power_type == MANUAL) {
        lease.update(access, &machine, None, Power::Restore).await?;
        lost = lease.require_secrets(access, &machine).await;
    }
    lease.release(access).await.and(lost)
}

fn unreadable(system_id: &SystemId, tag: &str) -> Error {
    let advice = format!(
        "the comment of the tag {tag} is not one that this provider wrote. If no Terraform run is \
         editing the machine, delete the tag and apply again"
    );
    Error::WindowStuck { machine: system_id.to_string(), advice }
}
