//! From the interfaces that a node has and the one that is wanted, to the writes between. Pure.

use std::net::IpAddr;

use super::cascades::{losing_links, master};
use super::node::blame;
use super::references::{Interface, pick};
use super::superseding::left_behind;
use crate::prelude::*;
use fleet::EditKind;

/// An interface as it is configured.
pub struct Wanted {
    /// MAAS's name for the type.
    pub kind: InterfaceKind,
    pub params: api::InterfaceParams,
    /// Empty if they are not configured.
    pub parents: Vec<Ref<Interface>>,
    /// The addresses that a change of VLAN may unlink.
    pub supersedes: Vec<IpAddr>,
}

#[derive(Debug, Default)]
pub struct Steps {
    /// Only what differs from the interface as it is.
    pub params: api::InterfaceParams,
    /// The interfaces that end up on another VLAN, and that VLAN.
    pub moved: Vec<InterfaceId>,
    pub vlan: Option<VlanId>,
    /// The interfaces that become part of this one, and so lose their links.
    pub joining: Vec<InterfaceId>,
    /// The links that go first, since the interface leaves their VLAN.
    pub unlinked: Vec<api::Link>,
    pub warnings: Vec<Diagnostic>,
}

impl Wanted {
    fn parents_attribute(&self) -> &'static str {
        if self.kind == InterfaceKind::Bond { "parents" } else { "parent" }
    }

    /// Oldest first.
    pub fn parents_in<'a>(&self, all: &'a [api::Interface]) -> Result<Vec<&'a api::Interface>> {
        let parents: Result<Vec<_>> = self.parents.iter().map(|one| pick(all, one)).collect();
        let mut parents = parents.map_err(|error| blame(error, self.parents_attribute()))?;
        parents.sort_by_key(|parent| parent.id);
        parents.dedup_by_key(|parent| parent.id);
        Ok(parents)
    }

    /// The writes that make `current`, or a new interface, as wanted.
    pub fn steps(&self, all: &[api::Interface], current: Option<&api::Interface>) -> Result<Steps> {
        let mut steps = Steps { params: self.params.clone(), ..Steps::default() };
        if self.params.link_speed.is_some_and(|speed| speed > 0) {
            // MAAS keeps a speed only for a connected link.
            steps.params.link_connected.get_or_insert(true);
        }
        let held = current.map_or(&[][..], |current| &current.parents);
        let mut parents = self.parents_in(all)?;
        if parents.is_empty() {
            parents = all.iter().filter(|one| held.contains(&one.name)).collect();
        }
        let joining: Vec<_> = parents.iter().filter(|one| !held.contains(&one.name)).collect();
        if !joining.is_empty() || parents.len() != held.len() {
            let mut ids = parents.iter().map(|parent| parent.id);
            match self.kind {
                InterfaceKind::Bond => steps.params.parents = Some(ids.collect()),
                // An update of a bridge ignores `parent`, whatever MAAS's reference says.
                InterfaceKind::Bridge if current.is_some() => {
                    steps.params.parents = Some(ids.collect())
                }
                _ => steps.params.parent = ids.next(),
            }
        }
        for parent in joining {
            steps.joining.extend(Some(parent.id).filter(|_| self.kind != InterfaceKind::Vlan));
            let warning = self.check_parent(all, parent);
            steps.warnings.extend(warning.map_err(|e| blame(e, self.parents_attribute()))?);
        }
        let inherited = current.into_iter().chain(parents.clone()).map(api::Interface::vlan_id);
        let inherited =
            inherited.take(if current.is_some() { 1 } else { usize::MAX }).flatten().next();
        steps.vlan = self.params.vlan.unwrap_or(inherited);
        if let Some(current) = current {
            steps.params = differing(steps.params, current);
            steps.warnings.extend(lowered_children(all, current, steps.params.mtu));
        }
        self.plan_moves(all, current, parents, &mut steps).map_err(|error| blame(error, "vlan"))?;
        if let Some(name) =
            steps.params.name.as_ref().filter(|name| all.iter().any(|one| one.name == **name))
        {
            let detail = format!("The machine has another interface named {name:?}.");
            return Err(blame(Diagnostic::error("The name is taken", detail), "name"));
        }
        Ok(steps)
    }

    /// Checked beforehand, because a bond's members are moved before MAAS is asked for the bond.
    fn check_parent(
        &self,
        all: &[api::Interface],
        parent: &api::Interface,
    ) -> Result<Option<Diagnostic>> {
        let (name, kind) = (&parent.name, self.kind);
        let problem = match (kind, master(all, parent)) {
            (InterfaceKind::Vlan, Some(bridge)) if bridge.r#type == InterfaceKind::Bridge => None,
            (_, Some(master)) => Some(format!("is part of {} already", master.name)),
            (InterfaceKind::Bond, _) if parent.r#type != InterfaceKind::Physical => {
                Some("is not a physical NIC".into())
            }
            (InterfaceKind::Bond, _) if !parent.children.is_empty() => {
                Some(format!("carries {}", parent.children.join(", ")))
            }
            (InterfaceKind::Vlan, _) if parent.vlan.is_none() => {
                Some("is on no VLAN. Set its `vlan` to one of the same fabric first".into())
            }
            _ => None,
        };
        match problem {
            Some(problem) => {
                let summary = format!("The interface cannot be the parent of this {kind}");
                Err(Diagnostic::error(summary, format!("{name} {problem}.")))
            }
            None if kind == InterfaceKind::Vlan => Ok(None),
            None => losing_links(parent, &format!("Putting {name} into a {kind}")),
        }
    }

    /// A bond or a bridge takes everything under it onto its VLAN.
    fn plan_moves(
        &self,
        all: &[api::Interface],
        current: Option<&api::Interface>,
        parents: Vec<&api::Interface>,
        steps: &mut Steps,
    ) -> Result<()> {
        if let Some(current) = current.filter(|_| steps.params.vlan.is_some()) {
            if let Some(master) = master(all, current) {
                let detail = format!(
                    "{} is on the VLAN of {}. Set `vlan` there.",
                    current.name, master.name
                );
                return Err(Diagnostic::error("The VLAN cannot be set here", detail));
            }
            steps.unlinked = left_behind(current, &self.supersedes);
            let mut rest = current.clone();
            rest.links.retain(|link| steps.unlinked.iter().all(|gone| gone.id != link.id));
            steps.warnings.extend(losing_links(&rest, "Changing the VLAN")?);
            for address in steps.unlinked.iter().filter_map(|link| link.ip_address.as_ref()) {
                let detail = format!("Changing the VLAN takes {address} from {}.", current.name);
                steps.warnings.push(Diagnostic::warning("An address is unlinked", detail));
            }
            steps.moved.push(current.id);
        }
        let mut below = if self.kind == InterfaceKind::Vlan { Vec::new() } else { parents };
        while let Some(parent) = below.pop() {
            if parent.vlan_id() == steps.vlan || steps.moved.contains(&parent.id) {
                continue;
            }
            if parent.r#type == InterfaceKind::Vlan {
                let detail = format!(
                    "MAAS would move {} to that VLAN too. Leave `vlan` unset.",
                    parent.name
                );
                return Err(Diagnostic::error("A bridge is on the VLAN of its parent", detail));
            }
            steps.moved.push(parent.id);
            below.extend(all.iter().filter(|one| parent.parents.contains(&one.name)));
        }
        Ok(())
    }
}

