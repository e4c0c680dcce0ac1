//! Other runs' windows: a live one is waited for, and a dead one is closed.

use std::time::Duration;

use tokio::time::Instant;

use super::lease::Lease;
use super::marker::{LEASE, Marker, tag_name};
use super::store::{Place, Store};
use super::table::Power;
use super::{MANUAL, close};
use crate::fleet::guard::Access;
use crate::fleet::{Error, Fleet, Result};
use crate::maas::{Machine, Tag};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Whether a window has left a trace on the machine or on this computer.
pub fn is_left(fleet: &Fleet, machine: &Machine) -> bool {
    machine.tag_names.contains(&tag_name(&machine.system_id))
        || has_files(fleet, &machine.system_id)
}

fn has_files(fleet: &Fleet, system_id: &str) -> bool {
    Place::of(fleet, system_id).is_ok_and(|place| place.is_used())
}

/// Returns once no run has the machine's window.
pub async fn settle(access: &Access) -> Result<()> {
    let (fleet, system_id) = (&access.fleet, &access.slot.system_id);
    if let Some(error) = access.slot.state().hands_off.clone() {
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
        if !has_files(fleet, system_id) && fleet.client.tags().find(&name).await?.is_none() {
            return Ok(());
        }
        was_open = true;
        let mut holder = "a run on this computer".to_owned();
        if let Some(store) = Place::of(fleet, system_id)?.try_lock()? {
            let Some(tag) = fleet.client.tags().find(&name).await? else {
                clean_up(access, store).await?;
                continue;
            };
            let marker = Marker::parse(&tag.comment).ok_or_else(|| unreadable(system_id, &name))?;
            let since = unchanged.take().filter(|(seen, _)| *seen == tag);
            let (_, since) = unchanged.insert(since.unwrap_or((tag, Instant::now())));
            // The lock was free, so a run that left its file here is dead.
            let is_local = store.load()?.is_some_and(|record| record.run == marker.run);
            if is_local || marker.is_expired(since.elapsed()) {
                tracing::warn!("closing the edit window that a dead run left on {system_id}");
                if let Some(lease) = Lease::take_over(access, store, marker).await? {
                    close::close(access, &lease).await?;
                }
                continue;
            }
            let seconds = LEASE.as_secs();
            holder =
                format!("a run on {} (given up after {seconds} s of silence)", marker.computer);
        }
        let what = || format!("{holder} to close the edit window of machine {system_id}");
        tracing::info!("waiting for {}", what());
        let pause = (began.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        fleet.wait(what, tokio::time::sleep(pause)).await?;
    }
}

/// Deals with a file that has outlived its tag. At most the BMC's settings are still owed.
async fn clean_up(access: &Access, store: Store) -> Result<()> {
    let mut record = store.load()?.unwrap_or_default();
    access.slot.state().orphans.append(&mut record.creating);
    if record.power.is_none() {
        return store.clear();
    }
    let Some(lease) = Lease::claim(access, store, None).await? else { return Ok(()) };
    let access = &close::scope(access);
    let machine = access.fleet.read_machine(&access.slot, Some(Instant::now())).await?;
    if let Some(machine) = machine.filter(|machine| machine.power_type == MANUAL) {
        lease.update(access, &machine, None, Power::Restore).await?;
    }
    lease.release(access).await
}

fn unreadable(system_id: &str, tag: &str) -> Error {
    let advice = format!(
        "the comment of the tag {tag} is not one that this provider wrote. If no Terraform run is \
         editing the machine, delete the tag and apply again"
    );
    Error::WindowStuck { machine: system_id.to_owned(), advice }
}
