use super::prelude::*;
use crate::shared::interfaces::references;

/// Looks up a machine's physical network interface.
#[derive(Model)]
#[tf(name = "network_interface_physical", subcategory = "Interfaces", reads = api::Interface)]
pub struct InterfacePhysical {
    /// The machine's system id, hostname, FQDN or MAC address.
    #[tf(from = it.system_id.as_str())]
    machine: String,
    /// The interface's name. Its MAC address or id will do too.
    name: String,
    /// Its tags. Setting them changes nothing in MAAS.
    tags: Option<Set<String>>,
    /// Its id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<InterfaceId>>,
    /// Its MAC address.
    mac_address: Computed<String>,
    /// The MTU in effect: its own, or else its VLAN's.
    #[tf(from = it.effective_mtu)]
    mtu: Computed<i64>,
    /// The database id of its VLAN, or 0 if it is disconnected.
    #[tf(from = VlanOrNone(it.vlan_id()))]
    vlan: Computed<VlanOrNone>,
    /// Whether MAAS found a cable in it.
    link_connected: Computed<bool>,
    /// The speed of its link, in Mbit/s.
    link_speed: Computed<i64>,
    /// The top speed of its port, in Mbit/s, or 0 if MAAS does not know it.
    interface_speed: Computed<i64>,
    /// Who made it, as commissioning found, or `""`.
    vendor: Computed<String>,
    /// Its product name, as commissioning found, or `""`.
    product: Computed<String>,
}

impl DataSource<Maas> for InterfacePhysical {
    async fn read(cx: &Context, config: &Self) -> Result<api::Interface> {
        let machine = to::Machine::get(cx, &config.machine).await.at(Self::MACHINE)?;
        let (name, mut physical) = (&config.name, machine.interface_set.clone());
        physical.retain(|it| it.r#type == InterfaceKind::Physical);
        references::find(&physical, name).at(Self::NAME)?.cloned().ok_or_else(|| {
            let names = physical.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
            let note = format!("The physical interfaces of {} are: {names}.", machine.hostname);
            missing::<to::Interface>(name).note(note).at(Self::NAME)
        })
    }
}
