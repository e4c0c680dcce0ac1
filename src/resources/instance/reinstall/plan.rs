//! Turns a replacement into an update, and says what that does to the machine.

use fleet::allocations::AllocatedMachine;
use fleet::reinstalls::{Planned, Reinstall, action_obstacle};

use super::super::params::DeployParams;
use super::super::{Instance, erase, held};
use super::params::{ReinstallParams, arguments};
use super::unfinished::{catch_up, is_unfinished};
use crate::prelude::*;
use crate::shared::machines::{label, release};

pub type Unfinished = (Reinstall, AllocatedMachine);

/// Whether it has the block, or may turn out to keep the one that it has.
pub(super) fn has_block(plan: &Plan<Instance>, prior: &Instance) -> bool {
    !plan.config.blocks(Instance::REINSTALL).is_empty()
        || plan.config.is_unknown(Instance::REINSTALL) && prior.reinstall.is_some()
}

pub fn is_triggered(plan: &Plan<Instance>, prior: &Instance) -> bool {
    let Some(before) = prior.reinstall.as_ref() else { return false };
    let differs = |block: &Draft<ReinstallParams>| {
        block.is_set(ReinstallParams::TRIGGER)
            && block.get(ReinstallParams::TRIGGER).is_none_or(|it| Some(it) != before.trigger)
    };
    plan.config.is_unknown(Instance::REINSTALL)
        || plan.config.blocks(Instance::REINSTALL).iter().any(differs)
}

/// A saved plan, or one without a refresh, may be older than the reinstall.
pub async fn find_unfinished(
    cx: &Context,
    plan: &Plan<Instance>,
    prior: &Instance,
) -> Result<Option<Unfinished>> {
    let record = cx.reinstalls().unfinished(&prior.id.get()?).await?;
    let may_be_due = has_block(plan, prior) && (plan.replaces() || is_triggered(plan, prior));
    if record.is_none() && !is_unfinished(cx) && !may_be_due {
        return Ok(None);
    }
    let Some(mut now) = held::read(cx, prior, false).await? else { return Ok(None) };
    let work = catch_up(cx, prior, &mut now, record).await?;
    // It waits while an action has the machine Broken. Only a change that needs it is refused.
    Ok(work.filter(|_| may_be_due || !now.is_to_stay_broken()).map(|work| (work, now)))
}

/// Plans a reinstall if one is due and the machine stays, and says whether it has.
pub async fn plan(
    cx: &Context,
    plan: &mut Plan<Instance>,
    prior: &Instance,
    unfinished: Option<Unfinished>,
    differences: &[String],
) -> Result<bool> {
    let is_due = match &unfinished {
        Some(_) => has_block(plan, prior) || !plan.replaces(),
        None => has_block(plan, prior) && (plan.replaces() || is_triggered(plan, prior)),
    };
    if !is_due || plan.is_replaced_by(Instance::ALLOCATE_PARAMS) {
        return Ok(false);
    }
    let (work, now) = match unfinished {
        Some((work, now)) => (Some(work), now),
        None => match held::read(cx, prior, false).await? {
            Some(now) => (None, now),
            None => return Ok(false),
        },
    };
    let wanted = plan.config.whole().map(|want| arguments(cx, &want));
    let is_provided =
        work.as_ref().zip(wanted).is_some_and(|(it, want)| it.provides(cx, &now, &want));
    // The links of a machine that was never deployed may not have been set yet.
    let relinks = plan.is_replaced_by(Instance::NETWORK_INTERFACES)
        || work.is_none() && now.status == api::Status::Allocated;
    let is_begun = work.as_ref().is_some_and(|it| !it.is_done());
    let wipes = !is_provided && action_obstacle(&now, is_begun).is_none();
    cx.reinstalls().note_planned(&prior.id.get()?, Some(Planned { wipes, relinks }));
    plan.spare(Instance::DEPLOY_PARAMS);
    plan.spare(Instance::NETWORK_INTERFACES);
    plan.spare(Instance::STORAGE);
    plan.resend(Instance::REINSTALL);
    plan.expect_parts();

    let keeps_addresses = match &work {
        Some(work) if is_provided && work.is_done() => true,
        Some(work) => work.keeps_addresses && !relinks,
        None if relinks => false,
        None => {
            let may_link = !plan.config.is_set(Instance::NETWORK);
            cx.reinstalls().keeps_addresses(&now.machine, may_link).await?
        }
    };
    if !keeps_addresses {
        plan.recompute(Instance::IP_ADDRESS);
        plan.recompute(Instance::IP_ADDRESSES);
    }
    let is_settled = is_provided && prior.status.known().is_some_and(|it| it == "Deployed");
    if !is_settled || now.deployment != prior.deployment_id.get().ok() {
        plan.recompute(Instance::DEPLOYMENT_ID);
    }
    if prior.status.known().is_none_or(|it| it != "Deployed") {
        plan.recompute(Instance::STATUS);
    }
    if prior.agent_name.known().is_none() {
        plan.recompute(Instance::AGENT_NAME);
    }
    if wipes {
        warn_of_wipe(cx, plan, &now, differences, keeps_addresses || relinks);
    }
    if !is_provided {
        warn_of_refusal(cx, plan, &now, is_begun).await;
    }
    Ok(true)
}

fn warn_of_wipe(
    cx: &Context,
    plan: &Plan<Instance>,
    now: &AllocatedMachine,
    differences: &[String],
    has_addresses_as_asked: bool,
) {
    let blocks = plan.config.blocks(Instance::DEPLOY_PARAMS);
    let loss = match blocks.first().and_then(|it| DeployParams::known(it).ephemeral) {
        Some(true) => "It runs in memory then, and all that it has in memory now is lost.",
        _ => "Every disk is wiped, even one that its layout leaves blank.",
    };
    let mut detail = format!("{} is powered off and deployed again. {loss}", label(&now.machine));
    if !differences.is_empty() {
        detail += &format!(" The configuration asks for {}.", differences.join("; "));
    }
    if !has_addresses_as_asked {
        detail += " An address that MAAS or DHCP has assigned to it may change.";
    }
    cx.warn(Diagnostic::warning("A machine will be reinstalled", detail));
}

/// An error would stop a plan with `-replace` too. A lock is left to the apply, since its resource
/// may go first.
async fn warn_of_refusal(
    cx: &Context,
    plan: &Plan<Instance>,
    now: &AllocatedMachine,
    is_begun: bool,
) {
    let blocks = plan.config.blocks(Instance::DEPLOY_PARAMS);
    if let Some(params) =
        blocks.first().map_or_else(|| Some(Default::default()), DeployParams::next_image)
    {
        let verdict = cx.reinstalls().check(now, &params, is_begun).await;
        warn_always_if_refused(cx, verdict.map_err(super::checks::explain));
    }
    let params = plan.config.get(Instance::RELEASE_PARAMS);
    let request = erase::request(cx, params.as_ref().and_then(|block| block.as_ref()));
    let verdict = cx.releases().check_erase(&request, &now.machine).await;
    warn_always_if_refused(cx, verdict.map_err(release::explain));
}
