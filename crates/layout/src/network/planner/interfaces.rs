//! Orders the creates, updates and deletes of interfaces.
//!
//! Interfaces are written from the bottom up, each once where that is possible. When all that are
//! left wait for each other, as in a swap, one is moved out of the way by an extra write.

use std::collections::BTreeSet;

use types::InterfaceKind;

use super::Planner;
use crate::network::rules::can_share_parent;
use crate::network::{EditKind, Fields, Handle, Interface, Refusal, Write};

/// How the name begins that an interface has while two swap theirs.
pub const SWAP_PREFIX: &str = "tf-swap-";

/// Another interface that keeps one from being written.
enum Obstacle {
    HasName(Handle),
    StandsOn(Handle, BTreeSet<Handle>),
}

impl Planner<'_> {
    pub(super) fn build_interfaces(&mut self) -> Result<(), Refusal> {
        let mut pending = Vec::from_iter(&self.target.layout.interfaces);
        loop {
            self.delete_unwanted()?;
            let ready = pending.iter().copied().filter(|one| self.is_ready(one, &pending));
            // This stops at the first that is free, since a host can have hundreds of interfaces.
            let free = ready.clone().find(|one| self.obstacle(one).is_none());
            match free.or_else(|| ready.clone().next()).map(|one| (one, self.obstacle(one))) {
                None => return self.restore_fields(),
                Some((_, Some(obstacle))) => self.clear(obstacle)?,
                Some((one, None)) => {
                    self.build(one)?;
                    pending.retain(|other| other.handle != one.handle);
                }
            }
        }
    }

    /// Deletes the unwanted bonds, VLAN interfaces and bridges that carry nothing wanted any more.
    /// The lowest of a stack takes the others along.
    fn delete_unwanted(&mut self) -> Result<(), Refusal> {
        loop {
            let can_go = |one: &&Interface| !one.parents.is_empty() && self.is_all_unwanted(one);
            let is_lowest = |one: &&Interface| !self.now.parents(one).any(|it| can_go(&it));
            let Some(one) = self.now.interfaces.iter().filter(can_go).find(is_lowest) else {
                return Ok(());
            };
            self.write(Write::Delete { interface: one.handle })?;
        }
    }

    fn is_all_unwanted(&self, one: &Interface) -> bool {
        self.target.unwanted.contains(&one.handle)
            && self.now.children(one.handle).all(|child| self.is_all_unwanted(child))
    }

    /// Whether the parents are done. A VLAN interface also waits for the bridge that moves its parent.
    fn is_ready(&self, one: &Interface, pending: &[&Interface]) -> bool {
        pending.iter().all(|other| {
            let moves_parent = other.kind == InterfaceKind::Bridge && other.parents == one.parents;
            !(one.parents.contains(&other.handle)
                || one.kind == InterfaceKind::Vlan && moves_parent)
        })
    }

    /// The fields that the interface does not have yet.
    fn missing(&self, one: &Interface) -> Fields {
        let fields = self.target.fields(one);
        match self.now.get(one.handle) {
            Some(held) => fields.differing_from(held),
            None => fields,
        }
    }

    fn obstacle(&self, one: &Interface) -> Option<Obstacle> {
        let fields = self.missing(one);
        if let Some(holder) = fields.name.and_then(|name| self.now.named(&name)) {
            return Some(Obstacle::HasName(holder.handle));
        }
        if let Some(master) = self.now.master(one.handle).filter(|_| fields.vlan.is_some()) {
            return Some(Obstacle::StandsOn(master.handle, [one.handle].into()));
        }
        let parents = fields.parents?;
        let rival = self.now.interfaces.iter().find(|other| {
            other.handle != one.handle
                && !other.parents.is_disjoint(&parents)
                && !can_share_parent(one.kind, other.kind)
        })?;
        Some(Obstacle::StandsOn(rival.handle, parents))
    }

    fn clear(&mut self, obstacle: Obstacle) -> Result<(), Refusal> {
        match obstacle {
            Obstacle::HasName(other) | Obstacle::StandsOn(other, _)
                if self.target.unwanted.contains(&other) =>
            {
                self.delete_now(other)
            }
            Obstacle::HasName(other) => self.rename_away(other),
            Obstacle::StandsOn(other, parents) => self.step_off(other, &parents),
        }
    }

    /// Deletes an unwanted interface, after taking the wanted ones off it.
    fn delete_now(&mut self, interface: Handle) -> Result<(), Refusal> {
        for child in Vec::from_iter(self.now.children(interface).map(|child| child.handle)) {
            self.clear(Obstacle::StandsOn(child, [interface].into()))?;
        }
        self.write(Write::Delete { interface })
    }

    /// Gives an interface its wanted name if that is free, and otherwise one that nobody wants.
    fn rename_away(&mut self, interface: Handle) -> Result<(), Refusal> {
        let held = self.now.get(interface).ok_or(Refusal::Gone)?.clone();
        if self.now.check_parents(&held).is_err() {
            // MAAS refuses any update of a VLAN interface whose parent has left its fabric.
            self.step_off(interface, &held.parents)?;
        }
        let wanted = self.target.layout.get(interface).map(|one| one.name.clone());
        let spare =
            self.now.free_names(SWAP_PREFIX).find(|it| self.target.layout.named(it).is_none());
        let name = wanted.filter(|name| self.now.named(name).is_none()).or(spare);
        self.write(Write::Update { interface, fields: Fields { name, ..Fields::default() } })
    }

    /// Takes an interface off these parents. If it has no other, it waits on a placeholder NIC, and
    /// so keeps its id, its links and its children.
    fn step_off(&mut self, interface: Handle, parents: &BTreeSet<Handle>) -> Result<(), Refusal> {
        let held = self.now.get(interface).ok_or(Refusal::Gone)?;
        let (mut rest, vlan) = (&held.parents - parents, held.vlan);
        let wanted = self.target.layout.get(interface).map(|one| &rest & &one.parents);
        if let Some(staying) = wanted.filter(|staying| !staying.is_empty()) {
            rest = staying;
        } else if rest.is_empty() {
            rest.insert(self.add_placeholder(vlan)?);
        }
        let fields = Fields { parents: Some(rest), ..Fields::default() };
        self.write(Write::Update { interface, fields })
    }

    fn build(&mut self, one: &Interface) -> Result<(), Refusal> {
        let interface = one.handle;
        if let Some(held) = self.now.get(interface).filter(|held| held.is_master())
            && self.missing(one).vlan.is_some()
        {
            // A change of VLAN would also move the parents that leave in the same write.
            let leaving = self.now.parents(held).filter(|it| !one.parents.contains(&it.handle));
            let leaving = leaving.filter(|it| !it.is_placeholder()).map(|it| it.handle);
            let leaving = BTreeSet::from_iter(leaving);
            if !leaving.is_empty() {
                self.step_off(interface, &leaving)?;
            }
        }
        let mut fields = self.missing(one);
        // An MTU spreads to relatives, so it waits until no other interface has one to leave.
        let is_leaving = |other: &Interface| {
            let stays_on = self.target.layout.get(other.handle).map(|it| it.parents.clone());
            other.handle != interface && !other.parents.is_subset(&stays_on.unwrap_or_default())
        };
        fields.mtu.take_if(|_| self.now.interfaces.iter().any(is_leaving));
        match self.now.get(interface) {
            Some(_) => self.update(interface, fields),
            None => {
                fields.vlan.take_if(|vlan| vlan.is_none());
                self.write(Write::Create { interface, kind: one.kind, fields })
            }
        }
    }

    fn update(&mut self, interface: Handle, mut fields: Fields) -> Result<(), Refusal> {
        // An update ignores the tags of a Deployed machine, where these operations need no window.
        let is_direct = fields.edit_kind() == EditKind::Direct;
        if let Some(tags) = fields.tags.take_if(|_| is_direct) {
            let held =
                BTreeSet::from_iter(self.now.get(interface).ok_or(Refusal::Gone)?.tags.clone());
            let tags = BTreeSet::from_iter(tags);
            for tag in &tags - &held {
                self.write(Write::AddTag { interface, tag })?;
            }
            for tag in &held - &tags {
                self.write(Write::RemoveTag { interface, tag })?;
            }
        }
        if fields.is_empty() { Ok(()) } else { self.write(Write::Update { interface, fields }) }
    }

    /// Writes the MTUs that had to wait, and what MAAS has changed as a side effect: MTUs again, and
    /// the MAC of a bond or bridge that lost a parent.
    fn restore_fields(&mut self) -> Result<(), Refusal> {
        let target = self.target;
        // Settings that can hold together are reached in far fewer rounds.
        let mut rounds_left = 4 * target.layout.interfaces.len();
        loop {
            let missing = target.layout.interfaces.iter().map(|one| (one, self.missing(one)));
            // Clearing an MTU comes last, since setting one on top would undo it.
            let next =
                missing.filter(|(_, it)| !it.is_empty()).min_by_key(|(_, it)| it.mtu == Some(0));
            let Some((one, fields)) = next else { return Ok(()) };
            let contradictory = || Refusal::Contradictory { name: one.name.clone() };
            rounds_left = rounds_left.checked_sub(1).ok_or_else(contradictory)?;
            self.update(one.handle, fields)?;
        }
    }
}
