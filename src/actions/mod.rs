//! The actions.

mod commission;
mod power_cycle;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.action::<commission::Commission>().action::<power_cycle::PowerCycle>();
}
