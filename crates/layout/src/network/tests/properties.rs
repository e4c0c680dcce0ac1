//! What holds for every plan, checked along chains of random layouts.

use std::collections::BTreeMap;

use types::LinkMode;

use super::*;
use crate::network::testing::Generator;

const CHAINS: u64 = 150;
const LAYOUTS_IN_A_CHAIN: usize = 6;

/// Calls `check` with each layout of each chain, the next wanted one, and the plan between them.
fn for_each_pair(mut check: impl FnMut(&mut Generator, &Layout, &Wanted, &Plan)) {
    for chain in 0..CHAINS {
        let mut generator = Generator::new(maas_harness::seed() * CHAINS + chain);
        let mut now = Layout { is_allocated: chain % 4 == 0, ..bare_machine() };
        for _ in 0..LAYOUTS_IN_A_CHAIN {
            let wanted = generator.whole(&now);
            let plan = plan(&now, &wanted, &Scope::Whole).unwrap_or_else(|why| {
                panic!("a valid pair was refused: {why:?}\n{now:?}\n{wanted:?}")
            });
            check(&mut generator, &now, &wanted, &plan);
            now = with_ids(&now, plan.result);
        }
    }
}

/// The interface that `one` describes: by its name if it is given one.
fn find<'a>(layout: &'a Layout, one: &WantedInterface) -> Option<&'a Interface> {
    one.fields.name.as_ref().map_or_else(|| layout.get(one.handle), |name| layout.named(name))
}

fn assert_reached(after: &Layout, wanted: &Wanted) {
    for one in &wanted.interfaces {
        let held = find(after, one).unwrap();
        let handle = |parent: &Handle| match wanted.get(*parent) {
            Some(parent) => find(after, parent).unwrap().handle,
            None => *parent,
        };
        let parents = one.fields.parents.as_ref().map(|all| all.iter().map(handle).collect());
        let missing = Fields { parents, ..one.fields.clone() }.differing_from(held);
        assert_eq!((held.kind, missing), (one.kind, Fields::default()), "{held:?}");
        for link in &one.links {
            let is_it =
                |it: &Link| link.fits(it) && link.is_gateway.is_none_or(|is| is == it.is_gateway);
            assert!(held.links.iter().any(is_it), "{link:?} is not on {held:?}");
        }
    }
    assert_eq!(after.site, wanted.site, "a fabric was deleted");
    assert!(!after.interfaces.iter().any(Interface::is_placeholder));
}

/// The layout after each step.
fn stages(now: &Layout, plan: &Plan) -> Vec<Layout> {
    let mut stage = now.clone();
    let next = |step| {
        stage = simulate(&stage, std::slice::from_ref(step)).unwrap();
        stage.clone()
    };
    plan.steps.iter().map(next).collect()
}

#[test]
fn a_whole_layout_is_reached_and_then_needs_no_step() {
    for_each_pair(|_, now, wanted, planned| {
        let after = simulate(now, &planned.steps).unwrap();
        assert_eq!(after, planned.result);
        assert_reached(&after, wanted);
        for held in &after.interfaces {
            match wanted.interfaces.iter().find(|one| one.fields.name.as_ref() == Some(&held.name))
            {
                Some(one) => assert_eq!(held.real_links().count(), one.links.len(), "{held:?}"),
                None => assert_eq!(held.kind, InterfaceKind::Physical, "{held:?} stayed"),
            }
        }
        assert_eq!(plan(&with_ids(now, after), wanted, &Scope::Whole).unwrap().steps, []);
    });
}

#[test]
fn no_step_touches_an_unnamed_nic_or_a_link_that_stays() {
    for_each_pair(|_, now, wanted, planned| {
        let is_unnamed = |it: &&Interface| it.parents.is_empty() && wanted.get(it.handle).is_none();
        for stage in stages(now, planned) {
            for nic in now.interfaces.iter().filter(is_unnamed) {
                // Its default gateway may pass to a link of a named interface.
                let essence = |it: &Interface| {
                    let links = Vec::from_iter(it.links.iter().map(|link| link.id));
                    (Interface { links: Vec::new(), ..it.clone() }, links)
                };
                assert_eq!(stage.get(nic.handle).map(essence), Some(essence(nic)), "{planned:?}");
            }
        }
        // MAAS itself drops a DHCP link when another comes, so only that mode may be made again.
        for (on, link) in now.links().filter(|(_, link)| link.mode == LinkMode::Static) {
            let mut after = planned.result.get(on.handle).into_iter().flat_map(|it| &it.links);
            if let Some(same) = after.find(|it| it.address == link.address) {
                assert_eq!(same.id, link.id, "{link:?} was written again");
            }
        }
    });
}

