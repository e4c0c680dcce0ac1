//! Follows the recovery table until the window is closed. A normal close and a recovery are the same.

use std::sync::Arc;
use std::time::Duration;

use super::lease::WindowLease;
use super::marker::{Before, tag_name};
use super::table::{self, Doubt, Os, Owner, Step, WindowFacts};
use super::{MANUAL, REASON};
use crate::error::label;
use crate::guard::Access;
use crate::{Error, Result};
use maas::{Machine, Status};

const CLOSING_TIME: Duration = Duration::from_secs(180);
/// The longest way back has five steps. More means that somebody else is changing the machine.
const MAX_STEPS: usize = 10;

/// The same machine with the deadline and the priority for closing. Ctrl-C does not stop it.
pub(super) fn detached(access: &Access) -> Access {
    Access { fleet: access.fleet.detached(CLOSING_TIME).with_priority(), slot: access.slot.clone() }
}

pub(super) async fn close(access: &Access, lease: &WindowLease) -> Result<()> {
    let outcome = put_back(&detached(access), lease).await;
    outcome.map_err(|error| {
        let last = access.slot.state().machine.last().cloned().flatten();
        let machine = last.as_deref().map_or_else(|| access.slot.system_id.to_string(), label);
        access.slot.invalidate();
        match error {
            Error::WindowStuck { .. } => error,
            cause => Error::WindowOpen { machine, cause: Box::new(cause) },
        }
    })
}

async fn put_back(access: &Access, lease: &WindowLease) -> Result<()> {
    lease.confirm(access).await?;
    let Some(before) = &lease.marker.before else { return lease.release(access).await };
    let machine = match restore(access, lease, before).await {
        Err(error) if error.is_gone() => return lease.release(access).await,
        restored => restored?,
    };
    let secrets = lease.require_secrets(access, &machine).await;
    lease.release(access).await?;
    let (mut closed, tag) = (Arc::unwrap_or_clone(machine), tag_name(&access.slot.system_id));
    closed.tag_names.retain(|name| *name != tag);
    let closed = access.fleet.machines().remember(closed);
    tracing::info!("closed the edit window of {}", label(&closed));
    if closed.power_type == MANUAL && ![MANUAL, ""].contains(&before.power_type.as_str()) {
        let advice = format!(
            "it is closed, but the machine has manual power in place of {}, since only the \
             user {} has the record of its settings. Apply with that user's key to put them back, or \
             apply again if this configuration sets them",
            before.power_type, before.owner
        );
        return Err(Error::WindowStuck { machine: label(&closed), advice });
    }
    secrets
}

async fn restore(access: &Access, lease: &WindowLease, before: &Before) -> Result<Arc<Machine>> {
    let is_owner = access.fleet.capabilities().username().await? == before.owner;
    let mut before = before.clone();
    let mut machine = access.reread().await?;
    for _ in 0..MAX_STEPS {
        let step = table::next(facts_of(&machine, &before, is_owner, lease.power().is_some()));
        tracing::debug!("{} is {}; next: {step:?}", label(&machine), machine.status);
        let reply = match step {
            Step::Done => return Ok(machine),
            Step::Stop(doubt) => return Err(stuck(&machine, &before, doubt)),
            Step::MarkFixed => access.writer().mark_fixed(None).await,
            Step::Test => access.writer().test(&Default::default()).await,
            Step::OverrideFailedTesting => access.writer().override_failed_testing(None).await,
            Step::Abort => {
                machine = abort(access, &machine).await?;
                continue;
            }
            Step::Update { os, power } => {
                machine = lease.update(access, &machine, os.then_some(&before), power).await?;
                if os && machine.distro_series != before.distro_series {
                    access.slot.state().notices.push(lost_release(&machine, &before));
                    before.distro_series.clone_from(&machine.distro_series);
                }
                continue;
            }
        };
        machine = keep_status_reply(access, &machine, reply)?;
    }
    Err(stuck(&machine, &before, Doubt::Meddled))
}

