//! After `mark_broken` and `mark_fixed`, and while a Ready machine is tested, MAAS shows no filesystem.

use maas_harness::{Action, Maas, Setup, Workspace};

use crate::uses;

const PARTS: &str = r#"
    resource "maas_block_device" "a" {
      machine = local.machines[0]
      name    = "sda"
      partitions {
        size_gigabytes = 1
        fs_type        = "fat32"
        mount_point    = "/boot/efi"
      }
      partitions {
        size_gigabytes = 20
        fs_type        = "ext4"
        mount_point    = "/"
      }
      partitions { size_gigabytes = 10 }
      partitions { size_gigabytes = 10 }
    }
    resource "maas_raid" "a" {
      machine     = local.machines[0]
      name        = "md0"
      level       = "1"
      partitions  = slice(maas_block_device.a.partitions[*].id, 2, 4)
      fs_type     = "xfs"
      mount_point = "/srv"
    }
    resource "maas_volume_group" "a" {
      machine       = local.machines[0]
      name          = "data"
      block_devices = ["sdb"]
    }
    resource "maas_logical_volume" "a" {
      machine        = local.machines[0]
      volume_group   = maas_volume_group.a.id
      name           = "logs"
      size_gigabytes = 5
      fs_type        = "ext4"
      mount_point    = "/var/log"
    }"#;

const DISKS: &str = r#"
    disks = { system = {
      match = { name = "sda" }
      partitions = [
        { size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
        { size = "20GB", fs_type = "ext4", mount_point = "/" },
        { fs_type = "xfs", mount_point = "/srv" },
      ]
    } }"#;

fn whole() -> String {
    format!("resource \"maas_machine_storage\" \"a\" {{\nmachine = local.machines[0]\n{DISKS}\n}}")
}

fn operate(maas: &Maas, ops: &[&str]) {
    for op in ops {
        maas.api.post(&format!("machines/{}/?op={op}", maas.machines[0]), &[]);
    }
}

fn deploy_and_hide(maas: &Maas) {
    let id = &maas.machines[0];
    operate(maas, &["deploy"]);
    maas.api.wait_for_status(id, "Deployed");
    operate(maas, &["mark_broken", "mark_fixed"]);
    assert!(!uses(maas, id).concat().contains("mounted"));
}

#[test]
fn they_are_no_drift_and_a_change_of_one_is_still_refused() {
    for config in [PARTS.to_owned(), whole()] {
        let maas = Setup::new().machines(1).start_sandbox();
        let workspace = Workspace::new(&maas);
        workspace.config(&config).apply().assert_ok();
        deploy_and_hide(&maas);
        maas.without_writes(|| workspace.apply()).assert_empty();

        let cleared = config.replace("\"/srv\"", "\"\"").replace("\"xfs\"", "\"\"");
        for changed in [config.replace("/srv", "/opt"), cleared] {
            let run = maas.without_writes(|| workspace.config(&changed).apply());
            run.allow_warning("storage cannot change").assert_errors(&[("", "need Ready")]);
        }

        operate(&maas, &["release"]);
        maas.api.wait_for_status(&maas.machines[0], "Ready");
        workspace.config(&config).plan().assert_empty();
        operate(&maas, &["test"]);
        workspace.plan().assert_empty();
    }
}

#[test]
fn a_layout_that_cannot_be_seen_is_neither_imported_nor_taken_over() {
    let maas = Setup::new().machines(1).start_sandbox();
    Workspace::new(&maas).config(&whole()).apply().assert_ok();
    deploy_and_hide(&maas);
    for (config, to, id) in [
        (whole(), "maas_machine_storage.a", "node-0001"),
        (PARTS.to_owned(), "maas_block_device.a", "node-0001/sda"),
    ] {
        let importing = format!("{config}\nimport {{\nto = {to}\nid = \"{id}\"\n}}");
        Workspace::new(&maas)
            .config(&importing)
            .plan()
            .allow_warning("")
            .assert_errors(&[("", "shows no filesystem")]);
    }
    let workspace = Workspace::new(&maas);
    let run = maas.without_writes(|| workspace.config(&whole()).apply());
    run.allow_warning("storage cannot change").assert_errors(&[("", "need Ready")]);
}

#[test]
fn an_instance_is_replaced_for_another_layout_and_not_for_hidden_filesystems() {
    let maas = Setup::new().machines(1).start_sandbox();
    Workspace::new(&maas).config(&whole()).apply().assert_ok();
    deploy_and_hide(&maas);
    let config = format!(
        "resource \"maas_instance\" \"a\" {{
            allocate_params {{ system_id = local.machines[0] }}
            storage = {{\n{DISKS}\n}}
        }}"
    );
    let workspace = Workspace::new(&maas);
    workspace.config(&config).run(&["import", "maas_instance.a", &maas.machines[0]]).assert_ok();
    workspace.apply().assert_ok().assert_warning("filesystems were not checked");
    assert_eq!(maas.api.machine("node-0001")["osystem"], "", "it was reinstalled");

    let changes =
        workspace.config(&config.replace("/srv", "/opt")).plan().allow_warning("").changes();
    assert_eq!(changes[0].action, Action::Replace);
}

#[test]
fn a_mirror_that_boots_from_its_second_disk_is_recognised() {
    let maas = Setup::new().machines(1).start_sandbox();
    let partitions = |at: &str| {
        format!(r#"[{{ size = "512MiB", fs_type = "fat32"{at} }}, {{ name = "root" }}]"#)
    };
    let (efi, spare) = (partitions(r#", mount_point = "/boot/efi""#), partitions(""));
    let layout = |disks: String, members: &str| {
        format!(
            r#"disks = {{ {disks} }}
            raids = {{ md0 = {{ level = 1, members = {members}, fs_type = "ext4", mount_point = "/" }} }}"#
        )
    };
    let named = layout(
        format!(
            r#"a = {{ match = {{ name = "sda" }}, partitions = {spare} }},
            b = {{ match = {{ name = "sdb" }}, boot = true, partitions = {efi} }}"#
        ),
        r#"["a.root", "b.root"]"#,
    );
    let mirror = layout(
        format!(
            r#"os = {{ match = {{ tags = ["ssd"] }}, count = 2, boot = true, partitions = {efi} }}"#
        ),
        r#"["os.root"]"#,
    );
    let storage = Workspace::new(&maas);
    storage.config(&whole().replace(DISKS, &named)).apply().assert_ok();
    let layout_id = || storage.state()["maas_machine_storage.a"]["layout_id"].clone();
    let before = layout_id();
    deploy_and_hide(&maas);

    maas.without_writes(|| storage.config(&whole().replace(DISKS, &mirror)).apply()).assert_ok();
    assert_eq!(layout_id(), before);
    let workspace = Workspace::new(&maas);
    workspace
        .config(&format!("resource \"maas_instance\" \"a\" {{\nallocate_params {{ hostname = \"node-0001\" }}\nstorage = {{\n{mirror}\n}}\n}}"));
    workspace.run(&["import", "maas_instance.a", &maas.machines[0]]).assert_ok();
    let plan = workspace.plan();
    plan.assert_warning("not checked").assert_actions(&[("maas_instance.a", Action::Update)]);
}
