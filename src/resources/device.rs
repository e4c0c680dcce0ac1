use crate::prelude::*;
use crate::shared::interfaces::swap::{Swap, nic_with};
use crate::shared::interfaces::{explain, new_nics};
use crate::shared::machines::listing::DeviceSelection;
use fleet::{Node, Observed, Request, only};
use layout::network::{Parts, Wanted};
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
    /// and so does one whose MAC alone changes. One that has an address cannot be removed. If no MAC
    /// stays, it is another device, which
    /// replaces this one, unless `hostname` is set and stays.
    #[tf(update, block, from = nics(&it.interface_set).map(block).collect::<Vec<_>>())]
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

fn nics(all: &[api::Interface]) -> impl Iterator<Item = &api::Interface> {
    all.iter().filter(|interface| interface.r#type == InterfaceKind::Physical)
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
    fn surplus(&self, node: &Node, all: &[api::Interface]) -> Result<Parts> {
        let (macs, mut surplus) = (self.macs(), Parts::default());
        for nic in nics(all).filter(|nic| !macs.contains(&nic.mac_address)) {
            let addresses = nic.links.iter().filter_map(|link| link.ip_address.as_ref());
            if let Some(user) = addresses.chain(&nic.children).next() {
                let detail = format!(
                    "{} ({}) of {} carries {user}. Remove that first, or keep the interface.",
                    nic.name, nic.mac_address, node.hostname
                );
                return Err(Diagnostic::error(STILL_IN_USE, detail));
            }
            surplus.interfaces.insert(nic.id);
            surplus.abandoned.extend(nic.links.iter().map(|link| link.id));
        }
        Ok(surplus)
    }

    /// The one NIC that takes the place of one that was declared in `prior`.
    fn swap(&self, prior: &Self, all: &[api::Interface]) -> Option<Swap> {
        let (macs, before) = (self.macs(), prior.macs());
        let old = Vec::from_iter(nics(all).filter(|nic| !macs.contains(&nic.mac_address)));
        let new = Vec::from_iter(macs.iter().filter(|mac| nic_with(all, mac).is_none()));
        match (old.as_slice(), new.as_slice()) {
            ([old], [new]) if before.contains(&old.mac_address) => {
                Swap::of(all, &old.mac_address, new)
            }
            _ => None,
        }
    }

    async fn set_nics(&self, cx: &Context, node: &Node, prior: Option<&Self>) -> Result<()> {
        let ask = |now: &Observed| {
            if let Some(swap) = prior.and_then(|prior| self.swap(prior, &now.interfaces)) {
                let mut wanted = Wanted::default();
                swap.add_to(&mut wanted, &now.layout);
                return Ok(Request::parts(wanted, Parts::default()));
            }
            let wanted = new_nics(&now.layout, &self.macs(), None);
            Ok(Request::parts(wanted, self.surplus(node, &now.interfaces)?))
        };
        let outcome = cx.interfaces().reconcile(node, &ask, &mut |_| ()).await;
        outcome.map(drop).map_err(explain).at(Self::NETWORK_INTERFACES)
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
        let id = prior.id.get()?;
        Ok(cx
            .lists()
            .refresh(|it: &api::Device| it.system_id == id, cx.maas().devices().find(&id))
            .await?)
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
            let (hostname, fqdn) = (
                change.prior.hostname.as_deref().unwrap_or_default().to_owned(),
                change.prior.fqdn.get()?,
            );
            change
                .want
                .set_nics(
                    cx,
                    &Node { system_id: system_id.clone(), hostname, fqdn, is_device: true },
                    Some(&change.prior).filter(|_| !change.is_takeover()),
                )
                .await?;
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

impl Listed<Maas> for Device {
    type Filter = DeviceSelection;

    async fn list(cx: &Context, selection: &DeviceSelection) -> Result<Vec<(String, api::Device)>> {
        Ok(selection.devices(cx).await?.into_iter().map(|it| (it.hostname.clone(), it)).collect())
    }
}
