//! Commissioning that fails or is interrupted.

use maas_harness::{Action::*, Maas, Need, Setup, Signal, Workspace, allow_warnings, items, json};

use crate::*;

/// Waits until the test's machine of this name is Commissioning, and gives its system id.
fn started(maas: &Maas, name: &str) -> String {
    let mut tries = 0..3000;
    let machine = loop {
        match maas.api.find_machine(&maas.name(name)) {
            Some(machine) if machine["status_name"] == "Commissioning" => break machine,
            _ => std::thread::sleep(std::time::Duration::from_millis(40)),
        }
        assert!(tries.next().is_some(), "{name} was never commissioned");
    };
    text(&machine["system_id"])
}

/// One machine for each way in which commissioning starts.
fn three_ways(maas: &Maas) -> String {
    register(maas, "wise-moth", 1, &[]);
    machine("made", 0, &ipmi(1))
        + &machine("found", 1, &ipmi(2))
        + &machine("powered", 2, "")
        + &power("powered", "maas_machine.powered.id", 3, "commission = true")
}

const NAMES: [&str; 3] = ["made", "found", "powered"];

#[test]
fn a_corrected_bmc_address_leaves_exactly_one_machine() {
    let Some(maas) = Setup::new().needs(Need::Hardware).start() else { return };
    let workspace = Workspace::new(&maas);
    let run = workspace.config(&machine("a", 0, &ipmi(66))).apply();
    run.check(run.errors().len() == 1, "a dead BMC should give one error");
    assert_no_password(&run, &workspace.state().raw);
    workspace.config(&machine("a", 0, &ipmi(1))).apply().assert_ok();
    let all = maas.api.get(&format!("machines/?mac_address={}", maas.mac(0)));
    assert_eq!(sorted(&all, "status_name"), ["Ready"]);
}

#[test]
fn an_interrupted_wait_is_resumed_without_a_second_power_cycle() {
    allow_warnings(&[
        "This takes over maas_machine",
        "Left unfinished",
        "The machine will be commissioned",
    ]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).manual_hardware().start() else { return };
    let workspace = Workspace::new(&maas);
    let mut running = workspace.config(&three_ways(&maas)).spawn_apply();
    let ids = NAMES.map(|name| started(&maas, name));
    running.signal(Signal::INT);
    let run = running.wait();
    let state = workspace.state();
    run.check(state.managed().count() == 4, "everything should be in the state");
    run.check(state.managed().all(|resource| !resource.tainted), "nothing should be tainted");

    maas.sandbox().clear_logs();
    maas.sandbox().inject(json!({"fault": "hold", "path": "tags/tf-edit-"}));
    let running = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    maas.sandbox().clear_faults();
    ids.iter().for_each(|id| maas.hardware(&[id, "commissioned"]));
    let run = running.wait();
    run.assert_ok().assert_actions(&[
        ("maas_machine.made", Update),
        ("maas_machine.found", Update),
        ("maas_power.powered", Update),
    ]);
    assert!(maas.sandbox().requests().iter().all(|request| !request.is_write()));
    assert_eq!(workspace.state()["maas_machine.made"]["status"], "Ready");
    workspace.plan().assert_empty();
}

#[test]
fn a_failure_quotes_the_last_events_and_the_next_apply_tries_again() {
    allow_warnings(&["This takes over maas_machine", "The machine will be commissioned"]);
    let Some(maas) = Setup::new().needs(Need::Disposable).manual_hardware().start() else { return };
    let workspace = Workspace::new(&maas);
    let running = workspace.config(&three_ways(&maas)).spawn_apply();
    let ids = NAMES.map(|name| started(&maas, name));
    ids.iter().for_each(|id| maas.hardware(&[id, "failed-commissioning"]));
    let run = running.wait();
    run.assert_errors(&[("", "is Failed commissioning"); 3]);
    let events = maas.api.get(&format!("events/?op=query&id={}", ids[0]));
    let last = text(&events["events"][0]["type"]);
    run.check(run.errors().iter().all(|error| error.says(&last)), format!("no event {last:?}"));

    maas.automatic_hardware();
    workspace.apply().assert_ok();
    assert_eq!(sorted(&maas.api.get("machines/"), "status_name"), ["Ready"; 3]);
    assert_eq!(workspace.state()["maas_machine.found"].id(), ids[1], "it was not ours to replace");
    assert_eq!(items(&maas.api.machine(&ids[2])["interface_set"]).len(), 1);
}
