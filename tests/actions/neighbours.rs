//! The other resources on a machine see no drift in what an action does.

use crate::*;

const HOSTS: &str = r#"
    resource "maas_machine" "a" {
      count           = 3
      hostname        = "host-${count.index}"
      pxe_mac_address = local.mac[count.index]
    }
    resource "maas_power" "a" {
      count      = 3
      machine    = maas_machine.a[count.index].id
      power_type = "ipmi"
      address    = local.bmc[count.index]
      state      = var.state
      commission = true
    }
    resource "maas_machine_network" "a" {
      count     = 3
      machine   = maas_power.a[count.index].id
      ethernets = { pxe = { match = { boot = true }, auto = ["10.20.0.0/16"] } }
    }
    resource "maas_machine_storage" "a" {
      count   = 3
      machine = maas_power.a[count.index].id
      disks = {
        system = {
          match = { name = "sda" }
          boot  = true
          partitions = [
            { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
            { name = "root", fs_type = "ext4", mount_point = "/" },
          ]
        }
      }
    }
    variable "state" { default = null }"#;

#[test]
fn a_machine_in_rescue_broken_or_testing_plans_nothing() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(HOSTS).apply().assert_ok();
    let ids = ["host-0", "host-1", "host-2"].map(|it| text(&maas.api.machine(it)["system_id"]));
    ids.iter().for_each(|id| deploy(&maas, id));
    workspace.variables(json!({"state": "on"})).apply().assert_ok();

    apply(&maas, &at_once(&[("rescue", &ids[0], OFF), ("mark_broken", &ids[1], RELEASE)]))
        .assert_ok();
    stop_hardware(&maas);
    operate(&maas, &ids[2], "test");
    let run = maas.without_writes(|| workspace.apply());
    run.assert_empty().check(run.warnings().is_empty(), "it warns");

    // Once it is Deployed again, `state` starts the host that the marking had switched off.
    apply(&maas, &at_once(&[("mark_fixed", &ids[1], "")]))
        .assert_ok()
        .assert_warning("not started");
    let run = workspace.apply();
    run.assert_ok().assert_actions(&[("maas_power.a[1]", maas_harness::Action::Update)]);
    assert_eq!(host(&maas, &ids[1])["power"], "on");
}
