//! A destroy takes what its resource made, and nothing that MAAS would take along.

use maas_harness::{Setup, Workspace, items, json, text};

use crate::deploy;

#[test]
fn a_deleted_node_takes_neither_dns_names_nor_a_running_vm_along() {
    let maas = Setup::new().machines(2).start_sandbox();
    let (metal, vm) = (&maas.machines[0], &maas.machines[1]);
    deploy(&maas, metal);
    deploy(&maas, vm);
    maas.sandbox().control("POST", &format!("machines/{vm}"), json!({"composed": true}));
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(
        r#"resource "maas_machine" "a" {
          count    = 2
          hostname = "node-000${count.index + 1}"
          deployed = true
        }
        resource "maas_device" "a" {
          network_interfaces { mac_address = local.mac[0] }
        }"#,
    );
    workspace.apply().assert_ok();
    let device = maas.api.get(&format!("devices/{}/", workspace.state()["maas_device.a"].id()));
    let (id, nic) = (text(&device["system_id"]), &device["interface_set"][0]["id"]);
    let link = [("mode", "STATIC"), ("subnet", "10.20.0.0/16"), ("ip_address", "10.20.9.1")];
    maas.api.post(&format!("nodes/{id}/interfaces/{nic}/?op=link_subnet"), &link);
    let automatic = text(&maas.api.machine(metal)["ip_addresses"][0]);
    let names = [("pdu.maas", "10.20.9.1"), ("web.maas", automatic.as_str())];
    for (fqdn, address) in names {
        maas.api.post("dnsresources/", &[("fqdn", fqdn), ("ip_addresses", address)]);
    }

    workspace
        .destroy()
        .assert_errors(&[("", "MAAS would destroy the VM")])
        .assert_warning("is in use");
    assert_eq!(maas.api.machine(vm)["status_name"], "Deployed");
    assert_eq!((maas.api.find_machine(metal), maas.api.get("devices/")), (None, json!([])));
    let held = maas.api.get("dnsresources/");
    for (fqdn, address) in names {
        let name = items(&held).iter().find(|name| name["fqdn"] == fqdn).expect(fqdn);
        assert_eq!(name["ip_addresses"][0]["ip"], address);
    }
}

#[test]
fn a_link_made_in_place_of_a_found_one_is_removed() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    for mode in ["AUTO", "STATIC"] {
        let link = format!(
            r#"resource "maas_interface_link" "a" {{
              machine           = local.machines[0]
              network_interface = "eth0"
              subnet            = "10.20.0.0/16"
              mode              = "{mode}"
            }}"#
        );
        workspace.config(&link).apply().assert_ok();
    }
    let addresses = || items(&maas.api.machine(&maas.machines[0])["ip_addresses"]).len();
    assert_eq!(addresses(), 1);
    workspace.destroy().assert_ok();
    assert_eq!(addresses(), 0);
}
