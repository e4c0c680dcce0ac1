//! Picking disks, judging a profile, and describing a machine.

use types::BlockDeviceId;

use crate::storage::profile::units::{parse_size, spell};
use crate::storage::profile::{Disks, Firmware, Match, Partition, Pick, Pins, Profile};
use crate::storage::testing::{SYSTEM_TAG, hardware, pairs, profile};
use crate::storage::*;

const UEFI: Firmware = Firmware { is_uefi: true, is_arm64: false };

/// Adds disks with the system's tag, each as its name, serial, `id_path` and GB.
fn with_disks(mut layout: Layout, disks: &[(&str, &str, &str, i64)]) -> Layout {
    for (id, (name, serial, id_path, gigabytes)) in (100..).zip(disks) {
        layout.devices.push(Device {
            id: BlockDeviceId(id),
            name: name.to_string(),
            is_physical: true,
            size: sizes::bytes(*gigabytes),
            model: "M".into(),
            serial: serial.to_string(),
            id_path: id_path.to_string(),
            contents: Contents { tags: vec![SYSTEM_TAG.into()], ..Contents::default() },
            ..Device::default()
        });
    }
    layout
}

fn root_on(count: usize, pick: Pick) -> Profile {
    let filesystem =
        Filesystem { fs_type: "ext4".into(), mount_point: "/".into(), ..Default::default() };
    let disks = Disks {
        matching: Match { pick: Some(pick), ..Match::default() },
        count,
        partitions: vec![Partition { filesystem, ..Partition::default() }],
        ..Disks::default()
    };
    Profile { disks: [("system".into(), disks)].into(), ..Profile::default() }
}

fn picked(profile: &Profile, layout: &Layout, pins: &Pins) -> (Vec<String>, Pins) {
    let pins = profile.arrange(layout, Firmware::default(), pins).unwrap().pins;
    (pins["system"].iter().map(|it| it.name.clone()).collect(), pins)
}

#[test]
fn ties_go_by_serial_and_a_pin_outlasts_a_better_disk() {
    let disks = [("sda", "C", "", 10), ("sdb", "B", "", 10), ("sdc", "A", "", 20)];
    let (layout, none) = (with_disks(Layout::default(), &disks), Pins::new());
    assert_eq!(picked(&root_on(2, Pick::Largest), &layout, &none).0, ["sdc", "sdb"]);
    let (names, pins) = picked(&root_on(1, Pick::Smallest), &layout, &none);
    assert_eq!(names, ["sdb"]);

    let later = with_disks(Layout::default(), &[("sda", "0", "", 5), ("sdz", "B", "", 10)]);
    assert_eq!(picked(&root_on(1, Pick::Smallest), &later, &pins).0, ["sdz"]);
    assert_eq!(picked(&root_on(2, Pick::Smallest), &later, &pins).0, ["sdz", "sda"]);

    let mut replaced = layout;
    replaced.devices[1].serial = "Z".into();
    assert_eq!(picked(&root_on(1, Pick::Smallest), &replaced, &pins).0, ["sdb"]);
}

#[test]
fn namespaces_and_disks_without_a_serial_are_told_apart() {
    let disks =
        [("n1", "S", "/1", 10), ("n2", "S", "/2", 10), ("va", "", "/a", 10), ("vb", "", "/b", 10)];
    let mut layout = with_disks(Layout::default(), &disks);
    let (names, pins) = picked(&root_on(4, Pick::Smallest), &layout, &Pins::new());
    assert_eq!(names, ["va", "vb", "n1", "n2"]);
    layout.devices.retain(|it| ["n2", "vb"].contains(&&*it.name));
    let found = pins["system"].iter().map(|it| it.find(&layout).map(|it| &*it.name));
    assert_eq!(Vec::from_iter(found), [None, Some("vb"), None, Some("n2")]);
}

#[test]
fn a_datastore_gives_way_to_a_whole_layout() {
    let mut layout = with_disks(Layout::default(), &[("sda", "A", "", 10), ("sdb", "B", "", 20)]);
    layout.devices[1].contents.filesystem =
        Some(Filesystem { fs_type: "vmfs6".into(), ..Default::default() });
    let steps = root_on(1, Pick::Smallest)
        .arrange(&layout, Firmware::default(), &Pins::new())
        .unwrap()
        .steps;
    assert_eq!(steps[0], Step::Blank);
    assert!(simulate(&layout, &steps).unwrap().devices[1].holder().is_empty());
}

#[test]
fn sizes_carry_a_unit() {
    for (text, canonical) in
        [("1.5 gib", "1536MiB"), ("1000GB", "1TB"), ("12.50%", "12.5%"), ("", "")]
    {
        assert_eq!(parse_size(text).map(spell).as_deref(), Ok(canonical));
    }
    for text in ["40", "40G", "-1GB", "1MiB", "0%", "101%", "GB", "1e3GB", "99999999TB", "é"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}

#[test]
fn a_machine_is_described_as_declared_just_when_it_has_that_layout() {
    let blank = simulate(&Layout::default(), &hardware()).unwrap();
    let blank = with_disks(blank, &[("nvme0", "X", "", 100), ("nvme1", "Y", "", 100)]);
    for pair in pairs(maas_harness::seed()).take(100) {
        let [first, second] = [&pair.first, &pair.second].map(profile);
        assert_eq!(first.check(), Ok(()));
        let arranged = first.arrange(&blank, UEFI, &Pins::new()).unwrap();
        let layout = simulate(&blank, &arranged.steps).unwrap();
        assert_eq!(first.describe(&layout, &arranged.pins).0, first);

        let other = second.arrange(&layout, UEFI, &Pins::new()).unwrap();
        assert_eq!(second.describe(&layout, &other.pins).0 == second, other.steps.is_empty());

        let (imported, pins) = Profile::default().describe(&layout, &Pins::new());
        assert_eq!(imported.check(), Ok(()));
        assert_eq!(imported.arrange(&layout, UEFI, &pins).unwrap().steps, []);
    }
}
