//! Objects that no argument names, or that a killed run had half made.

use maas_harness::{items, json};

use crate::{assert_no_files, kill_at, runner, seeded};

const RANGE: &str = "resource \"maas_iprange\" \"a\" {\nsubnet = \"10.20.0.0/16\"\nsize = 4\n}\n";
const ADDRESS: &str = "resource \"maas_ip_address\" \"a\" { subnet = \"10.20.0.0/16\" }\n";

#[test]
fn a_picked_block_or_address_goes_to_the_same_resource() {
    for (config, list) in [(RANGE, "ipranges/"), (ADDRESS, "ipaddresses/")] {
        let maas = seeded(1);
        let next = kill_at(&runner(&maas, config), json!({"method": "POST", "path": list}));
        let left = maas.api.get(list);
        assert_eq!(items(&left).len(), 1);
        next.apply().assert_ok();
        assert_eq!(maas.api.get(list), left);
        next.destroy().assert_ok();
        assert_eq!(maas.api.get(list), json!([]));
        assert_no_files(&maas);
    }
}

#[test]
fn a_pick_that_never_reached_maas_takes_nothing_of_another_stack() {
    let others = [
        (RANGE, RANGE.replace("size", "comment = \"other\"\nsize"), "ipranges/"),
        (
            ADDRESS,
            ADDRESS.replace("subnet =", "\nhostname = \"other\"\nsubnet =").replace('}', "\n}"),
            "ipaddresses/",
        ),
    ];
    for (config, other, list) in others {
        let maas = seeded(1);
        // The first file is the lease, and the second the record.
        let rule = json!({"method": "POST", "path": "files/", "skip": 1});
        let next = kill_at(&runner(&maas, config), rule);
        runner(&maas, &other).apply().assert_ok();
        next.apply().assert_ok();
        assert_eq!(items(&maas.api.get(list)).len(), 2);
        assert_no_files(&maas);
    }
}

#[test]
fn a_range_that_nobody_asks_for_again_comes_with_its_import_block() {
    let maas = seeded(1);
    let workspace = runner(&maas, RANGE);
    kill_at(&workspace, json!({"method": "POST", "path": "ipranges/"}));
    let id = maas.api.get("ipranges/")[0]["id"].clone();
    workspace.config(&RANGE.replace('4', "5")).plan().assert_warning(&format!("id = \"{id}\""));
    let import = format!("import {{\nto = maas_iprange.a\nid = \"{id}\"\n}}\n");
    workspace.config(&(import + RANGE)).apply().assert_ok();
    assert_eq!(maas.api.records(), [""; 0]);
}

#[test]
fn a_half_made_machine_is_finished_and_owned() {
    let maas = seeded(0);
    let machine = r#"
        resource "maas_machine" "m" {
          hostname         = "new"
          pxe_mac_address  = local.mac[0]
          power_type       = "ipmi"
          power_parameters = jsonencode({ power_address = "192.0.2.10" })
          commission       = true
          tags             = ["gpu"]
        }"#;
    let next = kill_at(&runner(&maas, machine), json!({"op": "commission"}));
    next.apply().assert_ok();
    assert_eq!(maas.api.machine("new")["status_name"], "Ready");
    assert_eq!(next.state()["maas_machine.m"]["ownership"]["object"], "made");
    assert_no_files(&maas);
}

#[test]
fn a_half_made_subnet_is_finished_and_owned() {
    let maas = seeded(0);
    let subnet = r#"
        resource "maas_subnet" "s" {
          cidr = "10.2.0.0/24"
          dynamic "ip_ranges" {
            for_each = [10, 20]
            content {
              type     = "reserved"
              start_ip = "10.2.0.${ip_ranges.value}"
              end_ip   = "10.2.0.${ip_ranges.value + 5}"
            }
          }
        }"#;
    let next = kill_at(&runner(&maas, subnet), json!({"method": "POST", "path": "ipranges/"}));
    next.apply().assert_ok();
    assert_eq!(items(&maas.api.get("ipranges/")).len(), 2);
    next.destroy().assert_ok();
    assert_eq!(maas.api.get("ipranges/"), json!([]));
    assert_no_files(&maas);
}

#[test]
fn a_create_that_never_reached_maas_takes_nobody_elses_object() {
    let maas = seeded(0);
    let subnet = r#"
        resource "maas_subnet" "s" {
          cidr = "10.2.0.0/24"
          name = "ours"
          ip_ranges {
            type     = "reserved"
            start_ip = "10.2.0.10"
            end_ip   = "10.2.0.15"
          }
        }"#;
    let next =
        kill_at(&runner(&maas, subnet), json!({"method": "POST", "path": "files/", "skip": 1}));
    maas.api.post("subnets/", &[("cidr", "10.2.0.0/24"), ("name", "theirs")]);
    maas.without_writes(|| next.apply()).assert_errors(&[("", "already has")]);
}
