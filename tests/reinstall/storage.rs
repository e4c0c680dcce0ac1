//! A RAID is resized, and its host reinstalled, in one apply.

use crate::*;

fn raid_gigabytes(maas: &Maas) -> u64 {
    let raids = maas.api.get(&format!("nodes/{}/raids/", maas.machines[0]));
    raids[0]["size"].as_u64().unwrap().div_ceil(1_000_000_000)
}

#[test]
fn an_instances_own_raid_is_resized_on_the_same_machine() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |size| {
        let storage = format!(
            r#"reinstall {{}}
            allocate_params {{ system_id = local.machines[0] }}
            storage = {{
              disks = {{
                system = {{
                  match = {{ tags = ["ssd"] }}
                  count = 2
                  boot  = true
                  partitions = [
                    {{ size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }},
                    {{ name = "root", size = "{size}" }},
                  ]
                }}
              }}
              raids = {{ md0 = {{ level = 1, members = ["system.root"], fs_type = "ext4", mount_point = "/" }} }}
            }}"#
        );
        workspace.config(&instance("noble", &storage))
    };
    config("40GB").apply().assert_ok();
    let before = fields(&maas, "web", "status_name ip_addresses");
    maas.without_writes(|| config("1TB").apply()).assert_errors(&[("", "do not fit")]);
    reinstall(config("80GB"));
    assert_eq!(
        (raid_gigabytes(&maas), fields(&maas, "web", "status_name ip_addresses")),
        (80, before)
    );
    workspace.plan().assert_empty();
}

#[test]
fn a_raid_resource_is_resized_under_the_instance_that_it_replaces() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let host = r#"
        resource "maas_instance" "a" {
          allocate_params { hostname = "node-0001" }
          depends_on = [maas_logical_volume.root]
          lifecycle { replace_triggered_by = [maas_raid.system] }
        }"#;
    let layout = include_str!("../../examples/resources/maas_raid/resource.tf");
    workspace.config(&format!("{layout}{host}")).apply().assert_ok();
    let smaller = layout.replace("= 99", "= 80");
    let untriggered = smaller.clone() + &host.replace("lifecycle", "# lifecycle");
    let run = maas.without_writes(|| workspace.config(&untriggered).apply());
    run.assert_errors(&[("", "storage changes need Ready")]);

    let run = workspace.config(&(smaller + host)).apply();
    run.assert_ok().assert_actions(&[("maas_block_device.*", Update), ("*", Replace)]);
    run.allow_warning("replaces part of the storage layout");
    assert_eq!(
        (raid_gigabytes(&maas), fields(&maas, "node-0001", "status_name")),
        (80, json!(["Deployed"]))
    );
    workspace.plan().assert_empty();
}
