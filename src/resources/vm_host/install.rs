//! Allocates a machine, and has MAAS install it as a VM host.
//!
//! The host has no id until the machine is Deployed. Until then nothing can go into the state, and the
//! allocation's record keeps the work for the next apply.

use std::time::Duration;

use fleet::allocations::{
    AllocatedMachine, AllocationError, AllocationRequest, Miss, Ownership, PendingAllocation,
};
use fleet::{Topic, deployments};

use super::deployment::Deployment;
use super::{View, VmHost};
use crate::prelude::*;
use crate::shared::machines::{self, erase_switch, label, release};

/// The least time that a failed create gets to give its machine back.
const UNDO_TIME: Duration = Duration::from_secs(5 * 60);

/// It is in the record's name, where user data could be guessed from it.
fn topic(want: &VmHost, system_id: &SystemId) -> Topic {
    let api::DeployParams { distro_series, hwe_kernel, enable_hw_sync, .. } = want.deploy_request();
    let (series, kernel) = (distro_series.unwrap_or_default(), hwe_kernel.unwrap_or_default());
    let (kind, syncs) = (want.r#type.0, enable_hw_sync.is_some());
    Topic::of(format!("vm_host {kind} {system_id} {series} {kernel} {syncs}"))
}

async fn host_on(cx: &Context, want: &VmHost, system_id: &SystemId) -> Result<Option<api::VmHost>> {
    let mut hosts = cx.maas().vm_hosts().on(system_id).await?.into_iter();
    Ok(hosts.find(|it| it.r#type == want.r#type.0))
}

/// The host that is on the machine already, unless a killed run installed it for this create.
pub async fn existing(
    cx: &Context,
    want: &VmHost,
    machine: &Ref<to::Machine>,
) -> Result<Option<api::VmHost>> {
    let found = to::Machine::find(cx, machine).await.at(VmHost::MACHINE)?;
    match found.filter(|it| !cx.allocations().was_begun(&topic(want, &it.system_id))) {
        Some(machine) => host_on(cx, want, &machine.system_id).await,
        None => Ok(None),
    }
}

pub async fn create(cx: &Context, want: &VmHost, machine: &Ref<to::Machine>) -> Result<View> {
    erase_switch::note_setting(cx);
    if !cx.capabilities().is_admin().await? {
        let reason = "only an administrator may install a VM host".to_owned();
        return Err(api::Error::NotAdmin { reason }.into());
    }
    let system_id = machines::named(cx, machine).await.at(VmHost::MACHINE)?.system_id.clone();
    let request = AllocationRequest {
        topic: topic(want, &system_id),
        released_topic: None,
        user_data: want.user_data().map(|data| Some(Topic::of(data?.expose()).to_string())),
    };
    let mut pending = cx.allocations().begin(request).await.map_err(explain)?;
    if let Some(mut left) = pending.half_released(cx).await? {
        release::give_back(cx, cx, &mut left, cx.releases().request(Default::default())).await?;
    }
    let in_flight = cx.allocations().announce(&pending.agent_name);
    let wanted = api::AllocateParams { system_id: Some(system_id.clone()), ..Default::default() };
    let mut allocated = match pending.acquire(cx, wanted, false, &|step| cx.progress(step)).await {
        Ok((allocated, _)) => allocated,
        Err(Miss::Certain(error)) => {
            pending.finish().await?;
            return Err(explain(error));
        }
        Err(Miss::Unclear(error)) => {
            return Err(Diagnostic::from(error).note("The next apply takes over such a machine."));
        }
    };
    let installed = async {
        let guard = machines::guard(cx, &system_id).await?;
        drop(in_flight);
        deploy(cx, want, &guard, &mut allocated).await
    };
    let host = match installed.await {
        Ok(host) => host,
        Err(error) => return Err(Box::pin(abandon(cx, error, pending, allocated)).await),
    };
    let own = |view: View| {
        let (agent_name, id) = (allocated.agent_name.clone(), allocated.deployment);
        let deployment = allocated.owner.clone().map(|owner| Deployment { owner, agent_name, id });
        View { deployment, system_id: Some(system_id.clone()), ..view }
    };
    let machine = Some(to::Machine::of(&allocated.machine));
    VmHost::checkpoint(cx, &own(View { machine, ..View::bare(host.clone()) }));
    let configured = configure(cx, want, host).await;
    pending.hand_to_state(cx).await.inspect_err(|_| cx.drop_checkpoint())?;
    configured.map(own)
}

async fn deploy(
    cx: &Context,
    want: &VmHost,
    guard: &fleet::MachineGuard,
    allocated: &mut AllocatedMachine,
) -> Result<api::VmHost> {
    let (name, params) = (label(&allocated.machine), want.deploy_request());
    if allocated.status == api::Status::Allocated {
        cx.progress(format!("deploying {name}"));
        let started =
            cx.deployments().start_as(Some(want.r#type.0), guard, allocated, &params).await;
        started.map_err(|error| match error.fields()[..] {
            [] | ["network" | "storage"] => Diagnostic::from(error).at(VmHost::MACHINE),
            _ => Diagnostic::from(error).at(VmHost::DEPLOY_PARAMS),
        })?;
    }
    cx.deployments().wait(allocated).await?;
    if !deployments::has_succeeded(allocated, true) {
        let detail = format!("The status of {name} is {}.", allocated.machine.status);
        let cause = Box::pin(cx.deployments().post_mortem(&allocated.machine, &params)).await;
        return Err(Diagnostic::error("The deployment failed", detail).note(cause));
    }
    host_on(cx, want, guard.system_id()).await?.ok_or_else(|| {
        let detail = format!("{name} is Deployed, but MAAS has no VM host on it.");
        Diagnostic::error("The machine is no VM host", detail).at(VmHost::MACHINE)
    })
}

async fn configure(cx: &Context, want: &VmHost, host: api::VmHost) -> Result<View> {
    let held = cx.vms().with_connection(host).await?;
    let host = cx.vms().change(&held, want.params()).await?;
    View::as_wanted(cx, cx.vms().wait_until_usable(host).await?, want).await
}

/// Gives the machine back, unless the fault may pass or the machine runs. Adds to the error what it did.
async fn abandon(
    cx: &Context,
    error: Diagnostic,
    mut pending: PendingAllocation,
    mut allocated: AllocatedMachine,
) -> Diagnostic {
    let name = label(&allocated.machine);
    if error.is_passing {
        return error.note(format!(
            "{name} stays allocated. It is not in the state yet, and the next apply goes on with it."
        ));
    }
    let is_running = matches!(allocated.status, api::Status::Deploying | api::Status::Deployed);
    if is_running && allocated.ownership == Ownership::Ours {
        return error.note(format!("To start over, release {name} in MAAS."));
    }
    // Nothing has reached the disks unless the deployment began.
    let request = match allocated.status {
        api::Status::Allocated => api::ReleaseParams::default(),
        _ => cx.releases().request(Default::default()),
    };
    let fleet = cx.at_least(UNDO_TIME);
    let given_back: Result<()> = async {
        pending.note_leaving(&fleet, &allocated.machine.system_id, false).await?;
        release::give_back(cx, &fleet, &mut allocated, request).await?;
        Ok(pending.finish().await?)
    }
    .await;
    error.note(match given_back {
        Ok(()) => "The resource no longer holds the machine.".to_owned(),
        Err(why) => {
            format!("The machine could not be given back. The next apply tries again. {why}")
        }
    })
}

fn explain(error: AllocationError) -> Diagnostic {
    let detail = match error {
        AllocationError::Fleet(error) => return error.into(),
        AllocationError::Doubtful { machine, .. } => format!(
            "A killed run installed {} with these arguments, but perhaps for another resource. If \
             that is in this configuration, plan it first, with a refresh. Otherwise import the VM \
             host, or release the machine in MAAS.",
            label(&machine),
        ),
        AllocationError::RecordInUse => "Another run is working on it. Try again.".to_owned(),
        AllocationError::NoMatch { named: Some(machine) } => format!(
            "Machine {} is {}, and only a Ready machine can be installed. To register a hypervisor \
             that runs there, give its `power_address` instead.",
            label(&machine),
            machine.status,
        ),
        _ => "MAAS does not offer it to this key.".to_owned(),
    };
    Diagnostic::error("The machine is not free", detail).at(VmHost::MACHINE)
}
