//! Many deployments at once.

use std::time::Duration;

use maas_harness::cost::{Deployments, Provider};
use maas_harness::{Setup, Value, json};

#[test]
fn one_poller_serves_every_deployment_within_the_cap_on_requests() {
    let maas = Setup::new().machines(200).manual_hardware().start_sandbox();
    let deployments = Deployments::new(&maas, &Provider::Ours);
    deployments.workspace.provider("max_concurrent_requests = 5");
    // Slow replies, so that requests would pile up if nothing held them back.
    maas.sandbox().inject(json!({ "fault": "delay", "millis": 30, "writes": true, "count": 0 }));

    let (run, polling) =
        deployments.finish(deployments.start(), Duration::ZERO, Duration::from_secs(2));
    run.assert_ok();
    let peak = maas.sandbox().control("GET", "stats", Value::Null)["peak_in_flight"].as_u64();
    assert!(matches!(peak, Some(2..=5)), "{peak:?} requests were in flight");
    // A request that is late in arriving shortens the gap after it, so one more is allowed.
    let polls = &polling.requests;
    let seconds = (polls[polls.len() - 1].start_ms - polls[0].start_ms) / 1000.0;
    assert!(polls.len() as f64 <= seconds + 2.0, "{polls:#?}");
}
