//! Random layouts, for the planner's tests and for the test that holds it to the sandbox.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fastrand::Rng;
use types::{InterfaceKind, LinkMode, VlanId};

use super::{Fields, Handle, Interface, Layout, Options, Parts, Scope, Site};
use super::{Wanted, WantedInterface, WantedLink};

/// Gives one wanted layout after another. Each aspect has a seed of its own, and only some seeds
/// change between two layouts. So a pair often differs in nothing but members, names or addresses.
pub struct Generator {
    random: Rng,
    shape: u64,
    members: u64,
    vlans: u64,
    names: u64,
    links: u64,
    settings: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let [shape, members, vlans, names, links, settings] = [(); 6].map(|()| random.u64(..));
        Self { random, shape, members, vlans, names, links, settings }
    }

    /// A valid layout for the NICs of `now`, on the VLANs and subnets of its site.
    pub fn whole(&mut self, now: &Layout) -> Wanted {
        let Self { random, shape, members, vlans, names, links, settings } = self;
        for seed in [shape, members, vlans, names, links, settings] {
            if random.u8(..3) == 0 {
                *seed = random.u64(..);
            }
        }
        let nics = now.interfaces.iter().filter(|one| one.kind == InterfaceKind::Physical);
        let mut nics = Vec::from_iter(nics);
        Rng::with_seed(self.members).shuffle(&mut nics);
        let mut draft =
            Draft { site: &now.site, all: Vec::new(), vlans: Rng::with_seed(self.vlans) };
        let mut shape = Rng::with_seed(self.shape);
        let unnamed = nics.pop_if(|_| shape.u8(..4) == 0);
        draft.add_interfaces(&mut shape, &nics);
        draft.give_names(&mut Rng::with_seed(self.names), unnamed);
        draft.give_settings(&mut Rng::with_seed(self.settings));
        draft.give_links(&mut Rng::with_seed(self.links), unnamed);
        Wanted { interfaces: draft.all, site: now.site.clone() }
    }

    /// One change such as a resource of a single interface or link makes. It may have to be refused.
    pub fn part(&mut self, now: &Layout) -> (Wanted, Scope) {
        let random = &mut self.random;
        let mut wanted = Wanted { interfaces: Vec::new(), site: now.site.clone() };
        let claimed = now.links().filter_map(|(_, link)| link.id).filter(|_| random.u8(..6) == 0);
        let mut parts = Parts { claimed: claimed.collect(), ..Parts::default() };
        let Some(one) = random.choice(&now.interfaces) else {
            return (wanted, Scope::Parts(parts));
        };
        let nics = now.interfaces.iter().filter(|one| one.kind == InterfaceKind::Physical);
        let nics = Vec::from_iter(nics.map(|nic| nic.handle));
        let some_nics = BTreeSet::from_iter(
            [(); 2].map(|()| random.choice(&nics)).into_iter().flatten().copied(),
        );
        let vlan = random.choice(untagged(&now.site));
        let mut new = |kind, parents, vlan| {
            let name = now.free_names("new").next();
            let fields = Fields { name, parents: Some(parents), vlan, ..Fields::default() };
            wanted
                .interfaces
                .push(WantedInterface { fields, ..WantedInterface::new(Handle::New(0), kind) });
        };
        match (random.u8(..8), one.kind) {
            (0, _) => new(InterfaceKind::Bond, some_nics, vlan.filter(|_| random.bool())),
            (1, kind) if kind != InterfaceKind::Bridge => {
                new(InterfaceKind::Bridge, [one.handle].into(), None);
            }
            (2, kind) if kind != InterfaceKind::Vlan && !tagged(&now.site, one.vlan).is_empty() => {
                let vlan = random.choice(tagged(&now.site, one.vlan));
                new(InterfaceKind::Vlan, [one.handle].into(), Some(vlan));
            }
            (3, InterfaceKind::Physical | InterfaceKind::Bond) => {
                wanted.entry(one, |it| it.fields.vlan = vlan)
            }
            (4 | 5, InterfaceKind::Bond) => wanted.entry(one, |it| {
                it.fields.parents = Some(some_nics);
                it.fields.vlan = vlan.filter(|_| random.bool() && now.master(one.handle).is_none());
            }),
            (6, kind) if kind != InterfaceKind::Physical => {
                parts.interfaces.extend(one.handle.id())
            }
            _ => {
                parts.links.extend(random.choice(&one.links).and_then(|link| link.id));
                let subnets = now.site.subnets.iter();
                let subnets =
                    subnets.filter(|(_, subnet)| one.vlan.is_none_or(|it| it == subnet.vlan));
                let link = random.choice(Vec::from_iter(subnets)).map(|(id, subnet)| {
                    let address =
                        subnet.cidr.hosts().nth(random.usize(10..14)).filter(|_| random.bool());
                    let mode = if address.is_some() { LinkMode::Static } else { LinkMode::Auto };
                    WantedLink { mode, subnet: Some(*id), address, is_gateway: None }
                });
                wanted.entry(one, |it| it.links.extend(link));
            }
        }
        (wanted, Scope::Parts(parts))
    }
}

