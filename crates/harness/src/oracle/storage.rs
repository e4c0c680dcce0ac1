//! Block devices, RAIDs and LVM.

use serde_json::Value;

use super::kind::{equal, reworded};
use super::{Kind, OnDestroy, Reader};
use crate::api::path;
use crate::{Resource, items, text};

/// The filesystem types that mark a member of a RAID or a volume group. The state shows none.
const MEMBERSHIPS: [&str; 3] = ["raid", "raid-spare", "lvm-pv"];

pub(super) fn kinds() -> Vec<Kind> {
    vec![block_device(), block_device_tag(), raid(), volume_group(), logical_volume()]
}

fn read(reader: &Reader, resource: &Resource, collection: &str, id: &str) -> Option<Value> {
    let system_id = text(&reader.machine_of(resource)?["system_id"]);
    // The id of a RAID or a volume group may start with its collection.
    let id = id.trim_start_matches(&format!("{collection}/"));
    reader.find(&format!("nodes/{system_id}/{collection}/{id}/"))
}

fn on_machine(resource: &Resource, object: &Value) -> String {
    format!("{}:{}", text(&object["system_id"]), resource.id())
}

fn has_size(ours: &Value, object: &Value) -> bool {
    let bytes = object["size"].as_f64().unwrap_or_default();
    [(bytes / 1e9).round(), (bytes / f64::from(1 << 30)).floor()]
        .contains(&ours.as_f64().unwrap_or(-1.0))
}

fn has_filesystem(ours: impl Fn(&str) -> Value, holder: &Value) -> bool {
    let held = &holder["filesystem"];
    let is_member = MEMBERSHIPS.contains(&text(&held["fstype"]).as_str());
    let field = |name: &str| held[name].as_str().filter(|_| !is_member).unwrap_or_default();
    let agrees = |attribute, name| ours(attribute).as_str().is_none_or(|own| own == field(name));
    let is_swapping = field("mount_point") == "none" && ours("mount_point") != "";
    agrees("fs_type", "fstype")
        && agrees("label", "label")
        && agrees("mount_options", "mount_options")
        && (agrees("mount_point", "mount_point") || is_swapping)
}

fn has_partitions(disk: &Resource, object: &Value) -> bool {
    let (ours, mut held) = (items(&disk["partitions"]), items(&object["partitions"]).to_vec());
    held.sort_by_key(|partition| partition["id"].as_u64());
    let agrees = |(ours, held): (&Value, &Value)| {
        ["id", "path", "bootable", "tags"].iter().all(|name| equal(&ours[name], &held[name]))
            && has_size(&ours["size_gigabytes"], held)
            && has_filesystem(|name| ours[name].clone(), held)
    };
    ours.is_empty() || ours.len() == held.len() && ours.iter().zip(&held).all(agrees)
}

fn block_device() -> Kind {
    let read_disk = |reader: &Reader, disk: &Resource| {
        let mut object = read(reader, disk, "blockdevices", &disk.id())?;
        object["is_boot"] = (reader.machine_of(disk)?["boot_disk"]["id"] == object["id"]).into();
        Some(object)
    };
    Kind::new(&["maas_block_device"], read_disk)
        .same(&["name", "block_size", "model", "serial", "id_path", "path"])
        .custom("size_gigabytes", |disk, object| {
            disk["size_gigabytes"] == 0 || has_size(&disk["size_gigabytes"], object)
        })
        // Not `tags` or `is_boot_device`, which another resource may change after this one is applied.
        .custom("partitions", has_partitions)
        .fixed_if(|_, disk, attribute| {
            let is_mounted = |partition: &Value| !text(&partition["mount_point"]).is_empty();
            attribute == "partitions" && !items(&disk["partitions"]).iter().any(is_mounted)
        })
        .drift_by("partitions", |api, _, object| {
            for partition in items(&object["partitions"]) {
                api.send("POST", &format!("{}?op=unmount", path(partition)), &[]);
            }
        })
        .drift("name", "name", reworded)
        .import_id(on_machine)
        .on_destroy(OnDestroy::by_ownership)
}

fn block_device_tag() -> Kind {
    let read_disk = |reader: &Reader, tags: &Resource| {
        read(reader, tags, "blockdevices", &tags.text("block_device_id"))
    };
    Kind::new(&["maas_block_device_tag"], read_disk)
        .same(&["tags"])
        .drift_by("tags", |api, _, object| {
            api.send("POST", &format!("{}?op=add_tag", path(object)), &[("tag", "stray")]);
        })
        .settings_only()
        .on_destroy(OnDestroy::by_ownership)
}

/// Whether a list of ids or names has just the members of one kind.
fn has_members(ours: &Value, all: &Value, partitions: bool) -> bool {
    let held: Vec<_> =
        items(all).iter().filter(|it| (it["type"] == "partition") == partitions).collect();
    let is_listed = |member: &&Value| {
        let is_it = |own: &Value| {
            equal(own, &member["id"])
                || *own == member["path"]
                || text(&member["path"]).ends_with(&format!("/{}", text(own)))
        };
        items(ours).iter().any(is_it)
    };
    items(ours).len() == held.len() && held.iter().all(is_listed)
}

/// What RAIDs and volume groups share.
fn group(kind: Kind, lists: &[(&'static str, &'static str)]) -> Kind {
    let kind = lists.iter().fold(kind, |kind, &(attribute, field)| {
        kind.custom(attribute, move |group, object| {
            has_members(&group[attribute], &object[field], attribute.ends_with("partitions"))
        })
    });
    kind.same(&["name"]).drift("name", "name", reworded).import_id(on_machine)
}

const MEMBERS: [(&str, &str); 4] = [
    ("block_devices", "devices"),
    ("partitions", "devices"),
    ("spare_devices", "spare_devices"),
    ("spare_partitions", "spare_devices"),
];

fn raid() -> Kind {
    group(
        Kind::new(&["maas_raid"], |reader, raid| read(reader, raid, "raid", &raid.id())),
        &MEMBERS,
    )
    .custom("level", |raid, object| object["level"] == format!("raid-{}", raid.text("level")))
    .custom("size_gigabytes", |raid, object| has_size(&raid["size_gigabytes"], object))
    .field("block_device_id", &["/virtual_device/id"])
    .custom("fs_type", |raid, object| {
        has_filesystem(
            |name| raid.attributes.get(name).cloned().unwrap_or_default(),
            &object["virtual_device"],
        )
    })
}

fn volume_group() -> Kind {
    let read_group =
        |reader: &Reader, group: &Resource| read(reader, group, "volume-group", &group.id());
    group(Kind::new(&["maas_volume_group"], read_group), &MEMBERS[..2]).same(&["uuid"])
}

fn logical_volume() -> Kind {
    Kind::new(&["maas_logical_volume"], |reader, it| read(reader, it, "blockdevices", &it.id()))
        .custom("name", |volume, object| {
            text(&object["name"]).ends_with(&format!("-{}", volume.text("name")))
        })
        .custom("size_gigabytes", |volume, object| has_size(&volume["size_gigabytes"], object))
        .custom("fs_type", |volume, object| {
            let ours = |name: &str| volume.attributes.get(name).cloned().unwrap_or_default();
            has_filesystem(ours, object)
        })
        .drift_by("fs_type", |api, _, object| {
            api.send("POST", &format!("{}?op=format", path(object)), &[("fstype", "ext2")]);
        })
        .drift("name", "name", reworded)
        .import_id(on_machine)
}
