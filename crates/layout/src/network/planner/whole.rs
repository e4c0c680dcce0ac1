//! Turns the description of a whole network into one of parts, which is what the planner works on.

use std::collections::{BTreeMap, BTreeSet};

use types::{InterfaceKind, LinkMode};

use crate::network::{Handle, Interface, Layout, Parts, Wanted, WantedInterface};

/// `wanted` with the handles of the interfaces that can stay, and everything that it owns.
pub fn as_parts(now: &Layout, wanted: &Wanted) -> (Wanted, Parts) {
    let mut wanted = wanted.clone();
    derive_vlans(now, &mut wanted);
    reuse(now, &mut wanted, |one, held| match one.kind {
        InterfaceKind::Physical => one.fields.mac.as_ref() == Some(&held.mac),
        _ => one.fields.name.as_ref() == Some(&held.name),
    });
    reuse(now, &mut wanted, |one, held| {
        !held.parents.is_empty() && one.fields.parents.as_ref() == Some(&held.parents)
    });

    let mut owned = Parts::default();
    for one in &now.interfaces {
        let is_virtual = one.is_master() || one.kind == InterfaceKind::Vlan;
        if is_virtual || one.is_placeholder() {
            owned.interfaces.extend(one.handle.id());
        }
        let entry = wanted.get(one.handle);
        if is_virtual || entry.is_some() {
            // MAAS would only put a LINK_UP link back, so it is owned only where one is wanted.
            let wants_link_up =
                entry.is_some_and(|it| it.links.iter().any(|link| link.mode == LinkMode::LinkUp));
            let links = one.links.iter().filter(|it| wants_link_up || it.mode != LinkMode::LinkUp);
            owned.links.extend(links.filter_map(|link| link.id));
        }
    }
    (wanted, owned)
}

/// Gives each interface without a VLAN that of its subnets. Failing that, a bond or a bridge gets
/// the one that a parent is given.
fn derive_vlans(now: &Layout, wanted: &mut Wanted) {
    for one in &mut wanted.interfaces {
        let subnet = one.links.iter().find_map(|link| now.site.subnet(link.subnet));
        one.fields.vlan = one.fields.vlan.or(subnet.map(|subnet| Some(subnet.vlan)));
    }
    for kind in [InterfaceKind::Bond, InterfaceKind::Bridge] {
        let given = wanted.interfaces.iter().filter_map(|it| Some((it.handle, it.fields.vlan?)));
        let given = BTreeMap::from_iter(given);
        for one in wanted.interfaces.iter_mut().filter(|one| one.kind == kind) {
            let inherited = one.fields.parents.iter().flatten().find_map(|it| given.get(it));
            one.fields.vlan = one.fields.vlan.or(inherited.copied());
        }
    }
}

/// Lets each new interface stand for an existing one that `fits`, and that no other stands for.
fn reuse(now: &Layout, wanted: &mut Wanted, fits: impl Fn(&WantedInterface, &Interface) -> bool) {
    let find_pair = |wanted: &Wanted| {
        let mut new = wanted.interfaces.iter().filter(|one| one.handle.id().is_none());
        new.find_map(|one| {
            let can_become_it = |held: &&Interface| {
                held.kind == one.kind
                    && wanted.get(held.handle).is_none()
                    && (one.kind != InterfaceKind::Vlan || one.fields.vlan == Some(held.vlan))
                    && fits(one, held)
            };
            Some((one.handle, now.interfaces.iter().find(can_become_it)?.handle.id()?))
        })
    };
    while let Some((new, id)) = find_pair(wanted) {
        let rename = |handle: Handle| if handle == new { id.into() } else { handle };
        for one in &mut wanted.interfaces {
            one.handle = rename(one.handle);
            let parents = one.fields.parents.take();
            one.fields.parents =
                parents.map(|all| BTreeSet::from_iter(all.into_iter().map(rename)));
        }
    }
}
