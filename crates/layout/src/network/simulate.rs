//! Applies writes to a layout as MAAS does, with all that they do to other interfaces.

use types::{InterfaceKind, LinkId, LinkMode, SubnetId, VlanId};

use super::{Fields, Handle, Interface, Layout, Link, Options, ParentFault, Refusal};
use super::{Step, WantedLink, Write};

/// The layout after the steps, or why MAAS would refuse one of them.
pub fn simulate(layout: &Layout, steps: &[Step]) -> Result<Layout, Refusal> {
    let mut layout = layout.clone();
    for step in steps {
        layout.apply(&step.write)?;
    }
    Ok(layout)
}

impl Layout {
    /// Gives one VLAN of each fabric that MAAS deletes with this write.
    pub(super) fn apply(&mut self, write: &Write) -> Result<Vec<VlanId>, Refusal> {
        let vlans_before = Vec::from_iter(self.interfaces.iter().map(|it| (it.handle, it.vlan)));
        match write {
            Write::Create { interface, kind, fields } => self.create(*interface, *kind, fields)?,
            Write::AddPlaceholder { interface, name, vlan } => {
                let (name, mac) = (Some(name.clone()), Some(format!("02:{name}")));
                let fields = Fields { name, mac, vlan: Some(*vlan), ..Fields::default() };
                self.create(*interface, InterfaceKind::Physical, &fields)?;
            }
            Write::Update { interface, fields } => self.update(*interface, fields)?,
            Write::Delete { interface } => self.delete(*interface),
            Write::AddTag { interface, tag } => self.edit(*interface)?.tags.push(tag.clone()),
            Write::RemoveTag { interface, tag } => {
                self.edit(*interface)?.tags.retain(|it| it != tag)
            }
            Write::Link { interface, link } => self.link(*interface, link)?,
            Write::Unlink { interface, link } => {
                let one = self.edit(*interface)?;
                one.links.retain(|held| held.id != link.id);
                ensure_link_up(one);
            }
            Write::SetGateway { interface, link } => self.set_gateway(*interface, *link)?,
            Write::ClearGateways => self.all_links().for_each(|link| link.is_gateway = false),
        }
        Ok(self.delete_abandoned_fabrics(&vlans_before))
    }

    fn edit(&mut self, handle: Handle) -> Result<&mut Interface, Refusal> {
        self.get_mut(handle).ok_or(Refusal::Gone)
    }

    fn all_links(&mut self) -> impl Iterator<Item = &mut Link> {
        self.interfaces.iter_mut().flat_map(|one| &mut one.links)
    }

    fn create(
        &mut self,
        handle: Handle,
        kind: InterfaceKind,
        fields: &Fields,
    ) -> Result<(), Refusal> {
        let mut new =
            Interface { options: default_options(kind), ..Interface::blank(handle, kind) };
        assign(&mut new, fields);
        new.vlan = fields.vlan.flatten();
        let oldest = self.parents(&new).next().cloned();
        if new.name.is_empty() {
            new.name = self.default_name(&new, oldest.as_ref());
        }
        self.check_parents(&new)?;
        if let Some(oldest) = oldest {
            new.vlan = new.vlan.or(oldest.vlan);
            if new.mac.is_empty() {
                new.mac = oldest.mac;
            }
            if kind == InterfaceKind::Bridge && self.is_allocated {
                (new.vlan, new.links) = (oldest.vlan, oldest.links);
            }
        }
        if kind == InterfaceKind::Bond
            && let Some(astray) = self.parents(&new).find(|member| member.vlan != new.vlan)
        {
            let (parent, fault) = (astray.name.clone(), ParentFault::OnAnotherVlan);
            return Err(Refusal::BadParent { kind, parent, fault });
        }
        self.check_unique(&new)?;
        ensure_link_up(&mut new);
        self.interfaces.push(new);
        self.spread(handle, fields);
        Ok(())
    }

    fn default_name(&self, new: &Interface, parent: Option<&Interface>) -> String {
        match (new.kind, parent, self.site.vlan(new.vlan)) {
            (InterfaceKind::Vlan, Some(parent), Some(vlan)) => {
                format!("{}.{}", parent.name, vlan.vid)
            }
            (InterfaceKind::Physical, ..) => {
                let numbers = self.interfaces.iter();
                let numbers =
                    numbers.filter_map(|it| it.name.strip_prefix("eth")?.parse::<u32>().ok());
                format!("eth{}", numbers.max().map_or(0, |last| u64::from(last) + 1))
            }
            _ => String::new(),
        }
    }

