//! Decides when a VM host is replaced, which reinstalls its machine.

use super::{VmHost, connection, deployment, destroy};
use crate::prelude::*;
use crate::shared::machines::{erase_switch, label};

pub async fn adjust(cx: &Context, plan: &mut Plan<VmHost>) -> Result<()> {
    if plan.config.is_set(VmHost::MACHINE) {
        erase_switch::plan_with_setting(cx);
    }
    warn_of_ignored_user(cx, plan);
    if plan.prior.is_some() && cx.recall(deployment::IS_GONE) == Some(true) {
        plan.recompute(VmHost::ID);
        plan.replace(VmHost::ID);
    }
    if leaves_installed_machine(plan) {
        plan.replace(VmHost::POWER_ADDRESS);
    }
    connection::plan(cx, plan).await?;
    let Some(prior) = plan.prior.as_ref().filter(|_| plan.replaces()) else { return Ok(()) };
    if plan.is_importing() {
        let place = prior.machine.as_ref().map(|it| format!("machine {}", it.spelling()));
        let detail = format!(
            "It is of the type {}, on {}. With another `type` or `machine` it would be replaced. \
             Configure it as it is.",
            prior.r#type.0,
            place.unwrap_or_else(|| "a server that MAAS did not install".to_owned()),
        );
        return Err(Diagnostic::error("The imported VM host is not as configured", detail));
    }
    if let Some(allocated) = deployment::held(cx, prior).await? {
        let detail = format!(
            "Replacing this VM host releases {}, and what is on its disks is lost.",
            label(&allocated.machine)
        );
        cx.warn(Diagnostic::warning("A deployed machine will be released", detail));
    }
    destroy::warn(cx, prior).await
}

/// Whether a host that the resource installed gets the address of another server.
fn leaves_installed_machine(plan: &Plan<VmHost>) -> bool {
    let installed = plan.prior.as_ref().filter(|prior| prior.deployment().is_some());
    let Some(before) = installed.and_then(|prior| prior.power_address.as_deref()) else {
        return false;
    };
    plan.has(VmHost::POWER_ADDRESS)
        && (plan.config.get(VmHost::POWER_ADDRESS))
            .is_none_or(|now| connection::server(&now) != connection::server(before))
}

fn warn_of_ignored_user(cx: &Context, plan: &Plan<VmHost>) {
    let address =
        plan.config.get(VmHost::POWER_ADDRESS).filter(|_| plan.has(VmHost::POWER_ADDRESS));
    if let Some((user, address)) = plan.config.get(VmHost::POWER_USER).zip(address)
        && !address.contains(&format!("{user}@"))
    {
        let detail =
            format!("Put the user in `power_address`, as in `qemu+ssh://{user}@HOST/system`.");
        cx.warn(Diagnostic::warning("MAAS ignores power_user", detail).at(VmHost::POWER_USER));
    }
}
