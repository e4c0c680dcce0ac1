//! Many deployments at once.

use std::thread::sleep;
use std::time::{Duration, Instant};

use maas_harness::cost::{Deployments, Provider};
use maas_harness::{Setup, Value, json};

const CAP: usize = 5;

#[test]
fn one_poller_serves_every_deployment_within_the_cap_on_requests() {
    let maas = Setup::new().machines(200).manual_hardware().start_sandbox();
    let (deployments, sandbox) = (Deployments::new(&maas, &Provider::Ours), maas.sandbox());
    deployments.workspace.provider(&format!("max_concurrent_requests = {CAP}"));

    // While no allocation is answered, requests pile up to the cap.
    sandbox.inject(json!({ "fault": "hold", "op": "allocate", "count": 0 }));
    let mut apply = deployments.start();
    let patience = Instant::now() + Duration::from_secs(300);
    while sandbox.held().len() < CAP && !apply.has_ended() && Instant::now() < patience {
        sleep(Duration::from_millis(50));
    }
    sandbox.clear_faults();
    deployments.wait_until_all_began(&mut apply);

    // Every deployment ends during one poll, so the count does not depend on how long that takes.
    sandbox.inject(json!({ "fault": "hold", "method": "GET", "path": "machines/" }));
    sandbox.wait_until_held();
    let (run, mut requests) = sandbox.record(|| {
        maas.machines.iter().for_each(|system_id| maas.hardware(&[system_id, "deployed"]));
        sandbox.clear_faults();
        apply.wait()
    });
    run.assert_ok();
    assert_eq!(sandbox.control("GET", "stats", Value::Null)["peak_in_flight"], CAP);
    // A poll asks about up to 100 machines, and a roll call about 20.
    requests.retain(|request| request.path.starts_with("machines/"));
    assert!(requests.len() <= 200 / 20, "{requests:#?}");
}
