//! The actions.

mod abort;
mod commission;
mod erase;
mod mark_broken;
mod mark_fixed;
mod order;
mod power_cycle;
mod rescue;
mod sync_images;
mod test;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry
        .action::<abort::Abort>()
        .action::<commission::Commission>()
        .action::<erase::Erase>()
        .action::<mark_broken::MarkBroken>()
        .action::<mark_fixed::MarkFixed>()
        .action::<power_cycle::PowerCycle>()
        .action::<rescue::Rescue>()
        .action::<sync_images::SyncImages>()
        .action::<test::Test>();
}
