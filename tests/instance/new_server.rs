//! From nothing to Deployed in one apply, and back in one destroy.

use maas_harness::oracle;

use crate::*;

const CONFIG: &str = r##"
    resource "maas_fabric" "a" { name = local.prefix }
    resource "maas_vlan" "a" {
      count  = 2
      fabric = maas_fabric.a.id
      vid    = local.vid[count.index]
    }
    resource "maas_subnet" "a" {
      for_each = { four = [local.cidr[0], 0], six = [local.cidr6[0], 0], storage = [local.cidr[1], 1] }
      cidr     = each.value[0]
      vlan     = maas_vlan.a[each.value[1]].id
    }
    resource "maas_subnet" "boot" { cidr = local.cidr[2] }
    resource "maas_machine" "a" {
      hostname         = local.prefix
      pxe_mac_address  = local.mac[0]
      mac_addresses    = [local.mac[1], local.mac[2]]
      power_type       = "ipmi"
      power_parameters = jsonencode({ power_address = local.bmc[0], power_user = "u", power_pass = "p" })
      # Commissioning links the boot NIC to it. Nothing orders the machine and the bond's fabric.
      depends_on = [maas_subnet.boot]
    }
    resource "maas_interface_bond" "a" {
      machine   = maas_machine.a.id
      name      = "bond0"
      parents   = [local.mac[1], local.mac[2]]
      vlan      = maas_fabric.a.default_vlan_id
      bond_mode = "802.3ad"
    }
    resource "maas_interface_vlan" "a" {
      count   = 2
      machine = maas_machine.a.id
      parent  = maas_interface_bond.a.id
      vlan    = maas_vlan.a[count.index].id
    }
    resource "maas_interface_link" "a" {
      for_each          = { four = 0, six = 0, storage = 1 }
      machine           = maas_machine.a.id
      network_interface = maas_interface_vlan.a[each.value].id
      subnet            = maas_subnet.a[each.key].id
      mode              = "STATIC"
      ip_address        = cidrhost(maas_subnet.a[each.key].cidr, 10)
    }
    resource "maas_instance" "a" {
      allocate_params { system_id = maas_machine.a.id }
      deploy_params { user_data = "#cloud-config" }
      network_interfaces { subnet_cidr = maas_subnet.boot.cidr }
      depends_on = [maas_interface_link.a]
    }"##;

fn there_and_back(version: &str) {
    let Some(maas) = Setup::new().needs(Need::Hardware).version(version).start() else { return };
    let workspace = workspace(&maas, CONFIG);
    workspace.apply().assert_ok();
    let state = workspace.state();
    oracle::assert_matches(&maas, &state);
    let instance = &state["maas_instance.a"];
    assert_eq!(
        (&instance["status"], items(&instance["ip_addresses"]).len()),
        (&json!("Deployed"), 4)
    );
    workspace.plan().assert_empty();

    workspace.destroy().assert_ok();
    assert_eq!(oracle::leftovers(&maas, &state, &Vec::from_iter(state.managed())), [""; 0]);
    assert_eq!(maas.api.find_machine(&instance.id()), None);
}

#[test]
fn there_and_back_on_3_7() {
    there_and_back("3.7");
}

#[test]
fn there_and_back_on_3_4() {
    there_and_back("3.4");
}
