//! A plan whose provider block has unknown values is applied like any other.

use maas_harness::{Maas, Workspace, allow_warnings};

use crate::seeded;

/// Applies each configuration in turn with an unknown provider block, and demands that it is done.
fn apply_each(maas: &Maas, configs: &[String]) {
    let workspace = Workspace::new(maas);
    workspace.provider("max_concurrent_requests = terraform_data.n.output");
    for (generation, config) in configs.iter().enumerate() {
        workspace.config(&format!(
            "resource \"terraform_data\" \"n\" {{\ninput = 8\ntriggers_replace = {generation}\n}}\n\
             {config}"
        ));
        workspace.apply().assert_ok();
        workspace.plan().assert_empty();
    }
}

fn password(maas: &Maas, hostname: &str) -> String {
    let id = maas_harness::text(&maas.api.machine(hostname)["system_id"]);
    maas_harness::text(&maas.api.get(&format!("machines/{id}/?op=power_parameters"))["power_pass"])
}

#[test]
fn power_settings_change() {
    allow_warnings(&["This takes over the power"]);
    let power = |(username, password, more): (&str, &str, &str)| {
        format!(
            r#"resource "maas_power" "p" {{
              machine     = "node-0001"
              power_type  = "ipmi"
              username    = "{username}"
              password_wo = "{password}"
              {more}
            }}"#
        )
    };
    let off = "state = \"off\"";
    let steps = [("u", "one", ""), ("v", "one", off), ("v", "one", ""), ("v", "two", "")];
    let maas = seeded(1);
    apply_each(&maas, &steps.map(power));
    assert_eq!(password(&maas, "node-0001"), "two");
}

#[test]
fn a_machines_name_nics_and_password_change() {
    let machine = |(hostname, password, more): (&str, &str, &str)| {
        format!(
            r#"resource "maas_machine" "m" {{
              hostname          = "{hostname}"
              pxe_mac_address   = "52:54:00:aa:00:01"
              power_type        = "ipmi"
              power_parameters  = jsonencode({{ power_address = "192.0.2.1", power_user = "u" }})
              power_password_wo = "{password}"
              commission        = false
              {more}
            }}"#
        )
    };
    let nic = "mac_addresses = [\"52:54:00:aa:00:02\"]";
    let steps = [("a", "one", ""), ("b", "one", nic), ("b", "one", nic), ("b", "two", nic)];
    let maas = seeded(0);
    apply_each(&maas, &steps.map(machine));
    assert_eq!(password(&maas, "b"), "two");
}

#[test]
fn a_range_grows() {
    let range = |end: u8| {
        format!(
            r#"resource "maas_subnet_ip_range" "r" {{
              subnet   = "10.20.0.0/16"
              type     = "reserved"
              start_ip = "10.20.9.1"
              end_ip   = "10.20.9.{end}"
            }}"#
        )
    };
    apply_each(&seeded(1), &[4, 8].map(range));
}
