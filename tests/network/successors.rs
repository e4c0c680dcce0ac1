//! The default domain and DHCP pass from a resource that goes to one that comes.

use maas_harness::{Maas, Setup, Workspace, allow_warnings, items, json, text};

fn default_domain(maas: &Maas) -> String {
    let domains = maas.api.get("domains/");
    text(&items(&domains).iter().find(|it| it["is_default"] == true).unwrap()["name"])
}

#[test]
fn a_new_default_domain_outlasts_the_destroy_of_the_old() {
    allow_warnings(&["The default domain changes"]);
    let maas = Setup::new().machines(2).start_sandbox();
    let workspace = Workspace::new(&maas);
    for name in ["a", "b", "c", "d", "e", "f"] {
        let arguments = format!("name = \"{name}.example\"\nis_default = true");
        workspace.config(&format!("resource \"maas_dns_domain\" \"{name}\" {{\n{arguments}\n}}"));
        workspace.apply().assert_ok();
        assert_eq!(default_domain(&maas), format!("{name}.example"));
    }
    workspace.destroy().assert_ok();
    assert_eq!((default_domain(&maas), maas.api.get("files/")), ("maas".into(), json!([])));
}

const UNTAGGED: &str = "fabrics/0/vlans/0/";
const VLAN: &str = "resource \"maas_vlan\" \"a\" {\nfabric = 0\nvid = 0\ndhcp_on = true\n}\n";
const DHCP: &str = "resource \"maas_vlan_dhcp\" \"a\" {\nfabric = 0\nvlan = 0\nprimary_rack_controller = \"rack-1\"\n}\n";

fn with_dynamic_range() -> Maas {
    let maas = Setup::new().machines(1).start_sandbox();
    let range = [("type", "dynamic"), ("start_ip", "10.20.7.10"), ("end_ip", "10.20.7.19")];
    maas.api.post("ipranges/", &range);
    maas
}

#[track_caller]
fn assert_served_until_destroy(workspace: &Workspace) {
    let api = &workspace.maas.api;
    assert_eq!(api.get(UNTAGGED)["dhcp_on"], true);
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!((&api.get(UNTAGGED)["dhcp_on"], api.get("files/")), (&json!(false), json!([])));
}

#[test]
fn dhcp_moves_from_the_vlan_to_its_own_resource() {
    allow_warnings(&["This takes over maas_vlan"]);
    let import = "import {\nto = maas_vlan_dhcp.a\nid = \"0/0\"\n}";
    for (provider, block) in [("", import), ("adopt_existing = true", "")] {
        let maas = with_dynamic_range();
        let rack = text(&maas.api.get("rackcontrollers/")[0]["system_id"]);
        maas.api.put(UNTAGGED, &[("primary_rack", &rack)]);
        let workspace = Workspace::new(&maas);
        workspace.provider(provider).config(VLAN).apply().assert_ok();
        workspace.config(&[DHCP, block].concat()).apply().assert_ok();
        assert_served_until_destroy(&workspace);
    }
}

#[test]
fn dhcp_moves_from_its_own_resource_to_the_vlan() {
    for parallelism in ["-parallelism=1", "-parallelism=10"] {
        let maas = with_dynamic_range();
        let workspace = Workspace::new(&maas);
        workspace.config(DHCP).apply().assert_ok();
        workspace.config(VLAN).run(&["apply", "-json", "-auto-approve", parallelism]).assert_ok();
        assert_served_until_destroy(&workspace);
    }
}