#[test]
fn there_is_little_more_than_one_write_for_each_change() {
    let (mut writes, mut changes) = (0, 0);
    for_each_pair(|_, now, _, planned| {
        // Tags are written one by one, which may spare an edit window.
        let is_tag =
            |it: &&Step| matches!(it.write, Write::AddTag { .. } | Write::RemoveTag { .. });
        writes += planned.steps.iter().filter(|step| !is_tag(step)).count();
        let (after, bare) =
            (&planned.result, |it: &Interface| Interface { links: Vec::new(), ..it.clone() });
        changes += now
            .interfaces
            .iter()
            .filter(|old| after.get(old.handle).map(bare) != Some(bare(old)))
            .count();
        changes += after.interfaces.iter().filter(|new| new.handle.id().is_none()).count();
        for (one, other) in [(now, after), (after, now)] {
            let links = one.interfaces.iter().flat_map(Interface::real_links);
            changes += links.filter(|link| other.links().all(|(_, it)| it.id != link.id)).count();
        }
    });
    assert!(writes * 4 <= changes * 5, "{writes} writes for {changes} changes");
}

#[test]
fn the_generator_reaches_the_hard_cases() {
    let mut seen = BTreeMap::<&str, usize>::new();
    for_each_pair(|_, now, _, planned| {
        let after = &planned.result;
        let staying = now.interfaces.iter().filter_map(|old| Some((old, after.get(old.handle)?)));
        let staying = Vec::from_iter(staying);
        let swaps = |takes: &dyn Fn(&Interface, &Interface) -> bool| {
            staying.iter().any(|(a, new_a)| {
                staying.iter().any(|(b, new_b)| a != b && takes(new_a, b) && takes(new_b, a))
            })
        };
        let is_bond = |it: &Interface| it.kind == InterfaceKind::Bond;
        let moved = |is_it: &dyn Fn(&Interface, &Interface, &Link) -> bool| {
            now.links().filter(|(_, link)| link.address.is_some()).any(|(from, link)| {
                let mut holders = after.links().filter(|(_, it)| it.address == link.address);
                holders.any(|(to, _)| to.handle != from.handle && is_it(from, to, link))
            })
        };
        let writes =
            |is_it: &dyn Fn(&Write) -> bool| planned.steps.iter().any(|it| is_it(&it.write));
        let is_on_bond = |it: &Interface| after.parents(it).any(is_bond);
        for (case, is_seen) in [
            (
                "member swap",
                swaps(&|new, old| {
                    is_bond(new) && is_bond(old) && !new.parents.is_disjoint(&old.parents)
                }),
            ),
            ("name swap", swaps(&|new, old| new.name == old.name)),
            ("address move", moved(&|_, _, _| true)),
            ("IPv6 address move", moved(&|_, _, link| link.address.is_some_and(|it| it.is_ipv6()))),
            (
                "address move to a bridge on a bond",
                moved(&|_, to, _| to.is_master() && is_on_bond(to)),
            ),
            ("fabric held", planned.holds_fabric),
            (
                "placeholder parent",
                !planned.holds_fabric && writes(&|it| matches!(it, Write::AddPlaceholder { .. })),
            ),
            ("gateway set", writes(&|it| matches!(it, Write::SetGateway { .. }))),
            ("gateways cleared", writes(&|it| *it == Write::ClearGateways)),
        ] {
            *seen.entry(case).or_default() += usize::from(is_seen);
        }
    });
    assert!(seen.values().all(|count| *count > 0), "{seen:?}");
}

