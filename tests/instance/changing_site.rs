//! The plan of a replacement judges its network by the site as that same plan leaves it.

use maas_harness::allow_warnings;

use crate::*;

const NAMED: &str = "allocate_params { hostname = \"node-0001\" }";
const SITE: &str = r#"
    resource "maas_vlan" "v" {
      fabric = "fabric-0"
      vid    = 41
      mtu    = 1500
    }
    resource "maas_subnet" "s" {
      cidr = "198.51.100.0/24"
      vlan = maas_vlan.v.id
    }
    resource "maas_iprange" "r" {
      subnet   = maas_subnet.s.id
      type     = "dynamic"
      start_ip = "198.51.100.100"
      end_ip   = "198.51.100.200"
    }
"#;
const NEW_FABRIC: &str = r#"
    resource "maas_fabric" "f" { name = "data" }
    resource "maas_vlan" "w" {
      fabric = maas_fabric.f.id
      vid    = 50
    }
    resource "maas_subnet" "t" {
      cidr = "203.0.113.0/24"
      vlan = maas_vlan.w.id
    }
"#;

fn instance(name: &str, series: &str, (vid, address): (u16, &str), more: &str) -> String {
    format!(
        r#"resource "maas_instance" "{name}" {{
          deploy_params {{ distro_series = "{series}" }}
          network = {{
            ethernets = {{ eth1 = {{}} }}
            vlans     = {{ v = {{ link = "eth1", id = {vid}, addresses = ["{address}"] }} }}
          }}
          {more}
        }}
        "#
    )
}

#[test]
fn only_a_change_that_mends_the_network_lets_a_host_go() {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = sandbox(2).start() else { return };
    let after = format!("{NAMED}\ndepends_on = [maas_iprange.r]");
    let first = instance("a", "jammy", (41, "198.51.100.10"), &after);
    let workspace = workspace(&maas, &(first.clone() + SITE));
    workspace.apply().assert_ok();
    let plan = |site: &str, place, more: &str| {
        workspace.config(&(instance("a", "noble", place, more) + site)).plan()
    };

    let typo = [("network", "VID 77")];
    plan(&SITE.replace("1500", "1600"), (77, "198.51.100.10"), &after).assert_errors(&typo);
    plan(&(SITE.to_owned() + NEW_FABRIC), (77, "203.0.113.10"), NAMED).assert_errors(&typo);
    let gone = [("network", "No subnet in MAAS has 198.51.100.10.\n")];
    plan(&SITE.replace("198.51.100", "192.0.2"), (41, "198.51.100.10"), &after)
        .assert_errors(&gone);
    plan("", (41, "198.51.100.10"), NAMED).assert_errors(&gone);
    plan(SITE, (41, "198.51.100.120"), &after).assert_errors(&[("network", "dynamic range")]);
    plan(&SITE.replace("100.100", "100.150"), (41, "198.51.100.120"), &after).assert_ok();
    plan(&SITE.replace("= 41", "= 43"), (43, "198.51.100.10"), &after).assert_ok();

    // A new instance releases nothing, and its subnet may come from elsewhere.
    let new = instance("b", "jammy", (41, "192.0.2.10"), "depends_on = [maas_instance.a]");
    workspace.config(&(first + SITE + &new)).plan().assert_ok();

    // Nothing orders this instance after its subnet, which is made only once the host is released.
    plan(&(SITE.to_owned() + NEW_FABRIC), (50, "203.0.113.10"), NAMED).assert_ok();
    maas.sandbox()
        .inject(json!({"fault": "hold", "when": "before", "method": "POST", "path": "subnets/"}));
    let applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    maas.api.wait_for_status(&maas.machines[0], "Ready");
    maas.sandbox().clear_faults();
    applying.wait().assert_ok();
    assert_eq!(workspace.state()["maas_instance.a"]["ip_address"], "203.0.113.10");
}

#[test]
fn former_members_of_a_bond_are_up_again() {
    let Some(maas) = sandbox(1).start() else { return };
    let modes = || {
        let machine = maas.api.machine("node-0001");
        let modes =
            |nic: &Value| Vec::from_iter(items(&nic["links"]).iter().map(|it| text(&it["mode"])));
        Vec::from_iter(items(&machine["interface_set"]).iter().flat_map(modes))
    };
    assert_eq!(modes(), ["auto", "link_up", "link_up"]);
    let bonded = r#"resource "maas_instance" "a" {
      network = {
        ethernets = { eth1 = {}, eth2 = {} }
        bonds     = { bond0 = { interfaces = ["eth1", "eth2"], addresses = ["10.20.9.1"] } }
      }
    }"#;
    let workspace = workspace(&maas, bonded);
    workspace.apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(modes(), ["auto", "link_up", "link_up"]);
}
