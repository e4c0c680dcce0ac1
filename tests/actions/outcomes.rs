//! Each action finishes, says why it failed, and does its work once.

use crate::*;

fn each_twice_with_lost_replies(version: &str) {
    let Some(maas) = sandbox(5).version(version).start() else { return };
    let [rescued, broken, erased, idle, spare] = &maas.machines[..] else { unreachable!() };
    for id in [rescued, broken, erased] {
        deploy(&maas, id);
    }
    maas.sandbox().clear_logs();
    let ops =
        ["rescue_mode", "exit_rescue_mode", "mark_broken", "mark_fixed", "release", "allocate"];
    for op in ops {
        maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": op}));
    }
    let there = at_once(&[
        ("rescue", rescued, OFF),
        ("mark_broken", broken, RELEASE),
        ("erase", erased, WIPE),
        ("erase", idle, "allow_wipe = true\nquick_erase = true"),
        ("mark_broken", spare, "comment = \"fan & 100%\""),
    ]);
    let run = apply(&maas, &there);
    assert_progress(
        run.assert_ok(),
        &["entering rescue mode", ": Rescue mode", "erasing its disks"],
    );
    assert_eq!(statuses(&maas), ["Rescue mode", "Broken", "Ready", "Ready", "Broken"]);
    assert_eq!(host(&maas, erased)["erase"], json!({"quick": false, "secure": false}));
    assert_eq!(host(&maas, idle)["erase"], json!({"quick": true, "secure": false}));
    let events = maas.api.get(&format!("events/?op=query&level=DEBUG&id={spare}"));
    assert!(events.to_string().contains("fan & 100%"), "{events}");
    assert_progress(maas.without_writes(|| apply(&maas, &there)).assert_ok(), &["nothing to do"]);

    let back = at_once(&[
        ("rescue", rescued, EXIT),
        ("mark_fixed", broken, ""),
        ("mark_fixed", spare, ""),
    ]);
    apply(&maas, &back).assert_ok().assert_warning("has not started its system");
    assert_eq!(statuses(&maas), ["Deployed", "Deployed", "Ready", "Ready", "Ready"]);
    assert_eq!(maas.api.machine(broken)["owner"], "admin");
    assert_eq!(host(&maas, rescued)["power"], "on");
    maas.without_writes(|| apply(&maas, &back)).assert_ok();
    assert_eq!(ops.map(|op| count(&maas, op)), [1, 1, 2, 2, 2, 2]);
}

#[test]
fn each_twice_with_lost_replies_on_3_7() {
    each_twice_with_lost_replies("3.7");
}

#[test]
fn each_twice_with_lost_replies_on_3_4() {
    each_twice_with_lost_replies("3.4");
}

#[test]
fn a_failure_has_its_cause() {
    let Some(maas) = sandbox(5).start() else { return };
    let [failed, aborted, rescued, erased, new] = &maas.machines[..] else { unreachable!() };
    stop_hardware(&maas);
    let config = at_once(&[
        ("test", failed, r#"testing_scripts = ["memtester", "7z"]"#),
        ("rescue", rescued, ""),
        ("erase", erased, WIPE),
        ("commission", new, "skip_networking = true\nskip_storage = true"),
        ("test", aborted, ""),
    ]);
    let workspace = Workspace::new(&maas);
    let running = workspace.config(&config).spawn_apply();
    for (id, status, event) in [
        (failed, "Testing", "failed-testing"),
        (rescued, "Entering rescue mode", "failed-rescue"),
        (erased, "Disk erasing", "failed-erasing"),
        (new, "Commissioning", "failed-testing"),
    ] {
        maas.api.wait_for_status(id, status);
        maas.hardware(&[id, event]);
    }
    maas.api.wait_for_status(aborted, "Testing");
    operate(&maas, aborted, "abort");
    let run = running.wait();
    run.assert_errors(&[
        ("", "memtester: Failed"),
        ("", "smartctl-validate: Aborted"),
        ("", "Failed to enter rescue mode."),
        ("", "Failed to erase disks."),
        ("", "smartctl-validate: Failed"),
    ]);
    run.check(!run.errors().iter().any(|it| it.says("7z")), "a test that passed is named");
}

#[test]
fn a_test_that_ran_out_of_time_is_joined_and_not_started_again() {
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    stop_hardware(&maas);
    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "test"}));
    let hasty = format!("{OFF}\ntimeout = \"5s\"");
    apply(&maas, &at_once(&[("test", id, &hasty)])).assert_errors(&[("", "an action's `timeout`")]);

    // The plan reads the events once, and the invocation twice before it waits.
    maas.sandbox().inject(json!({"fault": "hold", "path": "events", "skip": 2, "count": 1}));
    let workspace = Workspace::new(&maas);
    let running = workspace.config(&at_once(&[("test", id, OFF)])).spawn_apply();
    maas.sandbox().wait_until_held();
    maas.hardware(&[id, "tested"]);
    maas.sandbox().clear_faults();
    assert_progress(running.wait().assert_ok(), &["Testing already", ": Deployed"]);
    assert_eq!((count(&maas, "test"), &host(&maas, id)["power"]), (1, &json!("on")));
}

#[test]
fn abort_ends_each_kind_of_work() {
    let Some(maas) = sandbox(5).start() else { return };
    let ids = &maas.machines;
    deploy(&maas, &ids[1]);
    deploy(&maas, &ids[3]);
    stop_hardware(&maas);
    for (id, op) in ids.iter().zip(["commission", "test", "deploy"]) {
        operate(&maas, id, op);
    }
    maas.api.post(&format!("machines/{}/?op=release", ids[3]), &[("erase", "true")]);
    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "abort"}));
    let config = at_once(&Vec::from_iter(ids.iter().map(|id| ("abort", id.as_str(), OFF))));
    apply(&maas, &config).assert_ok().assert_warning("has not started its system");
    assert_eq!(statuses(&maas), ["New", "Deployed", "Allocated", "Failed disk erasing", "Ready"]);
    maas.without_writes(|| apply(&maas, &config)).assert_ok();
    assert_eq!(count(&maas, "abort"), 4);
}

#[test]
fn an_action_waits_for_another_runs_edit_window() {
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    let editor = Workspace::new(&maas);
    editor.provider("edit_deployed_machines = true").config(
        r#"resource "maas_interface_link" "a" {
          machine           = local.machines[0]
          network_interface = "eth1"
          subnet            = "10.20.0.0/16"
          mode              = "DHCP"
        }"#,
    );
    maas.sandbox().inject(json!({"fault": "hold", "op": "link_subnet"}));
    let editing = editor.spawn_apply();
    maas.sandbox().wait_until_held();
    assert_eq!(statuses(&maas), ["Broken"]);
    let hasty = format!("{RELEASE}\ntimeout = \"8s\"");
    apply(&maas, &at_once(&[("mark_fixed", id, &hasty)])).assert_errors(&[("", "edit window")]);
    assert_eq!(count(&maas, "mark_fixed"), 0);
    maas.sandbox().clear_faults();
    editing.wait().assert_ok().assert_warning("opens an edit window");
    assert_eq!(statuses(&maas), ["Deployed"]);
}
