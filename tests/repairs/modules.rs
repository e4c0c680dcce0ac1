//! The same repairs, made in an inventory or a sheet.

use maas_harness::Action::*;

use crate::*;

const LAB: &str = r#"
    variable "host" { type = any }
    variable "vlan" { type = any }
    variable "delete" { type = bool }

    module "site" {
      source = "../../modules/site"
      maas_networking = [{
        fabric = "core"
        vlans = [
          { vid = 0, subnets = [{ cidr = "192.0.2.0/24" }] },
          merge(var.vlan, { subnets = [{ cidr = "198.51.100.0/24" }] }),
        ]
      }]
    }

    module "hosts" {
      source            = "../../modules/hosts"
      vlans             = module.site.vlans
      maas_interfaces   = [{ prefix = "front", name = "front" }]
      maas_bonds        = [{ name = "bond0", interfaces = ["back_mac"], tagged_vids = [var.vlan.vid] }]
      maas_delete_hosts = var.delete
      bmc_credentials   = { default = { username = "admin" } }
      bmc_passwords     = { default = "secret" }
      hosts             = { web1 = merge(var.host, { front_ip = "192.0.2.10", bond0_ip = "198.51.100.10" }) }
    }
"#;

#[test]
fn an_inventory_gets_a_new_vid_a_new_nic_and_a_new_board() {
    let mac_of = |number: u8| format!("52:54:00:77:00:0{number}");
    for delete in [false, true] {
        let maas = seeded(0);
        let workspace = Workspace::new(&maas);
        workspace.provider("edit_deployed_machines = true").config(LAB);
        let set = |vlan: &Value, [front, back, bmc]: [u8; 3], replaced: Value| {
            let host = json!({
                "front_mac": mac_of(front), "back_mac": mac_of(back),
                "ipmi": format!("203.0.113.{bmc}"), "replaced_mac_addresses": replaced,
            });
            workspace.variables(json!({"host": host, "vlan": vlan, "delete": delete}));
        };
        set(&json!({"vid": 120}), [1, 2, 1], json!({}));
        workspace.apply().assert_ok().assert_warning(maas_harness::EDIT_WINDOW);
        let before = wiring(&maas, "web1");
        maas.sandbox().clear_logs();

        let vlan = json!({"vid": 121, "original_vid": 120});
        set(&vlan, [1, 2, 1], json!({}));
        apply_quietly(&workspace).assert_actions(&[("module.site.maas_vlan.this*", Update)]);
        assert_eq!(interface(&maas, "web1", "bond0.120")["vlan"]["vid"], 121);

        set(&vlan, [3, 2, 1], json!({}));
        apply_quietly(&workspace);
        assert_eq!(mac(&maas, "web1", "front"), mac_of(3));

        set(&vlan, [4, 5, 2], json!({mac_of(3): mac_of(4), mac_of(2): mac_of(5)}));
        apply_quietly(&workspace);
        assert_eq!(["front", "eth1"].map(|it| mac(&maas, "web1", it)), [4, 5].map(mac_of));
        assert_eq!(wiring(&maas, "web1"), before);
        assert_undisturbed(&maas);
    }
}

#[test]
fn a_sheet_gets_a_new_nic_and_a_new_board() {
    let maas = seeded(1);
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true");
    let set = |pxe_mac: &str, bmc: u8, old: &str| {
        workspace.config(&format!(
            r#"module "rack" {{
              source       = "../../modules/rack"
              bmc_username = "admin"
              bmc_password = "secret"
              profiles     = {{ a = {{ network = {{ ethernets = {{ pxe = {{ match = {{ boot = true }}, addresses = ["ip"] }} }} }} }} }}
              hosts = [{{
                hostname = "h", profile = "a", ip = "10.20.3.3"
                pxe_mac  = "{pxe_mac}", bmc_address = "203.0.113.{bmc}", old_pxe_mac = "{old}"
              }}]
            }}"#
        ));
    };
    let macs = ["52:54:00:77:00:01", "52:54:00:78:00:01", "52:54:00:79:00:01"];
    set(macs[0], 1, "");
    workspace.apply().assert_ok();
    let before = wiring(&maas, "h");
    maas.sandbox().clear_logs();
    for (new, bmc, old) in [(macs[1], 1, ""), (macs[2], 2, macs[1])] {
        set(new, bmc, old);
        apply_quietly(&workspace).assert_actions(&[("module.rack.maas_machine.host*", Update)]);
        assert_eq!((mac(&maas, "h", "pxe"), wiring(&maas, "h")), (new.into(), before.clone()));
    }
    assert_undisturbed(&maas);

    // The release still knows the NIC, and takes its address off.
    let instance = r#"-target=module.rack.maas_instance.host["h"]"#;
    workspace
        .run(&["destroy", "-json", "-auto-approve", instance])
        .assert_ok()
        .assert_warning("target");
    assert_eq!(maas.api.machine("h")["ip_addresses"], json!([]));
}
