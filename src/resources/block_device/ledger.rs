//! What a `maas_block_device` has made and borrowed, and so what its destroy undoes.

use crate::prelude::*;
use fleet::storage::{Observed, Outcome, is_editable};
use layout::storage::{Device, Object, Step, WantedDisk};

/// The disk, if the resource added it to the inventory.
pub(super) fn added_disk(cx: &Context, id: BlockDeviceId) -> Option<Object> {
    cx.own_relation().is_owned().then_some(Object::Disk(id))
}

fn made_partitions(cx: &Context) -> Vec<PartitionId> {
    cx.owned(&things::partition("")).iter().filter_map(|id| id.parse().ok()).collect()
}

/// What the resource made of this disk and its partitions.
pub(super) fn made(cx: &Context, disk: &Device) -> Vec<Object> {
    let made = made_partitions(cx);
    let partitions = disk.partitions.iter().filter(|it| made.contains(&it.id));
    partitions.map(|it| Object::Partition(it.id)).chain(added_disk(cx, disk.id)).collect()
}

/// The boot disk before and after the resource moved it.
fn moved_boot(cx: &Context) -> Result<Option<(BlockDeviceId, BlockDeviceId)>> {
    Ok(cx.borrowed(&things::boot_disk(""))?.pop().map(|(_, before, after)| (before, after)))
}

/// Whether there is anything to undo on a disk that itself stays.
pub(super) fn has_work(cx: &Context) -> Result<bool> {
    Ok(!made_partitions(cx).is_empty() || moved_boot(cx)?.is_some())
}

/// The disk to boot from again, unless it has become a member, which cannot boot.
pub(super) fn earlier_boot_disk(cx: &Context, observed: &Observed) -> Result<Option<WantedDisk>> {
    let Observed { machine, layout } = observed;
    let moved = moved_boot(cx)?.filter(|(before, after)| {
        before != after && layout.boot_disk == Some(*after) && is_editable(machine)
    });
    let disk =
        moved.and_then(|(before, _)| layout.device(before)).filter(|it| !it.holder().is_member());
    Ok(disk.map(|disk| WantedDisk { is_boot: true, ..WantedDisk::as_is(disk) }))
}

/// After a failure it is not known which deletions were reached, so those partitions stay listed.
pub(super) fn record(cx: &Context, outcome: &Outcome) {
    let Outcome { before, steps, made, after } = outcome;
    for object in made.objects() {
        if let Object::Partition(id) = object {
            cx.enter(things::partition(id), Relation::Made);
        }
    }
    for step in steps {
        match step {
            Step::SetBootDisk(disk) => {
                if let Some((old, new)) = before.layout.boot_disk.zip(made.device(*disk)) {
                    cx.borrow(things::boot_disk(&before.machine.system_id), old, new);
                }
            }
            Step::DeletePartition(id) if after.is_ok() => cx.forget(&things::partition(id)),
            _ => {}
        }
    }
}
