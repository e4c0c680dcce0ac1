//! Disks, partitions, filesystems, RAID, LVM and bcache.

pub mod bcaches;
pub mod disks;
pub mod filesystems;
pub mod groups;
pub mod layouts;
pub mod special;

use super::access::{self, Permission};
use super::prelude::*;
use super::store::nodes;

/// A limit on sizes far above any disk, which keeps their sums from overflowing.
const MAX_SIZE: u64 = 1 << 50;

/// Something in a machine's storage, with that machine, which is needed to render it.
pub struct ItemOf(pub Node, pub Item);

pub enum Item {
    Volume(Volume),
    Group(Id),
    /// A new logical volume, of which MAAS shows only a few fields.
    NewLogicalVolume(Id),
    /// A new bcache, likewise.
    NewBcache(Id),
    /// In a list, the path of a logical volume lacks the name of its group.
    ListedDisk(Id),
    List(Vec<Item>),
}

fn store(world: &mut World, machine: Node, item: Item) -> ItemOf {
    ItemOf(nodes::save(world, machine), item)
}

/// The machine, if the caller is an admin and it is Ready.
fn ready_machine(call: &Call, action: &str) -> Result<Node> {
    let machine = access::machine(call, Permission::Admin)?;
    if machine.status != Status::Ready {
        let noun = if action.ends_with("partition") || action == "create cache set" {
            "node"
        } else {
            "machine"
        };
        return Err(Error::wrong_state(format!(
            "Cannot {action} because the {noun} is not Ready."
        )));
    }
    Ok(machine)
}

fn find_disk<'a>(storage: &'a Storage, text: &str) -> Option<&'a Disk> {
    storage.disks.iter().find(|disk| text.parse() == Ok(disk.id) || storage.disk_name(disk) == text)
}

fn find_partition<'a>(storage: &'a Storage, text: &str) -> Option<&'a Partition> {
    storage.disks.iter().find_map(|disk| {
        let mut partitions = disk.partitions.iter();
        partitions.find(|p| text.parse() == Ok(p.id) || storage.partition_name(disk, p) == text)
    })
}

fn disk_in_path<'a>(call: &Call, machine: &'a Node) -> Result<&'a Disk> {
    // A URL has the stored name, which for a logical volume lacks that of its group.
    let is_it = |disk: &&Disk| call.arg(1).parse() == Ok(disk.id) || disk.name == call.arg(1);
    machine.storage.disks.iter().find(is_it).ok_or_else(|| Error::not_found("BlockDevice"))
}

/// The disk that the path names, or its partition if the path goes on to one.
fn volume_in_path(call: &Call, machine: &Node) -> Result<Volume> {
    let disk = disk_in_path(call, machine)?;
    if call.args.len() < 3 {
        return Ok(Volume::Disk(disk.id));
    }
    let partition = find_partition(&machine.storage, call.arg(2));
    partition.map(|p| Volume::Partition(p.id)).ok_or_else(|| Error::not_found("Partition"))
}

/// What MAAS calls the volume that the path names.
fn noun(call: &Call) -> &'static str {
    if call.args.len() < 3 { "block device" } else { "partition" }
}

/// What MAAS calls the kind of group that the volume is a member of, if it is one.
fn membership(storage: &Storage, volume: Volume) -> Option<&'static str> {
    let group = storage.group(storage.filesystem(volume)?.group?)?;
    Some(match group.kind {
        GroupKind::Lvm => "volume group",
        GroupKind::Raid(_) => "RAID",
        GroupKind::Bcache { .. } => "Bcache",
        GroupKind::CacheSet => "cache set",
    })
}

/// Adds a partition, by default of all the space that is left.
fn add_partition(
    ids: &mut Sequences,
    machine: &mut Node,
    disk: Id,
    size: Option<u64>,
    bootable: bool,
) -> Result<Volume> {
    let bios = machine.boots_from_bios();
    let disk = machine.storage.disk_mut(disk).ok_or_else(|| Error::not_found("BlockDevice"))?;
    let free = disk.unpartitioned_size(bios);
    let size = size.map_or(free, align_down);
    if size > free || size == 0 {
        let message = "Partition cannot be saved; not enough free space on the block device.";
        return Err(Error::field("size", message));
    }
    // The BIOS boot loader has number 1.
    let number = disk.partitions.last().map_or(u32::from(bios), |last| last.number) + 1;
    let (id, uuid) = (ids.partitions.next(), new_uuid());
    disk.partitions.push(Partition {
        id,
        number,
        uuid,
        size,
        bootable,
        tags: Vec::new(),
        filesystem: None,
    });
    Ok(Volume::Partition(id))
}
