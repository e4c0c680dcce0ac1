//! Decides when an instance is replaced, which reinstalls a machine.

use super::constraints::AllocateParams;
use super::params::{DeployParams, ReleaseParams};
use super::{
    Instance, access, allocation, erase, imported, links, network, reinstall, renaming, storage,
};
use crate::prelude::*;
use crate::shared::machines::{label, originals, release};
use plugin::model::Key;

/// In private state: the last refresh found the machine released, or its deployment failed.
pub const NEEDS_REPLACING: &str = "spent";

/// The engine's attribute, which the model does not have.
const KEEP_ON_DESTROY: Key<Instance, bool> = Key::new("keep_on_destroy");

pub async fn adjust(cx: &Context, plan: &mut Plan<Instance>) -> Result<()> {
    for block in plan.config.blocks(Instance::RELEASE_PARAMS) {
        ReleaseParams::check_supported(cx, &block).await.at(Instance::RELEASE_PARAMS)?;
    }
    if !reinstall::is_unfinished(cx) {
        recompute_if_unfinished(plan);
    }
    let Some(prior) = plan.prior.take() else { return adjust_create(cx, plan).await };
    let adjusted = async {
        let id = prior.id.get()?;
        cx.interfaces().note_held(&id, originals::read(cx, &id)?.network);
        adjust_update(cx, plan, &prior).await?;
        Box::pin(access::check(cx, plan, Some(&prior))).await?;
        if plan.replaces() {
            let Some(named) = named_for_layout(cx, plan).await else { return Ok(()) };
            claim(cx, plan, &named)?;
            // Terraform drops the warnings of the call that plans the create.
            return network::plan_create(cx, plan, &named).await;
        }
        claim(cx, plan, &id)?;
        renaming::claim(cx, plan, &id).await?;
        network::adjust(cx, plan, &prior).await
    };
    let adjusted = adjusted.await;
    plan.prior = Some(prior);
    adjusted
}

async fn adjust_create(cx: &Context, plan: &Plan<Instance>) -> Result<()> {
    super::succession::plan_create(cx, plan);
    if !plan.is_successor() {
        warn_of_tainted(cx, plan).await;
    }
    storage::plan_create(plan)?;
    Box::pin(access::check(cx, plan, None)).await?;
    let Some(system_id) = named_for_layout(cx, plan).await else {
        return network::plan_unnamed(cx, plan).await;
    };
    // The call that planned its predecessor has just claimed the machine.
    if !plan.is_successor() {
        claim(cx, plan, &system_id)?;
    }
    storage::plan_replacement(cx, plan, &system_id).await?;
    network::plan_create(cx, plan, &system_id).await
}

/// The machine that the configuration names, if it has a network or a storage layout for that.
async fn named_for_layout(cx: &Context, plan: &Plan<Instance>) -> Option<SystemId> {
    let has_layout = plan.config.is_set(Instance::NETWORK) || plan.config.is_set(Instance::STORAGE);
    if has_layout { named_machine(cx, plan).await } else { None }
}

pub async fn named_machine(cx: &Context, plan: &Plan<Instance>) -> Option<SystemId> {
    let constraints = plan.config.get(Instance::ALLOCATE_PARAMS)?;
    let want = constraints.as_ref()?.request();
    match (want.system_id, want.hostname) {
        // The apply reports a name that leads nowhere.
        (None, Some(name)) => cx.lookup().machine_id(&name).await.ok().flatten(),
        (system_id, _) => system_id,
    }
}

fn claim(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    storage::claim(cx, plan, system_id)?;
    network::claim(cx, plan, system_id)
}

