//! The files that release 0.1.0 left in `recovery_dir`.

use std::hash::{Hash, Hasher};

use maas_harness::{Maas, Workspace, allow_warnings, items, json};

use crate::{BRIDGE, assert_no_files, bmc, in_use, seeded, with_a_running_host};

fn digest(value: impl Hash) -> String {
    let mut hasher = siphasher::sip::SipHasher13::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn workspace<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    workspace.provider("edit_deployed_machines = true\nrecovery_dir = \"recovery\"").config(config);
    workspace
}

#[track_caller]
fn assert_nothing_left(workspace: &Workspace) {
    assert_eq!(workspace.dir().join("recovery").read_dir().unwrap().count(), 0);
    assert_no_files(workspace.maas);
}

#[test]
fn its_open_window_is_closed() {
    allow_warnings(&["A killed run left an edit window open"]);
    let maas = with_a_running_host();
    let (id, before) = (&maas.machines[0], bmc(&maas));
    let (path, tag, machine) =
        (format!("machines/{id}/"), format!("tf-edit-{id}"), maas.api.machine(id));
    let marker = json!({"run": "1", "computer": "c", "expires": 99_999_999_999_u64, "before": {
        "owner": "admin", "osystem": machine["osystem"], "distro_series": machine["distro_series"],
        "hwe_kernel": machine["hwe_kernel"], "power_type": "ipmi",
    }});
    let comment = format!("Edit window of terraform-provider-maas. {marker}");
    maas.api.post("tags/", &[("name", &tag), ("comment", &comment)]);
    maas.api.post(&format!("tags/{tag}/?op=update_nodes"), &[("add", id)]);
    maas.api.put(&path, &[("power_type", "manual")]);
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    maas.api.post(&format!("{path}?op=test"), &[]);

    let workspace = workspace(&maas, BRIDGE);
    let url = maas.api.url.replace(':', "%3A").replace('/', "%2F");
    let file =
        json!({"run": "1", "power": {"power_type": "ipmi", "parameters": before}, "creating": []});
    workspace.write(&format!("recovery/{id}@{url}.json"), format!("{file:#}"));
    workspace.write(&format!("recovery/{id}@{url}.lock"), "");
    workspace.apply().assert_ok();
    assert_eq!((bmc(&maas), maas.sandbox().power_log()), (before, Vec::new()));
    assert_eq!(maas.api.machine(id)["status_name"], "Deployed");
    assert_nothing_left(&workspace);
}

#[test]
fn its_loan_is_repaid_by_the_last_whole_line() {
    allow_warnings(&["A DNS name may lack an address"]);
    let maas = seeded(1);
    let name =
        maas.api.post("dnsresources/", &[("fqdn", "web.maas"), ("ip_addresses", "10.20.9.2")]);
    let workspace = workspace(&maas, "resource \"maas_zone\" \"z\" { name = \"z\" }");
    let loans = json!([{"id": name["id"], "fqdn": "web.maas", "addresses": ["10.20.9.1"]}]);
    let file = format!("recovery/handover-{}-1.jsonl", digest(maas.api.url.as_str()));
    workspace.write(&file, format!("\n[]\n{loans}\n[{{\"id\":"));
    workspace.apply().assert_ok();
    assert_eq!(items(&maas.api.get("dnsresources/")[0]["ip_addresses"]).len(), 2);
    assert_nothing_left(&workspace);
}

#[test]
fn its_allocation_goes_to_the_same_instance() {
    allow_warnings(&["A killed run left a machine allocated"]);
    let maas = seeded(2);
    maas.api.post("machines/?op=allocate", &[("agent_name", "tf-1")]);
    let (left, workspace) = (in_use(&maas), workspace(&maas, crate::INSTANCE));
    let place = (Some(workspace.dir().canonicalize().unwrap()), "default");
    let arguments = ["null", "null", "[]", "[]", "[]"].map(String::from);
    let (url, place, arguments) = (digest(maas.api.url.as_str()), digest(place), digest(arguments));
    let began = json!({"secs_since_epoch": 1, "nanos_since_epoch": 0});
    let record = json!({"agent_name": "tf-1", "began": began, "originals": {}});
    workspace.write(
        &format!("recovery/allocation-{url}-{place}-{arguments}-1.jsonl"),
        format!("\n{record}"),
    );
    workspace.apply().assert_ok();
    assert_eq!(in_use(&maas), left);
    assert_nothing_left(&workspace);
}
