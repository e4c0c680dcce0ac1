//! No address goes unless the plan shows it, and one that stays keeps its names.

use maas_harness::{EDIT_WINDOW, allow_warnings};

use crate::*;

const BARE: &str = "ethernets = { eth1 = {} }";

#[test]
fn an_address_that_the_plan_did_not_show_stays() {
    let maas = one_machine();
    let workspace = workspace(&maas, &network(BARE));
    workspace.save_plan().assert_ok();
    link(&maas, "eth1", "10.20.0.0/16", "10.20.9.1");
    maas.without_writes(|| workspace.apply_saved())
        .assert_errors(&[("", "removes")])
        .assert_warning("plan again");

    let late = "resource \"terraform_data\" \"name\" { input = \"node-0001\" }\n";
    let unknown = network(BARE).replace("\"node-0001\"", "terraform_data.name.output");
    workspace.config(&(unknown + late));
    maas.without_writes(|| workspace.apply()).assert_errors(&[("", "removes")]);

    // The next plan knows the machine.
    workspace.save_plan().assert_ok();
    assert_eq!(planned(&workspace)["removes"], json!(["10.20.9.1"]));
    workspace.apply_saved().assert_ok();
    assert_eq!(addresses(&maas, "eth1"), [""; 0]);

    // The replacement's destroy gives the address back, and its create takes it again.
    workspace.run(&["apply", "-json", "-auto-approve", &format!("-replace={ADDRESS}")]).assert_ok();
    assert_eq!(addresses(&maas, "eth1"), [""; 0]);

    link(&maas, "eth2", "10.20.0.0/16", "10.20.9.2");
    workspace.config(&network("ethernets = { eth1 = {}, eth2 = {} }")).save_plan().assert_ok();
    assert_eq!(planned(&workspace)["removes"], json!(["10.20.9.2"]));
    workspace.apply_saved().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(
        [addresses(&maas, "eth1"), addresses(&maas, "eth2")],
        [["10.20.9.1"], ["10.20.9.2"]]
    );
}

#[test]
fn an_address_moves_to_a_bridge_on_a_bond_with_its_dns_name() {
    let maas = one_machine();
    link(&maas, "eth1", "10.20.0.0/16", "10.20.9.1");
    maas.api.post("dnsresources/", &[("fqdn", "www.maas"), ("ip_addresses", "10.20.9.1")]);
    let config = network(
        r#"ethernets = { eth1 = {}, eth2 = {} }
        bonds     = { bond0 = { interfaces = ["eth1", "eth2"] } }
        bridges   = { br0 = { interfaces = ["bond0"], addresses = ["10.20.9.1"] } }"#,
    );
    let workspace = workspace(&maas, &config);
    workspace.apply().assert_ok();
    assert_eq!(workspace.state()[ADDRESS]["removes"], json!([]));
    assert_eq!(addresses(&maas, "br0"), ["10.20.9.1"]);
    assert_eq!(maas.api.get("dnsresources/")[0]["ip_addresses"][0]["ip"], "10.20.9.1");
}

#[test]
fn destroy_does_without_an_address_that_has_gone_to_somebody_else() {
    let maas = one_machine();
    link(&maas, "eth1", "10.20.0.0/16", "10.20.9.1");
    link(&maas, "eth1", "10.20.0.0/16", "10.20.9.2");
    let workspace = workspace(&maas, &network(BARE));
    workspace.apply().assert_ok();
    maas.api.post("ipaddresses/?op=reserve", &[("ip", "10.20.9.1")]);
    workspace.destroy().assert_ok().assert_warning("had 10.20.9.1");
    assert_eq!(addresses(&maas, "eth1"), ["10.20.9.2"]);
}

#[test]
fn a_running_host_keeps_its_auto_address() {
    allow_warnings(&[
        "The host would lose an address that it uses",
        "Invalid network",
        EDIT_WINDOW,
    ]);
    let maas = one_machine();
    deploy(&maas, &maas.machines[0]);
    let address = addresses(&maas, "eth0").remove(0);
    let workspace =
        workspace(&maas, &network("ethernets = { eth0 = { auto = [\"10.20.0.0/16\"] } }"));
    workspace.apply().assert_ok();
    let bridged = |links: &str| {
        network(&format!(
            "ethernets = {{ eth0 = {{}} }}\nbridges = {{ br0 = {{ interfaces = [\"eth0\"], {links} }} }}"
        ))
    };
    workspace.config(&bridged("auto = [\"10.20.0.0/16\"]"));
    maas.without_writes(|| workspace.apply())
        .assert_warning(&address)
        .assert_errors(&[("", "list it in the `addresses` of br0")]);
    workspace.config(&bridged("addresses = [\"10.20.0.0\"]"));
    maas.without_writes(|| workspace.apply()).assert_errors(&[("", "network or broadcast")]);
    workspace.config(&bridged(&format!("addresses = [{address:?}]"))).apply().assert_ok();
    assert_eq!(addresses(&maas, "br0"), [address]);
}
