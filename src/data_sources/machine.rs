use std::sync::Arc;

use super::prelude::*;

/// Looks up one machine, with its interfaces, disks and BMC address. It holds no password.
///
/// Set one of `machine`, `hostname` and `pxe_mac_address`.
#[derive(Model)]
#[tf(name = "machine", subcategory = "Machines", reads = View)]
pub struct Machine {
    /// The machine's system id, hostname, FQDN or MAC address.
    #[tf(unread, conflicts(hostname, pxe_mac_address))]
    machine: Option<String>,
    /// Its hostname.
    #[tf(conflicts(pxe_mac_address))]
    hostname: Option<String>,
    /// The MAC address of the interface that it boots from.
    #[tf(from = it.boot_interface.as_ref().map_or("", |nic| &nic.mac_address))]
    pxe_mac_address: Option<Mac>,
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
    /// The name of its resource pool.
    #[tf(from = it.pool.name)]
    pool: Computed<String>,
    /// Its status, as MAAS shows it: `Ready`, `Deployed` and so on.
    #[tf(from = it.status_name)]
    status: Computed<String>,
    /// The user who holds it, or `""`.
    #[tf(from = it.owner.clone().unwrap_or_default())]
    owner: Computed<String>,
    /// Whether it is locked.
    locked: Computed<bool>,
    /// Such as `amd64/generic`.
    architecture: Computed<String>,
    /// The oldest kernel that it may run.
    min_hwe_kernel: Computed<String>,
    /// The release that is deployed on it, or `""`.
    distro_series: Computed<String>,
    /// Its CPU cores.
    cpu_count: Computed<i64>,
    /// Its memory, in MiB.
    memory: Computed<i64>,
    /// Its tags.
    #[tf(from = it.tag_names)]
    tags: Computed<Set<String>>,
    /// Its addresses.
    ip_addresses: Computed<Set<String>>,
    /// Its power driver, such as `ipmi`.
    power_type: Computed<String>,
    /// The power state that MAAS last saw: `on`, `off`, `error` or `unknown`.
    #[tf(from = it.power_state.to_string())]
    power_state: Computed<String>,
    /// The driver's settings as JSON, without passwords, tokens and keys. Null unless the key is
    /// an administrator's.
    #[tf(sensitive, from = it.power.as_ref().and_then(|power| serde_json::to_string(power).ok()))]
    power_parameters: Computed<String>,
    /// The address of its BMC. Null if it has none, or the key is not an administrator's.
    #[tf(from = it.power.as_ref().and_then(|power| power.text("power_address")))]
    bmc_address: Computed<String>,
    /// Its interfaces of every kind, oldest first.
    #[tf(from = each::<Interface>(oldest_first(&it.interface_set, |nic| nic.id)))]
    network_interfaces: Computed<Vec<Interface>>,
    /// Its physical disks, oldest first.
    #[tf(from = each::<Disk>(it.disks()))]
    block_devices: Computed<Vec<Disk>>,
    /// The name of the disk that it boots from.
    #[tf(from = it.boot_disk.as_ref().map(|disk| &disk.name))]
    boot_disk: Computed<String>,
}

/// A network interface.
#[derive(Model)]
#[tf(reads = api::Interface)]
struct Interface {
    /// Its id.
    #[tf(from = NumericId(it.id))]
    id: Computed<NumericId<InterfaceId>>,
    /// Its name.
    name: Computed<String>,
    /// `physical`, `bond`, `vlan` or `bridge`.
    #[tf(from = it.r#type.to_string())]
    r#type: Computed<String>,
    /// Its MAC address.
    mac_address: Computed<String>,
    /// The names of the interfaces under it.
    parents: Computed<Vec<String>>,
    /// The database id of its VLAN. Null if it is disconnected.
    #[tf(from = it.vlan_id().map(NumericId))]
    vlan: Computed<NumericId<VlanId>>,
    /// The VID of that VLAN.
    #[tf(from = it.vlan.as_ref().map(|vlan| vlan.vid))]
    vid: Computed<i64>,
    /// The MTU in effect.
    #[tf(from = it.effective_mtu)]
    mtu: Computed<i64>,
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
    /// Its tags.
    tags: Computed<Set<String>>,
    /// Its addresses.
    #[tf(from = it.links.iter().filter_map(|link| link.ip_address.as_ref()).collect::<Vec<_>>())]
    ip_addresses: Computed<Vec<String>>,
}

