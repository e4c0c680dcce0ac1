//! A machine's whole storage.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::kind::{subset, unwrapped};
use super::{Kind, OnDestroy, Reader};
use crate::api::path;
use crate::{Resource, items, text};

/// The filesystem types that mark a member. The state shows none.
const MEMBERSHIPS: [&str; 5] = ["raid", "raid-spare", "lvm-pv", "bcache-cache", "bcache-backing"];
/// What alignment and a partition table can take from a size.
const SLACK: f64 = (24 << 20) as f64;

pub(super) fn kinds() -> Vec<Kind> {
    let kind = Kind::new(&["maas_machine_storage"], read)
        .custom("disks", has_disks)
        .custom("raids", has_raids)
        .custom("volume_groups", has_groups)
        .custom("bcaches", has_bcaches)
        .drift_by("disks", |api, _, machine| {
            let partitions = items(&machine["boot_disk"]["partitions"]);
            for partition in partitions {
                api.send("POST", &format!("{}?op=unmount", path(partition)), &[]);
            }
        })
        .settings_only()
        .on_destroy(|_| OnDestroy::Stays);
    vec![kind]
}

fn read(reader: &Reader, storage: &Resource) -> Option<Value> {
    with_arrays(reader, reader.machine_of(storage)?)
}

/// The machine, with its arrays in full.
pub(super) fn with_arrays(reader: &Reader, mut machine: Value) -> Option<Value> {
    for field in ["raids", "volume_groups", "bcaches"] {
        let list = format!("nodes/{}/{}/", text(&machine["system_id"]), field.replace('_', "-"));
        machine[field] = reader.find(&list)?;
    }
    Some(machine)
}

/// For the `storage` of an instance, whose state does not say which disks each key has picked.
pub(super) fn has_storage(instance: &Resource, machine: &Value) -> bool {
    let mut attributes = unwrapped(&instance["storage"]).clone();
    let picks =
        entries(&attributes["disks"]).map(|(key, ours)| (key.clone(), picked(ours, machine)));
    attributes["devices"] = Value::Object(picks.collect());
    let storage = Resource { attributes, ..instance.clone() };
    [has_disks, has_raids, has_groups, has_bcaches].iter().all(|has| has(&storage, machine))
}

/// The disks that a key stands for, beginning with the one that is mounted or booted from.
fn picked(ours: &Value, machine: &Value) -> Value {
    let size = |disk: &Value| disk["size"].as_i64().unwrap_or_default();
    let fits = |disk: &&Value| {
        entries(&ours["match"]).all(|(name, wanted)| match name.as_str() {
            "pick" => true,
            "tags" => subset(wanted, &disk["tags"]),
            "min_size" => size(disk) as f64 >= in_bytes(&text(wanted), 0.0),
            "max_size" => size(disk) as f64 <= in_bytes(&text(wanted), 0.0),
            _ => text(wanted) == text(&disk[name]),
        })
    };
    let mut disks = Vec::from_iter(items(&machine["physicalblockdevice_set"]).iter().filter(fits));
    let sign = if ours["match"]["pick"] == "largest" { -1 } else { 1 };
    disks.sort_by_key(|disk| (sign * size(disk), text(&disk["serial"])));
    disks.truncate(ours["count"].as_u64().unwrap_or(1) as usize);
    let is_mounted = |it: &Value| !text(&it["filesystem"]["mount_point"]).is_empty();
    disks.sort_by_key(|disk| {
        let has_mount = is_mounted(disk) || items(&disk["partitions"]).iter().any(is_mounted);
        (!has_mount, machine["boot_disk"]["id"] != disk["id"])
    });
    disks.iter().map(|disk| json!({"name": disk["name"]})).collect()
}

fn map<'a>(storage: &'a Resource, attribute: &str) -> &'a Value {
    unwrapped(&storage[attribute])
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn named<'a>(all: &'a Value, name: &str) -> &'a Value {
    items(all).iter().find(|it| it["name"] == name).unwrap_or(&Value::Null)
}

fn disks_of<'a>(storage: &Resource, machine: &'a Value, key: &str) -> Vec<&'a Value> {
    let held = |it: &Value| named(&machine["physicalblockdevice_set"], &text(&it["name"]));
    items(&storage["devices"][key]).iter().map(held).collect()
}

fn partitions(disk: &Value) -> Vec<&Value> {
    let mut all = Vec::from_iter(items(&disk["partitions"]));
    all.sort_by_key(|it| it["id"].as_u64());
    all
}

fn has_filesystem(ours: &Value, holder: &Value, is_mounted: bool) -> bool {
    let held = &holder["filesystem"];
    let is_member = MEMBERSHIPS.contains(&text(&held["fstype"]).as_str());
    let agrees = |attribute: &str, field: &str, is_expected: bool| {
        let held = held[field].as_str().filter(|_| !is_member).unwrap_or_default();
        held == ours[attribute].as_str().filter(|_| is_expected).unwrap_or_default()
    };
    agrees("fs_type", "fstype", true)
        && agrees("label", "label", true)
        && agrees("mount_point", "mount_point", is_mounted)
        && agrees("mount_options", "mount_options", is_mounted)
}

