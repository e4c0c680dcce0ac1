//! Random layouts go from one to the other in one apply.

use std::collections::BTreeMap;

use layout::storage::profile::units::spell;
use layout::storage::profile::{Disks, Partition, Profile, Volume};
use layout::storage::testing::{hardware, pairs, profile};
use layout::storage::{Filesystem, Step};
use maas_harness::{Value, Workspace, json, oracle};

use super::{add_disk, sandbox, storage};

const MACHINES: usize = 8;

/// Adds the filesystem's arguments, and drops what a user would leave out.
fn device(mut own: Value, it: &Filesystem) -> Value {
    let more = [
        ("fs_type", &it.fs_type),
        ("label", &it.label),
        ("mount_point", &it.mount_point),
        ("mount_options", &it.mount_options),
    ];
    let all = own.as_object_mut().unwrap();
    all.extend(more.map(|(name, value)| (name.to_owned(), json!(value))));
    all.retain(|_, value| ![json!(""), json!([]), json!(false), Value::Null].contains(value));
    own
}

fn each<T>(all: &BTreeMap<String, T>, write: impl Fn(&T) -> Value) -> Value {
    all.iter().map(|(key, it)| (key.clone(), write(it))).collect()
}

/// JSON is an HCL expression too.
fn hcl(profile: &Profile) -> String {
    let partition = |it: &Partition| {
        device(
            json!({"name": it.name, "size": spell(it.size), "bootable": it.bootable}),
            &it.filesystem,
        )
    };
    let disks = each(&profile.disks, |it: &Disks| {
        let matching = json!({"serial": it.matching.serial, "tags": it.matching.tags});
        let partitions = Vec::from_iter(it.partitions.iter().map(partition));
        let own = json!({"match": matching, "count": it.count, "boot": it.boot, "partitions": partitions});
        device(own, &it.filesystem)
    });
    let raids = each(&profile.raids, |it| {
        let own =
            json!({"level": it.level.to_string(), "members": it.members, "spares": it.spares});
        device(own, &it.filesystem)
    });
    let volume = |it: &Volume| device(json!({"size": spell(it.size)}), &it.filesystem);
    let groups = each(
        &profile.groups,
        |it| json!({"members": it.members, "volumes": each(&it.volumes, volume)}),
    );
    let bcaches = each(&profile.bcaches, |it| {
        let own = json!({"backing": it.backing, "cache": it.cache, "mode": it.mode.to_string()});
        device(own, &it.filesystem)
    });
    format!("disks = {disks}\nraids = {raids}\nvolume_groups = {groups}\nbcaches = {bcaches}")
}

#[test]
fn any_layout_goes_to_any_other_and_leaves_an_empty_plan() {
    let maas = sandbox(MACHINES);
    for step in hardware() {
        let Step::CreateDisk(disk) = step else { continue };
        let (name, serial) = (disk.name.unwrap().replace("sd", "hd"), disk.serial.unwrap());
        maas.machines.iter().for_each(|id| add_disk(&maas, id, &name, &serial, disk.size.unwrap()));
    }
    let drawn = pairs(maas_harness::seed()).take(MACHINES).map(|it| (it.first, it.second));
    let (firsts, seconds): (Vec<_>, Vec<_>) = drawn.unzip();
    let workspace = Workspace::new(&maas);
    for layouts in [firsts, seconds] {
        let resource = |(index, it)| storage(&format!("r{index}"), index, &hcl(&profile(it)));
        workspace.config(&layouts.iter().enumerate().map(resource).collect::<String>());
        workspace.apply().assert_ok();
        oracle::assert_matches(&maas, &workspace.state());
        workspace.plan().assert_empty();
    }
}