    fn update(&mut self, handle: Handle, fields: &Fields) -> Result<(), Refusal> {
        let old = self.get(handle).ok_or(Refusal::Gone)?.clone();
        let mut new = old.clone();
        assign(&mut new, fields);
        let vlan = fields.vlan.unwrap_or(old.vlan);
        self.check_parents(&Interface { vlan, ..new.clone() })?;
        self.check_unique(&new)?;
        if old.is_master() {
            let gave_mac = |it: &Interface| it.mac == old.mac && !new.parents.contains(&it.handle);
            if new.mac == old.mac && self.parents(&old).any(gave_mac) {
                let oldest = self.parents(&new).next().map(|oldest| oldest.mac.clone());
                new.mac = oldest.unwrap_or_default();
            }
        }
        // MAAS saves the VLAN before the parents, so the parents that leave are moved too.
        self.move_to(handle, vlan);
        self.push_down(handle);
        let moved = self.edit(handle)?;
        *moved = Interface { vlan, links: std::mem::take(&mut moved.links), ..new };
        self.spread(handle, fields);
        Ok(())
    }

    /// Applies what saving an interface does to its relatives.
    fn spread(&mut self, handle: Handle, fields: &Fields) {
        if let Some(mtu) = fields.mtu {
            self.set_mtu(handle, mtu);
        }
        let masters = std::iter::successors(self.get(handle), |one| self.master(one.handle));
        let top = masters.take(self.interfaces.len()).last().map_or(handle, |top| top.handle);
        self.push_down(top);
        let macs = Vec::from_iter(self.interfaces.iter().map(|it| (it.handle, it.mac.clone())));
        for one in self.interfaces.iter_mut().filter(|one| one.kind == InterfaceKind::Vlan) {
            if let Some((_, mac)) = macs.iter().find(|(parent, _)| one.parents.contains(parent)) {
                one.mac.clone_from(mac);
            }
        }
    }

    /// A bond or a bridge takes the links of its parents away, and moves them onto its VLAN.
    fn push_down(&mut self, handle: Handle) {
        let Some(master) = self.get(handle).filter(|one| one.is_master()).cloned() else { return };
        for parent in master.parents {
            if let Some(parent) = self.get_mut(parent) {
                (parent.vlan, parent.links) = (master.vlan, Vec::new());
            }
            self.push_down(parent);
        }
    }

    fn move_to(&mut self, handle: Handle, vlan: Option<VlanId>) {
        if let Some(one) = self.get_mut(handle).filter(|one| one.vlan != vlan) {
            (one.vlan, one.links) = (vlan, Vec::new());
        }
    }

    /// A new MTU raises the parents that are lower or unset, and lowers the children that are higher.
    fn set_mtu(&mut self, handle: Handle, mtu: i64) {
        let Some(one) = self.get_mut(handle) else { return };
        if std::mem::replace(&mut one.mtu, mtu) == mtu || mtu == 0 {
            return;
        }
        let parents = one.parents.clone();
        let is_affected = |other: &&Interface| {
            other.parents.contains(&handle) && other.mtu > mtu
                || parents.contains(&other.handle) && other.mtu < mtu
        };
        let affected = self.interfaces.iter().filter(is_affected).map(|other| other.handle);
        for relative in Vec::from_iter(affected) {
            self.set_mtu(relative, mtu);
        }
    }

    /// Deletes an interface, and each child that this leaves without a parent.
    fn delete(&mut self, handle: Handle) {
        self.interfaces.retain(|one| one.handle != handle);
        let mut orphans = Vec::new();
        for one in &mut self.interfaces {
            if one.parents.remove(&handle) && one.parents.is_empty() {
                orphans.push(one.handle);
            }
        }
        orphans.into_iter().for_each(|orphan| self.delete(orphan));
    }

