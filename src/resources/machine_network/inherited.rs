//! Passes the NICs of a replaced resource on to its successor.
//!
//! Two NICs that have swapped names would swap back if their matches were resolved again. With
//! `create_before_destroy`, only the plan sees the old resource before the new one is built.

use layout::network::declared::{Declared, Picks, Pin};
use plugin::{Backend as _, Memo};

use super::MachineNetwork;
use crate::prelude::*;
use crate::shared::network_layout::Built;

pub fn memo(cx: &Context, system_id: &SystemId) -> Memo {
    Memo::about::<Maas>(&format!("NICs that {system_id} keeps on {}", cx.origin()))
}

/// For a create.
pub fn pins(cx: &Context, system_id: &SystemId) -> Vec<Pin> {
    let (memo, seen) = (memo(cx, system_id), cx.interfaces().handover(system_id).pins);
    if seen.is_empty() {
        return memo.read().unwrap_or_default();
    }
    memo.write(&seen);
    seen
}

/// Plans the MAC of each inherited NIC that is matched by another key's name. An apply on another
/// computer has no memo, and Terraform then stops it before it can swap them.
pub fn promise(plan: &mut Plan<MachineNetwork>, declared: &Declared, picks: &Picks, pins: &[Pin]) {
    for pin in &picks.pins {
        let name = pin.matches.name.as_ref();
        if name.is_some_and(|name| *name != pin.key && declared.0.contains_key(name))
            && pins.contains(pin)
            && let Some(id) = pin.id
        {
            let place = || MachineNetwork::INTERFACES.key(&pin.key);
            let mac_address = pin.mac.clone();
            plan.set(
                place(),
                Built { id: NumericId(id), mac_address, vlan: 0, addresses: Vec::new() },
            );
            plan.recompute(place().field(Built::VLAN));
            plan.recompute(place().field(Built::ADDRESSES));
        }
    }
}
