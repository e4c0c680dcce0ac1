//! Tells a new name of the instance's machine from the name of another machine.

use std::time::Duration;

use fleet::allocations;
use plugin::Bearer;
use plugin::model::Target;
use tokio::time::{Instant, sleep};

use super::Instance;
use super::constraints::AllocateParams;
use crate::prelude::*;
use crate::shared::machines::{self, label, naming, originals};

/// How long an update waits for a rename that Terraform runs side by side with it.
const RENAME_TIME: Duration = Duration::from_secs(5);

fn short(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// The name in `want`, unless the instance asked for it before.
fn new_name(prior: &Instance, want: &api::AllocateParams) -> Option<String> {
    let before = prior.allocate_params.as_ref().and_then(|it| it.request().hostname);
    want.hostname.clone().filter(|name| !before.is_some_and(|it| it.eq_ignore_ascii_case(name)))
}

/// Whether the machine has the name, or had it before the instance gave it another.
fn has_name(cx: &Context, machine: &api::Machine, name: &str) -> Result<bool> {
    let want = api::AllocateParams { hostname: Some(name.to_owned()), ..Default::default() };
    let as_found = originals::read(cx, &machine.system_id)?.as_found(machine);
    Ok(!allocations::is_another(&want, machine) || !allocations::is_another(&want, &as_found))
}

/// Whether `allocate_params` asks for the name that the instance itself gives its machine.
pub fn names_itself(want: &Instance) -> bool {
    let asked = want.allocate_params.as_ref().and_then(|it| it.request().hostname);
    let own = want.hostname.as_ref();
    own.zip(asked).is_some_and(|(own, asked)| own.eq_ignore_ascii_case(short(&asked)))
}

/// Plans a new `hostname` or `domain`. The FQDN is known too, since an unknown one would replace
/// whatever names its machine by it.
pub async fn plan_own_name(cx: &Context, plan: &mut Plan<Instance>) -> Result<()> {
    let is_renamed = plan.has(Instance::HOSTNAME) || plan.has(Instance::DOMAIN);
    let Some(prior) = plan.prior.as_ref().filter(|_| is_renamed && !plan.replaces()) else {
        return Ok(());
    };
    let (Some(id), Some(name)) = (prior.id.known(), plan.planned.get(Instance::HOSTNAME)) else {
        return Ok(());
    };
    let fqdn = match plan.config.get(Instance::DOMAIN) {
        _ if plan.is_resumed() => None,
        _ if !plan.has(Instance::DOMAIN) => with_domain(prior, &name),
        Some(domain) => machines::fqdn_in(cx, &name, &domain.spelling()).await?,
        None => None,
    };
    machines::announce_names(cx, &id.0, [Some(name.to_string()), fqdn.clone()]);
    if let Some(fqdn) = fqdn {
        plan.set(Instance::FQDN, fqdn);
    }
    Ok(())
}

/// Claims the names that the instance has given its machine, or is about to. Being configured is not
/// enough, since under `ignore_changes` Terraform passes the state's value as the configured one.
pub async fn claim(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    let given = originals::read(cx, system_id)?;
    let hostname = (plan.config.get(Instance::HOSTNAME))
        .filter(|_| given.hostname.is_some() || plan.has(Instance::HOSTNAME));
    let domain = (plan.config.get(Instance::DOMAIN))
        .filter(|_| given.domain.is_some() || plan.has(Instance::DOMAIN));
    naming::claim(cx, (system_id, fleet::Namer::Instance), hostname.as_deref(), domain).await
}

fn with_domain(prior: &Instance, name: &str) -> Option<String> {
    if name.contains('.') {
        return Some(name.to_owned());
    }
    Some(format!("{name}.{}", prior.fqdn.known()?.split_once('.')?.1))
}

/// `want` without a new name that is not another machine's. One that leads nowhere may yet become
/// the machine's own, so it replaces nothing, and the apply checks it.
pub async fn excuse(
    cx: &Context,
    plan: &mut Plan<Instance>,
    prior: &Instance,
    machine: &api::Machine,
    want: api::AllocateParams,
) -> Result<api::AllocateParams> {
    let Some(name) = new_name(prior, &want) else { return Ok(want) };
    let own = plan.config.get(Instance::HOSTNAME);
    if !has_name(cx, machine, &name)? {
        // It is this machine if the apply has renamed that since it was read.
        let bearer = cx.lookup().machine_id(&name).await.at(Instance::ALLOCATE_PARAMS)?;
        if bearer.as_ref().is_some_and(|id| *id != machine.system_id) {
            return Ok(want);
        }
        if bearer.is_none() && !own.is_some_and(|own| own.eq_ignore_ascii_case(short(&name))) {
            match cx.bearer(Target::of::<to::Machine>(), &name).await {
                Some(Bearer::Renamed(id)) if id == machine.system_id.as_str() => {}
                Some(_) => return Ok(want),

                None => cx.warn(unknown(machine, &name).note(
                    "That replaces nothing, but the apply fails unless the machine has the name by then.",
                )),
            }
        }
    }
    // What depends on the instance's names gets the new ones in this apply.
    let is_renamed = !plan.config.is_set(Instance::HOSTNAME)
        && !plan.has(Instance::DOMAIN)
        && (!plan.is_resumed() || plan.planned.is_known(Instance::FQDN))
        && originals::read(cx, &machine.system_id)?.hostname.is_none()
        && prior.hostname.as_ref().is_some_and(|old| !old.eq_ignore_ascii_case(short(&name)));
    if let Some(fqdn) = with_domain(prior, &name).filter(|_| is_renamed) {
        plan.set(Instance::HOSTNAME, short(&name).to_owned());
        plan.set(Instance::FQDN, fqdn);
    }
    Ok(api::AllocateParams { hostname: None, ..want })
}

/// Leaves unknown the names that [`excuse`] may plan during the apply.
pub fn plan_offline(plan: &mut Plan<Instance>) {
    let blocks = plan.config.blocks(Instance::ALLOCATE_PARAMS);
    let may_rename = plan.has(Instance::ALLOCATE_PARAMS)
        && !plan.config.is_set(Instance::HOSTNAME)
        && (plan.config.is_unknown(Instance::ALLOCATE_PARAMS)
            || blocks.iter().any(AllocateParams::may_name_machine));
    if may_rename {
        plan.recompute(Instance::HOSTNAME);
        plan.recompute(Instance::FQDN);
    }
}

/// `want` without a name that this plan gives to a machine, which MAAS cannot check yet.
pub async fn checkable(cx: &Context, want: &AllocateParams) -> api::AllocateParams {
    let mut want = want.request();
    if let Some(name) = &want.hostname
        && matches!(cx.lookup().machine_id(name).await, Ok(None))
        && cx.bearer(Target::of::<to::Machine>(), name).await.is_some()
    {
        want.hostname = None;
    }
    want
}

/// Fails an update whose new name has not turned out to be its machine's. The rename needs the
/// machine's lock, so the caller must not have that.
pub async fn require_named(cx: &Context, change: &Change<Instance>) -> Result<()> {
    let want = change.want.allocate_params.as_ref().map(AllocateParams::request);
    let name = want.and_then(|want| new_name(&change.prior, &want));
    let is_due = change.has(Instance::ALLOCATE_PARAMS) && !names_itself(&change.want);
    let Some(name) = name.filter(|_| is_due) else { return Ok(()) };
    let end = Instant::now() + RENAME_TIME;
    while let Some(machine) = cx.machines().fresh(&change.prior.id.get()?).await? {
        if has_name(cx, &machine, &name)? {
            break;
        }
        if Instant::now() >= end {
            return Err(unknown(&machine, &name).note(
                "Nothing was changed. To rename the machine, set `hostname` on its `maas_machine` \
                 and refer to that, or on the instance.",
            ));
        }
        sleep(RENAME_TIME / 5).await;
    }
    Ok(())
}

fn unknown(machine: &api::Machine, name: &str) -> Diagnostic {
    let detail = format!("It asks for {name:?}, and the instance's machine is {}.", label(machine));
    Diagnostic::error("`allocate_params` names no machine", detail).at(Instance::ALLOCATE_PARAMS)
}
