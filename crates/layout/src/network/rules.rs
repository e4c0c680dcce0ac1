//! What MAAS demands of an interface and of a link.

use types::{InterfaceKind, LinkMode, SubnetId};

use super::{Interface, Layout, ParentFault, Refusal, WantedLink};

/// The longest name that Linux takes. MAAS 3.4 accepts a longer one, and the host then comes up
/// without that interface.
pub const MAX_NAME_BYTES: usize = 15;

pub fn check_name_length(name: &str) -> Result<(), Refusal> {
    match name.len() <= MAX_NAME_BYTES {
        true => Ok(()),
        false => Err(Refusal::NameTooLong { name: name.to_owned() }),
    }
}

/// Whether interfaces of these kinds can be built on the same parent.
pub(super) fn can_share_parent(one: InterfaceKind, other: InterfaceKind) -> bool {
    use InterfaceKind::{Bridge, Vlan};
    matches!((one, other), (Vlan, Vlan | Bridge) | (Bridge, Vlan))
}

impl Layout {
    /// Checks that no other interface has the name, and no other NIC the MAC.
    pub(super) fn check_unique(&self, one: &Interface) -> Result<(), Refusal> {
        for other in self.interfaces.iter().filter(|other| other.handle != one.handle) {
            if other.name == one.name && !one.name.is_empty() {
                return Err(Refusal::NameTaken { name: one.name.clone() });
            }
            if other.mac == one.mac && [one.kind, other.kind] == [InterfaceKind::Physical; 2] {
                return Err(Refusal::MacTaken { mac: one.mac.clone(), by: other.name.clone() });
            }
        }
        Ok(())
    }

    /// Checks that the interface can be built on its parents.
    pub(super) fn check_parents(&self, one: &Interface) -> Result<(), Refusal> {
        let is_complete = match one.kind {
            InterfaceKind::Physical => one.parents.is_empty() && !one.mac.is_empty(),
            InterfaceKind::Bond => !one.parents.is_empty() && !one.name.is_empty(),
            InterfaceKind::Bridge => one.parents.len() == 1 && !one.name.is_empty(),
            InterfaceKind::Vlan => one.parents.len() == 1 && one.vlan.is_some(),
            InterfaceKind::Unknown => true,
        };
        if !is_complete {
            return Err(Refusal::Incomplete { kind: one.kind });
        }
        for parent in &one.parents {
            let parent = self.get(*parent).ok_or(Refusal::Gone)?;
            if let Some(fault) = self.parent_fault(one, parent) {
                let (kind, parent) = (one.kind, parent.name.clone());
                return Err(Refusal::BadParent { kind, parent, fault });
            }
            if let (InterfaceKind::Vlan, Some(vlan), Some(under)) =
                (one.kind, self.site.vlan(one.vlan), self.site.vlan(parent.vlan))
                && (vlan.vid == 0 || vlan.fabric != under.fabric)
            {
                let (vlan, parents_fabric) = (vlan.clone(), under.fabric_name.clone());
                return Err(Refusal::VlanNotCarried { vlan, parents_fabric });
            }
        }
        Ok(())
    }

    fn parent_fault(&self, one: &Interface, parent: &Interface) -> Option<ParentFault> {
        let siblings = self.children(parent.handle).filter(|other| other.handle != one.handle);
        let rivals = Vec::from_iter(siblings.filter(|it| !can_share_parent(one.kind, it.kind)));
        let is_right_kind = match one.kind {
            InterfaceKind::Bond => parent.kind == InterfaceKind::Physical,
            kind => parent.kind != kind,
        };
        if let Some(master) = rivals.iter().find(|rival| rival.is_master()) {
            Some(ParentFault::PartOf(master.name.clone()))
        } else if !is_right_kind {
            Some(ParentFault::WrongKind(parent.kind))
        } else if !rivals.is_empty() {
            Some(ParentFault::Carries(rivals.iter().map(|rival| rival.name.clone()).collect()))
        } else if one.kind == InterfaceKind::Vlan && parent.vlan.is_none() {
            Some(ParentFault::Disconnected)
        } else {
            None
        }
    }

    /// Checks that the interface can get this link.
    pub(super) fn check_link(&self, on: &Interface, link: &WantedLink) -> Result<(), Refusal> {
        let name = on.name.clone();
        if let Some(master) = self.master(on.handle).filter(|it| it.kind == InterfaceKind::Bond) {
            return Err(Refusal::LinkOnMember { name, master: master.name.clone() });
        }
        if let Some(subnet) = self.site.subnet(link.subnet) {
            let cidr = subnet.cidr;
            if on.vlan != Some(subnet.vlan)
                && let Some(vlan) = self.site.vlan(on.vlan).cloned()
                && let Some(subnets_vlan) = self.site.vlan(Some(subnet.vlan)).cloned().map(Box::new)
            {
                return Err(Refusal::SubnetElsewhere { name, vlan, cidr, subnets_vlan });
            }
            if let Some(address) = link.address.filter(|address| !cidr.contains(address)) {
                return Err(Refusal::AddressOutside { address, cidr });
            }
        }
        if link.is_gateway == Some(true) {
            self.check_gateway(on, link.mode, link.subnet)?;
        }
        if let Some(address) = link.address
            && let Some((holder, _)) = self.links().find(|(_, held)| held.address == Some(address))
        {
            return Err(Refusal::AddressTaken { address, by: holder.name.clone() });
        }
        let in_the_way = on.real_links().find(|held| {
            link.mode == LinkMode::LinkUp || [link.mode, held.mode] == [LinkMode::Dhcp; 2]
        });
        match in_the_way {
            Some(held) => Err(Refusal::ModeInTheWay { name, link: self.site.describe(held) }),
            None => Ok(()),
        }
    }

    pub(super) fn check_gateway(
        &self,
        on: &Interface,
        mode: LinkMode,
        subnet: Option<SubnetId>,
    ) -> Result<(), Refusal> {
        match self.site.subnet(subnet) {
            Some(subnet) if !subnet.has_gateway => Err(Refusal::NoGatewayIp { cidr: subnet.cidr }),
            _ if matches!(mode, LinkMode::Static | LinkMode::Auto) => Ok(()),
            _ => Err(Refusal::BadGateway { name: on.name.clone() }),
        }
    }
}