/// Whether the change of one part has to be refused, judged without the planner.
fn must_refuse(now: &Layout, wanted: &Wanted, parts: &Parts) -> bool {
    let is_claimed = |link: &Link| parts.claimed.contains(&link.id.unwrap());
    let must_keep_links =
        |it: &Interface| it.links.iter().any(|it| it.address.is_some() || is_claimed(it));
    if let Some(going) = parts.interfaces.first().and_then(|id| now.get(*id)) {
        let has_children = now.children(going.handle).next().is_some();
        return has_children || going.real_links().next().is_some() || must_keep_links(going);
    }
    let one = &wanted.interfaces[0];
    let held = now.get(one.handle);
    if let Some((held, link)) = held.zip(one.links.first()) {
        let is_others = |it: &Link| !parts.links.contains(&it.id.unwrap());
        let is_displaced = |it: &Link| match it.mode {
            LinkMode::Dhcp => now.site.may_share_family(it.subnet, link.subnet),
            mode => mode == LinkMode::LinkUp,
        };
        let is_there = held.links.iter().any(|it| !is_others(it) && link.fits(it));
        let is_taken = |it: &Link| it.address.is_some() && it.address == link.address;
        return !is_there
            && (now.master(held.handle).is_some()
                || now.links().any(|(_, it)| is_others(it) && is_taken(it))
                || held
                    .links
                    .iter()
                    .any(|it| is_others(it) && is_claimed(it) && is_displaced(it)));
    }
    let moves = held.filter(|held| one.fields.vlan.is_some_and(|vlan| vlan != held.vlan));
    let cannot_join = |parent: &Handle| {
        let others = now.children(*parent).filter(|other| other.handle != one.handle);
        let others = Vec::from_iter(others.map(|other| other.kind));
        match one.kind {
            InterfaceKind::Bond => !others.is_empty() || must_keep_links(now.get(*parent).unwrap()),
            InterfaceKind::Bridge => {
                now.master(*parent).is_some() || must_keep_links(now.get(*parent).unwrap())
            }
            _ => others.contains(&InterfaceKind::Bond),
        }
    };
    moves.is_some_and(|held| now.master(held.handle).is_some() || must_keep_links(held))
        || one.fields.parents.iter().flatten().any(cannot_join)
}

#[test]
fn a_part_is_refused_only_for_what_others_would_lose_and_touches_nothing_else() {
    let mut outcomes = BTreeMap::<String, usize>::new();
    for_each_pair(|generator, now, _, _| {
        for _ in 0..3 {
            let (wanted, scope) = generator.part(now);
            let Scope::Parts(parts) = &scope else { unreachable!() };
            let outcome = plan(now, &wanted, &scope);
            assert_eq!(
                outcome.is_err(),
                must_refuse(now, &wanted, parts),
                "{outcome:?}\n{wanted:?}\n{parts:?}\n{now:?}"
            );
            let name =
                outcome.as_ref().map_or_else(|why| format!("{why:?}"), |_| "Accepted".into());
            *outcomes
                .entry(name.chars().take_while(|it| it.is_alphabetic()).collect())
                .or_default() += 1;
            if let Ok(planned) = outcome {
                check_part(now, &wanted, parts, &planned);
            }
        }
    });
    for expected in
        ["Accepted", "AddressesLost", "BadParent", "ClaimedLinksLost", "InUse", "LinksLost"]
    {
        assert!(outcomes.contains_key(expected), "no {expected} in {outcomes:?}");
    }
}

fn check_part(now: &Layout, wanted: &Wanted, parts: &Parts, planned: &Plan) {
    let after = simulate(now, &planned.steps).unwrap();
    assert_reached(&after, wanted);
    assert!(parts.interfaces.iter().all(|id| after.get(*id).is_none()));

    // In scope are the named interface, and what a bond or a bridge has taken under it.
    let mut in_scope = Vec::from_iter(parts.interfaces.iter().map(|id| Handle::from(*id)));
    let mut below = Vec::from_iter(wanted.interfaces.iter().map(|one| one.handle));
    while let Some(one) = below.pop().and_then(|handle| after.get(handle)) {
        in_scope.push(one.handle);
        below.extend(one.parents.iter().filter(|_| one.is_master()));
    }
    for stage in stages(now, planned) {
        for old in now.interfaces.iter().filter(|old| !in_scope.contains(&old.handle)) {
            // A VLAN interface shows the MAC of its parent, and the bond under it may get another.
            let same_mac = |it: &Interface| Interface { mac: old.mac.clone(), ..it.clone() };
            assert_eq!(stage.get(old.handle).map(same_mac).as_ref(), Some(old), "{planned:?}");
        }
    }
    let losses =
        planned.steps.iter().flat_map(|step| &step.effects).filter_map(|effect| match effect {
            Effect::LinksLost(loss) => Some(loss.links.len()),
            _ => None,
        });
    let is_lost = |(on, link): &(&Interface, &Link)| {
        let is_kept = after.get(on.handle).is_some_and(|on| on.links.contains(link));
        link.mode != LinkMode::LinkUp && !is_kept && !parts.links.contains(&link.id.unwrap())
    };
    assert_eq!(losses.sum::<usize>(), now.links().filter(is_lost).count(), "a loss went unsaid");

    let (made, mut again) = (with_ids(now, after.clone()), (wanted.clone(), parts.clone()));
    for one in &mut again.0.interfaces {
        let held = find(&made, one).unwrap();
        one.handle = held.handle;
        let is_new = |link: &&Link| now.links().all(|(_, old)| old.id != link.id);
        again.1.links.extend(held.real_links().filter(is_new).filter_map(|link| link.id));
    }
    assert_eq!(plan(&made, &again.0, &Scope::Parts(again.1)).unwrap().steps, []);
}