impl Steps {
    /// How far the update goes. `None` if there is nothing to write.
    pub fn reach(&self) -> Option<EditKind> {
        let deeper = api::InterfaceParams {
            name: None,
            mac_address: None,
            link_connected: None,
            link_speed: None,
            tags: None,
            ..self.params.clone()
        };
        match [&self.params, &deeper].map(|params| *params == api::InterfaceParams::default()) {
            [true, _] => None,
            [_, true] => Some(EditKind::Direct),
            _ => Some(EditKind::NeedsWindow),
        }
    }
}

/// `params` without what `current` has already.
fn differing(mut params: api::InterfaceParams, current: &api::Interface) -> api::InterfaceParams {
    macro_rules! drop_same {
        ($holder:expr => $($field:ident),*) => {
            $(params.$field.take_if(|wanted| Option::from($holder.$field.clone()).as_ref() == Some(&*wanted));)*
        };
    }
    drop_same!(current => name, mac_address, link_connected, link_speed);
    drop_same!(current.params => accept_ra, bond_mode, bond_miimon, bond_updelay, bond_downdelay);
    drop_same!(current.params => bond_num_grat_arp, bond_lacp_rate, bond_xmit_hash_policy);
    drop_same!(current.params => bridge_type, bridge_stp, bridge_fd);
    params.vlan.take_if(|vlan| *vlan == current.vlan_id());
    params.mtu.take_if(|mtu| *mtu == current.params.mtu.unwrap_or(0));
    params.tags.take_if(|tags| {
        tags.iter().all(|tag| current.tags.contains(tag))
            && current.tags.iter().all(|tag| tags.contains(tag))
    });
    params
}