    fn link(&mut self, handle: Handle, link: &WantedLink) -> Result<(), Refusal> {
        let on = self.get(handle).ok_or(Refusal::Gone)?;
        self.check_link(on, link)?;
        if let Some(subnet) = self.site.subnet(link.subnet).filter(|_| on.vlan.is_none()) {
            self.move_to(handle, Some(subnet.vlan));
            self.push_down(handle);
        }
        let is_gateway = link.is_gateway == Some(true);
        if is_gateway {
            self.clear_gateway(link.subnet);
        }
        let site = self.site.clone();
        let links = &mut self.edit(handle)?.links;
        links.retain(|held| match held.mode {
            LinkMode::LinkUp => false,
            LinkMode::Dhcp => !site.may_share_family(held.subnet, link.subnet),
            _ => true,
        });
        let WantedLink { mode, subnet, address, .. } = *link;
        links.push(Link { id: None, mode, subnet, address, is_gateway });
        Ok(())
    }

    fn set_gateway(&mut self, handle: Handle, id: LinkId) -> Result<(), Refusal> {
        let on = self.get(handle).ok_or(Refusal::Gone)?;
        let subnet = on.links.iter().find(|link| link.id == Some(id)).ok_or(Refusal::Gone)?.subnet;
        // Unlike a new link, one that exists can be a gateway in any mode.
        self.check_gateway(on, LinkMode::Static, subnet)?;
        self.clear_gateway(subnet);
        self.all_links().filter(|link| link.id == Some(id)).for_each(|link| link.is_gateway = true);
        Ok(())
    }

    /// Clears the default gateway of the subnet's address family.
    fn clear_gateway(&mut self, subnet: Option<SubnetId>) {
        let site = self.site.clone();
        let same_family = self.all_links().filter(|it| site.may_share_family(it.subnet, subnet));
        same_family.for_each(|link| link.is_gateway = false);
    }

    /// MAAS deletes a fabric without subnets when its last interface moves away, but not when that
    /// interface is deleted. Other machines do not count here, since they may be leaving it too.
    fn delete_abandoned_fabrics(&mut self, before: &[(Handle, Option<VlanId>)]) -> Vec<VlanId> {
        let mut deleted = Vec::new();
        for &(handle, vlan) in before {
            if self.get(handle).is_some_and(|one| one.vlan != vlan)
                && let Some(fabric) = self.site.fabric(vlan)
                && !self.site.has_subnet_on(fabric)
                && self.interfaces.iter().all(|one| self.site.fabric(one.vlan) != Some(fabric))
            {
                self.site.vlans.retain(|_, vlan| vlan.fabric != fabric);
                deleted.extend(vlan);
            }
        }
        deleted
    }
}

/// Sets the fields, except the VLAN and the MTU, which affect other interfaces.
pub(super) fn assign(one: &mut Interface, fields: &Fields) {
    fn set<T: Clone>(held: &mut T, wanted: &Option<T>) {
        if let Some(wanted) = wanted {
            held.clone_from(wanted);
        }
    }
    set(&mut one.name, &fields.name);
    set(&mut one.mac, &fields.mac);
    set(&mut one.parents, &fields.parents);
    set(&mut one.tags, &fields.tags);
    set(&mut one.link_connected, &fields.link_connected);
    set(&mut one.link_speed, &fields.link_speed);
    if !one.link_connected {
        one.link_speed = 0;
    }
    one.options.overwrite(&fields.options);
}

/// MAAS gives a connected interface without links a LINK_UP link, after a create and an unlink.
fn ensure_link_up(one: &mut Interface) {
    if one.links.is_empty() && one.vlan.is_some() {
        let mode = LinkMode::LinkUp;
        one.links.push(Link { id: None, mode, subnet: None, address: None, is_gateway: false });
    }
}

fn default_options(kind: InterfaceKind) -> Options {
    match kind {
        InterfaceKind::Bond => Options {
            bond_mode: Some("balance-rr".into()),
            bond_miimon: Some(100),
            bond_updelay: Some(0),
            bond_downdelay: Some(0),
            bond_num_grat_arp: Some(1),
            bond_lacp_rate: Some("fast".into()),
            bond_xmit_hash_policy: Some("layer2".into()),
            ..Options::default()
        },
        InterfaceKind::Bridge => Options {
            bridge_type: Some("standard".into()),
            bridge_stp: Some(false),
            bridge_fd: Some(15),
            ..Options::default()
        },
        _ => Options::default(),
    }
}
