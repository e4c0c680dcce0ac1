//! Before 3.7, BIND learns of most records only when MAAS reloads its zones.

use maas_harness::{Setup, Signal, Workspace, json};

use crate::*;

fn text_record(data: &str) -> String {
    format!(
        "resource \"maas_dns_record\" \"a\" {{\ntype = \"TXT\"\nfqdn = \"a.maas\"\ndata = \"{data}\"\n}}"
    )
}

fn is_stale(maas: &Maas) -> bool {
    maas.sandbox().control("GET", "bind", Value::Null)["stale"] == true
}

#[test]
fn each_change_is_served_and_leaves_nothing_behind() {
    let maas = Setup::new().version("3.4").start_simulator();
    maas.api.put("domains/0/", &[("ttl", "77")]);
    maas.api.post("dnsresources/", &[("fqdn", "theirs.maas")]);
    let workspace = Workspace::new(&maas);
    for config in [text_record("one"), text_record("two"), String::new()] {
        workspace.config(&config).apply().assert_ok();
        assert!(!is_stale(&maas), "{config}");
    }
    assert!(!maas.api.get("dnsresources/").to_string().contains("tf-reload"));
    assert_eq!(maas.api.get("domains/0/")["ttl"], 77);
    assert_eq!(maas.api.records(), [""; 0]);
}

#[test]
fn the_next_apply_publishes_what_a_killed_one_wrote() {
    let maas = Setup::new().version("3.4").start_simulator();
    let workspace = Workspace::new(&maas);
    workspace.config(&text_record("one")).apply().assert_ok();
    let rule = json!({"fault": "hold", "method": "PUT", "path": "dnsresourcerecords"});
    maas.sandbox().inject(rule);
    let mut running = workspace.config(&text_record("two")).spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    // Somebody else's change uses up the reload that the run had asked for.
    maas.api.post("dnsresources/", &[("fqdn", "theirs.maas")]);
    maas.sandbox().clear_faults();
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert!(is_stale(&maas));
    let more = text_record("two") + "\nresource \"maas_zone\" \"z\" { name = \"z\" }";
    workspace.config(&more).apply().assert_ok();
    assert!(!is_stale(&maas));
}