/// Makes the results of a deployment unknown, but only while it is unfinished, since an unknown
/// address would replace whatever depends on it.
pub fn recompute_if_unfinished(plan: &mut Plan<Instance>) {
    let status = plan.prior.as_ref().and_then(|prior| prior.status.known());
    if plan.is_resumed() && status.is_some_and(|status| status != "Deployed") {
        plan.recompute(Instance::STATUS);
        plan.recompute(Instance::FQDN);
        plan.recompute(Instance::IP_ADDRESS);
        plan.recompute(Instance::IP_ADDRESSES);
        plan.recompute(Instance::DEPLOYMENT_ID);
    }
}

async fn adjust_update(cx: &Context, plan: &mut Plan<Instance>, prior: &Instance) -> Result<()> {
    cx.reinstalls().note_planned(&prior.id.get()?, None);
    reinstall::plan_group(plan, prior);
    reinstall::plan_joining(cx, plan, prior)?;
    if cx.recall(NEEDS_REPLACING) == Some(true) {
        plan.recompute(Instance::STATUS);
        plan.replace(Instance::STATUS);
        return Ok(());
    }
    let deploys_import = plan.is_resumed()
        && prior.agent_name.known().is_none()
        && prior.status.known().is_some_and(|status| status == "Allocated");
    let may_replace =
        plan.replaces() || plan.has(Instance::ALLOCATE_PARAMS) || imported::has_records(plan);
    let unfinished = Box::pin(reinstall::find_unfinished(cx, plan, prior)).await?;
    if !may_replace
        && !deploys_import
        && unfinished.is_none()
        && !reinstall::is_triggered(plan, prior)
    {
        return Ok(());
    }
    let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(()) };
    if let [want] = &plan.config.blocks(Instance::DEPLOY_PARAMS)[..]
        && DeployParams::is_installed(want, prior.deploy_params.as_ref(), &machine)
    {
        plan.spare(Instance::DEPLOY_PARAMS);
    }
    if prior.network_interfaces.is_empty()
        && let Some(blocks) = plan.config.get(Instance::NETWORK_INTERFACES)
        && links::differences(&blocks, &machine).is_empty()
    {
        plan.spare(Instance::NETWORK_INTERFACES);
    }
    if plan.config.is_set(Instance::NETWORK)
        && plan.config.get(Instance::NETWORK_INTERFACES).is_some_and(|blocks| blocks.is_empty())
    {
        // `network` takes the links over, in place.
        plan.spare(Instance::NETWORK_INTERFACES);
    }
    let mut differences = imported::check(cx, plan, &machine).await?;
    if plan.has(Instance::STORAGE) || plan.is_recorded(Instance::STORAGE) {
        let lacking = Vec::from_iter(storage::difference(cx, plan, prior, &machine).await?);
        plan.spare(Instance::STORAGE);
        differences.extend(imported::replace_if_different(
            plan,
            Instance::STORAGE,
            &machine,
            lacking,
        )?);
    }
    if plan.has(Instance::ALLOCATE_PARAMS) && !reinstall::defer_constraints(cx, plan, prior)? {
        let unmet = unmet_constraints(cx, plan, prior, &machine).await?;
        if !unmet.is_empty() {
            reinstall::refuse_if_deferred(cx, &machine, &unmet)?;
            plan.replace(Instance::ALLOCATE_PARAMS);
        }
        differences.extend(unmet);
    }
    if Box::pin(reinstall::plan(cx, plan, prior, unfinished, &differences)).await? {
        return Ok(());
    }
    if plan.replaces() {
        return warn_of_replacement(cx, plan, prior, &machine, &differences).await;
    }
    if deploys_import {
        plan.set(Instance::STATUS, "Deployed".to_owned());
        let name = label(&machine);
        let detail = format!("{name} is only Allocated. The apply installs it as configured.");
        cx.warn(Diagnostic::warning("An imported machine will be deployed", detail));
    }
    Ok(())
}

