//! Decides when a VM host is replaced, which reinstalls its machine.

use super::successor::Successor;
use super::{VmHost, connection, deployment, destroy};
use crate::prelude::*;
use crate::shared::machines::{erase_switch, label};
use crate::shared::replacing;

pub async fn adjust(cx: &Context, plan: &mut Plan<VmHost>) -> Result<()> {
    if plan.config.is_set(VmHost::MACHINE) {
        erase_switch::plan_with_setting(cx);
    }
    warn_of_ignored_user(cx, plan);
    if plan.prior.is_some() && cx.recall(deployment::IS_GONE) == Some(true) {
        plan.recompute(VmHost::ID);
        plan.replace(VmHost::ID);
    }
    if plan.prior.is_none() {
        cx.tell_predecessor(Successor::of(plan));
        if replacing::may_follow_destroy(cx, plan.is_successor()).await {
            require_places(cx, plan).await?;
        }
        warn_of_taint(cx, plan).await;
    } else if installs_the_same(plan) {
        plan.spare(VmHost::DEPLOY_PARAMS);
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
    if !plan.keeps_on_destroy() {
        Successor::of(plan).require_installable(cx, prior).await?;
        require_places(cx, plan).await?;
        replacing::renewal(&things::vm_host(prior.id.get()?)).write(&true);
    }
    if let Some(allocated) = deployment::held(cx, prior).await? {
        warn_of_release(cx, &allocated.machine);
        destroy::warn(cx, prior).await?;
    }
    Ok(())
}

async fn require_places(cx: &Context, plan: &Plan<VmHost>) -> Result<()> {
    let (zone, pool) = (plan.config.get(VmHost::ZONE), plan.config.get(VmHost::POOL));
    replacing::require_known::<api::Zone>(cx, "zone", zone.as_deref()).await.at(VmHost::ZONE)?;
    let pool = replacing::require_known::<api::Pool>(cx, "resource_pool", pool.as_deref()).await;
    pool.at(VmHost::POOL)
}

fn warn_of_release(cx: &Context, machine: &api::Machine) {
    let detail = format!(
        "Replacing its VM host releases {}, and what is on its disks is lost.",
        label(machine)
    );
    cx.warn(Diagnostic::warning("A deployed machine will be released", detail));
}

/// Terraform plans only a create for a tainted host, so the release would go unsaid.
async fn warn_of_taint(cx: &Context, plan: &Plan<VmHost>) {
    let Some(machine) = plan.config.get(VmHost::MACHINE) else { return };
    if let Ok(Some(machine)) = to::Machine::find(cx, &machine).await
        && machine.status == api::Status::Deployed
        && let Ok(hosts) = cx.maas().vm_hosts().on(&machine.system_id).await
        && cx
            .tainted()
            .await
            .iter()
            .any(|it| hosts.iter().any(|own| *it == things::vm_host(own.id)))
    {
        warn_of_release(cx, &machine);
    }
}

/// Whether `deploy_params` only spell the same installation otherwise.
fn installs_the_same(plan: &Plan<VmHost>) -> bool {
    let want = plan.config.known_part().filter(|_| plan.config.is_known(VmHost::DEPLOY_PARAMS));
    want.zip(plan.prior.as_ref()).is_some_and(|(want, prior)| want.installs_like(prior))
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
