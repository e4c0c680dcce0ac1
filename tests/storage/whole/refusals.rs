//! What is refused before the first write, and where the error points.

use maas_harness::{Run, Workspace, allow_warnings};

use super::{MIRROR, add_disk, mirror_with, sandbox, storage};

/// Demands for each resource `r0`, `r1`... an error that says all of its texts.
#[track_caller]
fn assert_each_says<'a>(run: &Run, expected: impl IntoIterator<Item = [&'a str; 2]>) {
    for (index, texts) in expected.into_iter().enumerate() {
        let address = format!("maas_machine_storage.r{index}");
        let errors = run.errors();
        let mut own = errors.iter().filter(|it| it.address == address);
        let is_said = own.any(|it| texts.iter().all(|text| it.says(text)));
        run.check(is_said, format!("{address} does not say {texts:?}"));
    }
}

fn bcache(arguments: &str) -> String {
    format!("bcaches = {{ b = {{ {arguments} }} }}\nraids =")
}

#[test]
fn what_the_configuration_alone_rules_out_fails_the_plan() {
    let cached = [
        bcache(r#"backing = "md0", cach = "x""#),
        bcache(r#"backing = "system.efi", cache = "x""#),
    ];
    let cases = [
        ("count", "cuont", "Did you mean `count`?", r#"disks["system"]["cuont"]"#),
        ("pick", "serail", "Did you mean `serial`?", r#"disks["system"].match["serail"]"#),
        ("size", "szie", "Did you mean `size`?", r#"partitions[0]["szie"]"#),
        ("level = 1", "level = 1, spare = []", "Did you mean `spares`?", r#"raids["md0"]"#),
        ("volumes", "volumse", "Did you mean `volumes`?", r#"volume_groups["vg0"]"#),
        (r#""ext4", mount_point"#, r#""ext4", mountpoint"#, "`mount_point`?", r#"volumes["root"]"#),
        ("raids =", &cached[0], "Did you mean `cache`?", r#"bcaches["b"]"#),
        ("raids =", &cached[1], "has a filesystem", r#"bcaches["b"].backing"#),
        (
            r#"tags = ["ssd"], pick = "smallest""#,
            "",
            "may not be empty",
            r#"disks["system"].match"#,
        ),
        (r#""40GiB""#, "40", "not a size with a unit", r#"volumes["root"].size"#),
        (r#"size = "512MiB", "#, "", "Only one can leave `size` out", "partitions[1]"),
        ("system.root", "system.rot", "is not declared", r#"raids["md0"].members"#),
        ("level = 1", "level = 5", "needs 3 or more, not 2", r#"raids["md0"].members"#),
        (r#"["md0"]"#, r#"["system.root"]"#, "a member twice", r#"volume_groups["vg0"].members"#),
        ("/boot/efi", "/", "Two filesystems", r#"volumes["root"].mount_point"#),
        (r#""/" }"#, r#""/boot/efi/" }"#, "Two filesystems", r#"volumes["root"].mount_point"#),
        (r#"pick = "smallest""#, r#"serial = """#, "Empty text in `serial`", ".match"),
        (r#"["ssd"]"#, r#"[" "]"#, "Empty text in `tags`", ".match"),
    ];
    let maas = sandbox(1);
    let resource = |(index, (old, new, ..)): (usize, &(&str, &str, &str, &str))| {
        storage(&format!("r{index}"), 0, &mirror_with(old, new))
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&cases.iter().enumerate().map(resource).collect::<String>());
    assert_each_says(&workspace.plan(), cases.map(|(.., what, place)| [what, place]));

    workspace.config(&storage("r0", 0, &mirror_with(r#""/" }"#, r#""/srv" }"#)));
    assert_each_says(&workspace.plan(), [["cannot boot", r#"mount_point = "/""#]]);

    let on_bcache = r#"
        disks = {
          slow = { match = { name = "sda" }, partitions = [{ name = "all" }] }
          fast = { match = { name = "sdb" } }
        }
        bcaches = { b = { backing = "slow.all", cache = "fast", fs_type = "ext4", mount_point = "/" } }"#;

    workspace.config(&storage("r0", 0, on_bcache));
    assert_each_says(&workspace.plan(), [["/boot must be mounted", r#"bcaches["b"]"#]]);
}

#[test]
fn what_the_disks_rule_out_is_refused_before_the_first_write() {
    allow_warnings(&["The apply fails unless"]);
    let second = r#"disks = {
        zed = { match = { name = "sdb" } }"#;
    let named_as_a_disk = r#"volumes = { sdc = {}, root"#;
    let cases = [
        ("count = 2", "count = 3", "Too few disks", r#"disks["system"].match"#),
        (r#"tags = ["ssd"], pick = "smallest""#, r#"min_size = "1GB""#, "Too many", ".match"),
        ("disks = {", second, "Two keys pick one disk", r#"disks["zed"].match"#),
        ("512MiB", "1TB", "do not fit", r#"disks["system"].partitions[0]"#),
        ("40GiB", "1TB", "does not fit", r#"volume_groups["vg0"].volumes"#),
        ("/boot/efi", "/efi", "boots by UEFI", r#"disks["system"]"#),
        ("volumes = { root", named_as_a_disk, "a disk named sdc", r#"volumes["sdc"]"#),
    ];
    let maas = sandbox(cases.len());
    maas.machines.iter().for_each(|id| add_disk(&maas, id, "sdc", "spinner", 4_000_000_000_000));
    let resource = |(index, (old, new, ..)): (usize, &(&str, &str, &str, &str))| {
        storage(&format!("r{index}"), index, &mirror_with(old, new))
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&cases.iter().enumerate().map(resource).collect::<String>());
    let run = maas.without_writes(|| workspace.apply());
    assert_each_says(&run, cases.map(|(.., what, place)| [what, place]));
    assert_each_says(&run, cases.map(|_| ["sdc: 4000.0 GB", r#"serial "spinner""#]));
    assert_eq!(workspace.state().managed().count(), 0);
}

#[test]
fn a_machine_is_managed_one_way_and_once() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let maas = sandbox(1);
    let (workspace, whole) = (Workspace::new(&maas), storage("a", 0, MIRROR));
    workspace.config(&whole).apply().assert_ok();
    for (other, complaint) in [
        (storage("b", 0, &mirror_with("40GiB", "41GiB")), "Two resources manage"),
        (storage("b", 0, MIRROR), "Two resources manage"),
        (crate::disk("sdb", "", &[]), "Keep one or the other"),
    ] {
        let run = maas.without_writes(|| workspace.config(&(other + &whole)).apply());
        run.assert_errors(&[("machine", complaint)]);
    }
}
