//! Whole layouts come up in one apply, change in one, and go in one.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Step, Workspace, allow_warnings, items, json};

use super::{ROOT, commissioned, disk, mirrored, resource, set_layout, uses};

const MIRRORED: [&str; 10] = [
    "md0: ext4 mounted at /boot",
    "md1: LVM volume for vg0",
    "sda-part1: fat32 mounted at /boot/efi",
    "sda-part2: Active raid-1 device for md0",
    "sda-part3: Active raid-1 device for md1",
    "sdb-part1: Unmounted fat32",
    "sdb-part2: Active raid-1 device for md0",
    "sdb-part3: Active raid-1 device for md1",
    "vg0-root: ext4 mounted at /",
    "vg0-swap: swap mounted at none",
];

#[test]
fn mirrored_boot_disks_replace_the_layout_of_a_fresh_machine() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let system_id = &maas.machines[0];
    let grown = "size_gigabytes = 40; fs_type = 'xfs'; mount_options = 'noatime'";
    Lifecycle::new(&maas).run([
        Step::apply(mirrored(80, ROOT), &[("*", Create)]),
        Step::check(|at| {
            at.run().check(at.run().warnings().is_empty(), "what commissioning made is no loss");
            assert_eq!(uses(&maas, system_id), MIRRORED);
            let Some(sandbox) = maas.try_sandbox() else { return };
            sandbox.clear_logs();
            at.workspace.plan().assert_empty();
            let reads = sandbox.requests();
            let storage = reads.iter().filter(|read| format!("{read:?}").contains(system_id));
            assert_eq!(storage.count(), 3, "the machine, its RAIDs and its groups: {reads:#?}");
        }),
        // 97 GB are a little more than is left. What stands on the resized partitions is rebuilt.
        Step::apply(
            mirrored(97, ROOT),
            &[
                ("maas_block_device.*", Update),
                ("maas_raid.md1", Replace),
                ("maas_volume_group.*", Replace),
                ("maas_logical_volume.*", Replace),
            ],
        ),
        Step::apply(mirrored(97, grown), &[("maas_logical_volume.root", Update)]),
    ]);
    assert_eq!(uses(&maas, system_id), ["sda: Unused", "sdb: Unused"]);
}

#[test]
fn the_lvm_layout_gives_way_too_also_when_it_comes_back() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let Some(maas) = commissioned(&["lvm"]) else { return };
    let (system_id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    // MAAS stores "none" as the mount point of all swap.
    workspace.config(&mirrored(97, ROOT).replace("\"none\"", "\"swap\""));
    for _ in 0..2 {
        workspace.apply().assert_ok().assert_warning("deletes volume group vgroot");
        assert_eq!(uses(&maas, system_id), MIRRORED);
        set_layout(&maas, system_id, "lvm");
    }
}

