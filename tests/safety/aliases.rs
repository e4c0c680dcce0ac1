//! Each provider alias is a process with caches of its own. None may outlive another's write.

use maas_harness::{Setup, Workspace, allow_warnings, json};

/// Reads the machine and the subnet, changes them through `writer`, and reads them again.
fn read_change_read(writer: &str) {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(&format!(
        r#"provider "maas" {{
          alias          = "other"
          adopt_existing = true
          recovery_dir   = "other"
        }}
        resource "terraform_data" "apply" {{}}
        data "maas_machine" "before" {{
          hostname   = "node-0001"
          depends_on = [terraform_data.apply]
        }}
        data "maas_subnet" "before" {{
          cidr       = "10.20.0.0/16"
          depends_on = [terraform_data.apply]
        }}
        resource "maas_subnet" "a" {{
          provider    = {writer}
          cidr        = "10.20.0.0/16"
          dns_servers = ["192.0.2.53"]
          depends_on  = [data.maas_machine.before, data.maas_subnet.before]
        }}
        import {{
          to       = maas_zone.a
          id       = "zone-a"
          provider = {writer}
        }}
        resource "maas_zone" "a" {{
          provider   = {writer}
          name       = "renamed"
          depends_on = [maas_subnet.a]
        }}
        data "maas_machine" "after" {{
          hostname   = "node-0001"
          depends_on = [maas_zone.a]
        }}
        data "maas_subnet" "after" {{
          cidr       = "10.20.0.0/16"
          depends_on = [maas_zone.a]
        }}"#
    ));
    workspace.apply().assert_ok();
    let state = workspace.state();
    assert_eq!(state["data.maas_machine.before"]["zone"], "zone-a");
    assert_eq!(state["data.maas_machine.after"]["zone"], "renamed");
    assert_eq!(state["data.maas_subnet.after"]["dns_servers"], json!(["192.0.2.53"]));
}

#[test]
fn a_data_source_sees_what_another_alias_wrote() {
    read_change_read("maas.other");
}

#[test]
fn a_machine_shows_the_new_name_of_its_zone() {
    read_change_read("maas");
}

#[test]
fn a_bond_is_made_of_nics_that_another_alias_renamed() {
    allow_warnings(&["This takes over maas_interface_physical"]);
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"provider "maas" { alias = "other" }
        resource "terraform_data" "apply" {}
        data "maas_machine" "before" {
          hostname   = "node-0001"
          depends_on = [terraform_data.apply]
        }
        resource "maas_interface_physical" "a" {
          provider    = maas.other
          machine     = data.maas_machine.before.id
          mac_address = "52:54:01:00:01:01"
          name        = "data0"
        }
        resource "maas_interface_bond" "a" {
          machine = "node-0001"
          name    = "bond0"
          parents = [maas_interface_physical.a.name, "eth2"]
        }"#,
    );
    workspace.apply().assert_ok();
    workspace.plan().assert_empty();
}
