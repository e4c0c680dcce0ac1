//! Disks, partitions, RAID arrays, volume groups and bcaches.

use serde_json::Value;

use super::{API_ROOT, Render, merge, uri};
use crate::model::*;
use crate::rules::storage::{Item, ItemOf};

impl Render for ItemOf {
    fn render(&self, _: &World) -> Value {
        item(&self.0, &self.1)
    }
}

fn item(node: &Node, which: &Item) -> Value {
    let storage = &node.storage;
    match which {
        Item::Volume(which) => volume(node, *which),
        Item::Group(id) => storage.group(*id).map(|found| group(node, found)).into(),
        Item::NewBcache(id) => storage.group(*id).map(|found| bcache_basics(node, found)).into(),
        Item::NewLogicalVolume(id) => {
            storage.disk(*id).map(|found| disk_basics(node, found)).into()
        }
        Item::ListedDisk(id) => {
            let path =
                |found: &Disk| object! {"path": format!("/dev/disk/by-dname/{}", found.name)};
            storage.disk(*id).map(|found| merge(disk(node, found), path(found))).into()
        }
        Item::List(items) => items.iter().map(|which| item(node, which)).collect(),
    }
}

/// The storage fields of a machine.
pub fn of_machine(node: &Node) -> Value {
    let storage = &node.storage;
    let disks = |test: fn(&Disk) -> bool| -> Value {
        storage.disks.iter().filter(|found| test(found)).map(|found| disk(node, found)).collect()
    };
    let groups = |test: fn(GroupKind) -> bool| -> Value {
        let groups = storage.groups.iter().filter(|group| test(group.kind));
        groups
            .map(|g| object! {"id": g.id, "system_id": &*node.system_id, "__incomplete__": true})
            .collect()
    };
    object! {
        "storage": storage.physical_disks().fold(0.0, |sum, disk| sum + disk.size as f64) / 1e6,
        "boot_disk": storage.boot_disk().map(|boot| disk(node, boot)),
        "blockdevice_set": disks(|_| true),
        "physicalblockdevice_set": disks(|disk| disk.group.is_none()),
        "virtualblockdevice_set": disks(|disk| disk.group.is_some()),
        "volume_groups": groups(|kind| kind == GroupKind::Lvm),
        "raids": groups(|kind| matches!(kind, GroupKind::Raid(_))),
        "bcaches": groups(|kind| matches!(kind, GroupKind::Bcache { .. })),
        "cache_sets": groups(|kind| kind == GroupKind::CacheSet),
        "special_filesystems": Value::from_iter(storage.special.iter().map(|it| filesystem(&it.filesystem))),
    }
}

fn volume(node: &Node, volume: Volume) -> Value {
    match volume {
        Volume::Disk(id) => node.storage.disk(id).map(|found| disk(node, found)).into(),
        Volume::Partition(id) => {
            node.storage.partition(id).map(|(on, p)| partition(node, on, p)).into()
        }
    }
}

fn disk_basics(node: &Node, disk: &Disk) -> Value {
    let bios = node.boots_from_bios();
    let (used, available) = match (shown(node, &disk.filesystem), disk.partitions.len()) {
        (Some(_), _) => (disk.size, 0),
        (None, 0) => (0, disk.unpartitioned_size(bios)),
        (None, _) => (disk.partitioned_size(bios), disk.unpartitioned_size(bios)),
    };
    object! {
        "id": disk.id,
        "system_id": &*node.system_id,
        "name": node.storage.disk_name(disk),
        "uuid": disk.uuid.as_deref(),
        "size": disk.size,
        "used_size": used,
        "available_size": available,
        "resource_uri": uri(&format!("nodes/{}/blockdevices", node.system_id), disk.id),
    }
}

fn disk(node: &Node, disk: &Disk) -> Value {
    let is_physical = disk.group.is_none();
    let used_for = match (shown(node, &disk.filesystem), disk.partitions.len()) {
        (None, 1) => "GPT partitioned with 1 partition".into(),
        (None, count @ 2..) => format!("GPT partitioned with {count} partitions"),
        (filesystem, _) => used_for(&node.storage, filesystem),
    };
    let more = object! {
        "type": if is_physical { "physical" } else { "virtual" },
        "path": format!("/dev/disk/by-dname/{}", node.storage.disk_name(disk)),
        "block_size": disk.block_size,
        "model": is_physical.then_some(&*disk.model),
        "serial": is_physical.then_some(&*disk.serial),
        "id_path": is_physical.then_some(&*disk.id_path),
        "numa_node": is_physical.then_some(0),
        "firmware_version": Value::Null,
        "storage_pool": Value::Null,
        "tags": &*disk.tags,
        "used_for": used_for,
        "filesystem": shown(node, &disk.filesystem).map(filesystem),
        "partition_table_type": disk.partitions.first().map(|_| "GPT"),
        "partitions": disk.partitions.iter().map(|p| partition(node, disk, p)).collect::<Value>(),
    };
    merge(disk_basics(node, disk), more)
}

