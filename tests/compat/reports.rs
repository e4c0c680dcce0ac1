//! Cases from public bug reports about other MAAS clients that no subject's own tests reach.

use maas_harness::Action::Create;
use maas_harness::{Setup, Workspace, allow_warnings, cost, items, json};

/// <https://github.com/canonical/terraform-provider-maas/issues/165>,
/// <https://github.com/canonical/terraform-provider-maas/issues/343> and
/// <https://github.com/canonical/gomaasclient/issues/126>.
#[test]
fn renamed_nics_and_a_fractional_size_refresh_cheaply_in_a_fleet_of_a_thousand() {
    allow_warnings(&["This takes over maas_interface_physical"]);
    let maas = Setup::new().machines(1000).start_sandbox();
    let mut disks = maas.api.machine("node-0001")["blockdevice_set"].clone();
    disks[0]["size"] = json!(250_000_000_000.0);
    let overlay = json!({"extra": {"blockdevice_set": [disks[0]]}});
    maas.sandbox().control("POST", &format!("machines/{}", maas.machines[0]), overlay);
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"
        resource "maas_fabric" "a" { name = "a" }
        resource "maas_interface_physical" "a" {
          count       = 4
          machine     = "node-000${count.index + 1}"
          mac_address = "52:54:01:00:0${count.index + 1}:01"
          name        = "data0"
          vlan        = maas_fabric.a.default_vlan_id
        }
        import {
          to = maas_machine.a
          id = "node-0001"
        }
        resource "maas_machine" "a" {}"#,
    );
    let run = workspace.apply();
    assert_eq!(run.assert_ok().action("maas_interface_physical.a[3]"), Create);

    let (state, machine) = (workspace.state(), maas.api.machine("node-0004"));
    assert_eq!(state["maas_machine.a"]["block_devices"][0]["size_gigabytes"], 250);
    let nics = items(&machine["interface_set"]);
    let renamed = nics.iter().find(|nic| nic["name"] == "data0").unwrap();
    assert_eq!(
        (nics.len(), &renamed["vlan"]["id"]),
        (3, &state["maas_fabric.a"]["default_vlan_id"])
    );

    let (run, requests) = maas.sandbox().record(|| workspace.plan());
    run.assert_empty();
    let bytes = cost::total_bytes(&requests);
    let one_machine = maas.machine_bytes("node-0004");
    assert!(bytes < 16 * one_machine, "{bytes} bytes, where one machine has {one_machine}");
}
