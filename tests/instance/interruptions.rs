//! Ctrl-C, time limits and kills neither taint, leak nor duplicate a deployment.

use maas_harness::{Action::*, Signal, allow_warnings, json, oracle};

use crate::*;

/// Applies again, checks that one machine was deployed once in all, and destroys it.
fn assert_recovers(maas: &Maas, workspace: &Workspace, before: &[Value]) {
    workspace.apply().assert_ok();
    let state = workspace.state();
    assert_eq!(state["maas_instance.a"]["ip_addresses"], json!(["10.20.9.1"]));
    oracle::assert_matches(maas, &state);
    let statuses: Vec<String> =
        maas.sandbox().status_log().into_iter().map(|it| it.status).collect();
    assert_eq!(statuses, ["Allocated", "Deploying", "Deployed"]);
    assert_no_notes(workspace);
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(maas), before);
}

fn any_machine() -> String {
    dressed("a", 0).replace("system_id = local.machines[0]", "")
}

#[test]
fn a_wait_that_is_interrupted_or_times_out_is_resumed() {
    allow_warnings(&["Left unfinished"]);
    let Some(maas) = sandbox(1).manual_hardware().start() else { return };
    let (id, before) = (&maas.machines[0], all_looks(&maas));
    maas.sandbox().clear_logs();
    let workspace = workspace(&maas, &any_machine());
    let mut applying = workspace.spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    applying.signal(Signal::INT);
    applying.wait();
    assert!(!workspace.state()["maas_instance.a"].tainted);

    let hasty = any_machine().replace("hostname", "timeouts { update = \"1s\" }\nhostname");
    let timed_out = workspace.config(&hasty).apply();
    timed_out.assert_actions(&[("*", Update)]).assert_errors(&[("", "to leave Deploying")]);

    maas.hardware(&[id, "deployed"]);
    maas.automatic_hardware();
    assert_recovers(&maas, workspace.config(&any_machine()), &before);
}

#[test]
fn an_outage_fails_the_create_and_untaint_resumes_it() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = all_looks(&maas);
    maas.sandbox().clear_logs();
    let hasty = any_machine().replace("hostname", "timeouts { create = \"3s\" }\nhostname");
    let workspace = workspace(&maas, &hasty);
    maas.sandbox()
        .inject(json!({"fault": "status", "status": 502, "op": "update_nodes", "count": 0}));
    workspace.apply().assert_errors(&[("", "not Deployed yet")]);
    maas.sandbox().clear_faults();
    workspace.run(&["untaint", "maas_instance.a"]).assert_ok();
    assert_recovers(&maas, &workspace, &before);
}

fn kill_after(op: &str, only_the_cli: bool) {
    let Some(maas) = sandbox(2).start() else { return };
    let before = all_looks(&maas);
    maas.sandbox().clear_logs();
    let workspace = workspace(&maas, &any_machine());
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": op}));
    let mut applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    if only_the_cli {
        applying.signal_cli(Signal::KILL)
    } else {
        applying.signal(Signal::KILL)
    }
    applying.wait();
    maas.sandbox().clear_faults();
    // The plugin holds its note until it has noticed that the CLI is gone.
    let is_named = |_| workspace.plan().warnings().iter().any(|it| it.says("to = maas_instance"));
    assert!((0..20).any(is_named), "the plan does not name the machine");
    assert_recovers(&maas, &workspace, &before);
}

#[test]
fn a_kill_after_the_allocation_leaks_nothing() {
    kill_after("allocate", false);
}

#[test]
fn a_kill_between_two_links_loses_neither() {
    kill_after("unlink_subnet", false);
}

#[test]
fn a_kill_of_the_cli_alone_leaks_nothing() {
    kill_after("deploy", true);
}

#[test]
fn a_kill_during_the_release_still_puts_everything_back() {
    let Some(maas) = sandbox(1).usually("3.4").start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(&maas, &any_machine());
    workspace.apply().assert_ok();
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "unlink_subnet"}));
    let mut destroying = workspace.spawn(&["destroy", "-auto-approve"]);
    maas.sandbox().wait_until_held();
    destroying.signal(Signal::KILL);
    destroying.wait();
    maas.sandbox().clear_faults();
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}
