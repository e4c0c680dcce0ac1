//! A wildcard's address gets a PTR record, for which BIND rejects the subnet's reverse zone.

use maas_harness::{Need, Setup, Workspace, allow_warnings};

use crate::*;

const REFUSAL: &str = "rejects the whole reverse zone of 192.0.2.0/24";

fn record(fqdn: &str, data: &str) -> String {
    format!(
        "resource \"maas_dns_record\" \"a\" {{\n type = \"A\"\n fqdn = {fqdn:?}\n data = {data:?}\n}}\n"
    )
}

fn address(label: &str, hostname: &str, place: &str) -> String {
    format!("resource \"maas_ip_address\" {label:?} {{\n hostname = {hostname:?}\n {place}\n}}\n")
}

#[test]
fn a_wildcard_gets_no_address_in_a_subnet_with_reverse_dns() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    maas.api.post("subnets/", &[("cidr", "192.0.2.0/24")]);
    let workspace = Workspace::new(&maas);
    let (given, picked) = ("ip_address = \"192.0.2.2\"", "subnet = \"192.0.2.0/24\"");
    for (attribute, new) in [
        ("data", record("*.maas", "192.0.2.1")),
        ("hostname", address("a", "*", given)),
        ("hostname", address("a", "*", picked)),
    ] {
        let run = maas.without_writes(|| workspace.config(&new).apply());
        run.assert_errors(&[(attribute, REFUSAL)]);
    }

    workspace.config(&(record("www.maas", "192.0.2.1") + &address("a", "vip", given)));
    workspace.apply().assert_ok();
    for (attribute, renamed) in [
        ("data", record("*.maas", "192.0.2.1") + &address("a", "vip", given)),
        ("hostname", record("www.maas", "192.0.2.1") + &address("a", "*.maas", given)),
    ] {
        let run = maas.without_writes(|| workspace.config(&renamed).apply());
        run.assert_errors(&[(attribute, REFUSAL)]);
    }
}

#[test]
fn one_without_reverse_dns_works_and_is_reported_once_it_does_harm() {
    allow_warnings(&["A wildcard with addresses breaks reverse DNS"]);
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let subnet = maas.api.post("subnets/", &[("cidr", "192.0.2.0/24"), ("rdns_mode", "0")]);
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&record("*.maas", "192.0.2.1")).apply();
    run.assert_ok().check(run.warnings().is_empty(), "it does no harm");
    assert_eq!(addresses_of(&maas, "*.maas").unwrap(), ["192.0.2.1"]);

    maas.api.put(&format!("subnets/{}/", subnet["id"]), &[("rdns_mode", "2")]);
    let run = workspace.plan();
    run.assert_ok().assert_warning(REFUSAL).assert_actions(&[]);
    let run = maas.without_writes(|| workspace.config(&record("*.maas", "192.0.2.2")).apply());
    run.assert_errors(&[("data", REFUSAL)]);
    workspace.destroy().assert_ok();
    assert_eq!(addresses_of(&maas, "*.maas"), None);
}
