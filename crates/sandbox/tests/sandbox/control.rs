//! The logs, the settings and the hosts behind the BMCs.

use serde_json::json;

use crate::support::{Sandbox, column};

#[test]
fn logs_requests_with_their_cost_but_without_form_values() {
    let sandbox = Sandbox::start("--machines 3");
    let id = sandbox.machine(1);
    sandbox.control("DELETE requests");
    let size = sandbox.call("GET machines/?zone=zone-a&zone=zone-b").text.len();
    sandbox.ok(&format!("PUT machines/{id}/ power_parameters_power_pass=canary"));
    sandbox.refused(&format!("POST machines/{id}/op-mark_fixed"), 409, "non-broken");

    let log = sandbox.control("GET requests");
    assert_eq!(column(&log, "cost_ms"), json!([350.0 + 2.0 * 32.0, 1200.0, 270.0]));
    assert_eq!(column(&log, "status"), json!([200, 200, 409]));
    assert_eq!(column(&log, "op"), json!([null, null, "mark_fixed"]));
    assert_eq!(
        (&log[0]["query"], &log[0]["bytes"]),
        (&json!("zone=zone-a&zone=zone-b"), &json!(size))
    );
    assert_eq!(log[1]["fields"], json!(["power_parameters_power_pass"]));
    assert_eq!(log[2]["path"], format!("machines/{id}/"));
    assert!(!log.to_string().contains("canary"));
    let stats = sandbox.control("GET stats");
    assert_eq!([&stats["requests"], &stats["writes"], &stats["peak_in_flight"]], [3, 2, 1]);
}

#[test]
fn a_reset_brings_back_the_same_machines_under_the_same_keys() {
    let sandbox = Sandbox::start("--machines 2");
    let before = sandbox.each("GET machines/", "system_id");
    sandbox.ok(&format!("DELETE machines/{}/", sandbox.machine(1)));
    sandbox.control(r#"POST faults {"fault": "drop"}"#);
    sandbox.control("POST reset");
    assert_eq!(sandbox.each("GET machines/", "system_id"), before);
}

#[test]
fn every_reset_after_a_snapshot_returns_to_it() {
    let sandbox = Sandbox::start("--machines 3");
    sandbox.ok(&format!("DELETE machines/{}/", sandbox.machine(1)));
    sandbox.control("POST snapshot");
    let before = sandbox.each("GET machines/", "system_id");
    for _ in 0..2 {
        sandbox.ok(&format!("DELETE machines/{}/", sandbox.machine(2)));
        sandbox.control("POST reset");
        assert_eq!(sandbox.each("GET machines/", "system_id"), before);
    }
}

#[test]
fn a_clock_that_is_ahead_makes_timestamps_stale() {
    let sandbox = Sandbox::start("");
    sandbox.control(r#"POST settings {"clock_offset": 3600}"#);
    let reply = sandbox.call("GET fabrics/");
    assert!(reply.status == 401 && reply.text.contains("Expired timestamp"), "{reply:?}");
    let date = httpdate::parse_http_date(reply.header("date")).unwrap();
    assert!(date.duration_since(std::time::SystemTime::now()).unwrap().as_secs() > 3000);
}

#[test]
fn auto_hardware_finishes_a_deployment_but_not_a_test() {
    let sandbox = Sandbox::start("--machines 2 --hardware manual");
    let (first, second) = (sandbox.machine(1), sandbox.deployed(2));
    sandbox.ok(&format!("POST machines/{first}/?op=deploy user_data=aGk="));
    sandbox.ok(&format!("POST machines/{second}/?op=test"));
    assert_eq!(sandbox.each("GET machines/", "status_name"), json!(["Deploying", "Testing"]));
    sandbox.control(r#"POST settings {"hardware": "auto", "hardware_millis": 0}"#);
    assert_eq!(sandbox.each("GET machines/", "status_name"), json!(["Deployed", "Testing"]));
    assert_eq!(sandbox.control(&format!("GET machines/{first}"))["user_data"], "aGk=");
}

#[test]
fn a_test_can_change_the_host_behind_a_machine() {
    let sandbox = Sandbox::start("--machines 1");
    let id = sandbox.machine(1);
    let query = format!("GET machines/{id}/?op=query_power_state");
    sandbox.control(&format!(
        r#"POST machines/{id} {{"power": "on", "composed": true, "extra": {{"odd": [1]}}}}"#
    ));
    let machine = sandbox.ok(&format!("GET machines/{id}/"));
    assert_eq!((&machine["power_state"], &machine["odd"]), (&json!("off"), &json!([1])));
    assert!(machine["pod"].is_object());
    assert_eq!(sandbox.ok(&query)["state"], "on");

    sandbox.control(&format!(r#"POST machines/{id} {{"bmc_reachable": false}}"#));
    sandbox.refused(&query, 500, "exit status 1");
    assert_eq!(sandbox.control("GET power-log"), json!([]));
}

#[test]
fn real_latency_serves_one_request_at_a_time() {
    let sandbox = Sandbox::start("--latency real");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| sandbox.ok("GET fabrics/"));
        }
    });
    let log = sandbox.control("GET requests");
    let times = |key| log.as_array().unwrap().iter().map(move |entry| entry[key].as_f64().unwrap());
    let span = times("end_ms").fold(0.0, f64::max) - times("start_ms").fold(f64::MAX, f64::min);
    assert!(span >= times("cost_ms").sum(), "{log}");
}

#[test]
fn refuses_what_it_cannot_carry_out() {
    let sandbox = Sandbox::start("--machines 1");
    for (line, status) in [
        (&*format!("POST hardware/{}/deployed", sandbox.machine(1)), 409),
        ("POST hardware/nosuch/deployed", 404),
        ("POST hardware/rack-1/sees-vlan/9", 404),
        (r#"POST settings {"hardwear": "auto"}"#, 400),
        (r#"POST faults {"fault": "status"}"#, 400),
        (r#"POST faults {"fault": "drop", "probability": 2}"#, 400),
        ("GET nosuch", 404),
    ] {
        assert_eq!(sandbox.try_control(line).status, status, "{line}");
    }
}
