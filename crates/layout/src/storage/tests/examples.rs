//! The steps for typical changes, and layouts that cannot be built.

use types::RaidLevel;

use super::machines::blank;
use super::owning;
use crate::storage::sizes::{GIB, MIB};
use crate::storage::*;

fn mounted(fs_type: &str, at: &str) -> WantedFilesystem {
    let (fs_type, mount_point) = (Some(fs_type.to_owned()), Some(at.to_owned()));
    WantedFilesystem { fs_type, mount_point, ..Default::default() }
}

fn disk(name: &str, partitions: &[(Size, WantedFilesystem)]) -> WantedDisk {
    let partition = |(size, filesystem)| WantedPartition { size, filesystem, ..Default::default() };
    let partitions = partitions.iter().cloned().map(partition).collect();
    WantedDisk { name: name.to_owned(), partitions, ..Default::default() }
}

fn devices(names: &[&str]) -> Members {
    [(List::BlockDevices, names.iter().map(|it| Member::Named((*it).to_owned())).collect())].into()
}

fn mirror(name: &str, members: Members) -> WantedRaid {
    let filesystem = WantedFilesystem::default();
    WantedRaid { id: None, name: name.to_owned(), level: RaidLevel::Raid1, members, filesystem }
}

fn efi() -> (Size, WantedFilesystem) {
    (Size::Bytes(512 * MIB), mounted("fat32", "/boot/efi"))
}

fn flat() -> Wanted {
    let disks = vec![disk("sd1", &[efi(), (Size::Rest, mounted("ext4", "/"))])];
    Wanted { disks, ..Default::default() }
}

/// LVM on a mirror of the first disk and `second`.
fn mirrored(second: &str) -> Wanted {
    let raw = |size| (size, WantedFilesystem::default());
    let member = |disk: &str| Member::Partition { disk: disk.to_owned(), index: 1 };
    let volume = |name: &str, size, filesystem| WantedVolume {
        id: None,
        group: "vg0".to_owned(),
        name: name.to_owned(),
        size,
        filesystem,
    };
    Wanted {
        bcaches: Vec::new(),
        disks: vec![
            disk("sd1", &[efi(), raw(Size::Rest)]),
            disk(second, &[raw(efi().0), raw(Size::Rest)]),
        ],
        raids: vec![mirror(
            "md0",
            [(List::Partitions, vec![member("sd1"), member(second)])].into(),
        )],
        groups: vec![WantedGroup { id: None, name: "vg0".to_owned(), members: devices(&["md0"]) }],
        volumes: vec![
            volume("srv", Size::Rest, mounted("xfs", "/srv")),
            volume("root", Size::Bytes(10 * GIB), mounted("ext4", "/")),
        ],
    }
}

fn built(wanted: &Wanted) -> Layout {
    simulate(&blank(), &plan(&blank(), wanted, &Scope::Whole).unwrap()).unwrap()
}

fn steps(from: &Wanted, to: &Wanted) -> String {
    let steps = plan(&built(from), to, &Scope::Whole).unwrap();
    steps.iter().map(|step| format!("{step:?}")).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_flat_layout_becomes_lvm_on_a_mirror() {
    insta::assert_snapshot!(steps(&flat(), &mirrored("sd2")));
}

#[test]
fn a_mirror_moves_to_another_disk() {
    insta::assert_snapshot!(steps(&mirrored("sd2"), &mirrored("sd3")));
}

#[test]
fn one_volume_shrinks_before_another_grows() {
    let mut grown = mirrored("sd2");
    grown.volumes[1].size = Size::Bytes(20 * GIB);
    insta::assert_snapshot!(steps(&mirrored("sd2"), &grown));
}

#[test]
fn two_disks_swap_names_and_mount_points() {
    let layout = |[second, third]: [&str; 2]| {
        let data = |serial: &str, name: &str| WantedDisk {
            serial: Some(serial.to_owned()),
            filesystem: mounted("xfs", &format!("/{name}")),
            ..disk(name, &[])
        };
        Wanted { disks: vec![data("S2", second), data("S3", third)], ..Default::default() }
    };
    insta::assert_snapshot!(steps(&layout(["sd2", "sd3"]), &layout(["sd3", "sd2"])));
}

#[test]
fn a_layout_that_cannot_be_built_is_refused() {
    let refusal = |spoil: fn(&mut Wanted)| {
        let mut wanted = mirrored("sd2");
        spoil(&mut wanted);
        let refusal = plan(&built(&mirrored("sd2")), &wanted, &Scope::Whole).unwrap_err();
        format!("{}: {refusal} {:?}", refusal.summary(), refusal.attributes())
    };
    let faults: [fn(&mut Wanted); 10] = [
        |it| it.disks[0].partitions[0].size = Size::Bytes(50 * GIB),
        |it| it.disks[0].partitions[0].size = Size::Rest,
        |it| it.disks.push(disk("sd1", &[])),
        |it| it.disks.iter_mut().for_each(|disk| disk.is_boot = true),
        |it| it.raids[0].level = RaidLevel::Raid5,
        |it| it.raids[0].members = devices(&["sd3", "vg0-root"]),
        |it| it.raids.push(mirror("md1", devices(&["sd1", "sd3"]))),
        |it| it.groups.clear(),
        |it| it.volumes[1].size = Size::Bytes(50 * GIB),
        |it| it.volumes[0].filesystem = mounted("xfs", "/"),
    ];
    insta::assert_snapshot!(faults.map(refusal).join("\n"));
}

#[test]
fn a_logical_volume_is_not_destroyed_under_the_partitions_of_another() {
    let mut wanted = mirrored("sd2");
    wanted.volumes[0].filesystem = WantedFilesystem::default();
    let layout = built(&wanted);
    let id = layout.find_device("vg0-srv").unwrap().unwrap().id;
    let partition = Step::AddPartition { device: Handle::Held(id), size: None, bootable: None };
    let layout = simulate(&layout, &[partition]).unwrap();

    let refusal = plan(&layout, &Wanted::default(), &owning([Object::LogicalVolume(id)]));
    assert!(matches!(refusal, Err(Refusal::InUse { conflict: Conflict::Removal, .. })));
    // The whole layout owns that partition too.
    let steps = plan(&layout, &wanted, &Scope::Whole).unwrap();
    assert!(matches!(steps[..], [Step::DeletePartition(_)]), "{steps:?}");
}

#[test]
fn swap_is_not_mounted_again_for_its_spelling() {
    let disks = vec![disk("sd1", &[(Size::Rest, mounted(SWAP, "swap"))])];
    let wanted = Wanted { disks, ..Default::default() };
    let mut layout = built(&wanted);
    for at in [NO_MOUNT_POINT, "/swap"] {
        layout.devices[0].partitions[0].contents.filesystem.as_mut().unwrap().mount_point =
            at.into();
        assert_eq!(plan(&layout, &wanted, &Scope::Whole), Ok(Vec::new()));
    }
}

/// MAAS stores the name that it is sent, and shows it after the group's.
#[test]
fn a_volume_whose_name_begins_with_its_groups_keeps_that_when_resized() {
    let mut wanted = mirrored("sd2");
    wanted.volumes[1].name = "vg0-root".into();
    let layout = built(&wanted);
    wanted.volumes[1].size = Size::Bytes(20 * GIB);
    let resized = simulate(&layout, &plan(&layout, &wanted, &Scope::Whole).unwrap()).unwrap();
    assert_eq!(resized.find_device("vg0-vg0-root").unwrap().map(|it| it.size), Some(20 * GIB));
}
