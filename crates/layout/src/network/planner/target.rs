//! The shape that the node is to have: which interface stands on which, and on what VLAN.

use std::collections::BTreeSet;

use types::{InterfaceKind, VlanId};

use crate::network::simulate::assign;
use crate::network::{Fields, Handle, Interface, Layout, Parts, Refusal, Wanted};

pub struct Target {
    /// All interfaces that stay or come, each after its parents. Their links and MTUs mean nothing.
    pub layout: Layout,
    pub wanted: Wanted,
    /// The interfaces that are to be deleted.
    pub unwanted: BTreeSet<Handle>,
    /// The interfaces that a write of their own puts on their VLAN. Their masters move the others.
    pub self_moving: BTreeSet<Handle>,
}

impl Target {
    /// Unless it `is_whole`, an interface that stays on its parents is not checked against them: the
    /// resource that moves a parent does not answer for its children.
    pub fn new(
        now: &Layout,
        mut wanted: Wanted,
        owned: &Parts,
        is_whole: bool,
    ) -> Result<Self, Refusal> {
        let mut unwanted = BTreeSet::from_iter(owned.interfaces.iter().map(|id| Handle::from(*id)));
        unwanted.retain(|handle| wanted.get(*handle).is_none());
        let mut layout = now.clone();
        layout.interfaces.retain(|one| !unwanted.contains(&one.handle));
        for one in &mut wanted.interfaces {
            if one.fields.link_speed.is_some_and(|speed| speed > 0) {
                // MAAS keeps a speed only for a connected link.
                one.fields.link_connected.get_or_insert(true);
            }
            if one.handle.id().is_none() && layout.get(one.handle).is_none() {
                layout.interfaces.push(Interface::blank(one.handle, one.kind));
            }
            assign(layout.get_mut(one.handle).ok_or(Refusal::Gone)?, &one.fields);
        }
        for one in now.interfaces.iter().filter(|one| unwanted.contains(&one.handle)) {
            let mut children =
                Vec::from_iter(layout.children(one.handle).map(|it| it.name.clone()));
            children.sort();
            if !children.is_empty() {
                return Err(Refusal::InUse { name: one.name.clone(), children });
            }
        }
        let own_vlans = put_parents_first(&mut layout, now, &wanted)?;
        let mut target = Self { layout, wanted, unwanted, self_moving: BTreeSet::new() };
        target.resolve_vlans(now, own_vlans);
        target.check(now, is_whole)?;
        Ok(target)
    }

    /// The wanted fields of an interface, with the VLAN if a write of its own has to set that.
    pub fn fields(&self, of: &Interface) -> Fields {
        let wanted = self.wanted.get(of.handle).map(|one| one.fields.clone()).unwrap_or_default();
        Fields { vlan: self.self_moving.contains(&of.handle).then_some(of.vlan), ..wanted }
    }

    /// Works from the top down, since a bond or a bridge decides the VLAN of all that is under it.
    fn resolve_vlans(&mut self, now: &Layout, own_vlans: Vec<(Handle, Option<VlanId>)>) {
        for (handle, own) in own_vlans.into_iter().rev() {
            let master = self.layout.master(handle);
            // These three kinds of create do not move the parent.
            let moves_itself = master.is_none_or(|master| {
                now.get(master.handle).is_none()
                    && (master.kind == InterfaceKind::Bond
                        || master.vlan.is_none()
                        || now.is_allocated)
            });
            let vlan = master.map_or(own, |master| master.vlan);
            if moves_itself || now.get(handle).is_none() {
                self.self_moving.insert(handle);
            }
            if let Some(one) = self.layout.get_mut(handle) {
                one.vlan = vlan;
            }
        }
    }

    fn check(&self, now: &Layout, is_whole: bool) -> Result<(), Refusal> {
        let named =
            || self.layout.interfaces.iter().filter(|it| self.wanted.get(it.handle).is_some());
        for one in named() {
            if is_whole || now.get(one.handle).is_none_or(|held| held.parents != one.parents) {
                self.layout.check_parents(one)?;
            }
        }
        for one in &self.layout.interfaces {
            let Some(master) = self.layout.master(one.handle) else { continue };
            let asked = self.wanted.get(one.handle).and_then(|wanted| wanted.fields.vlan);
            let held = now.get(one.handle).map(|held| held.vlan);
            if asked.is_some_and(|vlan| vlan != one.vlan) {
                let (name, master) = (one.name.clone(), master.name.clone());
                return Err(Refusal::VlanOfMaster { name, master });
            }
            if one.kind == InterfaceKind::Vlan && held.is_some_and(|vlan| vlan != one.vlan) {
                return Err(Refusal::BridgeMovesParent { parent: one.name.clone() });
            }
        }
        named().try_for_each(|one| self.layout.check_unique(one))
    }
}

/// Sorts the interfaces, and gives in that order the VLAN that each would have without a master.
fn put_parents_first(
    layout: &mut Layout,
    now: &Layout,
    wanted: &Wanted,
) -> Result<Vec<(Handle, Option<VlanId>)>, Refusal> {
    let (mut rest, mut vlans) = (std::mem::take(&mut layout.interfaces), Vec::new());
    while let Some(first) = rest.first() {
        let is_ready = |one: &Interface| rest.iter().all(|it| !one.parents.contains(&it.handle));
        let in_a_loop = || Refusal::BuiltOnItself { name: first.name.clone() };
        let next = rest.iter().position(is_ready).ok_or_else(in_a_loop)?;
        let one = rest.remove(next);
        let asked = wanted.get(one.handle).and_then(|wanted| wanted.fields.vlan);
        let mut parents = vlans.iter().filter(|(parent, _)| one.parents.contains(parent));
        let inherited = parents.find_map(|(_, vlan)| *vlan).filter(|_| one.is_master());
        vlans.push((
            one.handle,
            asked.or(now.get(one.handle).map(|it| it.vlan)).unwrap_or(inherited),
        ));
        layout.interfaces.push(one);
    }
    Ok(vlans)
}
