//! Takes a machine that satisfies the constraints, or says why there is none.

use std::sync::Arc;

use super::constraints::{AllocateParams, by_place, failures, named_machine, no_match};
use super::describe;
use crate::prelude::*;
use plugin::ToValue;

/// The kinds of VM host that compose a machine when none matches.
const VM_HOSTS: [&str; 2] = ["lxd", "virsh"];

/// Why no machine was allocated.
pub enum Miss {
    Certain(Diagnostic),
    /// MAAS may have allocated one all the same.
    Unclear(Diagnostic),
}

/// Takes a Ready machine under `agent_name`. It fails at once if none matches.
pub async fn allocate(
    cx: &Context,
    params: Option<&AllocateParams>,
    agent_name: &str,
) -> Result<Arc<api::Machine>, Miss> {
    let mut want = params.map(AllocateParams::request).unwrap_or_default();
    want.agent_name = Some(agent_name.to_owned());
    // With a system id MAAS composes nothing, and the request is safe to send twice.
    if want.hostname.is_some() {
        let named = named_machine(cx, &want).await.map_err(Miss::Certain)?;
        want.system_id = named.map(|machine| machine.system_id.clone());
    }
    let may_compose = params.is_some_and(|params| params.allow_compose);
    let taken = if may_compose || want.system_id.is_some() {
        attempt(cx, &want).await
    } else {
        allocate_existing(cx, &want).await
    };
    match taken {
        Ok(Some(machine)) => Ok(machine),
        Ok(None) => Err(Miss::Certain(explain(cx, params, &want).await)),
        Err(error) if error.maas().is_some_and(api::Error::is_unclear) => {
            Err(Miss::Unclear(error.into()))
        }
        Err(error) => Err(Miss::Certain(error.into())),
    }
}

async fn attempt(
    cx: &Context,
    want: &api::AllocateParams,
) -> fleet::Result<Option<Arc<api::Machine>>> {
    match cx.allocations().allocate(want).await {
        Err(fleet::Error::Maas(error)) if error.is_conflict() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// MAAS has no switch against composing. Excluding VM hosts does it, but hides the VMs that exist
/// already, so those are then asked for one by one.
async fn allocate_existing(
    cx: &Context,
    want: &api::AllocateParams,
) -> fleet::Result<Option<Arc<api::Machine>>> {
    let pod_type = VM_HOSTS.map(str::to_owned).to_vec();
    let metal = api::AllocateParams { not_pod_type: Some(pod_type.clone()), ..want.clone() };
    if let Some(machine) = attempt(cx, &metal).await? {
        return Ok(Some(machine));
    }
    let ready = api::MachineFilter { status: vec![api::Status::Ready], pod_type, ..by_place(want) };
    let listed = cx.machines().list_each(&ready).await?;
    let mut vms: Vec<_> = listed.into_iter().filter_map(|vm| vm.whole.ok()).collect();
    vms.retain(|vm| failures(want, vm).is_empty());
    vms.sort_by_key(|vm| vm.cpu_count.saturating_mul(1024).saturating_add(vm.memory));
    for vm in vms {
        let this = api::AllocateParams { system_id: Some(vm.system_id.clone()), ..want.clone() };
        if let Some(machine) = attempt(cx, &this).await? {
            return Ok(Some(machine));
        }
    }
    Ok(None)
}

async fn explain(
    cx: &Context,
    params: Option<&AllocateParams>,
    want: &api::AllocateParams,
) -> Diagnostic {
    let given = params.map(ToValue::to_value).unwrap_or_default();
    let constraints: Vec<String> = (given.object().into_iter().flat_map(|object| &object.0))
        .filter(|(key, value)| !value.is_empty() && *key != "allow_compose")
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    let constraints = constraints.join(", ");
    no_match(match named_machine(cx, want).await {
        Err(error) => return error,
        Ok(Some(machine)) if machine.status != api::Status::Ready => {
            let owner = machine.owner.as_ref().map(|owner| format!(" by {owner}"));
            format!(
                "Machine {} is {}{}, and only a Ready machine can be allocated. To manage a \
                 machine that is deployed already, import it:\n\n{}",
                describe(&machine),
                machine.status,
                owner.filter(|_| machine.status == api::Status::Deployed).unwrap_or_default(),
                super::import_block(&machine),
            )
        }
        Ok(Some(machine)) => {
            format!("Machine {} does not satisfy {constraints}.", describe(&machine))
        }
        Ok(None) if constraints.is_empty() => "MAAS has no Ready machine for this key.".to_owned(),
        Ok(None) => format!("MAAS has no Ready machine with {constraints}."),
    })
}

/// Whether MAAS handed out another machine than the one that was asked for by name.
pub fn is_another(params: Option<&AllocateParams>, machine: &api::Machine) -> bool {
    let want = params.map(AllocateParams::request).unwrap_or_default();
    failures(&want, machine).iter().any(|(key, _)| ["system_id", "hostname"].contains(key))
}
