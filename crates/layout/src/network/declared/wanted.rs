//! Turns a declared network into what the planner takes.

use std::collections::BTreeSet;

use types::{InterfaceKind, LinkMode};

use super::FaultKind::{Invalid, Misplaced, Unsafe};
use super::vlans::subnet_of;
use super::{Declared, Entry, Fault, Picks, Survey};
use crate::network::{Fields, Handle, Interface, Layout, Wanted, WantedInterface, WantedLink};

impl Declared {
    /// For [`Scope::Whole`](crate::network::Scope::Whole). The network must have passed its check.
    pub fn wanted(&self, survey: &Survey, picks: &Picks) -> Result<Wanted, Fault> {
        if let Some(fault) = picks.faults.first() {
            return Err(fault.clone());
        }
        let now = &survey.layout;
        let handle = |key: &String| match picks.of(key).and_then(|pin| pin.id) {
            Some(id) => Handle::from(id),
            None => Handle::New(self.0.range::<String, _>(..key).count()),
        };
        let mut wanted = Wanted { interfaces: Vec::new(), site: now.site.clone() };
        for (key, entry) in &self.0 {
            let mut fields = Fields {
                name: Some(key.clone()),
                vlan: Some(self.vlan(key, survey, picks)?),
                ..entry.fields.clone()
            };
            match picks.of(key) {
                Some(pin) => {
                    fields.mac = Some(pin.mac.clone());
                    fields.link_connected =
                        fields.link_connected.or(pin.id.is_none().then_some(true));
                }
                None => {
                    fields.parents = Some(entry.parents.iter().map(handle).collect());
                    fields.mac = fields.mac.or_else(|| self.swapped_mac(key, picks, now));
                }
            }
            let links = links(key, entry, survey, self.held(key, picks, now))?;
            let (handle, kind) = (handle(key), entry.kind);
            wanted.interfaces.push(WantedInterface { handle, kind, fields, links });
        }
        self.make_way(now, picks, &mut wanted);
        Ok(wanted)
    }

    /// The new MAC of a bond or a bridge that has borrowed that of a NIC which is being swapped. MAAS
    /// would leave it the old one, and no other machine could then use the old card.
    fn swapped_mac(&self, key: &str, picks: &Picks, now: &Layout) -> Option<String> {
        let master = self.held(key, picks, now).filter(|it| it.is_master())?;
        self.under(key).into_iter().find_map(|member| {
            let pin = picks.of(member)?;
            let old = &now.get(pin.id?)?.mac;
            (*old == master.mac && *old != pin.mac).then(|| pin.mac.clone())
        })
    }

    /// Like [`wanted`](Self::wanted), for a machine that is not released first. It refuses to move an
    /// AUTO link that has an address: MAAS would free that, and assigns none until a deployment.
    pub fn wanted_in_place(&self, survey: &Survey, picks: &Picks) -> Result<Wanted, Fault> {
        let (wanted, now) = (self.wanted(survey, picks)?, &survey.layout);
        let lost = self.forecast(survey, picks).lost;
        for (on, link) in now.links().filter(|it| it.1.mode == LinkMode::Auto && !now.is_allocated)
        {
            let Some(address) = link.address.filter(|it| lost.contains(it)) else { continue };
            let gets_it = |(key, entry): &(&String, &Entry)| {
                let mut held = self.held(key, picks, now).into_iter().flat_map(|it| &it.links);
                entry.auto.iter().any(|it| survey.subnets.get(it).copied() == link.subnet)
                    && !held.any(|it| it.mode == LinkMode::Auto && it.subnet == link.subnet)
            };
            if let Some((key, _)) = self.0.iter().find(gets_it) {
                let reason = format!(
                    "{} got {address} at its deployment. MAAS cannot move that to {key} as an `auto` \
                     link, and would give it to the next machine. To keep it, list it in the \
                     `addresses` of {key} in place of `auto`.",
                    on.name
                );
                return Err(Unsafe.at(key, "auto", reason));
            }
        }
        Ok(wanted)
    }

