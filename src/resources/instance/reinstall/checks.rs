//! Refuses, before the release, whatever can be foreseen to keep the machine from coming back.

use fleet::allocations::{AllocatedMachine, Wiring};
use fleet::reinstalls::{Obstacle, ReinstallError};

use super::super::params::DeployParams;
use super::super::steps::wanted_domain;
use super::super::{Instance, erase, network, storage, wiring};
use super::params::{ReinstallParams, deploy_request};
use crate::prelude::*;
use crate::shared::machines::{label, release};

/// What has to happen between the release and the deployment.
#[derive(Clone, Copy)]
pub struct Needs {
    pub relinks: bool,
    pub rewires: bool,
    pub lays_out: bool,
}

pub fn explain(error: ReinstallError) -> Diagnostic {
    let (deploy, own) = (Instance::DEPLOY_PARAMS.block(), Instance::REINSTALL.block());
    match &error {
        ReinstallError::Refused { obstacle: Obstacle::NoImage { .. }, .. } => {
            Diagnostic::from(error).at(deploy.field(DeployParams::DISTRO_SERIES))
        }
        ReinstallError::Refused { obstacle: Obstacle::NoKernel { .. }, .. } => {
            Diagnostic::from(error).at(deploy.field(DeployParams::HWE_KERNEL))
        }
        ReinstallError::Stopped { .. } | ReinstallError::Blocked { .. } => {
            Diagnostic::from(error).at(own.field(ReinstallParams::GROUP))
        }
        ReinstallError::NotReady { .. } => {
            Diagnostic::from(error).at(own.field(ReinstallParams::READY_PORT))
        }
        _ => error.into(),
    }
}

/// It writes nothing, and leaves `held` as the BMC has just shown it.
pub async fn require_feasible(
    cx: &Context,
    change: &Change<Instance>,
    held: &mut AllocatedMachine,
    (relinks, is_begun): (bool, bool),
) -> Result<Needs> {
    let (want, machine) = (&change.want, held.machine.clone());
    cx.reinstalls().check(held, &deploy_request(want), is_begun).await.map_err(explain)?;
    cx.reinstalls().require_releasable(&machine).await.map_err(explain)?;
    let request = erase::request(cx, want.release_params.as_ref());
    cx.releases().check_erase(&request, &machine).await.map_err(release::explain)?;
    wanted_domain(cx, want).await?;
    let mut needs = Needs { relinks, rewires: relinks, lays_out: false };
    if let Some(layout) = &want.storage {
        needs.lays_out = !storage::is_in_place(cx, layout, &machine).await.at(Instance::STORAGE)?;
    }
    if let Some(wanted) = &want.network {
        let is_built = network::check_held(cx, wanted, held).await.at(Instance::NETWORK)?;
        // A release deletes each bridge that was made while the machine was Allocated.
        needs.rewires |=
            !is_built || machine.interface_set.iter().any(|it| it.r#type == InterfaceKind::Bridge);
    } else if relinks || !is_begun {
        // An earlier attempt may have stopped just as it made an AUTO link a STATIC one.
        require_links(cx, want, &machine, relinks).await.at(Instance::NETWORK_INTERFACES)?;
    }
    let needs_admin = needs.lays_out
        || needs.rewires && (want.network.is_some() || !want.network_interfaces.is_empty());
    if needs_admin && !cx.capabilities().is_admin().await? {
        let detail =
            format!("Only an administrator can change the disks and links of {}.", label(&machine));
        return Err(Diagnostic::error("The key is not an administrator's", detail));
    }
    if fleet::bmc::is_real(&machine.power_type) && !matches!(held.status, api::Status::Releasing) {
        let power_state = cx.bmcs().probe(&machine).await?;
        held.machine = api::Machine { power_state, ..(*machine).clone() }.into();
    }
    Ok(needs)
}

/// MAAS deploys no machine that is on no subnet, and links no address that another node has.
async fn require_links(
    cx: &Context,
    want: &Instance,
    machine: &api::Machine,
    relinks: bool,
) -> Result<()> {
    let blocks = if relinks { &want.network_interfaces[..] } else { &[] };
    let wanted = wiring::wanted(cx, blocks, machine).await?;
    for wire in wanted.values().flat_map(|it| &it.links) {
        let (Some(subnet), Some(address)) = (wire.subnet, &wire.address) else { continue };
        if machine.ip_addresses.contains(address) {
            continue;
        }
        let used = cx.maas().subnets().used_addresses(subnet).await?;
        let used = used.iter().find(|it| it.ip == *address && !it.is_only_observed());
        if let Some(node) = used.and_then(|it| it.node_summary.as_ref()) {
            let detail = format!("{address} is in use by {}.", node.hostname);
            return Err(Diagnostic::error("The address is taken", detail));
        }
    }
    let is_connected = |nic: &api::Interface| {
        let wiring = wanted.get(&nic.id).cloned().unwrap_or_else(|| Wiring::of(machine, nic));
        wiring.links.iter().any(|it| it.mode != LinkMode::LinkUp)
    };
    if machine.interface_set.iter().any(is_connected) {
        return Ok(());
    }
    let detail =
        format!("{} has no link to a subnet, so MAAS would not deploy it.", label(machine));
    Err(Diagnostic::error("The machine has no network", detail))
}
