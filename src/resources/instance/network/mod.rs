//! The argument `network`: how the state shows it, and what the instance remembers of it.

mod apply;
mod create;
mod plan;
mod site;

pub use apply::{check_held, edit, need, take_unfinished, wire};
pub use create::{check, is_built, plan_create, plan_unnamed};
pub use plan::{adjust, adjust_offline, claim};
pub use site::await_site;

use fleet::allocations::{AllocatedMachine, NetworkKeys};

use super::{Instance, wiring};
use crate::prelude::*;
use crate::shared::network_layout::{Detail, Network, Places, Seen};

/// In private state: the [`NetworkKeys`], once a network has been applied.
const KEYS: &str = "network_keys";

fn places() -> Places<Instance> {
    Places::inside(Instance::NETWORK)
}

fn is_given(plan: &Plan<Instance>) -> bool {
    plan.config.is_set(Instance::NETWORK) && !plan.config.is_unknown(Instance::NETWORK)
}

pub fn validate(config: &Draft<Instance>) -> Result<()> {
    if !config.is_set(Instance::NETWORK) || config.is_unknown(Instance::NETWORK) {
        return Ok(());
    }
    if !config.blocks(Instance::NETWORK_INTERFACES).is_empty() {
        let detail = "`network` and `network_interfaces` would undo each other. Keep one.";
        return Err(Diagnostic::error("The network is given twice", detail).at(Instance::NETWORK));
    }
    places().validate(config)
}

pub fn recall_keys(cx: &Context) -> Option<NetworkKeys> {
    cx.recall(KEYS)
}

pub fn remember_keys(cx: &Context, allocated: &AllocatedMachine) {
    cx.remember(KEYS, &allocated.originals.network_keys);
}

/// A NIC that has lost its key's name or its matched MAC is left out, so that the plan repairs it.
pub fn observed(allocated: &AllocatedMachine) -> Option<Network> {
    let NetworkKeys { pins, gateways } = allocated.originals.network_keys.as_ref()?;
    let nics = fleet::nics(&allocated.machine.interface_set, None);
    let mut intact = pins.clone();
    intact.retain(|pin| {
        pin.find(&nics).is_some_and(|nic| {
            nic.name == pin.key && pin.matches.mac_address.iter().all(|mac| *mac == nic.mac)
        })
    });
    Some(Seen::new(&allocated.machine, &intact).network(Detail::Full(Some(gateways))))
}

/// An address of the declared interfaces comes before any other.
pub fn primary_address(allocated: &AllocatedMachine) -> Option<String> {
    let keys = allocated.originals.network_keys.as_ref();
    keys.and_then(|keys| Seen::new(&allocated.machine, &keys.pins).primary_address())
        .or_else(|| wiring::primary_address(&allocated.machine))
}

/// Plans an update if a run ended while it changed the network of the running host.
pub async fn note_unfinished(cx: &Context, allocated: &AllocatedMachine) -> Result<()> {
    if allocated.originals.network_keys.is_some()
        && cx.interfaces().unfinished(&allocated.machine.system_id).await?.is_some()
    {
        cx.set_pending("An earlier run did not finish its change of the network.");
    }
    Ok(())
}
