//! Network interfaces and their links, and how a change to one spreads to its relatives.

use std::net::IpAddr;

use serde_json::{Map, Value};

use super::{Card, Id, Node};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum InterfaceKind {
    // In the order in which MAAS prefers them for the default gateway.
    Bond,
    Bridge,
    #[default]
    Physical,
    Vlan,
    Unknown,
}

impl InterfaceKind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it takes over its parents' links and VLAN.
    pub fn absorbs_parents(self) -> bool {
        matches!(self, Self::Bond | Self::Bridge)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum LinkMode {
    // In the order in which MAAS prefers them for the default gateway.
    Static,
    Auto,
    Dhcp,
    LinkUp,
}

impl LinkMode {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone)]
pub struct Link {
    pub id: Id,
    pub mode: LinkMode,
    pub subnet: Option<Id>,
    pub ip: Option<IpAddr>,
}

#[derive(Clone, Default)]
pub struct Interface {
    pub id: Id,
    pub kind: InterfaceKind,
    pub name: String,
    pub mac: String,
    pub vlan: Option<Id>,
    /// Oldest first.
    pub parents: Vec<Id>,
    pub links: Vec<Link>,
    pub tags: Vec<String>,
    pub mtu: Option<u32>,
    /// Bond, bridge and router advertisement options, as MAAS shows them.
    pub options: Map<String, Value>,
    pub disabled: bool,
    pub link_connected: bool,
    pub link_speed: u32,
    pub interface_speed: u32,
    /// What commissioning found it to be.
    pub card: Option<&'static Card>,
    /// Whether it is a bridge made while the machine was Allocated. A release deletes those.
    pub acquired: bool,
}

impl Interface {
    pub fn physical(id: Id, name: String, mac: String) -> Self {
        Self { id, name, mac, link_connected: true, ..Self::default() }
    }

    /// Adds the `link_up` placeholder that MAAS gives a connected interface without links.
    pub fn ensure_link_up(&mut self, ids: &mut super::Sequences) {
        if self.links.is_empty() && self.vlan.is_some() && !self.disabled {
            let id = ids.links.next();
            self.links.push(Link { id, mode: LinkMode::LinkUp, subnet: None, ip: None });
        }
    }
}

impl Node {
    /// How MAAS names an interface in a message.
    pub fn describe_interface(&self, interface: &Interface) -> String {
        format!("{} ({}) on {}", interface.name, interface.kind.name(), self.hostname)
    }

    pub fn interface(&self, id: Id) -> Option<&Interface> {
        self.interfaces.iter().find(|interface| interface.id == id)
    }

    pub fn interface_mut(&mut self, id: Id) -> Option<&mut Interface> {
        self.interfaces.iter_mut().find(|interface| interface.id == id)
    }

    pub fn put_interface(&mut self, interface: Interface) {
        match self.interface_mut(interface.id) {
            Some(old) => *old = interface,
            None => self.interfaces.push(interface),
        }
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = &Interface> {
        self.interfaces.iter().filter(move |child| child.parents.contains(&id))
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.interfaces.iter().flat_map(|interface| &interface.links)
    }

    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.links().filter_map(|link| link.ip)
    }

    /// Moves an interface to another VLAN, and removes its links.
    pub fn move_interface(&mut self, id: Id, vlan: Option<Id>) {
        if let Some(interface) = self.interface_mut(id).filter(|interface| interface.vlan != vlan) {
            interface.links.clear();
            let vacated = std::mem::replace(&mut interface.vlan, vlan);
            self.vacated_vlans.extend(vacated);
        }
    }

    /// Sets an MTU, raising parents that are lower or unset and lowering children that are higher.
    pub fn set_mtu(&mut self, id: Id, mtu: u32) {
        let Some(interface) = self.interface_mut(id) else { return };
        if interface.mtu.replace(mtu) == Some(mtu) {
            return;
        }
        let parents = interface.parents.clone();
        let in_the_way = |other: &&Interface| {
            (other.parents.contains(&id) && other.mtu > Some(mtu))
                || (parents.contains(&other.id) && other.mtu < Some(mtu))
        };
        let relatives: Vec<Id> = self.interfaces.iter().filter(in_the_way).map(|i| i.id).collect();
        for relative in relatives {
            self.set_mtu(relative, mtu);
        }
    }

    /// Applies what saving an interface does to its relatives: bridges and bonds take their
    /// parents' links away and push their VLAN down, and VLAN interfaces follow their parent's MAC.
    pub fn propagate_interface_changes(&mut self) {
        for kind in [InterfaceKind::Bridge, InterfaceKind::Bond] {
            let of_kind = self.interfaces.iter().filter(|interface| interface.kind == kind);
            let pushes: Vec<_> = of_kind
                .flat_map(|child| child.parents.iter().map(|parent| (*parent, child.vlan)))
                .collect();
            for (parent, vlan) in pushes {
                self.move_interface(parent, vlan);
                if let Some(parent) = self.interface_mut(parent) {
                    parent.links.clear();
                }
            }
        }
        let macs: Vec<_> = self.interfaces.iter().map(|i| (i.id, i.mac.clone())).collect();
        for interface in self.interfaces.iter_mut().filter(|i| i.kind == InterfaceKind::Vlan) {
            if let Some((_, mac)) = macs.iter().find(|(id, _)| interface.parents.contains(id)) {
                interface.mac.clone_from(mac);
            }
        }
    }

    /// Removes an interface, and every child that it leaves without a parent.
    pub fn remove_interface(&mut self, id: Id) {
        self.interfaces.retain(|interface| interface.id != id);
        let orphans: Vec<Id> =
            self.children(id).filter(|child| child.parents.len() == 1).map(|c| c.id).collect();
        for interface in &mut self.interfaces {
            interface.parents.retain(|parent| *parent != id);
        }
        for orphan in orphans {
            self.remove_interface(orphan);
        }
    }

    /// Frees the AUTO addresses and removes the bridges made at allocation.
    pub fn release_interfaces(&mut self) {
        let links = self.interfaces.iter_mut().flat_map(|interface| &mut interface.links);
        links.filter(|link| link.mode == LinkMode::Auto).for_each(|link| link.ip = None);
        let bridges: Vec<_> = self.interfaces.iter().filter(|i| i.acquired).cloned().collect();
        for bridge in bridges {
            self.remove_interface(bridge.id);
            if let Some(parent) = bridge.parents.first().and_then(|id| self.interface_mut(*id)) {
                parent.links = bridge.links;
            }
        }
    }
}
