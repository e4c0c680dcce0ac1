//! Takes back the MTU that an interface has only because of one above it.
//!
//! MAAS raises the MTU of a bond's members with the bond's, and never lowers it again.

use types::InterfaceKind;

use super::{
    Fields, Interface, Layout, Rewiring, Scope, Wanted, WantedInterface, WantedLink, plan,
};

impl Rewiring {
    /// Adds to a whole network the MTUs that come down with it, though never below what was found.
    pub fn lower_mtus(&self, now: &Layout, wanted: &mut Wanted) {
        if now.interfaces.iter().all(|one| self.unraised(one, now).is_none()) {
            return;
        }
        let Ok(planned) = plan(now, wanted, &Scope::Whole) else { return };
        let result = &planned.result;
        let ends = |one: &Interface| self.final_mtu(one, now, result, wanted);
        let lowered = result.interfaces.iter().map(|one| (one, ends(one)));
        for (one, mtu) in Vec::from_iter(lowered.filter(|(one, mtu)| *mtu < one.mtu)) {
            match wanted.interfaces.iter_mut().find(|it| stands_for(it, one)) {
                Some(entry) => entry.fields.mtu = Some(mtu),
                None => wanted.interfaces.push(WantedInterface {
                    handle: one.handle,
                    kind: InterfaceKind::Physical,
                    fields: Fields { mtu: Some(mtu), vlan: Some(one.vlan), ..Fields::default() },
                    links: one.real_links().map(WantedLink::like).collect(),
                }),
            }
        }
    }

    /// The MTU that the interface was found with, if one above it has raised that since.
    fn unraised(&self, one: &Interface, now: &Layout) -> Option<i64> {
        let is_shared = now.children(one.handle).any(|child| child.mtu == one.mtu);
        self.found_mtu(one).filter(|found| is_shared && *found < one.mtu)
    }

    /// For an interface of `result`.
    fn final_mtu(&self, one: &Interface, now: &Layout, result: &Layout, wanted: &Wanted) -> i64 {
        let is_set =
            wanted.interfaces.iter().any(|it| stands_for(it, one) && it.fields.mtu.is_some());
        let found = now.get(one.handle).and_then(|held| self.unraised(held, now));
        let Some(found) = found.filter(|_| !is_set) else { return one.mtu };
        let above = result.children(one.handle).map(|it| self.final_mtu(it, now, result, wanted));
        above.fold(found, i64::max)
    }
}

/// Only the planner finds the handle of a bond, a bridge or a VLAN interface that stays.
fn stands_for(entry: &WantedInterface, one: &Interface) -> bool {
    entry.fields.name.as_ref().map_or(entry.handle == one.handle, |name| *name == one.name)
}
