//! Decides when an instance is replaced, which reinstalls a machine.

use super::originals::Originals;
use super::params::{DeployParams, ReleaseParams};
use super::{Instance, describe};
use crate::prelude::*;
use crate::resources::machines;

/// In private state: the last refresh found the machine released, or its deployment failed.
pub const IS_SPENT: &str = "spent";

pub async fn adjust(cx: &Context, plan: &mut Plan<Instance>) -> Result<()> {
    for block in plan.config.blocks(Instance::RELEASE_PARAMS) {
        ReleaseParams::check_supported(cx, &block).await.at(Instance::RELEASE_PARAMS)?;
    }
    let Some(prior) = plan.prior.take() else { return Ok(()) };
    let adjusted = adjust_update(cx, plan, &prior).await;
    plan.prior = Some(prior);
    adjusted
}

async fn adjust_update(cx: &Context, plan: &mut Plan<Instance>, prior: &Instance) -> Result<()> {
    if cx.recall(IS_SPENT) == Some(true) {
        plan.recompute(Instance::STATUS);
        plan.replace(Instance::STATUS);
        return Ok(());
    }
    // An unknown address would replace what depends on it, so only while it can still change.
    if plan.is_resumed() && prior.status.known().is_some_and(|status| status != "Deployed") {
        plan.recompute(Instance::STATUS);
        plan.recompute(Instance::FQDN);
        plan.recompute(Instance::IP_ADDRESS);
        plan.recompute(Instance::IP_ADDRESSES);
        plan.recompute(Instance::DEPLOYMENT_ID);
        plan.recompute(Instance::PUT_BACK);
    }
    if !plan.replaces() && !plan.has(Instance::ALLOCATE_PARAMS) {
        return Ok(());
    }
    let Some(machine) = cx.machine(&prior.id.get()?).await? else { return Ok(()) };
    if let [want] = &plan.config.blocks(Instance::DEPLOY_PARAMS)[..]
        && DeployParams::is_installed(want, prior.deploy_params.as_ref(), &machine)
    {
        plan.spare(Instance::DEPLOY_PARAMS);
    }
    let constraints = plan.config.get(Instance::ALLOCATE_PARAMS);
    let mut reason = String::new();
    if plan.has(Instance::ALLOCATE_PARAMS) {
        let unmet = match constraints.as_ref().and_then(|block| block.as_ref()) {
            Some(want) => {
                let originals = Originals::parse(prior.put_back.known())?;
                let unmet = want.unmet_by(cx, prior.allocate_params.as_ref(), &machine, &originals);
                unmet.await.at(Instance::ALLOCATE_PARAMS)?
            }
            None => vec!["constraints that are not known until apply".to_owned()],
        };
        if !unmet.is_empty() {
            plan.replace(Instance::ALLOCATE_PARAMS);
            reason = format!(" It is not known to satisfy: {}.", unmet.join("; "));
        }
    }
    if !plan.replaces() {
        return Ok(());
    }
    let detail = format!(
        "Replacing this instance releases {}, and what is on its disks is lost.{reason}",
        describe(&machine)
    );
    cx.warn(Diagnostic::warning("A deployed machine will be released", detail));
    if let Some(want) = constraints.as_ref().and_then(|block| block.as_ref())
        && let Err(error) = want.check_names(cx, &machine.system_id).await
    {
        let risk = "Unless it exists by then, the old machine is released and no new one is found.";
        cx.warn(error.note(risk).at(Instance::ALLOCATE_PARAMS));
    }
    warn_if_locked(cx, prior).await
}

pub async fn warn_if_locked(cx: &Context, prior: &Instance) -> Result<()> {
    if let Ok(Some(machine)) = cx.machine(&prior.id.get()?).await {
        foresee(cx, machines::require_unlocked(&machine));
    }
    Ok(())
}
