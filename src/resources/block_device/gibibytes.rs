//! Sizes that a state from canonical/maas counts in GiB stay as they are, so that they plan no change.

use super::BlockDevice;
use super::view::View;
use crate::prelude::*;
use layout::storage::sizes;

/// The name, in the private state, of the sizes in bytes that the state counts in GiB. It is absent
/// until the first refresh of a state from canonical/maas, which may have come by way of 0.1.0.
const GIBIBYTES: &str = "gibibytes";

/// Puts back each size that the state had `before` in GiB. After the first refresh only the sizes
/// that were found then count, so that one which has changed since is seen as drift.
pub(super) fn keep(cx: &Context, view: &mut View, before: Option<&BlockDevice>) {
    let known: Option<Vec<i64>> = cx.recall(GIBIBYTES);
    let recorded = before.map(BlockDevice::recorded).unwrap_or_default();
    let disk = view.gigabytes.as_mut().map(|shown| (shown, view.bytes)).zip(recorded.gigabytes);
    let partitions = view.partitions.iter_mut().map(|it| (&mut it.gigabytes, it.held.size));
    let partitions = partitions.zip(recorded.partitions.iter().map(|(_, size)| *size));
    let mut kept = Vec::new();
    for ((shown, bytes), recorded) in disk.into_iter().chain(partitions) {
        let is_known = known.as_ref().is_none_or(|known| known.contains(&bytes));
        if *shown != recorded && is_known && sizes::is_gibibytes(recorded, bytes) {
            *shown = recorded;
            kept.push(bytes);
        }
    }
    cx.remember(GIBIBYTES, kept);
}
