//! Sequences on machines that the recordings do not have.

use serde_json::{Value, json};

use crate::support::{Sandbox, VERSIONS, column};

fn start(version: &str, machines: u32) -> Sandbox {
    Sandbox::start(&format!("--maas-version {version} --machines {machines} --hardware manual"))
}

fn act(sandbox: &Sandbox, id: &str, operations: &[&str]) -> Value {
    for operation in operations {
        sandbox.ok(&format!("POST machines/{id}/?op={operation}"));
    }
    sandbox.ok(&format!("GET machines/{id}/"))
}

fn power_actions(sandbox: &Sandbox) -> Value {
    column(&sandbox.control("GET power-log"), "action")
}

#[test]
fn the_testing_window_is_harmless_and_repeatable() {
    for version in VERSIONS {
        let sandbox = start(version, 1);
        let id = sandbox.deployed(1);
        let addresses = act(&sandbox, &id, &[])["ip_addresses"].clone();
        sandbox.ok(&format!("PUT machines/{id}/ power_type=manual"));
        for _ in 0..2 {
            let machine = act(&sandbox, &id, &["test", "mark_broken", "mark_fixed"]);
            assert_eq!(machine["owner"].is_null(), version == "3.4");
            assert_eq!(machine["ip_addresses"], addresses);
        }
        assert_eq!(power_actions(&sandbox), json!([]));
        let statuses =
            column(&sandbox.control(&format!("GET status-log?system_id={id}")), "status");
        assert_eq!(statuses, json!([["Testing", "Broken", "Deployed"]; 2].concat()));
    }
}

#[test]
fn the_power_log_shows_what_each_shortcut_does_to_a_running_host() {
    for version in VERSIONS {
        let sandbox = start(version, 4);
        for (number, operations, actions) in [
            (1, ["mark_broken"].as_slice(), json!(["off"])),
            (2, &["test", "abort"], json!(["cycle", "off"])),
            (3, &["release"], json!(["off"])),
            (4, &["release erase=true"], json!(["cycle"])),
        ] {
            act(&sandbox, &sandbox.deployed(number), operations);
            assert_eq!(power_actions(&sandbox), actions, "{operations:?} on {version}");
        }
    }
}

#[test]
fn a_test_of_a_broken_machine_makes_it_forget_that_it_was_deployed() {
    let sandbox = start("3.7", 1);
    let id = sandbox.deployed(1);
    sandbox.ok(&format!("PUT machines/{id}/ power_type=manual"));
    let machine = act(&sandbox, &id, &["test", "mark_broken", "test", "mark_broken", "mark_fixed"]);
    assert_eq!((&machine["status_name"], &machine["owner"]), (&json!("Ready"), &Value::Null));
}

