//! Injected faults: what the client sees, and whether the request took effect.

use std::net::TcpStream;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Sandbox, column};

fn inject(sandbox: &Sandbox, rule: Value) {
    sandbox.control(&format!("POST faults {rule}"));
}

fn has_tag(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.call(&format!("GET tags/{name}/")).status == 200
}

#[test]
fn a_fault_strikes_before_or_after_the_commit() {
    let sandbox = Sandbox::start("");
    // Each rule with the status and header that the client sees, if it gets a whole reply.
    let cases = [
        (json!({"fault": "drop"}), None),
        (json!({"fault": "status", "status": 409}), Some((409, "retry-after", "5"))),
        (json!({"fault": "status", "status": 500}), Some((500, "content-type", "text/plain"))),
        (json!({"fault": "status", "status": 502}), Some((502, "content-type", "text/html"))),
        (
            json!({"fault": "status", "status": 503, "retry_after": 1}),
            Some((503, "retry-after", "1")),
        ),
        (json!({"fault": "html"}), Some((200, "content-type", "text/html"))),
        (json!({"fault": "redirect", "location": "/x"}), Some((301, "location", "/x"))),
    ];
    for (index, (mut rule, seen)) in cases.into_iter().enumerate() {
        for when in ["before", "after"] {
            rule["when"] = when.into();
            inject(&sandbox, rule.clone());
            let reply = sandbox.try_as("admin", &format!("POST tags/ name={when}{index}")).ok();
            let header = seen.map_or("", |(_, header, _)| header);
            assert_eq!(
                reply.as_ref().map(|r| (r.status, header, r.header(header))),
                seen,
                "{rule}"
            );
            assert_eq!(has_tag(&sandbox, &format!("{when}{index}")), when == "after", "{rule}");
        }
    }

    inject(&sandbox, json!({"fault": "truncate"}));
    let error = sandbox.try_as("admin", "POST tags/ name=cut").unwrap_err();
    assert!(error.is_decode() || error.is_body(), "{error:?}");
    inject(&sandbox, json!({"fault": "delay", "millis": 1}));
    assert!(has_tag(&sandbox, "cut"));
}

#[test]
fn selects_the_nth_write_or_a_matching_request() {
    let sandbox = Sandbox::start("");
    inject(&sandbox, json!({"fault": "status", "status": 500, "writes": true, "skip": 1}));
    inject(
        &sandbox,
        json!({"fault": "status", "status": 503, "path": "users", "op": "whoami", "count": 2}),
    );
    let whoami = "GET users/?op=whoami";
    let lines =
        ["POST tags/ name=a", whoami, "POST tags/ name=b", "POST tags/ name=b", whoami, whoami];
    assert_eq!(lines.map(|line| sandbox.call(line).status), [200, 503, 500, 200, 503, 200]);
    assert_eq!(column(&sandbox.control("GET faults"), "fired"), json!([1, 2]));
}

#[test]
fn a_seed_decides_which_requests_fail() {
    let sandbox = Sandbox::start("");
    let run = |seed: u64| -> Vec<u16> {
        sandbox.control("DELETE faults");
        inject(
            &sandbox,
            json!({"fault": "status", "status": 500, "probability": 0.5, "seed": seed}),
        );
        (0..24).map(|_| sandbox.call("GET version/").status).collect()
    };
    let first = run(1);
    assert!(first.contains(&200) && first.contains(&500));
    assert_eq!(run(1), first);
    assert_ne!(run(2), first);
}

#[test]
fn a_held_request_waits_until_it_is_released_or_dropped() {
    let sandbox = Sandbox::start("");
    for (when, drop) in [("before", false), ("before", true), ("after", false), ("after", true)] {
        let name = format!("{when}-{drop}");
        inject(&sandbox, json!({"fault": "hold", "when": when}));
        thread::scope(|scope| {
            let request =
                scope.spawn(|| sandbox.try_as("admin", &format!("POST tags/ name={name}")));
            assert_eq!(sandbox.control("GET faults/held?wait_ms=60000")[0]["path"], "tags/");
            assert_eq!(has_tag(&sandbox, &name), when == "after");
            sandbox.control(&format!("POST faults/release?drop={drop}"));
            assert_eq!(request.join().unwrap().is_err(), drop);
        });
        assert_eq!(has_tag(&sandbox, &name), when == "after" || !drop);
    }
    assert_eq!(sandbox.control("GET stats")["peak_in_flight"], 2);
}

#[test]
fn an_outage_closes_the_port() {
    let sandbox = Sandbox::start("");
    inject(&sandbox, json!({"fault": "refuse", "millis": 600_000}));
    assert!(sandbox.try_as("admin", "GET version/").is_err());
    let address = sandbox.url.trim_start_matches("http://").trim_end_matches("/MAAS");
    assert_eq!(
        TcpStream::connect(address).unwrap_err().kind(),
        std::io::ErrorKind::ConnectionRefused
    );
}

#[test]
fn the_port_opens_again_after_an_outage() {
    let sandbox = Sandbox::start("");
    inject(&sandbox, json!({"fault": "refuse", "millis": 20, "when": "after"}));
    assert!(sandbox.try_as("admin", "POST tags/ name=kept").is_err());
    let mut attempts = (0..6000).inspect(|_| thread::sleep(std::time::Duration::from_millis(10)));
    let reply = attempts.find_map(|_| sandbox.try_as("admin", "GET tags/kept/").ok());
    assert_eq!(reply.unwrap().status, 200);
}