fn partition(node: &Node, disk: &Disk, partition: &Partition) -> Value {
    let (system_id, id) = (&*node.system_id, partition.id);
    object! {
        "id": id,
        "system_id": system_id,
        "device_id": disk.id,
        "type": "partition",
        "uuid": &*partition.uuid,
        "path": format!("/dev/disk/by-dname/{}", node.storage.partition_name(disk, partition)),
        "size": partition.size,
        "bootable": partition.bootable,
        "tags": &*partition.tags,
        "used_for": used_for(&node.storage, shown(node, &partition.filesystem)),
        "filesystem": shown(node, &partition.filesystem).map(filesystem),
        "resource_uri": format!("{API_ROOT}nodes/{system_id}/blockdevices/{}/partition/{id}", disk.id),
    }
}

/// A membership is never copied, and so always shows.
fn shown<'a>(node: &Node, filesystem: &'a Option<Filesystem>) -> Option<&'a Filesystem> {
    let is_hidden = node.status.shows_copies() && !node.storage.has_copies;
    filesystem.as_ref().filter(|it| !is_hidden || it.group.is_some() || it.fstype == "vmfs6")
}

fn filesystem(filesystem: &Filesystem) -> Value {
    object! {
        "fstype": &*filesystem.fstype,
        "label": filesystem.label.as_deref(),
        "uuid": &*filesystem.uuid,
        "mount_point": filesystem.mount_point.as_deref(),
        "mount_options": filesystem.mount_options.as_deref(),
    }
}

fn used_for(storage: &Storage, filesystem: Option<&Filesystem>) -> String {
    let Some(Filesystem { fstype, mount_point, group, .. }) = filesystem else {
        return "Unused".into();
    };
    match (group.and_then(|id| storage.group(id)), mount_point) {
        (Some(Group { kind: GroupKind::Lvm, name, .. }), _) => format!("LVM volume for {name}"),
        (Some(Group { kind: GroupKind::Raid(level), name, .. }), _) => {
            let role = if fstype == "raid" { "Active" } else { "Spare" };
            format!("{role} raid-{level} device for {name}")
        }
        (Some(Group { kind: GroupKind::Bcache { .. }, name, .. }), _) => {
            format!("Backing device for {name}")
        }
        (Some(set @ Group { kind: GroupKind::CacheSet, .. }), _) => {
            format!("Cache device for {}", storage.group_name(set))
        }
        (None, Some(path)) => format!("{fstype} formatted filesystem mounted at {path}"),
        (None, None) => format!("Unmounted {fstype} formatted filesystem"),
    }
}

fn group(node: &Node, group: &Group) -> Value {
    let storage = &node.storage;
    let members = |spares: bool| -> Value {
        let members = storage.members(group.id).filter(|(.., spare)| *spare == spares);
        members.map(|(member, ..)| volume(node, member)).collect()
    };
    let mut disks = storage.disks_of(group.id).map(|found| disk(node, found));
    let (size, used, free) =
        (storage.group_size(group), storage.group_used(group), storage.group_free(group));
    let place = |kind: &str| uri(&format!("nodes/{}/{kind}", node.system_id), group.id);
    let only_member = || storage.members(group.id).next().map(|(member, ..)| volume(node, member));
    let own = match group.kind {
        GroupKind::CacheSet => {
            return object! {
                "id": group.id,
                "system_id": &*node.system_id,
                "name": storage.group_name(group),
                "cache_device": only_member(),
                "resource_uri": place("bcache-cache-set"),
            };
        }
        GroupKind::Bcache { .. } => {
            let more = object! {
                "system_id": &*node.system_id,
                "backing_device": only_member(),
                "size": size,
                "human_size": human_size(size),
                "resource_uri": place("bcache"),
            };
            return merge(bcache_basics(node, group), more);
        }
        GroupKind::Raid(level) => object! {
            "level": format!("raid-{level}"),
            "spare_devices": members(true),
            "virtual_device": disks.next(),
            "resource_uri": place("raid"),
        },
        GroupKind::Lvm => object! {
            "logical_volumes": disks.collect::<Value>(),
            "used_size": used,
            "human_used_size": human_size(used),
            "available_size": free,
            "human_available_size": human_size(free),
            "resource_uri": place("volume-group"),
        },
    };
    let common = object! {
        "id": group.id,
        "system_id": &*node.system_id,
        "name": &*group.name,
        "uuid": &*group.uuid,
        // MAAS halves the total of a RAID 10, which makes it a float.
        "size": if group.kind == GroupKind::Raid(10) { Value::from(size as f64) } else { Value::from(size) },
        "human_size": human_size(size),
        "devices": members(false),
    };
    merge(common, own)
}

fn bcache_basics(node: &Node, bcache: &Group) -> Value {
    let GroupKind::Bcache { cache_set, mode } = bcache.kind else { return Value::Null };
    // Deleting the disk under a cache partition leaves the bcache on a set without a device.
    let emptied = || object! {"id": cache_set, "cache_device": Value::Null};
    object! {
        "id": bcache.id,
        "name": &*bcache.name,
        "uuid": &*bcache.uuid,
        "cache_mode": mode,
        "cache_set": node.storage.group(cache_set).map_or_else(emptied, |set| group(node, set)),
        "virtual_device": node.storage.disks_of(bcache.id).next().map(|found| disk(node, found)),
    }
}

fn human_size(bytes: u64) -> String {
    let units = (1..).map(|power| 1000f64.powi(power)).zip(["kB", "MB", "GB", "TB", "PB"]);
    match units.filter(|(scale, _)| bytes as f64 >= *scale).last() {
        Some((scale, unit)) => format!("{:.1} {unit}", bytes as f64 / scale),
        None => format!("{bytes} bytes"),
    }
}