#[test]
fn a_dead_bmc_puts_the_status_back_but_not_the_rest() {
    let sandbox = start("3.7", 2);
    let (running, ready) = (sandbox.deployed(1), sandbox.machine(2));
    for (id, operation, status, words) in
        [(&running, "release", 500, "exit status 1"), (&ready, "deploy", 503, "BMC")]
    {
        sandbox.control(&format!(r#"POST machines/{id} {{"bmc_reachable": false}}"#));
        sandbox.refused(&format!("POST machines/{id}/?op={operation}"), status, words);
    }
    assert_eq!(sandbox.each("GET machines/", "status_name"), json!(["Deployed", "Allocated"]));
    assert_eq!(sandbox.each("GET machines/", "osystem"), json!(["", "ubuntu"]));
    assert_eq!(sandbox.each("GET machines/", "ip_addresses"), json!([["10.20.0.2"], []]));
    assert_eq!(power_actions(&sandbox), json!([]));
}

#[test]
fn a_refused_request_leaves_no_trace() {
    let sandbox = start("3.7", 1);
    let id = sandbox.machine(1);
    let before = sandbox.ok("GET machines/");
    sandbox.control("DELETE status-log");
    sandbox.refused(&format!("POST machines/{id}/?op=deploy hwe_kernel=nosuch"), 400, "hwe_kernel");
    // `force` drops the links before the address turns out to be taken.
    let link = "op=link_subnet mode=STATIC subnet=10.250.0.0/24 ip_address=10.250.0.2 force=true";
    sandbox.refused(&format!("POST nodes/{id}/interfaces/eth0/?{link}"), 404, "already in use");
    sandbox.refused("POST ipaddresses/?op=reserve ip=10.20.0.9 hostname=a.nosuch", 404, "Domain");
    assert_eq!(sandbox.ok("GET machines/"), before);
    assert_eq!(sandbox.ok("GET ipaddresses/"), json!([]));
    assert_eq!(sandbox.control("GET status-log"), json!([]));
}

#[test]
fn filters_and_constraints_select_machines() {
    let sandbox = start("3.7", 4);
    let (first, last) = (sandbox.deployed(1), sandbox.machine(4));
    sandbox.ok(&format!("PUT machines/{last}/ cpu_count=2"));
    let vlan = sandbox.id("GET fabrics/0/vlans/0/");
    for (query, numbers) in [
        ("not_status=deployed", [2, 3, 4].as_slice()),
        (&format!("id={last}&id={first}&id=nosuch"), &[1, 4]),
        (&format!("id={first}&id={last}&not_status=ready"), &[1]),
        ("zone=zone-a&not_owner=admin", &[4]),
        ("mac_address=52:54:01:00:03:02", &[3]),
        ("mac_address=52-54-01-00-03-02", &[]),
        (&format!("vlans=id:{vlan}&subnets=cidr:10.20.0.0/16&not_tags=nosuch"), &[1, 2, 3, 4]),
        ("subnets=10.250.0.0/24", &[]),
    ] {
        let names: Value = numbers.iter().map(|number| format!("node-{number:04}")).collect();
        assert_eq!(sandbox.each(&format!("GET machines/?{query}"), "hostname"), names, "{query}");
    }
    sandbox.refused("GET machines/?vlans=id:9", 400, "No matching VLANs");

    let allocate = "POST machines/?op=allocate";
    assert_eq!(sandbox.id(&format!("{allocate} storage=root:50(ssd),100")), last, "smallest first");
    sandbox.refused(&format!("{allocate} storage=50,50,50"), 409, "No available machine");
    assert_eq!(sandbox.ok(&format!("{allocate} not_in_zone=zone-b"))["hostname"], "node-0003");
}

#[test]
fn a_cached_machine_shows_changes_to_what_it_embeds() {
    let sandbox = start("3.7", 1);
    let read = format!("GET machines/{}/", sandbox.machine(1));
    sandbox.ok("PUT fabrics/0/vlans/0/ mtu=9000");
    assert_eq!(sandbox.ok(&read)["boot_interface"]["effective_mtu"], 9000);
    sandbox.ok("PUT domains/0/ name=lab");
    assert_eq!(sandbox.ok(&read)["fqdn"], "node-0001.lab");
}

#[test]
fn a_bmc_is_unique_unless_it_is_a_chassis() {
    let sandbox = start("3.7", 2);
    let [first, second] = [1, 2].map(|number| format!("machines/{}/", sandbox.machine(number)));
    let duplicate =
        sandbox.call(&format!("PUT {second} power_parameters_power_address=10.254.0.71"));
    assert_eq!((duplicate.status, duplicate.header("retry-after")), (409, "5"));

    let redfish =
        "power_type=redfish power_parameters_power_address=192.0.2.1 power_parameters_power_pass";
    sandbox.ok(&format!("PUT {first} {redfish}=first"));
    sandbox.ok(&format!("PUT {second} {redfish}=second"));
    assert_eq!(sandbox.ok(&format!("GET {second}?op=power_parameters"))["power_pass"], "first");
    assert_eq!(sandbox.ok(&format!("PUT {second} power_type="))["power_type"], "");
}

#[test]
fn on_3_4_a_registered_host_needs_an_os_and_a_link_to_be_powered_on() {
    let sandbox = start("3.4", 0);
    let power = "power_type=ipmi power_parameters_power_address=192.0.2.1";
    let id = sandbox.id(&format!(
        "POST machines/ deployed=true architecture=amd64 mac_addresses=02:00:00:00:00:01 {power}"
    ));
    let power_on = format!("POST machines/{id}/?op=power_on");
    sandbox.refused(&power_on, 400, "Ephemeral deployments");
    sandbox.ok(&format!("PUT machines/{id}/ osystem=ubuntu distro_series=jammy"));
    sandbox.refused(&power_on, 400, "must be configured to use a network");
}

#[test]
fn a_failure_leaves_its_reason_among_the_events() {
    let sandbox = start("3.7", 2);
    let id = sandbox.machine(1);
    sandbox.deployed(2);
    act(&sandbox, &id, &["deploy"]);
    sandbox.control(&format!("POST hardware/{id}/failed-deployment"));
    let events = &sandbox.ok(&format!("GET events/?op=query&id={id}"))["events"];
    assert_eq!(
        column(events, "type"),
        json!(["Failed deployment", "Marking node failed", "Deploying"])
    );
    let next =
        sandbox.ok(&format!("GET events/?op=query&id={id}&limit=1&after={}", events[2]["id"]));
    assert_eq!(next["events"], json!([events[1]]));
}

#[test]
fn rescue_mode_returns_to_the_status_before_it() {
    let sandbox = start("3.7", 1);
    let id = sandbox.deployed(1);
    act(&sandbox, &id, &["rescue_mode"]);
    sandbox.control(&format!("POST hardware/{id}/rescued"));
    sandbox.refused(&format!("POST machines/{id}/?op=release"), 409, "Rescue mode");
    act(&sandbox, &id, &["exit_rescue_mode"]);
    assert_eq!(sandbox.ok(&format!("GET machines/{id}/"))["status_name"], "Deployed");
}

#[test]
fn a_setting_forces_the_erase_on_release() {
    let sandbox = start("3.7", 1);
    sandbox.ok("POST maas/?op=set_config name=enable_disk_erasing_on_release value=true");
    assert_eq!(act(&sandbox, &sandbox.deployed(1), &["release"])["status_name"], "Disk erasing");
}
