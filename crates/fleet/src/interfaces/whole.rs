//! Reads what a declared network needs, and puts back what one has replaced.

use std::collections::BTreeSet;
use std::net::IpAddr;

use layout::network::declared::{Declared, Nic, Survey};
use layout::network::{Plan, Rewiring, Site, Write, is_placeholder};
use maas::{
    Fabric, Interface, InterfaceId, InterfaceKind, IpRange, Machine, Status, Subnet, SubnetId,
};

use super::{Failure, Interfaces, Observed, Outcome, Request, add_subnet, add_vlan};
use crate::{ComingSite, Fleet, Lists, MachineGuard, Result, Span};

/// The physical NICs among `interfaces`.
pub fn nics(interfaces: &[Interface], boot: Option<InterfaceId>) -> Vec<Nic> {
    let is_nic = |it: &&Interface| {
        it.r#type == InterfaceKind::Physical && !is_placeholder(&it.name, &it.mac_address)
    };
    let nic = |it: &Interface| Nic {
        id: it.id,
        name: it.name.clone(),
        mac: it.mac_address.clone(),
        is_boot: Some(it.id) == boot,
        vendor: it.vendor.clone(),
        product: it.product.clone(),
        speed: it.interface_speed,
        tags: it.tags.clone(),
    };
    interfaces.iter().filter(is_nic).map(nic).collect()
}

/// Every VLAN and subnet.
async fn site(lists: Lists<'_>) -> Result<Site> {
    let (fabrics, subnets) = tokio::try_join!(lists.all::<Fabric>(), lists.all::<Subnet>())?;
    let mut site = Site::default();
    fabrics.iter().flat_map(|fabric| &fabric.vlans).for_each(|vlan| add_vlan(&mut site, vlan));
    subnets.iter().for_each(|subnet| add_subnet(&mut site, subnet));
    Ok(site)
}

/// The machine, with what `declared` refers to as `lists` have it.
pub async fn survey(lists: Lists<'_>, machine: &Machine, declared: &Declared) -> Result<Survey> {
    let mut survey = survey_site(lists, declared).await?;
    let mut layout = Observed::of_machine(machine).layout;
    layout.is_allocated = machine.status == Status::Allocated;
    layout.site.extend(&survey.layout.site);
    survey.layout = layout;
    survey.nics = nics(&machine.interface_set, machine.boot_interface.as_ref().map(|nic| nic.id));
    Ok(survey)
}

/// Like [`survey`], without a machine.
pub async fn survey_site(lists: Lists<'_>, declared: &Declared) -> Result<Survey> {
    let mut survey = Survey::default();
    survey.layout.site = site(lists).await?;
    lists.fleet.coming().show_vids(&mut survey.layout.site);
    for entry in declared.0.values() {
        for name in &entry.auto {
            survey
                .subnets
                .extend(lists.named::<Subnet>(name).await?.map(|it| (name.clone(), it.id)));
        }
        if let Some(name) = &entry.fabric {
            survey
                .fabrics
                .extend(lists.named::<Fabric>(name).await?.map(|it| (name.clone(), it.id)));
        }
    }
    Ok(survey)
}

/// Gives the dynamic ranges that count, from all that MAAS has.
type Dynamic<'a> = &'a (dyn Fn(&[IpRange]) -> Vec<Span> + Sync);

fn dynamic_now(ranges: &[IpRange]) -> Vec<Span> {
    ComingSite::default().dynamic(ranges)
}

/// Something that a plan gives the machine, and that MAAS would refuse halfway through.
pub enum Clash {
    /// With the reason, as in `is in use by node-7`.
    Address(IpAddr, String),
    Mac {
        mac: String,
        /// Of the machine that has it.
        hostname: String,
        /// The bond or bridge that has it, if no NIC does.
        borrower: Option<String>,
    },
}

impl Clash {
    /// How the reason begins if another node has the address.
    pub const IN_USE: &str = "is in use by";
}

