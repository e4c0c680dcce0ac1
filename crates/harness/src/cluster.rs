//! `examples/cluster`, as its demo and the tests run it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};

use crate::{Api, Maas, Need, Setup, Workspace, items, json, text};

pub const DOMAIN: &str = "demo.example.test";
/// One VM is on the machines' subnet, at the address that MAAS would otherwise pick first.
pub const VMS: [(&str, &str); 2] = [("vm-0", "10.20.0.2"), ("vm-1", "192.0.2.201")];
/// A secret that tests search for: it must reach the nodes, and not the state.
pub const JOIN_TOKEN: &str = "canary-join-9Kd3";

/// Exactly as many machines as the example takes.
pub fn setup() -> Setup {
    Setup::new().needs(Need::Seed).machines(7)
}

/// A copy of the example, with the VMs and user data set.
pub fn workspace(maas: &Maas) -> Workspace<'_> {
    let workspace = Workspace::copy_of(maas, "examples/cluster");
    configure(&workspace, false);
    workspace
}

pub fn configure(workspace: &Workspace, bootstrap_complete: bool) {
    let join = format!("#cloud-config\nruncmd: [[echo, {JOIN_TOKEN}]]\n");
    workspace.variables(json!({
        "vm_compute_addresses": BTreeMap::from(VMS),
        "user_data": {"control-plane": join, "compute": join},
        "bootstrap_complete": bootstrap_complete,
    }));
}

/// Each FQDN's addresses, separated by spaces. An alias within its domain has its target's.
/// Names that start with an underscore, such as the lists of backends, have none and are left out.
pub fn dns(api: &Api) -> BTreeMap<String, String> {
    let entry = |record: &crate::Value| {
        let addresses = items(&record["ip_addresses"]).iter().map(|address| text(&address["ip"]));
        (text(&record["fqdn"]), addresses.collect::<Vec<_>>().join(" "))
    };
    let mut names: BTreeMap<_, _> = items(&api.get("dnsresources/")).iter().map(entry).collect();
    names.retain(|fqdn, _| !fqdn.starts_with('_'));
    for alias in items(&api.get("dnsresourcerecords/?rrtype=CNAME")) {
        let fqdn = text(&alias["fqdn"]);
        let domain = fqdn.split_once('.').map_or("", |(_, domain)| domain);
        let addresses = names.get(&format!("{}.{domain}", text(&alias["rrdata"])));
        names.insert(fqdn.clone(), addresses.cloned().unwrap_or_default());
    }
    names
}

/// The addresses that an HAProxy configuration sends a port to, sorted.
pub fn backends(config: &str, port: u16) -> Vec<String> {
    let servers = config.lines().filter_map(|line| line.trim().strip_prefix("server "));
    let hosts =
        servers.filter_map(|line| line.split(' ').nth(1)?.strip_suffix(&format!(":{port}")));
    let mut addresses: Vec<String> = hosts.map(str::to_owned).collect();
    addresses.sort();
    addresses
}

/// The addresses that DNS lists for the load balancer's pool `api` or `ingress`, sorted.
pub fn listed_backends(api: &Api, pool: &str) -> Vec<String> {
    let (records, name) = (api.get("dnsresourcerecords/?rrtype=TXT"), format!("_{pool}-backends."));
    let record = items(&records).iter().find(|record| text(&record["fqdn"]).starts_with(&name));
    let data = text(&record.expect("a list of backends")["rrdata"]).replace("\" \"", "");
    data.trim_matches('"').split(' ').skip(1).map(str::to_owned).collect()
}

/// The system ids of the machines whose status, owner or power changed since the logs were cleared.
pub fn touched(maas: &Maas) -> Vec<String> {
    let statuses = maas.sandbox().status_log().into_iter().map(|change| change.system_id);
    let power = maas.sandbox().power_log().into_iter().map(|action| action.system_id);
    let mut ids: Vec<String> = statuses.chain(power).collect();
    ids.sort();
    ids.dedup();
    ids
}

/// What a machine's cloud-init gets.
pub fn user_data(maas: &Maas, machine: &str) -> String {
    let route = format!("machines/{}", text(&maas.api.machine(machine)["system_id"]));
    decoded(&maas.sandbox().control("GET", &route, crate::Value::Null)["user_data"])
}

/// The text in a base64 string.
pub fn decoded(encoded: &crate::Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(encoded)).expect("base64")).expect("text")
}
