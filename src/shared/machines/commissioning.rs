//! Starts commissioning, waits for it, and explains a failure.

use std::sync::Arc;

use super::{guard, label, last_events};
use crate::prelude::*;
use maas::Status::{self, *};

/// Whether a machine has yet to be commissioned, and nothing is under way.
pub fn is_due(status: Status) -> bool {
    matches!(status, New | FailedCommissioning)
}

/// Whether the machine is somewhere between New and its first Ready.
pub fn is_unfinished(machine: &api::Machine) -> bool {
    match machine.status {
        // A running host can be tested too. It has an OS, or was never commissioned by MAAS.
        Testing | FailedTesting => {
            machine.osystem.is_empty() && machine.current_commissioning_result_id.is_some()
        }
        status => status == Commissioning || is_due(status),
    }
}

/// Brings a machine to Ready from wherever an earlier attempt left it. One that is past
/// commissioning is left alone.
pub async fn complete(
    cx: &Context,
    system_id: &SystemId,
    params: api::CommissionParams,
) -> Result<Arc<api::Machine>> {
    let guard = guard(cx, system_id).await?;
    // No machine gets from New into use within moments, so the reply to its create will do.
    let mut machine = guard.recent_machine().await?;
    if !is_unfinished(&machine) {
        return Ok(machine);
    }
    if matches!(machine.status, Commissioning | Testing) {
        // If this is MAAS enlisting the machine, it ends in New.
        machine = cx.poller().wait_while(system_id, &[Commissioning, Testing]).await?;
    }
    if !is_due(machine.status) {
        return judge(cx, machine).await;
    }
    // Commissioning would otherwise clear what the interface resources have made.
    let is_configured = machine.interface_set.iter().any(|interface| {
        interface.r#type != InterfaceKind::Physical
            || interface.links.iter().any(|link| link.mode == LinkMode::Static)
    });
    let skip_networking = is_configured.then_some(true);
    run(cx, &guard, &machine, &api::CommissionParams { skip_networking, ..params }).await
}

/// Commissions the machine, which power-cycles it, and waits until it is Ready.
pub async fn run(
    cx: &Context,
    guard: &fleet::MachineGuard,
    machine: &api::Machine,
    params: &api::CommissionParams,
) -> Result<Arc<api::Machine>> {
    let name = label(machine);
    guard.writer().commission(machine, params).await.map_err(|error| {
        Diagnostic::from(error).note(format!("Commissioning of {name} did not start."))
    })?;
    cx.progress(format!("{name}: Commissioning"));
    let mut now = cx.poller().wait_while(&machine.system_id, &[Commissioning]).await?;
    if now.status == Testing {
        cx.progress(format!("{name}: Testing"));
        now = cx.poller().wait_while(&machine.system_id, &[Commissioning, Testing]).await?;
    }
    cx.progress(format!("{name}: {}", now.status));
    judge(cx, now).await
}

async fn judge(cx: &Context, machine: Arc<api::Machine>) -> Result<Arc<api::Machine>> {
    let advice = match machine.status {
        // Somebody may allocate it the moment that it is Ready.
        Ready | Allocated | Deploying | Deployed => return Ok(machine),
        FailedTesting => "Correct the fault and test it again in MAAS, or override the failure.",
        New => "Somebody aborted it. Apply again to start over.",
        _ => "The script output is on the machine's Commissioning tab in MAAS.",
    };
    let detail = format!("Machine {} is {}. {advice}", label(&machine), machine.status);
    let error = Diagnostic::error("Commissioning failed", detail);
    Err(error.note(last_events(cx, &machine).await))
}

/// The plan's warning for a machine that apply will commission.
pub fn warning(machine: &api::Machine) -> Diagnostic {
    let detail = format!(
        "Machine {} is {}. Commissioning power-cycles it, and resets its storage layout.",
        label(machine),
        machine.status
    );
    Diagnostic::warning("The machine will be commissioned", detail)
}
