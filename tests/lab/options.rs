//! What the `site` and `hosts` modules can do beyond the lab's inventory.

use maas_harness::Action::{Create, Delete, Update};
use maas_harness::{
    EDIT_WINDOW, Maas, Value, Workspace, allow_warnings, items, json, lab, oracle, text,
};

use crate::host;

const CONFIG: &str = r#"
    variable "inventory" { type = any }

    module "site" {
      source                              = "../../modules/site"
      maas_global_primary_rack_controller = local.racks[0]
      maas_overwrite_ipranges             = true
      keep_on_destroy                     = true
      maas_networking = [{
        fabric = "core"
        vlans = [{
          vid     = local.rack_vid
          dhcp_on = var.inventory.dhcp_on
          subnets = [{ cidr = "192.0.2.0/24", ip_ranges = [var.inventory.range] }]
        }]
      }]
    }

    module "hosts" {
      source            = "../../modules/hosts"
      hosts             = var.inventory.hosts
      vlans             = module.site.vlans
      maas_interfaces   = [{ prefix = "front", native_vid = local.rack_vid, desired_mode = "dhcp" }]
      maas_delete_hosts = true
      maas_dont_delete  = ["db1.maas"]
      bmc_credentials   = { for key in var.inventory.users : key => { username = "user" } }
      bmc_passwords     = { for key in var.inventory.users : key => "password of ${key}" }

      bmc_secret_parameters = { db = { k_g = "k_g of db" } }
    }
"#;

#[test]
fn credentials_modes_ranges_and_deletion() {
    allow_warnings(&[EDIT_WINDOW, "Ranges will be deleted"]);
    let Some(maas) = lab::setup().start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(CONFIG);
    let apply = |inventory: &Value| workspace.variables(json!({"inventory": inventory})).apply();
    let mut inventory = json!({
        "dhcp_on": true,
        "range": {"type": "dynamic", "start_ip": "192.0.2.100", "end_ip": "192.0.2.200"},
        "users": ["default", "db"],
        "hosts": {
            "db1": {"front_mac": "52:54:00:00:00:01", "ipmi": "203.0.113.1"},
            "web1": {"front_mac": "52:54:00:00:00:02", "ipmi": "203.0.113.2", "front_ip": "192.0.2.10",
                "power_parameters": {"cipher_suite_id": 17, "k_g": "k_g of web1"}},
        },
    });
    apply(&inventory).assert_ok().assert_actions(&[("*", Create)]);
    assert_eq!([link(&maas, "db1"), link(&maas, "web1")], ["dhcp ", "static 192.0.2.10"]);
    assert_eq!(passwords(&maas), ["password of db", "password of default"]);
    for (name, k_g) in [("db1", "k_g of db"), ("web1", "k_g of web1")] {
        let id = text(&maas.api.machine(name)["system_id"]);
        assert_eq!(maas.api.get(&format!("machines/{id}/?op=power_parameters"))["k_g"], k_g);
    }
    assert!(!workspace.state().raw.contains("k_g of"), "the state has a k_g");

    // DHCP stays on while its only range is exchanged.
    inventory["range"]["start_ip"] = "192.0.2.150".into();
    inventory["users"] = json!(["default", "db", "db1"]);
    inventory["hosts"]["web1"]["front_ip"] = "192.0.2.11".into();
    apply(&inventory).assert_ok().assert_actions(&[
        ("module.site.maas_iprange.dynamic[\"192.0.2.100\"]", Delete),
        ("module.site.maas_iprange.dynamic[\"192.0.2.150\"]", Create),
        (&format!("{}.maas_power.this[0]", host("db1")), Update),
        (&format!("{}.maas_interface_link.*", host("web1")), Update),
    ]);
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!(items(&maas.api.get("ipranges/")).len(), 1);
    assert_eq!(link(&maas, "web1"), "static 192.0.2.11");
    assert_eq!(passwords(&maas), ["password of db1", "password of default"]);

    let db1 = &mut inventory["hosts"]["db1"];
    db1["maas_allow_create_physical"] = false.into();
    db1["maas_bonds"] = json!([{"name": "bond0", "interfaces": ["52:54:00:00:00:03"]}]);
    maas.without_writes(|| apply(&inventory))
        .assert_errors(&[("", "Host db1: MAAS knows no NIC 52:54:00:00:00:03")]);

    inventory["hosts"] = json!({});
    inventory["dhcp_on"] = false.into();
    apply(&inventory)
        .assert_ok()
        .assert_actions(&[("module.site.maas_vlan.this*", Update), ("*", Delete)]);
    assert!(maas.api.find_machine("web1").is_none());
    assert_eq!(link(&maas, "db1"), "dhcp ");
    assert_eq!(maas.api.machine("db1")["interface_set"][0]["vlan"]["dhcp_on"], false);
    lab::assert_no_harm(&workspace);
}

fn link(maas: &Maas, hostname: &str) -> String {
    let machine = maas.api.machine(hostname);
    let [link] = items(&machine["interface_set"][0]["links"]) else { panic!("{machine}") };
    format!("{} {}", text(&link["mode"]), text(&link["ip_address"]))
}

fn passwords(maas: &Maas) -> [String; 2] {
    ["db1", "web1"].map(|hostname| crate::bmc_password(maas, hostname))
}