/// `parent` is the disk or the volume group.
fn has_size(ours: &Value, held: &Value, parent: &Value) -> bool {
    let bytes = |value: &Value| value.as_f64().unwrap_or_default();
    let Some(size) = ours["size"].as_str() else { return bytes(&parent["available_size"]) < SLACK };
    (0.0..SLACK).contains(&(in_bytes(size, bytes(&parent["size"])) - bytes(&held["size"])))
}

/// A percentage is one of `whole`.
fn in_bytes(size: &str, whole: f64) -> f64 {
    let number = size.trim_end_matches(|c: char| !c.is_ascii_digit());
    let scale = match &size[number.len()..] {
        "%" => whole / 100.0,
        unit => {
            let power = unit.get(..1).and_then(|it| "BKMGT".find(&it.to_uppercase())).unwrap_or(0);
            if unit.contains('i') { 1024f64 } else { 1000f64 }.powi(power as i32)
        }
    };
    number.parse::<f64>().unwrap_or(-1.0) * scale
}

fn has_disks(storage: &Resource, machine: &Value) -> bool {
    let mut blank = Vec::from_iter(items(&machine["physicalblockdevice_set"]));
    let all_agree = entries(map(storage, "disks")).all(|(key, ours)| {
        let (held, declared) = (disks_of(storage, machine, key), items(&ours["partitions"]));
        blank.retain(|it| !held.contains(it));
        let agrees = |(index, disk): (usize, &&Value)| {
            let is_right = |(ours, held): (&Value, &Value)| {
                has_size(ours, held, disk) && has_filesystem(ours, held, index == 0)
            };
            has_filesystem(ours, disk, index == 0)
                && partitions(disk).len() == declared.len()
                && declared.iter().zip(partitions(disk)).all(is_right)
                && (index > 0 || ours["boot"] != true || machine["boot_disk"]["id"] == disk["id"])
        };
        held.len() as u64 == ours["count"].as_u64().unwrap_or(1)
            && held.iter().enumerate().all(agrees)
    });
    let is_declared =
        |name: &&str| entries(map(storage, name)).count() == items(&machine[name]).len();
    all_agree
        && blank.iter().all(|it| it["used_for"] == "Unused")
        && ["raids", "volume_groups", "bcaches"].iter().all(is_declared)
}

/// Whether the members that `ours` names are just those that are `held`.
fn has_members(storage: &Resource, machine: &Value, ours: &[Value], held: &[Value]) -> bool {
    let expand = |member: &Value| {
        let member = text(member);
        let (key, partition) = member.split_once('.').unwrap_or((&member, ""));
        let declared = items(&map(storage, "disks")[key]["partitions"]);
        match (
            disks_of(storage, machine, key),
            declared.iter().position(|it| it["name"] == partition),
        ) {
            (none, _) if none.is_empty() => {
                vec![named(&machine["blockdevice_set"], &member.replace('.', "-"))]
            }
            (disks, None) => disks,
            (disks, Some(index)) => {
                disks.iter().filter_map(|it| partitions(it).get(index).copied()).collect()
            }
        }
    };
    let uri = |it: &Value| text(&it["resource_uri"]);
    BTreeSet::from_iter(ours.iter().flat_map(expand).map(uri)) == held.iter().map(uri).collect()
}

fn has_raids(storage: &Resource, machine: &Value) -> bool {
    entries(map(storage, "raids")).all(|(name, ours)| {
        let held = named(&machine["raids"], name);
        held["level"] == format!("raid-{}", text(&ours["level"]))
            && has_members(storage, machine, items(&ours["members"]), items(&held["devices"]))
            && has_members(storage, machine, items(&ours["spares"]), items(&held["spare_devices"]))
            && has_filesystem(ours, &held["virtual_device"], true)
    })
}

fn has_groups(storage: &Resource, machine: &Value) -> bool {
    entries(map(storage, "volume_groups")).all(|(name, ours)| {
        let group = named(&machine["volume_groups"], name);
        let agrees = |(volume, ours): (&String, &Value)| {
            let held = named(&group["logical_volumes"], &format!("{name}-{volume}"));
            has_size(ours, held, group) && has_filesystem(ours, held, true)
        };
        has_members(storage, machine, items(&ours["members"]), items(&group["devices"]))
            && entries(&ours["volumes"]).count() == items(&group["logical_volumes"]).len()
            && entries(&ours["volumes"]).all(agrees)
    })
}

fn has_bcaches(storage: &Resource, machine: &Value) -> bool {
    entries(map(storage, "bcaches")).all(|(name, ours)| {
        let held = named(&machine["bcaches"], name);
        let is = |ours: &Value, held: &Value| {
            has_members(storage, machine, std::slice::from_ref(ours), std::slice::from_ref(held))
        };
        is(&ours["backing"], &held["backing_device"])
            && is(&ours["cache"], &held["cache_set"]["cache_device"])
            && held["cache_mode"] == ours["mode"].as_str().unwrap_or("writethrough")
            && has_filesystem(ours, &held["virtual_device"], true)
    })
}
