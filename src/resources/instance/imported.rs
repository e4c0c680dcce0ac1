//! Plans the arguments that are new since an import. Only what MAAS cannot reveal is recorded.

use fleet::deployments::evidence;
use plugin::model::Key;

use super::params::DeployParams;
use super::{Instance, links};
use crate::prelude::*;
use crate::shared::machines::{label, originals};

pub fn has_records(plan: &Plan<Instance>) -> bool {
    plan.is_recorded(Instance::ALLOCATE_PARAMS)
        || plan.is_recorded(Instance::DEPLOY_PARAMS)
        || plan.is_recorded(Instance::NETWORK_INTERFACES)
        || plan.is_recorded(Instance::STORAGE)
}

/// Plans a replacement for what the machine contradicts, and gives each difference.
pub async fn check(
    cx: &Context,
    plan: &mut Plan<Instance>,
    machine: &api::Machine,
) -> Result<Vec<String>> {
    let mut all = Vec::new();
    let key = Instance::ALLOCATE_PARAMS;
    let constraints = plan.config.get(key).filter(|_| plan.is_recorded(key));
    if let Some(want) = constraints.as_ref().and_then(|block| block.as_ref()) {
        let excused = overwritten(&plan.config, want.request(), machine);
        let originals = originals::read(cx, &machine.system_id)?;
        let unmet =
            cx.allocations().unmet(want.request(), excused, machine, &originals).await.at(key)?;
        all.extend(replace_if_different(plan, key, machine, unmet)?);
    }
    if plan.is_resumed() && machine.status == api::Status::Allocated {
        // The apply sends them.
        plan.account_for(Instance::DEPLOY_PARAMS);
        plan.account_for(Instance::NETWORK_INTERFACES);
    }
    let key = Instance::DEPLOY_PARAMS;
    // A default says nothing about a deployment that was found.
    if let Some(block) = plan.written.blocks(key).first().filter(|_| plan.is_recorded(key)) {
        let want = DeployParams::known(block);
        let is_known = plan.config.is_known(key);
        let differences = evidence::differences(&want, machine);
        if !differences.is_empty() || (is_known && evidence::reveals(&want, machine)) {
            all.extend(replace_if_different(plan, key, machine, differences)?);
        }
    }
    let key = Instance::NETWORK_INTERFACES;
    if let Some(blocks) = plan.config.get(key).filter(|_| plan.is_recorded(key)) {
        all.extend(replace_if_different(plan, key, machine, links::differences(&blocks, machine))?);
    }
    Ok(all)
}

/// The constraints that the machine no longer shows, since an instance with this very
/// configuration changes its name, tags and links after the allocation.
fn overwritten(
    config: &Draft<Instance>,
    want: api::AllocateParams,
    machine: &api::Machine,
) -> api::AllocateParams {
    let name = config.get(Instance::HOSTNAME);
    let is_renamed = name.is_some_and(|name| name.eq_ignore_ascii_case(&machine.hostname));
    let is_moved = config.is_set(Instance::DOMAIN);
    let is_hidden = |name: &String| {
        is_renamed || (is_moved && name.split('.').next() == Some(&machine.hostname))
    };
    let is_rewired =
        config.is_set(Instance::NETWORK) || !config.blocks(Instance::NETWORK_INTERFACES).is_empty();
    api::AllocateParams {
        hostname: want.hostname.filter(is_hidden),
        not_tags: config.get(Instance::TAGS_TO_ADD).map(|tags| tags.to_vec()),
        subnets: want.subnets.filter(|_| is_rewired),
        vlans: want.vlans.filter(|_| is_rewired),
        ..api::AllocateParams::default()
    }
}

pub fn replace_if_different<T>(
    plan: &mut Plan<Instance>,
    key: Key<Instance, T>,
    machine: &api::Machine,
    differences: Vec<String>,
) -> Result<Vec<String>> {
    plan.account_for(key);
    if differences.is_empty() {
        return Ok(differences);
    }
    if plan.is_importing() {
        let detail = format!(
            "For {}, the configuration asks for {}. That needs a reinstall, which an import never \
             does. Import it with the values that it has, and change them afterwards.",
            label(machine),
            differences.join("; "),
        );
        return Err(Diagnostic::error("The machine is not as configured", detail).at(key));
    }
    plan.replace(key);
    Ok(differences)
}
