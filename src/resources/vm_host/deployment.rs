//! The installation of a VM host's machine: what is asked for, and whether it is still the resource's.

use fleet::allocations::{AllocatedMachine, Ownership};

use super::VmHost;
use crate::prelude::*;
use crate::shared::machines::user_data;
use crate::shared::spellings::filled;

/// In private state: the last refresh found the host gone, and its machine still held.
pub const IS_GONE: &str = "gone";

/// How to install the machine.
#[derive(Model)]
pub struct DeployParams {
    /// Ubuntu release to install, such as `noble`. Unset, MAAS's default.
    #[tf(unread)]
    distro_series: Option<Text>,
    /// Ubuntu kernel, such as `hwe-24.04`.
    #[tf(unread)]
    hwe_kernel: Option<Text>,
    /// User data for cloud-init. Text that is valid base64 is decoded first. It is stored in the state.
    #[tf(unread, conflicts(user_data_wo))]
    user_data: Option<Secret>,
    /// Like `user_data`, but never stored, so changing it reinstalls nothing.
    #[tf(write_only)]
    user_data_wo: Option<Secret>,
    /// Change it to replace the host, and so install it with the present `user_data_wo`.
    #[tf(unread)]
    user_data_wo_version: Option<i64>,
    /// Has the installed system report its hardware to MAAS periodically.
    #[tf(unread, default = false)]
    enable_hw_sync: bool,
}

pub struct Deployment {
    pub owner: String,
    pub agent_name: Option<String>,
    pub id: Option<api::ResultSetId>,
}

impl VmHost {
    pub fn deploy_request(&self) -> api::DeployParams {
        let Some(params) = self.deploy_params.as_ref() else { return Default::default() };
        let data = params.user_data.as_ref().or(params.user_data_wo.as_ref());
        api::DeployParams {
            distro_series: filled(params.distro_series.as_ref()),
            hwe_kernel: filled(params.hwe_kernel.as_ref()),
            user_data: data.map(user_data::payload).filter(|data| !data.is_empty()),
            enable_hw_sync: params.enable_hw_sync.then_some(true),
            ..Default::default()
        }
    }

    pub fn installs_like(&self, prior: &Self) -> bool {
        let meaning = |host: &Self| {
            let request = host.deploy_request();
            let series =
                request.distro_series.map(|it| it.trim_start_matches("ubuntu/").to_owned());
            let version = host.deploy_params.as_ref().and_then(|it| it.user_data_wo_version);
            (series, request.hwe_kernel, request.enable_hw_sync, version)
        };
        // Nothing tells what write-only user data the host was installed with.
        let is_hidden = prior.user_data()[0].is_none() && self.user_data()[0].is_none();
        meaning(self) == meaning(prior)
            && (is_hidden || self.deploy_request().user_data == prior.deploy_request().user_data)
    }

    /// The user data that the state shows, and the write-only one.
    pub fn user_data(&self) -> [Option<&Secret>; 2] {
        let params = self.deploy_params.as_ref();
        params.map_or([None; 2], |it| [it.user_data.as_ref(), it.user_data_wo.as_ref()])
    }

    pub fn deployment(&self) -> Option<Deployment> {
        Some(Deployment {
            owner: self.deployed_by.known()?.clone(),
            agent_name: self.agent_name.known().cloned(),
            id: self.deployment_id.get().ok(),
        })
    }
}

/// canonical/maas installs the `machine` in its state, and releases it on destroy, but records nothing
/// about it. Only a running machine of the key's own user may count as the resource's.
pub async fn of_official_state(
    cx: &Context,
    machine: Option<&api::Machine>,
) -> Result<Option<Deployment>> {
    let owner = cx.capabilities().username().await?.to_owned();
    let own = machine.filter(|it| {
        it.status == api::Status::Deployed
            && it.owner.as_ref() == Some(&owner)
            && !it.power_type.is_empty()
    });
    Ok(own.map(|it| Deployment { owner, agent_name: None, id: it.current_installation_result_id }))
}

/// The machine that the resource installed, unless that deployment has ended.
pub async fn held(cx: &Context, prior: &VmHost) -> Result<Option<AllocatedMachine>> {
    let Some(Deployment { owner, agent_name, id }) = prior.deployment() else { return Ok(None) };
    let (system_id, names) =
        (prior.system_id.get()?, (agent_name.as_deref(), Some(owner.as_str())));
    let Some(now) = cx.allocations().look(&system_id, names, true).await? else { return Ok(None) };
    let mut allocated = AllocatedMachine::new(now.machine.clone(), agent_name);
    (allocated.status, allocated.owner) = (api::Status::Deployed, Some(owner));
    allocated.deployment = id;
    allocated.reassess(cx, now).await?;
    let is_held = allocated.has_agent
        || allocated.is_leaving
        || matches!(allocated.ownership, Ownership::Ours | Ownership::Unproven);
    Ok(is_held.then_some(allocated))
}

/// For a host that is gone from MAAS. The resource stays while it has a machine to release.
pub async fn keep_if_held(cx: &Context, prior: &VmHost) -> Result<()> {
    if held(cx, prior).await?.is_some() {
        cx.remember(IS_GONE, true);
        cx.set_pending("The VM host is gone from MAAS, and its machine is not released yet.");
    }
    Ok(())
}
