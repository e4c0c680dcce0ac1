//! A reserved range never comes to cover the address of a host that MAAS placed.

use maas_harness::{Maas, Setup, Value, Workspace, json, text};

const IN_USE: &str = "covers addresses in use";

fn range(extent: &str) -> String {
    format!("resource \"maas_iprange\" \"a\" {{\n subnet = \"10.20.0.0/16\"\n {extent}\n}}")
}

fn ends(start: &str, end: &str) -> String {
    format!("start_ip = {start:?}\n end_ip = {end:?}")
}

/// Deploys the first machine, and gives the address that MAAS chose.
fn deploy(maas: &Maas) -> String {
    maas.api.post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    text(&maas.api.wait_for_status(&maas.machines[0], "Deployed")["ip_addresses"][0])
}

#[test]
fn a_sized_range_grows_only_over_free_addresses() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(&range("size = 2")).apply().assert_ok();
    workspace.config(&range("size = 3")).apply().assert_ok();
    deploy(&maas);
    workspace.config(&range("size = 16"));
    maas.without_writes(|| workspace.apply()).assert_errors(&[("size", "node-0001")]);

    maas.api.post("ipaddresses/?op=reserve", &[("ip", "10.20.9.5")]);
    workspace.config(&range(&ends("10.20.9.1", "10.20.9.2"))).apply().assert_ok();
    workspace.config(&range("size = 8")).apply().assert_errors(&[("size", "10.20.9.5")]);
}

#[test]
fn ends_may_fence_in_a_static_address_but_not_an_automatic_one() {
    let maas = Setup::new().machines(1).start_sandbox();
    let (host, workspace) = (deploy(&maas), Workspace::new(&maas));
    let over_host = ends(&host, "10.20.9.9");
    let refused = |config: &str, attribute| {
        workspace.config(config);
        maas.without_writes(|| workspace.apply()).assert_errors(&[(attribute, IN_USE)]);
    };
    refused(&range(&over_host), "start_ip");

    maas.api.post("ipaddresses/?op=reserve", &[("ip", "10.20.9.5")]);
    workspace.config(&range(&ends("10.20.9.1", "10.20.9.9"))).apply().assert_ok();
    refused(&range(&over_host), "end_ip");
    workspace.destroy().assert_ok();

    workspace.provider("adopt_existing = true");
    let nested = format!("ip_ranges {{\n type = \"reserved\"\n {over_host}\n}}");
    let subnet = "resource \"maas_subnet\" \"a\" {\n cidr = \"10.20.0.0/16\"";
    refused(&format!("{subnet}\n{nested}\n}}"), "");
}

#[test]
fn a_growth_is_taken_back_if_a_host_got_there_first() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(&range("size = 2")).apply().assert_ok();
    let end = || maas.api.get("ipranges/")[0]["end_ip"].clone();
    let before = end();
    maas.sandbox().inject(json!({"fault": "hold", "method": "PUT", "path": "ipranges/"}));
    let apply = workspace.config(&range("size = 16")).spawn_apply();
    maas.sandbox().wait_until_held();
    deploy(&maas);
    maas.sandbox().control("POST", "faults/release", Value::Null);
    apply.wait().assert_errors(&[("", IN_USE)]);
    assert_eq!(end(), before);
}
