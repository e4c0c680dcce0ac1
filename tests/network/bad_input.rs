//! Each mistake gives one error, at its attribute, and loses nothing.

use maas_harness::{Maas, Need, Setup, Workspace, json};

#[test]
fn what_the_configuration_alone_shows_fails_before_any_write() {
    let maas = Maas::start();
    let range = |arguments: &str| format!("subnet = \"1\"\n{arguments}");
    let cases = [
        ("subnet", "cidr = \"192.0.2.0/33\"".to_owned(), "cidr", "not a CIDR"),
        (
            "subnet",
            "cidr = \"192.0.2.0/24\"\ngateway_ip = \"198.51.100.1\"".into(),
            "gateway_ip",
            "not inside",
        ),
        (
            "subnet",
            "cidr = \"192.0.2.0/24\"\ndns_servers = [\"ns1\"]".into(),
            "dns_servers",
            "not an IP address",
        ),
        ("subnet", "cidr = \"192.0.2.0/24\"\nvid = 5".into(), "vid", "needs `fabric`"),
        ("vlan", "fabric = \"0\"\nvid = 4095".into(), "vid", "from 0 to 4094"),
        ("vlan", "fabric = \"0\"\nvid = 1.5".into(), "vid", "whole number"),
        ("vlan", "fabric = \"0\"\nvid = 5\nmtu = 100".into(), "mtu", "from 552 to 65535"),
        ("vlan", "fabric = \"0\"\nvid = 0\nname = \"native\"".into(), "name", "untagged"),
        ("vlan_dhcp", "fabric = 0\nvlan = 0".into(), "", "Set either"),
        (
            "iprange",
            range("start_ip = \"192.0.2.9\"\nend_ip = \"192.0.2.2\""),
            "end_ip",
            "before its start",
        ),
        (
            "iprange",
            range("start_ip = \"192.0.2.9\"\nend_ip = \"2001:db8::1\""),
            "end_ip",
            "same IP version",
        ),
        ("iprange", range("size = 1\ntype = \"static\""), "type", "dynamic, reserved"),
        ("iprange", range(""), "", "or `size`"),
    ];
    let blocks = cases.iter().enumerate().map(|(index, (kind, arguments, ..))| {
        format!("resource \"maas_{kind}\" \"case{index}\" {{\n{arguments}\n}}\n")
    });
    let errors: Vec<_> = cases.iter().map(|(_, _, attribute, text)| (*attribute, *text)).collect();
    let workspace = Workspace::new(&maas);
    workspace.config(&blocks.collect::<String>());
    maas.without_writes(|| workspace.apply()).assert_errors(&errors);
}

#[test]
fn what_only_maas_knows_fails_at_the_attribute_and_keeps_the_rest() {
    let maas = Maas::start();
    let taken = maas.api.post("fabrics/", &[("name", &maas.name("taken"))]);
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"
        resource "maas_fabric" "taken" { name = "${local.prefix}-taken" }
        resource "maas_fabric" "a" { name = "${local.prefix}-a" }
        resource "maas_vlan" "lost" {
          fabric = "${local.prefix}-nowhere"
          vid    = 5
        }
        resource "maas_subnet" "a" {
          cidr   = local.cidr[0]
          fabric = maas_fabric.a.id
        }
        resource "maas_iprange" "first" {
          subnet   = maas_subnet.a.id
          start_ip = cidrhost(local.cidr[0], 10)
          end_ip   = cidrhost(local.cidr[0], 20)
        }
        resource "maas_iprange" "overlapping" {
          subnet   = maas_iprange.first.subnet
          start_ip = cidrhost(local.cidr[0], 20)
          end_ip   = cidrhost(local.cidr[0], 30)
        }
        resource "maas_iprange" "huge" {
          subnet = maas_iprange.first.subnet
          size   = 300
        }"#,
    );
    workspace.apply().assert_errors(&[
        ("name", &format!("id = \"{}\"", taken["id"])),
        ("fabric", "There is no fabric"),
        ("start_ip", &format!("overlaps the reserved range {}-", maas.ip(0, 10))),
        ("size", "no block of 300"),
    ]);
    let state = workspace.state();
    let mut kept: Vec<_> = state.managed().map(|it| (it.address.as_str(), it.tainted)).collect();
    kept.sort_unstable();
    assert_eq!(
        kept,
        [("maas_fabric.a", false), ("maas_iprange.first", false), ("maas_subnet.a", false)]
    );
}

#[test]
fn a_subnet_that_came_after_the_list_is_named_as_the_overlap() {
    let setup = Setup::new().needs(Need::Sandbox).version("3.7");
    let Some(maas) = setup.start() else { return };
    maas.sandbox().inject(json!({"fault": "hold", "method": "POST", "path": "subnets/"}));
    let workspace = Workspace::new(&maas);
    let apply =
        workspace.config(r#"resource "maas_subnet" "a" { cidr = "10.64.0.0/24" }"#).spawn_apply();
    maas.sandbox().wait_until_held();
    maas.api.post("subnets/", &[("cidr", "10.64.0.0/16")]);
    maas.sandbox().clear_faults();
    apply.wait().assert_errors(&[("cidr", "would overlap with subnet 10.64.0.0/16")]);
}