#[test]
fn partitions_and_tags_are_set_changed_and_cleared() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let system_id = &maas.machines[0];
    let tags = |tags: &str| {
        format!(
            r#"resource "maas_block_device_tag" "sda" {{
              machine         = local.machines[0]
              block_device_id = maas_block_device.sda.id
              tags            = {tags}
            }}
            "#
        )
    };
    let added = "id_path = '/dev/disk/by-id/c'; block_size = 4096";
    let first = [
        // The flat layout passes for 1 and 99 GB, but has a filesystem that is not declared.
        disk("sda", "", &["1; fs_type = 'fat32'; mount_point = '/boot/efi'", "99"]),
        disk(
            "sdb",
            "is_boot_device = true; tags = ['a', 'b & c']",
            &[
                "10; fs_type = 'ext4'; mount_point = '/'; label = 'x'; tags = ['p']",
                "20; fs_type = 'xfs'; mount_point = '/srv'; mount_options = 'ro'",
                "30; fs_type = 'swap'; mount_point = 'none'",
            ],
        ),
        disk("sdc", &format!("{added}; tags = ['new']"), &["5; fs_type = 'ext4'", "5"]),
        tags(r#"["fast", "os"]"#),
    ];
    let second = [
        first[0].clone(),
        disk(
            "sdb",
            "is_boot_device = true; tags = []",
            &[
                "10; fs_type = 'ext4'; mount_point = '/srv'; label = ''; tags = []",
                "20; fs_type = 'xfs'; mount_point = '/'; mount_options = ''",
                "30; fs_type = ''",
            ],
        ),
        disk("sdc", added, &["6; fs_type = 'ext4'", "5"]).replace("name = \"sdc", "name = \"sdd"),
        tags(r#"["os", "slow"]"#),
    ];
    let sdb = || maas.api.get(&format!("nodes/{system_id}/blockdevices/sdb/"));
    let ids = || {
        let mut ids: Vec<_> =
            items(&sdb()["partitions"]).iter().map(|it| it["id"].as_u64()).collect();
        ids.sort();
        ids
    };
    let before = std::cell::RefCell::default();
    Lifecycle::new(&maas).run([
        Step::apply(first.concat(), &[("*", Create)]),
        Step::check(|_| {
            assert_eq!(sdb()["tags"], json!(["a", "b & c"]));
            assert_eq!(maas.api.machine(system_id)["boot_disk"]["name"], "sdb");
            before.replace(ids());
            if let Some(sandbox) = maas.try_sandbox() {
                let path = format!("blockdevices/{}/partition/", sdb()["id"]);
                sandbox.inject(
                    json!({"fault": "drop", "when": "after", "op": "unformat", "path": path}),
                );
            }
        }),
        Step::apply(
            second.concat(),
            &[
                ("maas_block_device.sdb", Update),
                ("maas_block_device.sdc", Update),
                ("maas_block_device_tag.sda", Update),
            ],
        ),
        Step::check(|_| {
            assert_eq!(ids(), before.take(), "the partitions of sdb were recreated");
            assert_eq!(sdb()["tags"], json!([]));
            let expected = [
                "sda-part1: fat32 mounted at /boot/efi",
                "sda-part2: Unused",
                "sdb-part1: ext4 mounted at /srv",
                "sdb-part2: xfs mounted at /",
                "sdb-part3: Unused",
                "sdd-part1: Unmounted ext4",
                "sdd-part2: Unused",
            ];
            assert_eq!(uses(&maas, system_id), expected);
        }),
    ]);
    assert_eq!(uses(&maas, system_id), ["sda: Unused", "sdb: Unused"], "only sdc was ours");
}

/// A RAID and a volume group of whole disks, and a disk in neither. Later, each of them differs.
fn whole_disks(later: bool) -> String {
    // Not by id, which a free partition of sdb may have too.
    let id = |name: &str| format!("maas_block_device.{name}.path");
    let (active, spare) = if later { (id("f"), id("e")) } else { (id("e"), id("f")) };
    let raid = format!(
        "level = '1'; block_devices = [{}, {active}]; spare_devices = [{spare}]; fs_type = 'xfs'
         mount_point = '/var'; mount_options = 'ro'",
        id("d")
    );
    let group = match later {
        false => format!("block_devices = [{}]; partitions = []", id("g")),
        true => {
            "block_devices = []; partitions = [maas_block_device.sdb.partitions[7].path]".into()
        }
    };
    let lone = format!(
        "model = 'M{later}'; serial = 'S'; id_path = '/dev/{later}'
         block_size = {later} ? 4096 : 512; size_gigabytes = {later} ? 50 : 60"
    );
    let members = ["d", "e", "f", "g"].map(|it| disk(it, &format!("id_path = '/dev/{it}'"), &[]));
    let named = resource("raid", "md1", &raid) + &resource("volume_group", "vg1", &group);
    let named = if later {
        named.replace("= \"md1", "= \"md2").replace("= \"vg1", "= \"vg2")
    } else {
        named
    };
    members.concat() + &named + &resource("block_device", "lone", &lone)
}

/// MAAS gives the size of a RAID 10 as a number that ends in `.0`.
#[test]
fn members_change_in_place() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let part = |index: &u8| format!("maas_block_device.sdb.partitions[{index}].path");
    let list = |indexes: &[u8]| indexes.iter().map(part).collect::<Vec<_>>().join(", ");
    let config = |raid: String, group: String, volume: &str| {
        [
            disk("sdb", "", &["10"; 8]),
            disk("sdc", "model = 'M'; serial = 'sdc'", &[]),
            resource("raid", "md0", &format!("level = '10'; {raid}")),
            resource("volume_group", "vg0", &group),
            resource(
                "logical_volume",
                "data",
                &format!("depends_on = [maas_volume_group.vg0]; {volume}"),
            ),
        ]
        .concat()
    };
    let members = |active, spare| {
        format!("partitions = [{}]; spare_partitions = [{}]", list(active), list(spare))
    };
    let first = config(
        members(&[0, 1, 2], &[3]) + "; fs_type = 'ext4'; mount_point = '/'",
        format!("partitions = [{}]; block_devices = []", list(&[5, 6])),
        "volume_group = maas_volume_group.vg0.name; size_gigabytes = 20; fs_type = 'ext4'; mount_point = '/srv'",
    );
    let second = config(
        members(&[3, 4, 2], &[0]) + "; fs_type = ''",
        "partitions = []; block_devices = [maas_block_device.sdc.name]".to_owned(),
        "volume_group = maas_volume_group.vg0.id; size_gigabytes = 100; fs_type = 'ext4'; mount_point = ''",
    );
    let changed =
        ["maas_raid.*", "maas_volume_group.*", "maas_logical_volume.*", "maas_block_device.lone"];
    Lifecycle::new(&maas).leave_alone("maas_block_device").run([
        Step::apply(first + &whole_disks(false), &[("*", Create)]),
        Step::check(|at| {
            at.run().check(at.run().warnings().is_empty(), "a correct plan is quiet");
            assert_eq!(at.state["maas_raid.md0"]["size_gigabytes"], 15);
            assert!(
                uses(&maas, &maas.machines[0]).contains(&"sda-part2: Unmounted ext4".to_owned())
            );
        }),
        Step::apply(second + &whole_disks(true), &changed.map(|address| (address, Update))),
    ]);
}
