use crate::prelude::*;
use fleet::{Node, only};
use plugin::{Object, ToValue, Value};

/// A host that MAAS gives addresses and a DNS name but does not deploy, such as a switch or a BMC.
///
/// Give it an address with a `maas_interface_link` that has `device` set. Destroy deletes the
/// device with its interfaces and their links. DNS records for its addresses stay.
#[derive(Resource)]
#[tf(name = "device", subcategory = "Machines", reads = api::Device, writes = api::DeviceParams)]
pub struct Device {
    /// The system id.
    #[tf(identity, from = Id(&it.system_id))]
    id: Computed<Id<SystemId>>,
    /// Unique name, without the domain. MAAS makes one up if it is unset.
    #[tf(update, key, names = to::Device)]
    hostname: Option<DeviceName>,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
    /// The DNS domain, by name or id.
    #[tf(update, from = to::Domain::of(&it.domain))]
    domain: Option<Ref<to::Domain>>,
    /// The zone's name.
    #[tf(update, from = it.zone.name)]
    zone: Option<Text>,
    /// All its NICs, of which it needs at least one. Those that stay keep their ids and addresses,
    /// and one that has an address cannot be removed. If none stays, it is another device, which
    /// replaces this one, unless `hostname` is set and stays.
    #[tf(update, block, from = nics(it).map(block).collect::<Vec<_>>())]
    network_interfaces: Set<Nic>,
    /// The hostname with its domain.
    #[tf(follows(hostname, domain))]
    fqdn: Computed<String>,
    /// The addresses on its interfaces.
    ip_addresses: Computed<Set<String>>,
    /// The user who created it.
    owner: Computed<String>,
}

/// A NIC of the device.
#[derive(Model)]
pub struct Nic {
    /// Its MAC.
    mac_address: Mac,
    /// Assigned by MAAS.
    id: Computed<NumericId<InterfaceId>>,
    /// Assigned by MAAS, such as `eth0`.
    name: Computed<String>,
}