async fn unmet_constraints(
    cx: &Context,
    plan: &mut Plan<Instance>,
    prior: &Instance,
    machine: &api::Machine,
) -> Result<Vec<String>> {
    let constraints = plan.config.get(Instance::ALLOCATE_PARAMS);
    let Some(want) = constraints.as_ref().and_then(|block| block.as_ref()) else {
        return Ok(vec!["constraints that are not known until apply".to_owned()]);
    };
    let before = prior.allocate_params.as_ref().map(AllocateParams::request).unwrap_or_default();
    let originals = originals::read(cx, &machine.system_id)?;
    let want = renaming::excuse(cx, plan, prior, machine, want.request()).await?;
    cx.allocations().unmet(want, before, machine, &originals).await.at(Instance::ALLOCATE_PARAMS)
}

async fn warn_of_replacement(
    cx: &Context,
    plan: &Plan<Instance>,
    prior: &Instance,
    machine: &api::Machine,
    differences: &[String],
) -> Result<()> {
    let name = label(machine);
    let mut detail =
        format!("Replacing this instance releases {name}, and what is on its disks is lost.");
    if !differences.is_empty() {
        detail += &format!(" The configuration asks for {}.", differences.join("; "));
    }
    // Terraform destroys first, and shows the value to the provider only for the create.
    if !plan.config.blocks(Instance::DEPLOY_PARAMS).iter().all(DeployParams::knows_user_data) {
        detail += " The user data is not known until apply, so its size is checked only after the \
                   release. If it can be megabytes, set `create_before_destroy`, or first apply \
                   what it comes from with `-target`.";
    }
    cx.warn(Diagnostic::warning("A deployed machine will be released", detail));
    let constraints = plan.config.get(Instance::ALLOCATE_PARAMS);
    if let Some(want) = constraints.as_ref().and_then(|block| block.as_ref())
        && let Err(error) = cx
            .allocations()
            .check_names(&renaming::checkable(cx, want).await, &machine.system_id)
            .await
    {
        let risk = "Unless it exists by then, the old machine is released and no new one is found.";
        cx.warn(allocation::explain(error, Some(want)).note(risk).at(Instance::ALLOCATE_PARAMS));
    }
    let params = plan.config.get(Instance::RELEASE_PARAMS);
    let params = params.as_ref().and_then(|block| block.as_ref());
    warn_of_release(cx, &prior.id.get()?, params).await;
    Ok(())
}

/// Nothing says which create replaces a tainted instance, so the first that asks speaks for it.
async fn warn_of_tainted(cx: &Context, plan: &Plan<Instance>) {
    if plan.config.get(KEEP_ON_DESTROY) == Some(true) {
        return;
    }
    let params = plan.config.get(Instance::RELEASE_PARAMS);
    for id in cx.tainted().await.iter().filter_map(|object| things::machine_of_instance(object)) {
        let Ok(Some(machine)) = cx.machines().get(&id).await else { continue };
        if machine.status == api::Status::Deployed {
            let detail = format!(
                "Replacing a tainted instance releases {}, and what is on its disks is lost. To keep \
                 it, run `terraform untaint`.",
                label(&machine)
            );
            cx.warn(Diagnostic::warning("A deployed machine will be released", detail).once());
        }
        warn_of_release(cx, &id, params.as_ref().and_then(|block| block.as_ref())).await;
    }
}

/// Warns of what would stop the release, and of an erase that the plan does not otherwise show.
/// A lock is left to the apply: its resource is planned later, and mostly goes first.
pub async fn warn_of_release(cx: &Context, id: &SystemId, params: Option<&ReleaseParams>) {
    let Ok(Some(machine)) = cx.machines().get(id).await else { return };
    if matches!(machine.status, api::Status::Ready | api::Status::New) {
        return;
    }
    let verdict = cx.releases().check_erase(&erase::request(cx, params), &machine).await;
    let erases = warn_always_if_refused(cx, verdict.map_err(release::explain));
    if erases.is_some() && cx.settings().erase_on_release {
        let detail = format!("`erase_on_release` erases every disk of {}.", label(&machine));
        cx.warn(Diagnostic::warning("A machine's disks will be erased", detail).once());
    }
}