impl Interfaces<'_> {
    /// Looks beyond the machine for what stands in the way of the plan. It reads only about the
    /// addresses and NICs that are new to the machine.
    pub async fn clash(self, machine: &Machine, plan: &Plan) -> Result<Option<Clash>> {
        self.clash_with(machine, plan, &dynamic_now).await
    }

    /// Like [`clash`](Self::clash), for a site that is going to change.
    pub async fn clash_with(
        self,
        machine: &Machine,
        plan: &Plan,
        dynamic: Dynamic<'_>,
    ) -> Result<Option<Clash>> {
        let held = Observed::of_machine(machine).layout;
        let own = BTreeSet::from_iter(held.links().filter_map(|(_, link)| link.address));
        let is_nic = |mac: &str| {
            plan.result
                .interfaces
                .iter()
                .any(|it| it.kind == InterfaceKind::Physical && it.mac == mac)
        };
        let mut new = Vec::new();
        for step in &plan.steps {
            match &step.write {
                Write::Link { link, .. } => {
                    new.extend(link.subnet.zip(link.address.filter(|it| !own.contains(it))));
                }
                Write::Create { fields, .. } | Write::Update { fields, .. } => {
                    if let Some(mac) = fields.mac.as_ref().filter(|mac| is_nic(mac))
                        && held.interfaces.iter().all(|one| one.mac != *mac)
                        && let Some(other) = self.fleet.lookup().machine_by_mac(mac).await?
                    {
                        let holders =
                            || other.interface_set.iter().filter(|it| it.mac_address == *mac);
                        let is_borrowed = holders().all(|it| it.r#type != InterfaceKind::Physical);
                        let borrower =
                            holders().find(|it| is_borrowed && it.r#type != InterfaceKind::Vlan);
                        let (mac, hostname) = (mac.clone(), other.hostname.clone());
                        let borrower = borrower.map(|it| it.name.clone());
                        return Ok(Some(Clash::Mac { mac, hostname, borrower }));
                    }
                }
                _ => {}
            }
        }
        for (subnet, address) in new {
            // A router may have the gateway's address, but then its own default route leads elsewhere.
            if plan.result.links().any(|(_, it)| it.is_gateway && it.address == Some(address)) {
                let subnets = self.fleet.network().subnets().await?;
                let gateway =
                    subnets.iter().find(|it| it.id == subnet).and_then(|it| it.gateway_ip.as_ref());
                if gateway.is_some_and(|it| it.parse() == Ok(address)) {
                    let reason = "is the gateway of its subnet, to which `default_gateway` routes";
                    return Ok(Some(Clash::Address(address, reason.to_owned())));
                }
            }
            if let Some(reason) = obstacle(self.fleet, subnet, address, dynamic).await? {
                return Ok(Some(Clash::Address(address, reason)));
            }
        }
        Ok(None)
    }
}

async fn obstacle(
    fleet: &Fleet,
    subnet: SubnetId,
    address: IpAddr,
    dynamic: Dynamic<'_>,
) -> Result<Option<String>> {
    // The subnet's list grows with the fleet, so it is read only to say who has the address.
    let is_unused = ComingSite::is_new(subnet)
        || (fleet.capabilities().is_admin().await?
            && fleet.client.ip_addresses().is_unused(&address.to_string()).await?);
    let used =
        if is_unused { Vec::new() } else { fleet.client.subnets().used_addresses(subnet).await? };
    let parsed = |text: &str| text.parse::<IpAddr>().ok();
    let used = used.iter().find(|it| parsed(&it.ip) == Some(address) && !it.is_only_observed());
    match used.map(|it| &it.node_summary) {
        Some(Some(node)) => return Ok(Some(format!("{} {}", Clash::IN_USE, node.hostname))),
        // DNS names that have reserved an address hand it over.
        Some(None) if !is_named(fleet, address).await? => {
            return Ok(Some("is reserved".to_owned()));
        }
        _ => {}
    }
    let ranges = fleet.network().ranges().await?;
    let range = dynamic(&ranges).into_iter().find(|it| it.contains(address));
    Ok(range.map(|it| format!("is in the dynamic range {} to {}", it.start, it.end)))
}

async fn is_named(fleet: &Fleet, address: IpAddr) -> Result<bool> {
    let names = fleet.dns().names().await?;
    Ok(names.iter().flat_map(|name| name.addresses()).any(|it| it.parse() == Ok(address)))
}

impl MachineGuard {
    /// Puts back what a declared network has replaced. What others have changed since stays, and it is
    /// refused if they would lose an address or an interface. An address that has since gone to
    /// somebody else is left out. It opens no window.
    pub async fn undo_rewiring<E>(&self, rewiring: &Rewiring) -> Result<Outcome, Failure<E>> {
        let fleet = &self.access.fleet;
        let site = site(fleet.lists().fresh()).await?;
        let held = Observed::of_machine(&*self.recent_machine().await?).layout;
        let mut taken = BTreeSet::new();
        for address in rewiring.removed_addresses() {
            if held.links().all(|(_, link)| link.address != Some(address))
                && let Some((id, _)) = site.subnets.iter().find(|it| it.1.cidr.contains(&address))
            {
                taken.extend(obstacle(fleet, *id, address, &dynamic_now).await?.map(|_| address));
            }
        }
        let ask = |now: &Observed| {
            let mut layout = now.layout.clone();
            layout.site.extend(&site);
            let (mut wanted, owned) = rewiring.undo(&layout);
            for one in &mut wanted.interfaces {
                one.links.retain(|link| link.address.is_none_or(|it| !taken.contains(&it)));
            }
            wanted.site = layout.site;
            Ok(Request::parts(wanted, owned))
        };
        self.reconcile_with_gateways(&ask, &mut |_| ()).await
    }
}