fn nics(device: &api::Device) -> impl Iterator<Item = &api::Interface> {
    device.interface_set.iter().filter(|interface| interface.r#type == InterfaceKind::Physical)
}

fn block(nic: &api::Interface) -> Value {
    Value::Map(Object::from_iter([
        (Nic::MAC_ADDRESS.name(), nic.mac_address.to_value()),
        (Nic::ID.name(), NumericId(nic.id).to_value()),
        (Nic::NAME.name(), nic.name.to_value()),
    ]))
}

impl Device {
    fn macs(&self) -> Vec<String> {
        self.network_interfaces.iter().map(|nic| nic.mac_address.to_string()).collect()
    }

    async fn domain_name(&self, cx: &Context) -> Result<Option<String>> {
        let Some(domain) = &self.domain else { return Ok(None) };
        Ok(Some(to::Domain::get(cx, &domain.key()).await.at(Self::DOMAIN)?.name))
    }

    /// Whether this describes other hardware. New NICs under the same configured name are a repair.
    fn is_another_than(&self, held: &Self) -> bool {
        let keeps_name =
            self.hostname.as_deref().is_some_and(|name| Some(name) == held.hostname.as_deref());
        !keeps_name && self.macs().iter().all(|mac| !held.macs().contains(mac))
    }

    /// The NICs that are not declared, provided that they would take nothing with them.
    fn surplus(&self, device: &api::Device) -> Result<Vec<InterfaceId>> {
        let macs = self.macs();
        let check = |nic: &api::Interface| {
            let addresses = nic.links.iter().filter_map(|link| link.ip_address.as_ref());
            let Some(user) = addresses.chain(&nic.children).next() else { return Ok(nic.id) };
            let detail = format!(
                "{} ({}) of {} carries {user}. Remove that first, or keep the interface.",
                nic.name, nic.mac_address, device.hostname
            );
            Err(Diagnostic::error(STILL_IN_USE, detail).at(Self::NETWORK_INTERFACES))
        };
        nics(device).filter(|nic| !macs.contains(&nic.mac_address)).map(check).collect()
    }

    /// Adds before it removes, so that a failure never leaves the device without a NIC.
    async fn set_nics(&self, cx: &Context, system_id: &SystemId) -> Result<()> {
        let device = still_there(cx.maas().devices().find(system_id).await?)?;
        let surplus = self.surplus(&device)?;
        let mut macs = self.macs();
        macs.retain(|mac| nics(&device).all(|nic| nic.mac_address != *mac));
        let is_free = |name: &String| device.interface_set.iter().all(|it| it.name != *name);
        let names = (0..).map(|number: u64| format!("eth{number}")).filter(is_free);
        let added: Vec<_> = macs.into_iter().zip(names).collect();
        let edit = async |edit: &mut fleet::InterfaceEdit| {
            let writer = edit.open(fleet::EditKind::NeedsWindow).await?.interface_writer();
            for (mac, name) in added {
                let (mac_address, name) = (Some(mac), Some(name));
                let params = api::InterfaceParams { mac_address, name, ..Default::default() };
                writer.interfaces().create_physical(&params).await.at(Self::NETWORK_INTERFACES)?;
            }
            for id in surplus {
                writer.interfaces().delete(id).await?;
            }
            Ok(())
        };
        cx.windows().edit_interfaces(&Node::from(device), edit).await
    }
}

impl Lifecycle<Maas> for Device {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let Some(nics) = config.get(Self::NETWORK_INTERFACES) else { return Ok(()) };
        let distinct: std::collections::HashSet<&str> =
            nics.iter().map(|nic| &*nic.mac_address).collect();
        if nics.is_empty() || distinct.len() < nics.len() {
            let detail =
                "A device needs at least one `network_interfaces` block, and each MAC once.";
            return Err(Diagnostic::error("Invalid network_interfaces", detail));
        }
        Ok(())
    }

    async fn plan(_: &Context, plan: &mut Plan<Self>) -> Result<()> {
        if let Some((prior, want)) = plan.prior.as_ref().zip(plan.config.whole())
            && want.is_another_than(prior)
        {
            plan.replace(Self::NETWORK_INTERFACES);
        }
        Ok(())
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Device>>> {
        let filter = api::MachineFilter { mac_address: want.macs(), ..Default::default() };
        let mut found = cx.maas().devices().list(&filter).await?;
        if let Some(hostname) = want.hostname.as_ref().filter(|_| found.is_empty()) {
            let filter =
                api::MachineFilter { hostname: vec![hostname.to_string()], ..Default::default() };
            found = cx.maas().devices().list(&filter).await?;
        }
        let found = only("device", &want.macs().join(", "), found, |it| it.fqdn.clone());
        Ok(found.at(Self::NETWORK_INTERFACES)?.map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Device> {
        let (domain, mac_addresses) = (want.domain_name(cx).await?, Some(want.macs()));
        let params = api::DeviceParams { domain, mac_addresses, ..want.params() };
        let created = cx.maas().devices().create(&params).await;
        let device =
            created.map_err(|error| Diagnostic::from(error).at_first_of(["network_interfaces"]))?;
        if params.hostname.as_ref().is_none_or(|wanted| *wanted == device.hostname) {
            return Ok(device);
        }
        // A create replaces a hostname that looks like an IP address, and an update does not.
        Self::checkpoint(cx, &device);
        let rename = api::DeviceParams { hostname: params.hostname, ..Default::default() };
        Ok(cx.maas().devices().update(&device.system_id, &rename).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Device>> {
        Ok(cx.maas().devices().find(&prior.id.get()?).await?)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Device> {
        let system_id = change.prior.id.get()?;
        if change.want.is_another_than(&change.prior) {
            let detail = "Neither a MAC nor a configured hostname is the record's, which needs a \
                          replacement that the plan did not show. Nothing was changed. Plan again.";
            return Err(
                Diagnostic::error("This is another device", detail).at(Self::NETWORK_INTERFACES)
            );
        }
        let domain = change.want.domain_name(cx).await?.filter(|_| change.has(Self::DOMAIN));
        if change.has(Self::NETWORK_INTERFACES) {
            change.want.set_nics(cx, &system_id).await?;
        }
        let params = api::DeviceParams { domain, ..change.params() };
        if params == api::DeviceParams::default() {
            return still_there(cx.maas().devices().find(&system_id).await?);
        }
        Ok(cx.maas().devices().update(&system_id, &params).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some(device) = Self::read(cx, prior).await? else { return Ok(()) };
        let delete = cx.maas().devices().delete(&device.system_id);
        Ok(cx.dns().delete_node(&device.interface_set, delete).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Device> {
        to::Device::get(cx, id).await
    }
}
