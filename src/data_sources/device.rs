use super::prelude::*;

/// Looks up a device: a host that MAAS gives addresses and names, but does not deploy.
#[derive(Model)]
#[tf(name = "device", subcategory = "Machines", reads = api::Device)]
pub struct Device {
    /// The device's hostname. Its FQDN, system id or a MAC address will do too.
    hostname: String,
    /// Its system id.
    #[tf(from = Id(&it.system_id))]
    id: Computed<Id<SystemId>>,
    /// Its name in DNS.
    fqdn: Computed<String>,
    /// Its description.
    description: Computed<String>,
    /// The name of its domain.
    #[tf(from = it.domain.name)]
    domain: Computed<String>,
    /// The name of its zone.
    #[tf(from = it.zone.name)]
    zone: Computed<String>,
    /// The user who owns it, or `""`.
    #[tf(from = it.owner.clone().unwrap_or_default())]
    owner: Computed<String>,
    /// Its addresses.
    ip_addresses: Computed<Set<String>>,
    /// Its interfaces.
    #[tf(from = each::<Interface>(&it.interface_set))]
    network_interfaces: Computed<Set<Interface>>,
}

/// An interface of a device.
#[derive(Model)]
#[tf(reads = api::Interface)]
struct Interface {
    /// Its id.
    #[tf(from = NumericId(it.id))]
    id: Computed<NumericId<InterfaceId>>,
    /// Its name.
    name: Computed<String>,
    /// Its MAC address.
    mac_address: Computed<String>,
}

impl DataSource<Maas> for Device {
    async fn read(cx: &Context, config: &Self) -> Result<api::Device> {
        to::Device::get(cx, &config.hostname).await.at(Self::HOSTNAME)
    }
}
