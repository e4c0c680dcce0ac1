//! What a resource did not make keeps its own values, and the plan shows those that it replaces.

use maas_harness::{Workspace, json};

use crate::{applied, seeded};

const SUBNET: &str = r#"resource "maas_subnet" "s" {
  cidr       = "192.0.2.0/24"
  gateway_ip = "192.0.2.1"
}
resource "maas_dns_domain" "d" { name = "theirs.example" }
"#;

#[test]
fn defaults_leave_what_was_adopted_or_imported() {
    let imports = "import {\n to = maas_subnet.s\n id = \"192.0.2.0/24\"\n}\n\
        import {\n to = maas_dns_domain.d\n id = \"theirs.example\"\n}\n";
    for (provider, imports) in [("adopt_existing = true", ""), ("", imports)] {
        let maas = seeded(0);
        let form = [("cidr", "192.0.2.0/24"), ("allow_proxy", "false"), ("rdns_mode", "0")];
        let id = maas.api.post("subnets/", &form)["id"].clone();
        let domain = maas.api.post("domains/", &[("name", "theirs.example")]);
        let workspace = Workspace::new(&maas);
        workspace.provider(provider).config(&(SUBNET.to_owned() + imports)).apply().assert_ok();

        let (held, state) = (maas.api.get(&format!("subnets/{id}/")), workspace.state());
        for subnet in [&held, &state["maas_subnet.s"].attributes] {
            let values = ["allow_proxy", "rdns_mode", "gateway_ip"].map(|name| &subnet[name]);
            assert_eq!(json!(values), json!([false, 0, "192.0.2.1"]));
        }
        assert_eq!(maas.api.get(&format!("domains/{}/", domain["id"]))["authoritative"], true);
        workspace.plan().assert_empty();
    }
}

#[test]
fn a_machine_that_enlisted_itself_keeps_its_architecture() {
    let maas = seeded(0);
    let form =
        [("architecture", "arm64/generic"), ("power_type", "manual"), ("commission", "false")];
    maas.api.post("machines/", &[&form[..], &[("mac_addresses", &maas.mac(1))]].concat());
    applied(&maas, r#"resource "maas_machine" "m" { pxe_mac_address = local.mac[1] }"#)
        .plan()
        .assert_empty();
    assert_eq!(maas.api.machine(&maas.mac(1))["architecture"], "arm64/generic");
}

#[test]
fn the_plan_lists_the_values_that_a_takeover_replaces() {
    let maas = seeded(1);
    maas.api.post("subnets/", &[("cidr", "192.0.2.0/24"), ("gateway_ip", "192.0.2.254")]);
    let workspace = Workspace::new(&maas);
    let others = r#"resource "maas_interface_physical" "n" {
      machine     = "node-0001"
      mac_address = "52:54:01:00:01:01"
      name        = "data0"
    }
    resource "maas_power" "p" {
      machine     = "node-0001"
      power_type  = "ipmi"
      address     = "192.0.2.7"
      password_wo = "canary"
    }"#;
    workspace.provider("adopt_existing = true").config(&(SUBNET.to_owned() + others));
    let run = maas.without_writes(|| workspace.plan());
    run.assert_warning(r#"gateway_ip = "192.0.2.254" -> "192.0.2.1""#)
        .assert_warning(r#"name = "eth1" -> "data0""#)
        .assert_warning(r#"power_address = "10.254.0.71" -> "192.0.2.7""#)
        .assert_warning("power_pass = (sensitive)")
        .check(!run.stdout.contains("canary"), "the plan shows the password");
}

#[test]
fn destroy_puts_back_only_what_is_still_ours_and_never_repaired_drift() {
    let maas = seeded(0);
    let config = "resource \"maas_zone\" \"z\" {\nname = \"default\"\ndescription = \"ours\"\n}\n\
        resource \"maas_vlan\" \"v\" {\nfabric = 0\nvid = 0\nmtu = 1500\n}";
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(config).apply().assert_ok();
    maas.api.put("fabrics/0/vlans/0/", &[("mtu", "9000")]);
    workspace.apply().assert_ok();
    maas.api.put("zones/default/", &[("description", "theirs")]);

    maas.without_writes(|| workspace.destroy()).assert_ok();
    assert_eq!(maas.api.get("zones/default/")["description"], "theirs");
    assert_eq!(maas.api.get("fabrics/0/vlans/0/")["mtu"], 1500);
}
