//! Storage that is running, in use or somebody else's stays as it is.

use maas_harness::{Workspace, allow_warnings, oracle};

use super::{ROOT, commissioned, disk, mirrored, resource, uses};

#[test]
fn a_deployed_machine_warns_at_plan_and_refuses_at_apply() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    let (system_id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    workspace.config(&mirrored(97, ROOT)).apply().assert_ok();
    let nic = maas.api.machine(system_id)["boot_interface"]["id"].to_string();
    let subnet = maas.api.post("subnets/", &[("cidr", &maas.cidr(0))])["id"].to_string();
    let link = [("mode", "AUTO"), ("subnet", &subnet), ("force", "true")];
    maas.api.post(&format!("nodes/{system_id}/interfaces/{nic}/?op=link_subnet"), &link);
    maas.api.post(&format!("machines/{system_id}/?op=deploy"), &[]);
    maas.api.wait_for_status(system_id, "Deployed");
    let before = uses(&maas, system_id);

    maas.without_writes(|| {
        let refusal = "is Deployed, and storage changes need Ready";
        let run = workspace.config(&mirrored(97, "size_gigabytes = 31; fs_type = 'ext4'")).apply();
        run.assert_actions(&[("maas_logical_volume.root", maas_harness::Action::Update)]);
        // The plan cannot rule out that an instance which depends on the volume is replaced.
        run.assert_errors(&[("machine", refusal)]);
        workspace.destroy().assert_errors(&[("", refusal); 3]);

        let second = Workspace::new(&maas);
        let import = format!("id = \"{system_id}:");
        second
            .config(&mirrored(97, ROOT))
            .apply()
            .assert_warning(refusal)
            .assert_errors(&[("name", import.as_str()); 2]);
        second.provider("adopt_existing = true").apply().assert_ok();
        oracle::assert_matches(&maas, &second.state());
    });
    assert_eq!(uses(&maas, system_id), before);
}

#[test]
fn what_others_have_built_is_not_taken_away() {
    allow_warnings(&["The apply fails unless"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let (system_id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let ids = "[for p in maas_block_device.sdb.partitions : p.id]";
    let config = [
        disk("sdb", "", &["10", "10"]),
        resource("raid", "md0", &format!("level = '1'; partitions = {ids}")),
    ];
    workspace.config(&config.concat()).apply().assert_ok();
    let device = workspace.state()["maas_raid.md0"].text("block_device_id");
    let theirs = [("name", "theirs"), ("block_devices", &device)];
    maas.api.post(&format!("nodes/{system_id}/volume-groups/"), &theirs);

    maas.without_writes(|| {
        let in_use = "md0 (LVM volume for theirs) is in use";
        workspace.destroy().assert_errors(&[("", in_use)]);

        let hand_made = |name: &str, members: &str| resource("volume_group", name, members);
        let others = [
            disk("sdb", "", &["20"]),
            disk("sda", "", &["60", "60"]),
            disk("sdx", "", &[]),
            disk("md0", "model = 'M'; serial = 'sda'", &[]),
            hand_made("boot", "block_devices = ['sda']"),
            hand_made("partitioned", "block_devices = ['sdb']"),
            hand_made("formatted", "partitions = ['sda-part2']"),
            hand_made("typo", "partitions = ['999999']"),
            resource("logical_volume", "big", "volume_group = 'theirs'; size_gigabytes = 11"),
            resource("logical_volume", "lost", "volume_group = 'nowhere'; size_gigabytes = 1"),
        ];
        Workspace::new(&maas).config(&others.concat()).apply().assert_errors(&[
            ("", "sdb-part1 (Active raid-1 device for md0) is in use"),
            ("", "no room for partition 2 of 60 GB: about 40 GB are left"),
            ("name", "no block device \"sdx\""),
            ("name", "This describes two disks"),
            ("block_devices", "sda is the boot disk"),
            ("block_devices", "List its partitions instead"),
            ("partitions", "A member must hold nothing else"),
            ("partitions", "There is no partition \"999999\""),
            ("size_gigabytes", "1 to 10 GB, not of 11 GB"),
            ("volume_group", "There is no volume group \"nowhere\""),
        ]);
    });
}

#[test]
fn what_cannot_work_fails_at_plan() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    let root = "1; fs_type = 'ext4'; mount_point = '/'";
    let volume = "volume_group = '1'; size_gigabytes = 1";
    let config = [
        disk("a", "", &[root, root]),
        disk("b", "", &["1; label = 'x'"]),
        disk("c", "", &["1; fs_type = 'ntfs'"]),
        disk("d", "", &["-1"]),
        resource("raid", "few", "level = '5'; partitions = ['1', '2']"),
        resource("raid", "spare", "level = '0'; partitions = ['1', '2']; spare_devices = ['3']"),
        resource("volume_group", "empty", "partitions = []"),
        resource("logical_volume", "a", &format!("{volume}; mount_point = '/srv'")),
        resource("logical_volume", "b", &format!("{volume}; fs_type = 'xfs'; mount_point = 'srv'")),
        "resource \"maas_device\" \"bare\" {}\n".to_owned(),
    ];
    Workspace::new(&maas).config(&config.concat()).plan().assert_errors(&[
        ("partitions", "Two partitions are mounted at /.\n\nThis is about `partitions[1]`."),
        ("partitions", "`label` needs `fs_type` too."),
        ("fs_type", "Expected one of"),
        ("size_gigabytes", "not -1"),
        ("level", "RAID 5 needs at least 3 members"),
        ("level", "RAID 0 cannot have spares"),
        ("", "at least one member"),
        ("mount_point", "`mount_point` needs `fs_type` too."),
        ("mount_point", "Expected an absolute path"),
        ("", "at least one `network_interfaces` block"),
    ]);
}
