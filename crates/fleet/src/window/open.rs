//! From Deployed to Broken, without a power action and without a release.

use std::sync::Arc;
use std::time::Duration;

use super::lease::WindowLease;
use super::marker::{Before, tag_name};
use super::recover::has_record;
use super::table::Power;
use super::{MANUAL, OpenWindow, REASON, close, wait_or_recover};
use crate::error::label;
use crate::guard::Access;
use crate::{EditKind, Error, Refusal, Result};
use maas::{LinkMode, Machine, PowerState, Status};

/// A BMC that takes longer than this to answer stays detached until the window closes.
const QUERY_TIME: Duration = Duration::from_secs(10);

/// Opens the machine's window. `None` if a new read shows that the edit needs none.
pub async fn open(access: &Access, kind: EditKind) -> Result<Option<OpenWindow>> {
    let (fleet, tag) = (&access.fleet, tag_name(&access.slot.system_id));
    loop {
        wait_or_recover(access).await?;
        let what = || "the edit windows of other machines".into();
        let permit =
            fleet.wait(what, fleet.shared.open_windows.clone().acquire_owned()).await?.ok();
        let machine = access.reread().await?;
        if machine.tag_names.contains(&tag) {
            continue;
        }
        if !fleet.windows().check_editable(&machine, kind).await? {
            return Ok(None);
        }
        let before = Before::of(&machine, fleet.capabilities().username().await?);
        let Some(lease) = claim(access, Some(before)).await? else { continue };
        let urgent = Access { fleet: fleet.with_priority(), slot: access.slot.clone() };
        let (now, is_on) = match inspect(&urgent, &lease, &machine).await {
            Ok(inspected) => inspected,
            Err(error) => {
                access.slot.invalidate();
                return lease.release(&close::detached(access)).await.and(Err(error));
            }
        };
        tracing::info!("opening the edit window of {}", label(&machine));
        let window = OpenWindow::announce(access, lease, machine);
        return match enter(&urgent, window.lease(), now, is_on).await {
            Ok(()) => Ok(Some(window.share(urgent, permit))),
            Err(error) => Err(window.abandon(&urgent, error).await),
        };
    }
}

/// Runs `write` while no run can have the machine's window open.
pub async fn excluding_others<T>(
    access: &Access,
    write: impl Future<Output = Result<T>>,
) -> Result<T> {
    let lease = loop {
        match claim(access, None).await? {
            Some(lease) => break lease,
            None => wait_or_recover(access).await?,
        }
    };
    let outcome = write.await;
    lease.release(&close::detached(access)).await?;
    outcome
}

async fn claim(access: &Access, before: Option<Before>) -> Result<Option<WindowLease>> {
    // A record that is there already must be recovered first.
    if has_record(&access.fleet, &access.slot.system_id) {
        return Ok(None);
    }
    WindowLease::claim(access, None, before).await
}

/// Marks the machine, and gives it as it is under the lease, and whether its host is on.
async fn inspect(
    access: &Access,
    lease: &WindowLease,
    machine: &Machine,
) -> Result<(Arc<Machine>, bool)> {
    lease.attach(access).await?;
    let is_on = machine.power_type != MANUAL && stays_on(access, machine).await;
    // The first read came before the tag, so another run may have set a BMC since.
    let now = access.reread().await?;
    expect(&now, Status::Deployed)?;
    Ok((now, is_on))
}

async fn enter(
    access: &Access,
    lease: &WindowLease,
    mut now: Arc<Machine>,
    is_on: bool,
) -> Result<()> {
    if now.power_type != MANUAL {
        now = lease.update(access, &now, None, Power::Detach).await?;
        expect(&now, Status::Deployed)?;
    }
    let reply = access.writer().test(&Default::default()).await;
    expect(&*close::keep_status_reply(access, &now, reply)?, Status::Testing)?;
    let reply = access.writer().mark_broken(REASON).await;
    let broken = close::keep_status_reply(access, &now, reply)?;
    expect(&broken, Status::Broken)?;
    if is_on && lease.power().is_some() {
        lease.update(access, &broken, None, Power::Restore).await?;
    }
    Ok(())
}

/// Whether the BMC can be back in place while the machine is Broken. MAAS frees the AUTO addresses
/// of a Broken machine that it sees go off, so where there are any its stored state is not enough.
async fn stays_on(access: &Access, machine: &Machine) -> bool {
    let mut links = machine.interface_set.iter().flat_map(|interface| &interface.links);
    if machine.power_state != PowerState::On || !links.any(|link| link.mode == LinkMode::Auto) {
        return machine.power_state == PowerState::On;
    }
    let fleet = access.fleet.at_most(QUERY_TIME);
    fleet
        .client
        .machines()
        .query_power_state(&machine.system_id)
        .await
        .is_ok_and(|now| now == PowerState::On)
}

fn expect(machine: &Machine, status: Status) -> Result<()> {
    if machine.status == status {
        return Ok(());
    }
    Err(Error::Refused { machine: label(machine), reason: Refusal::Status(machine.status) })
}