/// Refusing would stop a parent and its children from being lowered in one apply.
fn lowered_children(
    all: &[api::Interface],
    parent: &api::Interface,
    mtu: Option<i64>,
) -> Option<Diagnostic> {
    let mtu = mtu.filter(|mtu| *mtu > 0)?;
    let lowered =
        all.iter().filter(|one| one.parents.contains(&parent.name) && one.params.mtu > Some(mtu));
    let names = lowered.map(|one| one.name.as_str()).collect::<Vec<_>>().join(", ");
    let detail = format!("With the MTU of {}, MAAS lowers that of {names} to {mtu}.", parent.name);
    (!names.is_empty()).then(|| blame(Diagnostic::warning("Other MTUs change too", detail), "mtu"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// NICs on these VLANs (0 for none), some with an address.
    fn nics(layout: &[(u64, bool)]) -> Vec<api::Interface> {
        let nic = |(id, &(vlan, has_address)): (u64, &(u64, bool))| api::Interface {
            id: InterfaceId(id),
            name: format!("eth{id}"),
            r#type: InterfaceKind::Physical,
            vlan: VlanOrNone::from(vlan).0.map(|id| api::Vlan { id, ..Default::default() }),
            links: vec![api::Link {
                ip_address: has_address.then(|| "192.0.2.1".into()),
                ..Default::default()
            }],
            ..Default::default()
        };
        (1..).zip(layout).map(nic).collect()
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn a_bond_gathers_its_members_without_losing_an_address_and_then_needs_nothing(
            layout in prop::collection::vec((0..3u64, prop::bool::weighted(0.2)), 1..4),
            vlan in prop::option::of(0..3u64),
        ) {
            let (mut all, vlan) = (nics(&layout), vlan.map(|vlan| VlanOrNone::from(vlan).0));
            let parents = all.iter().map(|nic| Interface::of(nic, &all)).collect();
            let params = api::InterfaceParams { name: Some("bond0".into()), vlan, ..Default::default() };
            let wanted = Wanted { kind: InterfaceKind::Bond, params, parents, supersedes: Vec::new() };
            let steps = wanted.steps(&all, None);
            prop_assert_eq!(steps.is_err(), layout.iter().any(|(_, has_address)| *has_address));
            let Ok(steps) = steps else { return Ok(()) };
            prop_assert!(vlan.is_none_or(|vlan| vlan == steps.vlan));
            for nic in &all {
                prop_assert_eq!(steps.moved.contains(&nic.id), nic.vlan_id() != steps.vlan);
            }

            let vlan = steps.vlan.map(|id| api::Vlan { id, ..Default::default() });
            all.iter_mut().for_each(|nic| nic.vlan.clone_from(&vlan));
            let (name, parents) = ("bond0".into(), all.iter().map(|nic| nic.name.clone()).collect());
            all.push(api::Interface { id: InterfaceId(9), name, r#type: InterfaceKind::Bond, vlan, parents, ..Default::default() });
            prop_assert_eq!(wanted.steps(&all, all.last()).map(|steps| steps.reach()), Ok(None));
        }
    }
}