/// The untagged VLANs, and no VLAN.
fn untagged(site: &Site) -> Vec<Option<VlanId>> {
    let untagged = site.vlans.iter().filter(|(_, vlan)| vlan.vid == 0);
    untagged.map(|(id, _)| Some(*id)).chain([None]).collect()
}

/// The tagged VLANs on the fabric of `under`.
fn tagged(site: &Site, under: Option<VlanId>) -> Vec<VlanId> {
    let all =
        site.vlans.iter().filter(|(_, it)| it.vid != 0 && Some(it.fabric) == site.fabric(under));
    all.map(|(id, _)| *id).collect()
}

struct Draft<'a> {
    site: &'a Site,
    /// Each after its parents.
    all: Vec<WantedInterface>,
    vlans: Rng,
}

impl Draft<'_> {
    fn add_interfaces(&mut self, shape: &mut Rng, nics: &[&Interface]) {
        let mut free = Vec::from_iter(nics.iter().map(|nic| nic.handle));
        self.all.extend(free.iter().map(|nic| WantedInterface::new(*nic, InterfaceKind::Physical)));
        while let Some(mut port) = free.pop() {
            if shape.u8(..3) > 0 {
                let second = free.pop_if(|_| shape.u8(..3) > 0);
                port = self.add(InterfaceKind::Bond, second.into_iter().chain([port]));
            }
            let vlan = self.vlans.choice(untagged(self.site)).flatten();
            let mut carriers = vec![port];
            if shape.u8(..3) == 0 {
                carriers.push(self.add(InterfaceKind::Bridge, [port]));
            }
            self.set_vlan(carriers.last().copied().unwrap_or(port), vlan);
            let mut tagged = tagged(self.site, vlan);
            self.vlans.shuffle(&mut tagged);
            for _ in 0..shape.u8(..3) {
                let (parent, is_bridged) = (shape.choice(&carriers).copied(), shape.u8(..3) == 0);
                let Some(vlan) = tagged.pop() else { continue };
                let interface = self.add(InterfaceKind::Vlan, parent);
                self.set_vlan(interface, Some(vlan));
                if is_bridged {
                    self.add(InterfaceKind::Bridge, [interface]);
                }
            }
        }
    }

    fn add(&mut self, kind: InterfaceKind, parents: impl IntoIterator<Item = Handle>) -> Handle {
        let mut one = WantedInterface::new(Handle::New(self.all.len()), kind);
        one.fields.parents = Some(parents.into_iter().collect());
        let handle = one.handle;
        self.all.push(one);
        handle
    }

    fn set_vlan(&mut self, handle: Handle, vlan: Option<VlanId>) {
        let one = self.all.iter_mut().filter(|one| one.handle == handle);
        one.for_each(|one| one.fields.vlan = Some(vlan));
    }

    /// Numbers the interfaces of each kind, and now and then swaps any two names.
    fn give_names(&mut self, random: &mut Rng, unnamed: Option<&Interface>) {
        let mut names: Vec<String> = Vec::new();
        for one in &self.all {
            let is_free =
                |name: &String| !names.contains(name) && unnamed.is_none_or(|it| it.name != *name);
            let name = (0..).map(|number| format!("{}{number}", one.kind)).find(is_free);
            names.extend(name);
        }
        for _ in 0..random.u8(..3) {
            let [one, other] = [(); 2].map(|()| random.usize(..names.len().max(1)));
            names.swap(one, other);
        }
        for (one, name) in self.all.iter_mut().zip(names) {
            one.fields.name = Some(name);
        }
    }

    fn give_settings(&mut self, random: &mut Rng) {
        for (index, one) in self.all.iter_mut().enumerate() {
            let is_bond = one.kind == InterfaceKind::Bond;
            // No interface may have a higher MTU than one under it.
            let highest = match one.kind {
                InterfaceKind::Physical => 9000,
                InterfaceKind::Bond => 4000 + 5000 * i64::from(random.bool()),
                _ => 1500,
            };
            let mut sometimes = || (random.u8(..4) == 0).then(|| random.bool());
            one.fields.mtu = sometimes().map(|is_set| if is_set { highest } else { 0 });
            one.fields.tags = sometimes().map(|it| vec![it.to_string(), "tag".into()]);
            one.fields.link_speed = sometimes().map(|it| 1000 * i64::from(it));
            one.fields.mac =
                sometimes().filter(|_| is_bond).map(|_| format!("52:54:00:aa:00:{index:02x}"));
            one.fields.options = Options {
                accept_ra: sometimes(),
                bond_miimon: sometimes().filter(|_| is_bond).map(|it| 200 * i64::from(it)),
                ..Options::default()
            };
        }
    }

    fn give_links(&mut self, random: &mut Rng, unnamed: Option<&Interface>) {
        let held = unnamed.into_iter().flat_map(|nic| &nic.links);
        let mut used: Vec<IpAddr> = held.filter_map(|link| link.address).collect();
        let (mut gateway_families, all) = (BTreeSet::new(), self.all.clone());
        for one in &mut self.all {
            let parents = |it: &WantedInterface| it.fields.parents.clone().unwrap_or_default();
            if all
                .iter()
                .any(|it| it.kind != InterfaceKind::Vlan && parents(it).contains(&one.handle))
            {
                continue;
            }
            let parent = all.iter().find(|it| parents(one).contains(&it.handle));
            let vlan = one.fields.vlan.or(parent.and_then(|it| it.fields.vlan)).flatten();
            for (id, subnet) in self.site.subnets.iter().filter(|(_, it)| Some(it.vlan) == vlan) {
                let address =
                    subnet.cidr.hosts().skip(10 + random.usize(..2)).find(|it| !used.contains(it));
                let (mode, address) = match random.u8(..6) {
                    0..3 => (LinkMode::Static, address),
                    3 => (LinkMode::Auto, None),
                    _ => continue,
                };
                used.extend(address);
                let is_gateway = random.bool()
                    && subnet.has_gateway
                    && gateway_families.insert(subnet.cidr.addr().is_ipv6());
                one.links.push(WantedLink {
                    mode,
                    subnet: Some(*id),
                    address,
                    is_gateway: Some(is_gateway),
                });
            }
            if random.u8(..6) == 0 && vlan.is_some() {
                one.links.push(WantedLink {
                    mode: LinkMode::Dhcp,
                    subnet: None,
                    address: None,
                    is_gateway: None,
                });
            }
        }
    }
}

/// One line for each interface, without ids. Equal layouts give equal lines.
pub fn describe(layout: &Layout) -> BTreeSet<String> {
    let line = |one: &Interface| {
        let parents = BTreeSet::from_iter(layout.parents(one).map(|parent| &parent.name));
        let links =
            one.links.iter().map(|link| (link.mode, link.subnet, link.address, link.is_gateway));
        let mut links = Vec::from_iter(links);
        links.sort();
        let Interface { name, kind, mac, vlan, mtu, link_connected, link_speed, options, .. } = one;
        let tags = BTreeSet::from_iter(&one.tags);
        format!(
            "{name}: {kind} {mac} on {parents:?} {vlan:?} mtu {mtu} {tags:?} {link_connected} \
             {link_speed} {links:?} {options:?}"
        )
    };
    layout.interfaces.iter().map(line).collect()
}