    /// Refuses what MAAS's subnets and VLANs rule out on any machine, whatever unknown values become.
    pub fn check_site(&self, survey: &Survey) -> Result<(), Fault> {
        for (key, entry) in &self.0 {
            let default_gateway = entry.default_gateway.filter(|_| !entry.is_partial);
            links(key, &Entry { default_gateway, ..entry.clone() }, survey, None)?;
            if self.names_fabric(key) {
                self.vlan(key, survey, &Picks::default())?;
            }
        }
        Ok(())
    }

    pub(super) fn has_address(&self, address: std::net::IpAddr) -> bool {
        self.0.values().flat_map(|entry| &entry.addresses).any(|(it, _)| *it == address)
    }

    /// A NIC that has lost its key gives up a name or an address that another is to get.
    fn make_way(&self, now: &Layout, picks: &Picks, wanted: &mut Wanted) {
        let mut names = now.free_names("eth").filter(|name| !self.0.contains_key(name));
        for nic in picks.dropped.iter().filter_map(|id| now.get(*id)) {
            let stay =
                nic.real_links().filter(|it| !it.address.is_some_and(|a| self.has_address(a)));
            let links = Vec::from_iter(stay.map(WantedLink::like));
            let name = self.0.contains_key(&nic.name).then(|| names.next()).flatten();
            if name.is_some() || links.len() < nic.real_links().count() {
                let fields = Fields { name, vlan: Some(nic.vlan), ..Fields::default() };
                let (handle, kind) = (nic.handle, InterfaceKind::Physical);
                wanted.interfaces.push(WantedInterface { handle, kind, fields, links });
            }
        }
    }
}

fn links(
    key: &str,
    entry: &Entry,
    survey: &Survey,
    held: Option<&Interface>,
) -> Result<Vec<WantedLink>, Fault> {
    let (site, is_gateway) = (&survey.layout.site, entry.default_gateway.map(|_| false));
    let link = |mode, subnet, address| WantedLink { mode, subnet, address, is_gateway };
    let mut all = Vec::new();
    for address in &entry.addresses {
        let subnet = Some(subnet_of(site, key, *address)?);
        let is_new = survey.layout.links().all(|(_, it)| it.address != Some(address.0));
        if let Some(cidr) = site.subnet(subnet).map(|it| it.cidr).filter(|_| is_new)
            && address.0.is_ipv4()
            && cidr.prefix_len() < 31
            && [cidr.network(), cidr.broadcast()].contains(&address.0)
        {
            let reason = format!("{} is the network or broadcast address of {cidr}.", address.0);
            return Err(Invalid.at(key, "addresses", reason));
        }
        all.push(link(LinkMode::Static, subnet, Some(address.0)));
    }
    let auto = entry.auto.iter().map(|spelling| survey.auto_subnet(key, spelling));
    let auto = auto.collect::<Result<BTreeSet<_>, _>>()?;
    all.extend(auto.into_iter().map(|subnet| link(LinkMode::Auto, Some(subnet), None)));

    if entry.default_gateway == Some(true) {
        let gateways = || held.into_iter().flat_map(|it| &it.links).filter(|it| it.is_gateway);
        for is_ipv6 in [false, true] {
            let can_be = |it: &&mut WantedLink| {
                let subnet = site.subnet(it.subnet);
                subnet.is_some_and(|it| it.has_gateway && it.cidr.addr().is_ipv6() == is_ipv6)
            };
            let is_new = |it: &&mut WantedLink| !gateways().any(|held| it.fits(held));
            if let Some(chosen) = all.iter_mut().filter(can_be).min_by_key(is_new) {
                chosen.is_gateway = Some(true);
            }
        }
        if all.iter().all(|it| it.is_gateway != Some(true)) {
            let reason = format!("No subnet of {key} has a `gateway_ip`.");
            return Err(Misplaced.at(key, "default_gateway", reason));
        }
    }
    all.extend(entry.dhcp.then(|| link(LinkMode::Dhcp, None, None)));
    Ok(all)
}
