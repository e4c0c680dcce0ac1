//! `commission` and `storage`, which act on a named machine before it is allocated.

use maas_harness::Action::*;

use crate::*;

/// An instance on `node-0001` whose root filesystem is on `disk`.
fn rooted(disk: &str) -> String {
    format!(
        r#"resource "maas_instance" "a" {{
          allocate_params {{ hostname = "node-0001" }}
          commission = true
          storage = {{
            disks = {{
              system = {{
                match = {{ name = "{disk}" }}
                boot  = true
                partitions = [
                  {{ name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }},
                  {{ name = "root", fs_type = "xfs", mount_point = "/" }},
                ]
              }}
            }}
          }}
        }}"#
    )
}

const PLAIN: &str =
    "resource \"maas_instance\" \"a\" {\n allocate_params { hostname = \"node-0001\" }\n}";

fn partitioned(maas: &Maas) -> Vec<String> {
    let machine = maas.api.machine("node-0001");
    let disks = items(&machine["blockdevice_set"]).iter();
    disks.filter(|it| !items(&it["partitions"]).is_empty()).map(|it| text(&it["name"])).collect()
}

#[test]
fn only_storage_that_the_machine_lacks_reinstalls() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = workspace(&maas, &rooted("sdb"));
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    assert_eq!((partitioned(&maas), count(&requests, "commission")), (vec!["sdb".to_owned()], 0));
    workspace.plan().assert_empty();
    for config in [PLAIN, &rooted("sdb")] {
        let run = maas.without_writes(|| workspace.config(config).apply());
        run.assert_ok().assert_actions(&[("*", Update)]);
    }

    let import = "import {\n to = maas_instance.a\n id = \"node-0001\"\n}\n";
    let importing = crate::workspace(&maas, &(import.to_owned() + &rooted("sda")));
    importing.plan().assert_errors(&[("storage", "which an import never does")]);
    let run =
        maas.without_writes(|| importing.config(&(import.to_owned() + &rooted("sdb"))).apply());
    run.assert_ok().check(run.warnings().is_empty(), "the import should be quiet");

    workspace.config(&rooted("sdz")).plan().assert_errors(&[("", "node-0001")]);
    let run = workspace.config(&rooted("sda")).apply();
    run.assert_ok().assert_actions(&[("*", Replace)]).assert_warning("another storage layout");
    assert_eq!(partitioned(&maas), ["sda"]);
}

#[test]
fn a_machine_that_is_not_to_be_had_is_not_touched() {
    let Some(maas) = sandbox(1).start() else { return };
    let unnamed = rooted("sdb").replace("hostname = \"node-0001\"", "zone = \"zone-a\"");
    let workspace = workspace(&maas, &unnamed);
    workspace.plan().assert_errors(&[("storage", "`hostname` or `system_id`")]);
    let elsewhere = "\nhostname = \"node-0001\"\nzone = \"zone-b\"\n";
    workspace.config(&rooted("sdb").replace("hostname = \"node-0001\"", elsewhere));
    workspace.apply().assert_errors(&[("", "does not satisfy")]);

    maas.user().post("machines/?op=allocate", &[]);
    workspace.config(&rooted("sdb")).apply().assert_errors(&[("", "is Allocated")]);
    assert_eq!(partitioned(&maas), ["sda"]);
    assert_no_notes(&workspace);
}

#[test]
fn a_failed_commissioning_is_tried_again() {
    let Some(maas) = sandbox(0).manual_hardware().start() else { return };
    let new = [
        ("hostname", "node-0001"),
        ("architecture", "amd64/generic"),
        ("mac_addresses", "52:54:00:77:00:01"),
        ("power_type", "ipmi"),
        ("power_parameters_power_address", "203.0.113.7"),
        ("commission", "false"),
    ];
    let id = text(&maas.api.post("machines/", &new)["system_id"]);
    let workspace = workspace(&maas, &rooted("sdb").replace("commission = true", ""));
    workspace.apply().assert_errors(&[("", "`commission = true`")]);

    let applying = workspace.config(&rooted("sdb")).spawn_apply();
    maas.api.wait_for_status(&id, "Commissioning");
    maas.hardware(&[&id, "failed-commissioning"]);
    applying.wait().assert_errors(&[("commission", "node-0001")]);
    assert_no_notes(&workspace);

    maas.automatic_hardware();
    workspace.apply().assert_ok().assert_actions(&[("*", Create)]);
    assert_eq!((status(&maas, &id), partitioned(&maas)), ("Deployed".into(), vec!["sdb".into()]));
}

#[test]
fn an_interruption_says_how_the_machine_is_left() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = workspace(&maas, &rooted("sdb"));
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "format"}));
    let mut applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(maas_harness::Signal::INT);
    maas.sandbox().clear_faults();
    let run = applying.wait();
    let said = format!("{:?}", run.errors());
    assert!(said.contains("is Ready") && said.contains("The next apply goes on"), "{said}");
    workspace.apply().assert_ok();
    assert_eq!(partitioned(&maas), ["sdb"]);
}
