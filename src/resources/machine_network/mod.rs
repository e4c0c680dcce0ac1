mod apply;
mod held;
mod inherited;
mod plan;
mod shown;

use std::collections::BTreeMap;

use crate::official_state::confirm_gone;
use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::interfaces::listing::{self, Selection};
use crate::shared::network_layout::{
    Bond, Bridge, Built, Ethernet, Network, Places, VlanInterface,
};
use held::Held;

/// A machine's whole network, in the shape of netplan. A key is the name that its interface gets.
///
/// It is authoritative, so an unset map is an empty one. A bond, VLAN interface or bridge that it does
/// not declare is removed, and so is an undeclared link of an interface that it names. NICs that it
/// does not name keep their links. It never removes an assigned address that the plan did not show.
///
/// When an `mtu` goes down, or its interface goes, the interfaces under it that it had raised follow.
///
/// An interface is on the VLAN of its subnets, and a member on that of its bond or bridge. Any layout
/// goes to any other in one apply, and addresses that stay keep their DNS names. The whole layout is
/// checked before the first write. A running host gets one edit window, or none. Its `auto` address
/// cannot move to another interface, so that is refused: list the address in `addresses`.
///
/// Destroy puts back what the resource found, if the machine is New or Ready and was not imported.
/// One machine cannot have two of these, or one beside `maas_interface_*` resources. Moving from
/// those, with `removed` blocks, writes nothing. Without such blocks the result is the same, but
/// their destroy may come first, and what it removes is then built again.
#[derive(Resource)]
#[tf(name = "machine_network", subcategory = "Interfaces")]
#[tf(reads = Held, waits, resumable, parts(ethernets, bonds, vlans, bridges))]
pub struct MachineNetwork {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.host.node.system_id))]
    id: Computed<Id<SystemId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// The physical NICs. One that is not named here keeps its links.
    #[tf(update, dynamic, unset_is_empty, from = it.network.ethernets)]
    ethernets: BTreeMap<String, Ethernet>,
    /// All the bonds.
    #[tf(update, dynamic, unset_is_empty, from = it.network.bonds)]
    bonds: BTreeMap<String, Bond>,
    /// All the VLAN interfaces.
    #[tf(update, dynamic, unset_is_empty, from = it.network.vlans)]
    vlans: BTreeMap<String, VlanInterface>,
    /// All the bridges.
    #[tf(update, dynamic, unset_is_empty, from = it.network.bridges)]
    bridges: BTreeMap<String, Bridge>,
    /// The assigned addresses that the create takes from the machine, or an update from NICs that it
    /// names for the first time. It stays until an update has others to list. A plan that does not
    /// know the machine lists none, and its apply stops if there are any: plan again.
    #[tf(unread)]
    removes: Computed<Vec<String>>,
    /// Each interface as it is built, by key.
    #[tf(from = it.seen.built())]
    interfaces: Computed<BTreeMap<String, Built>>,
    /// The primary address of these interfaces: IPv4 before IPv6, then that of the default gateway's
    /// interface, then that of the boot interface. An `auto` link has one only once it is deployed.
    #[tf(from = it.seen.primary_address())]
    ip_address: Computed<String>,
    /// The netplan YAML that MAAS would give Ubuntu at the next deployment, for applying to a running
    /// host yourself. It is unknown in a plan that changes this network. Anything else, such as a
    /// subnet's new gateway, a static route or the address that an `auto` link gets at deployment,
    /// shows from the next refresh on.
    ///
    /// It is worked out from the API, which does not reveal every name server. The region
    /// controller's address is missing where MAAS would fall back on it, and so are the rack
    /// controllers' if the API key may not see those, as only an admin's may. Policy rules have
    /// priority 1000, where older MAAS releases write 100, and an IPv6 table's default route is to
    /// `::/0`, where MAAS writes `0.0.0.0/0`, which netplan refuses.
    #[tf(from = it.netplan)]
    netplan: Computed<String>,
}

impl MachineNetwork {
    fn places() -> Places<Self> {
        Places {
            ethernets: Self::ETHERNETS.into(),
            bonds: Self::BONDS.into(),
            vlans: Self::VLANS.into(),
            bridges: Self::BRIDGES.into(),
        }
    }

    fn network(&self) -> Network {
        Network {
            ethernets: self.ethernets.clone(),
            bonds: self.bonds.clone(),
            vlans: self.vlans.clone(),
            bridges: self.bridges.clone(),
        }
    }
}

impl Lifecycle<Maas> for MachineNetwork {
    fn validate(config: &Draft<Self>) -> Result<()> {
        Self::places().validate(config)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        Box::pin(plan::adjust(cx, plan)).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::without_machine(plan);
    }

    /// Every machine has a network, so a create always takes one over.
    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Held>>> {
        let machine = held::required(cx, &want.machine).await?;
        cx.ask_for_update();
        Ok(Some(Existing::UseAndKeep(Held::undeclared(&machine))))
    }

    async fn create(_: &Context, want: &Self) -> Result<Held> {
        Err(want.machine.missing().at(Self::MACHINE))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Held>> {
        match held::machine(cx, &prior.machine).await? {
            Some(machine) => Held::refreshed(cx, &machine, prior).await.map(Some),
            None => confirm_gone(&prior.machine).map(|()| None),
        }
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Held> {
        Box::pin(apply::build(cx, change)).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Self::leave(cx, prior).await
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        Box::pin(apply::leave(cx, prior)).await
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn needs(&self) -> Vec<String> {
        Vec::from_iter(self.id.known().map(|id| things::network(&id.0)))
    }

    async fn import(cx: &Context, id: &str) -> Result<Held> {
        let machine = to::Machine::to_import(cx, id).await?;
        Held::imported(cx, &*machine.ok_or_else(|| nothing_to_import("machine", id))?).await
    }
}

impl Listed<Maas> for MachineNetwork {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Held)>> {
        let mut all = Vec::new();
        for machine in selection.machines(cx).await? {
            all.push((machine.hostname.clone(), Held::imported(cx, &machine).await?));
        }
        listing::claim(cx, all.iter().map(|(_, it)| &it.host.node), fleet::Manager::Whole);
        Ok(all)
    }
}