/// Takes in the reply to a change of status. If it is unclear the request may yet arrive, and would
/// power-cycle or release a host whose window had closed by then. So this process stops here.
pub(super) fn keep_status_reply(
    access: &Access,
    machine: &Machine,
    reply: maas::Result<Machine>,
) -> Result<Arc<Machine>> {
    if let Some(error) = reply.as_ref().err().filter(|error| error.is_unclear()) {
        let cause = Box::new(error.clone().into());
        access.slot.state().must_not_close =
            Some(Error::WindowOpen { machine: label(machine), cause });
    }
    access.keep(reply)
}

/// MAAS changes the status just after its reply, so one read mostly spares the wait.
async fn abort(access: &Access, machine: &Machine) -> Result<Arc<Machine>> {
    let reply = access.writer().abort(None).await;
    keep_status_reply(access, machine, reply)?;
    let machine = access.reread().await?;
    match machine.status {
        Status::Testing => {
            access.fleet.poller().wait_while(&machine.system_id, &[Status::Testing]).await
        }
        _ => Ok(machine),
    }
}

fn facts_of(machine: &Machine, before: &Before, is_owner: bool, power_saved: bool) -> WindowFacts {
    let owner = match &machine.owner {
        Some(owner) if *owner == before.owner => Owner::Kept,
        Some(_) => Owner::Other,
        None if is_owner => Owner::Regainable,
        None => Owner::Lost,
    };
    let os = match (before.osystem.is_empty(), machine.osystem.is_empty()) {
        (true, true) => Os::Never,
        (false, true) => Os::Cleared,
        // An OS is given to a machine in Failed testing as the way out of it.
        (true, false) if machine.status == Status::FailedTesting => Os::Kept,
        _ if (&machine.osystem, &machine.distro_series)
            == (&before.osystem, &before.distro_series) =>
        {
            Os::Kept
        }
        // The release goes back last.
        _ if machine.osystem == before.osystem && machine.distro_series.is_empty() => Os::Cleared,
        _ => Os::Other,
    };
    WindowFacts {
        status: machine.status,
        locked: machine.locked,
        owner,
        manual: machine.power_type == MANUAL,
        power_saved,
        os,
        foreign_reason: machine.error_description.as_ref().is_some_and(|reason| reason != REASON),
    }
}

/// Only a host that had no kernel on record comes to this.
fn lost_release(machine: &Machine, before: &Before) -> String {
    format!(
        "MAAS no longer shows which release {} runs: it refused {}/{}, probably because that image \
         is no longer synced. The host is not affected.",
        label(machine),
        before.osystem,
        before.distro_series,
    )
}

fn stuck(machine: &Machine, before: &Before, doubt: Doubt) -> Error {
    let (id, status) = (&machine.system_id, machine.status);
    let step = match doubt {
        Doubt::Locked => "the machine is locked. Unlock it and apply again".into(),
        Doubt::AnotherUser => format!(
            "the machine has lost its owner, and only {}'s own API key can give it back. Apply \
             with that key",
            before.owner
        ),
        Doubt::Meddled => format!(
            "the machine is {status}, but somebody has changed it since the window opened. Marking \
             it fixed or aborting could make it Ready, where anyone may allocate and wipe it. \
             Check its events, and apply again once it has left this status"
        ),
        Doubt::TestingWithBmc => "the machine is Testing with a BMC in place, so aborting would \
                                  power it off. Apply again once the test has ended"
            .into(),
        Doubt::FailedTestingWithoutOs => format!(
            "its test timed out, and without an OS the only way out of Failed testing leads to \
             Ready. Name the OS that it runs (`maas PROFILE machine update {id} osystem=ubuntu \
             distro_series=ubuntu/RELEASE`) and apply again"
        ),
        Doubt::Status => format!("the machine is in {status}. Apply again once it has left that"),
    };
    let advice = format!(
        "{step}. To give the window up instead, delete the tag {}; the next apply then only puts \
         back its BMC settings",
        tag_name(id)
    );
    Error::WindowStuck { machine: label(machine), advice }
}