/// A disk.
#[derive(Model)]
#[tf(reads = api::BlockDevice)]
struct Disk {
    /// Its id.
    #[tf(from = NumericId(it.id))]
    id: Computed<NumericId<BlockDeviceId>>,
    /// Its name, such as `sda`.
    name: Computed<String>,
    /// Its path under `/dev/disk/by-id`.
    id_path: Computed<String>,
    /// Its model.
    model: Computed<String>,
    /// Its serial number.
    serial: Computed<String>,
    /// Its size in whole GB of 10^9 bytes.
    #[tf(from = it.size / 1_000_000_000)]
    size_gigabytes: Computed<i64>,
    /// Its tags, such as `ssd`.
    tags: Computed<Set<String>>,
}

pub struct View {
    machine: Arc<api::Machine>,
    /// Without secrets.
    power: Option<api::PowerParameters>,
}

impl std::ops::Deref for View {
    type Target = api::Machine;

    fn deref(&self) -> &api::Machine {
        &self.machine
    }
}

impl View {
    fn disks(&self) -> impl Iterator<Item = &api::BlockDevice> {
        let all = oldest_first(&self.blockdevice_set, |disk| disk.id);
        all.into_iter().filter(|disk| disk.r#type == api::BlockDeviceKind::Physical)
    }
}

/// MAAS's own order can differ from one read to the next.
fn oldest_first<T, K: Ord>(items: &[T], id: fn(&T) -> K) -> Vec<&T> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| id(item));
    items
}

fn unnamed() -> Diagnostic {
    let advice = "Set one of `machine`, `hostname` and `pxe_mac_address`.";
    Diagnostic::error("Missing argument", advice).at(Machine::MACHINE)
}

impl Machine {
    async fn find(&self, cx: &Context) -> Result<Arc<api::Machine>> {
        match (&self.machine, &self.hostname, &self.pxe_mac_address) {
            (Some(reference), ..) => to::Machine::get(cx, reference).await.at(Self::MACHINE),
            (_, Some(hostname), _) => to::Machine::get(cx, hostname).await.at(Self::HOSTNAME),
            (_, _, Some(mac)) => to::Machine::get(cx, mac).await.at(Self::PXE_MAC_ADDRESS),
            _ => Err(unnamed()),
        }
    }
}

impl DataSource<Maas> for Machine {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let is_named = config.is_set(Self::MACHINE)
            || config.is_set(Self::HOSTNAME)
            || config.is_set(Self::PXE_MAC_ADDRESS);
        if is_named { Ok(()) } else { Err(unnamed()) }
    }

    async fn read(cx: &Context, config: &Self) -> Result<View> {
        let machine = config.find(cx).await?;
        if cx.windows().is_left_open(&machine) {
            let detail = format!(
                "Another run is editing the interfaces of {}, or was killed while it did. Its \
                 status, owner, release and power settings are temporary until that run, or the \
                 next apply of its configuration, ends.",
                machine.hostname
            );
            cx.warn(Diagnostic::warning("The machine is in an edit window", detail));
        }
        let power = match cx.bmcs().parameters(&machine.system_id).await {
            Ok(parameters) => Some(parameters.without_secrets()),
            Err(error) if error.maas().is_some_and(api::Error::is_forbidden) => None,
            Err(error) => return Err(error.into()),
        };
        Ok(View { machine, power })
    }
}
