//! One inventory key over time: a move to another VLAN, a repair, and a new server.

use maas_harness::{EDIT_WINDOW, Workspace, allow_warnings, json, lab};

const CONFIG: &str = r#"
    variable "host" { type = any }
    variable "delete" { default = false }

    module "site" {
      source = "../../modules/site"
      maas_networking = [{
        fabric = "core"
        vlans = [
          { vid = 10, subnets = [{ cidr = "192.0.2.0/24" }] },
          { vid = 20, subnets = [{ cidr = "198.51.100.0/24" }] },
        ]
      }]
    }

    module "hosts" {
      source            = "../../modules/hosts"
      vlans             = module.site.vlans
      maas_interfaces   = [{ prefix = "front" }, { prefix = "back" }]
      maas_delete_hosts = var.delete
      bmc_credentials   = { default = { username = "admin" } }
      bmc_passwords     = { default = "secret" }
      hosts             = { web1 = var.host }
    }
"#;

#[test]
fn a_nic_and_a_bond_move_to_another_vlan() {
    allow_warnings(&[EDIT_WINDOW, "An address is unlinked"]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true\nadopt_existing = true").config(CONFIG);
    for (front, back) in [("192.0.2.10", "198.51.100.11"), ("198.51.100.10", "192.0.2.11")] {
        let host = json!({
            "front_mac": "52:54:00:00:00:01", "front_ip": front,
            "back_mac": "52:54:00:00:00:02", "bond0_ip": back,
            "maas_bonds": [{"name": "bond0", "interfaces": ["back_mac"]}],
        });
        workspace.variables(json!({"host": host})).apply().assert_ok();
        let held = &maas.api.machine("web1")["ip_addresses"];
        assert!([json!([front, back]), json!([back, front])].contains(held), "{held}");
    }
    workspace.plan().assert_empty();
    lab::assert_no_harm(&workspace);
}

#[test]
fn new_nics_keep_the_record_and_a_new_server_does_not() {
    allow_warnings(&[EDIT_WINDOW]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true\nadopt_existing = true").config(CONFIG);
    let apply = |nics: u8, bmc: u8, delete: bool| {
        let host = json!({
            "front_mac": format!("52:54:00:00:01:0{nics}"),
            "back_mac": format!("52:54:00:00:02:0{nics}"),
            "ipmi": format!("203.0.113.{bmc}"),
        });
        workspace.variables(json!({"host": host, "delete": delete})).apply()
    };
    let id = || maas.api.machine("web1")["system_id"].clone();
    apply(1, 1, false).assert_ok();
    let first = id();
    maas.without_writes(|| apply(2, 2, false)).assert_errors(&[("", "needs a new record")]);
    apply(2, 1, false).assert_ok();
    assert_eq!(id(), first);
    apply(2, 1, true).assert_ok();
    apply(3, 3, true).assert_ok().assert_warning("taken for another server");
    assert_ne!(id(), first);
}
