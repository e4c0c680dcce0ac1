//! Reads the machine, and compares it with the state.

use std::collections::BTreeSet;
use std::sync::Arc;

use layout::network::declared::Pin;

use super::MachineNetwork;
use crate::prelude::*;
use crate::shared::interfaces::Host;
use crate::shared::network_layout::{Detail, Network, Seen};

/// Private state: the keys that were last configured with `default_gateway`.
pub const GATEWAY_KEYS: &str = "gateways";

/// A machine's network as MAAS holds it.
pub struct Held {
    pub host: Host,
    pub seen: Seen,
    pub network: Network,
    pub netplan: Option<String>,
}

/// `None` only if MAAS says that the machine is gone.
pub async fn machine(cx: &Context, name: &Ref<to::Machine>) -> Result<Option<Arc<api::Machine>>> {
    let system_id = match name.id() {
        Some(system_id) => Some(SystemId::new(system_id)),
        None => cx.lookup().machine_id(&name.spelling()).await.at(MachineNetwork::MACHINE)?,
    };
    let Some(system_id) = system_id else { return Ok(None) };
    Ok(cx.machines().get(&system_id).await?)
}

pub async fn required(cx: &Context, name: &Ref<to::Machine>) -> Result<Arc<api::Machine>> {
    machine(cx, name).await?.ok_or_else(|| name.missing().at(MachineNetwork::MACHINE))
}

impl MachineNetwork {
    /// The NIC that the state has for each key.
    pub(super) fn pins(&self) -> Vec<Pin> {
        let pins = self.ethernets.iter().filter_map(|(key, nic)| {
            let built = self.interfaces.known()?.get(key)?;
            let (mac, id) = (built.mac_address.clone(), Some(built.id.0));
            Some(Pin { key: key.clone(), matches: nic.matches(), mac, id })
        });
        pins.collect()
    }
}

impl Held {
    pub fn new(cx: &Context, host: Host, seen: Seen, netplan: String) -> Self {
        let configured: Option<BTreeSet<String>> = cx.recall(GATEWAY_KEYS);
        let network = seen.network(Detail::Full(configured.as_ref()));
        Self { host, seen, network, netplan: Some(netplan) }
    }

    /// With empty maps, since `removes` and not a list of old values shows what a create takes.
    pub fn undeclared(machine: &api::Machine) -> Self {
        let seen = Seen::new(machine, &[]);
        Self { host: machine.into(), seen, network: Network::default(), netplan: None }
    }

    pub async fn imported(cx: &Context, machine: &api::Machine) -> Result<Self> {
        let netplan = Some(cx.interfaces().netplan(machine).await?);
        let seen = Seen::with_every_nic(machine);
        Ok(Self { host: machine.into(), network: seen.network(Detail::Brief), seen, netplan })
    }

    pub async fn refreshed(
        cx: &Context,
        machine: &api::Machine,
        prior: &MachineNetwork,
    ) -> Result<Self> {
        let (host, pins) = (Host::from(machine), prior.pins());
        let seen = Seen::new(machine, &pins);
        // A tainted resource gets no plan of its own.
        cx.interfaces().note_pins(&machine.system_id, pins.clone());
        if let Some(drift) = seen.hidden_drift(&pins) {
            cx.set_pending(drift);
        } else if cx.interfaces().unfinished(&machine.system_id).await?.is_some() {
            cx.set_pending("An earlier run did not finish its change of this network.");
        }
        host.note_pending(cx).await?;
        Ok(Self::new(cx, host, seen, cx.interfaces().netplan(machine).await?))
    }
}
