//! What the inventory drops is forgotten or deleted, and what it never named is left alone.

use maas_harness::{EDIT_WINDOW, Maas, Value, Workspace, allow_warnings, items, json, lab, text};

const CONFIG: &str = r#"
    variable "host" { type = any }
    variable "delete" { type = bool }

    module "site" {
      source = "../../modules/site"
      maas_networking = [{
        fabric = "core"
        vlans  = [{ vid = 10, subnets = [{ cidr = "192.0.2.0/24" }] }, { vid = 20, subnets = [{ cidr = "198.51.100.0/24" }] }]
      }]
    }

    module "hosts" {
      source            = "../../modules/hosts"
      vlans             = module.site.vlans
      maas_delete_hosts = var.delete
      hosts             = { web1 = var.host }
    }
"#;

fn host(has_bond: bool, has_vlan: bool) -> Value {
    let mut host = json!({
        "front_mac": "52:54:00:00:00:01",
        "front_ip": ["192.0.2.10"],
        "maas_interfaces": [{"prefix": "front", "name": "front"}],
    });
    if has_bond {
        host["maas_bonds"] = json!([{"name": "bond0", "interfaces": ["52:54:00:00:00:02"]}]);
    }
    if has_vlan {
        host["maas_interfaces"][0]["tagged_vids"] = json!([20]);
        host["front_ip"] = json!(["192.0.2.10", "198.51.100.10"]);
    }
    host
}

/// The names of its bonds and VLAN interfaces.
fn built(maas: &Maas) -> Vec<String> {
    let machine = maas.api.machine("web1");
    let built = items(&machine["interface_set"]).iter().filter(|one| one["type"] != "physical");
    let mut names: Vec<String> = built.map(|one| text(&one["name"])).collect();
    names.sort();
    names
}

#[test]
fn a_dropped_interface_stays_and_deleting_takes_only_what_the_inventory_had() {
    allow_warnings(&[EDIT_WINDOW]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(CONFIG);
    let apply = |host, delete| workspace.variables(json!({"host": host, "delete": delete})).apply();
    apply(host(true, true), false).assert_ok();
    maas.without_writes(|| apply(host(true, false), false)).assert_ok();
    assert_eq!(built(&maas), ["bond0", "front.20"]);
    assert_eq!(items(&maas.api.machine("web1")["ip_addresses"]).len(), 2);

    // By now the VLAN interface is like one that somebody else made.
    apply(host(true, false), true).assert_ok();
    apply(host(false, false), true).assert_ok();
    assert_eq!(built(&maas), ["front.20"]);
    lab::assert_no_harm(&workspace);
}
