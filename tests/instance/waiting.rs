//! A long wait says what it is waiting for.

use crate::*;

const THREE: &str = r#"resource "maas_instance" "a" { count = 3 }"#;

#[test]
fn the_log_has_each_event_once_from_requests_that_the_hosts_share() {
    let Some(maas) = sandbox(3).manual_hardware().needs(Need::Simulator).start() else { return };
    let mut workspace = workspace(&maas, THREE);
    workspace.env("TF_LOG_PROVIDER", "info");
    let mut applying = workspace.spawn_apply();
    let line = |index: usize, event: &str| {
        format!("node-000{} ({}): {event}", index + 1, maas.machines[index])
    };
    while !(0..3).all(|index| applying.so_far().stderr.contains(&line(index, "Deploying"))) {
        assert!(!applying.has_ended(), "{}", applying.so_far());
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let (run, requests) = maas.sandbox().record(|| {
        for event in ["installing", "configuring", "deployed"] {
            maas.machines.iter().for_each(|id| maas.hardware(&[id, event]));
        }
        applying.wait()
    });
    run.assert_ok();
    for event in ["Deploying", "Installing OS", "Configuring OS", "Deployed"] {
        (0..3).for_each(|index| assert_eq!(run.stderr.matches(&line(index, event)).count(), 1));
    }
    let to = |path: &str| requests.iter().filter(|it| it.path.starts_with(path)).count();
    // The poll of one request for events may have come before the recording.
    assert!(to("events/") <= to("machines/") + 1, "{requests:#?}");
}

#[test]
fn a_timeout_gives_the_last_event_and_without_a_log_no_other_is_read() {
    let Some(maas) = sandbox(1).manual_hardware().needs(Need::Simulator).start() else { return };
    let config = "resource \"maas_instance\" \"a\" {\ntimeouts { create = \"8s\" }\n}";
    let workspace = workspace(&maas, config);
    let (run, requests) = maas.sandbox().record(|| {
        let applying = workspace.spawn_apply();
        maas.api.wait_for_status(&maas.machines[0], "Deploying");
        maas.hardware(&[&maas.machines[0], "installing"]);
        applying.wait()
    });
    run.assert_errors(&[("", "Its last event was \"Installing OS\"")]);
    assert_eq!(count(&requests, "query"), 1);
}
