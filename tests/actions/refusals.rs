//! What an action refuses, before it writes.

use crate::*;

#[test]
fn another_users_machine_is_refused_even_when_maas_has_dropped_its_owner() {
    let Some(maas) = sandbox(2).version("3.4").start() else { return };
    let [running, broken] = &maas.machines[..] else { unreachable!() };
    for id in [running, broken] {
        maas.user().post(&format!("machines/{id}/?op=deploy"), &[]);
        maas.api.wait_for_status(id, "Deployed");
    }
    maas.user().post(&format!("machines/{broken}/?op=mark_broken"), &[]);
    assert_eq!(maas.api.machine(broken)["owner"], Value::Null);
    let (deployed, ownerless) = ("is Deployed, and user has it", "is Broken, and user has it");
    assert_refused(
        &maas,
        &[
            ("rescue", running, OFF, deployed),
            ("mark_broken", running, RELEASE, deployed),
            ("test", running, OFF, deployed),
            ("erase", running, WIPE, deployed),
            ("abort", running, OFF, deployed),
            ("mark_fixed", broken, RELEASE, ownerless),
            ("erase", broken, WIPE, ownerless),
        ],
    );
}

#[test]
fn harm_needs_its_argument() {
    let Some(maas) = sandbox(4).start() else { return };
    let [running, ready, broken, busy] = &maas.machines[..] else { unreachable!() };
    deploy(&maas, running);
    deploy(&maas, broken);
    operate(&maas, broken, "mark_broken");
    stop_hardware(&maas);
    operate(&maas, busy, "deploy");
    let [off, release, wipe] =
        ["`allow_power_off = true`", "`allow_release = true`", "`allow_wipe = true`"];
    assert_refused(
        &maas,
        &[
            ("rescue", running, "", off),
            ("test", running, "", off),
            ("mark_broken", running, "allow_release = true", off),
            ("erase", running, "allow_wipe = true", off),
            ("abort", busy, "", off),
            ("mark_broken", running, OFF, release),
            ("test", broken, "", release),
            ("mark_fixed", broken, "", release),
            ("erase", ready, "allow_wipe = false", wipe),
            ("test", ready, r#"testing_scripts = ["storage"]"#, wipe),
        ],
    );
}

#[test]
fn maas_says_which_tests_are_destructive() {
    // Only the simulator's hosts end their tests by themselves.
    let Some(maas) = sandbox(2).needs(Need::Simulator).start() else { return };
    let [one, two] = &maas.machines[..] else { unreachable!() };
    for (name, tags, destructive) in [("shred", "commissioning", "true"), ("listen", "", "false")] {
        let script = [("name", name), ("tags", tags), ("destructive", destructive)];
        maas.api.post("scripts/", &[&script[..], &[("script", "#!/bin/sh")]].concat());
    }
    let refusal = "the test \"shred\" writes over its disks";
    let named = r#"testing_scripts = ["7z", "shred"]"#;
    assert_refused(&maas, &[("test", one, "", refusal), ("test", two, named, refusal)]);
    apply(&maas, &at_once(&[("test", one, r#"testing_scripts = ["listen", "cpu"]"#)])).assert_ok();
}

#[test]
fn what_maas_would_refuse_or_spoil_is_refused() {
    let Some(maas) = sandbox(6).needs(Need::Simulator).start() else { return };
    let [locked, failed, vm_host, vm, silent, allocated] = &maas.machines[..] else {
        unreachable!()
    };
    for id in [locked, failed, vm_host, vm, silent] {
        deploy(&maas, id);
    }
    operate(&maas, locked, "lock");
    operate(&maas, failed, "test");
    maas.hardware(&[failed, "failed-testing"]);
    change_host(&maas, vm_host, json!({"vm_host": true}));
    change_host(&maas, vm, json!({"composed": true}));
    maas.api.post("machines/?op=allocate", &[("system_id", allocated)]);
    for name in ["enable_disk_erasing_on_release", "disk_erase_with_quick_erase"] {
        maas.api.post("maas/?op=set_config", &[("name", name), ("value", "true")]);
    }
    assert_refused(
        &maas,
        &[
            ("rescue", locked, OFF, "is locked"),
            ("mark_broken", locked, RELEASE, "is locked"),
            ("test", locked, OFF, "is locked"),
            ("erase", locked, WIPE, "is locked"),
            ("test", failed, RELEASE, "maas_mark_fixed first"),
            ("mark_broken", vm_host, RELEASE, "runs the VM host"),
            ("erase", vm, WIPE, "it is a VM"),
            ("rescue", allocated, OFF, "it is Allocated"),
            ("erase", allocated, WIPE, "accept a quick erase"),
        ],
    );

    change_host(&maas, silent, json!({"bmc_reachable": false}));
    let run = maas.without_writes(|| apply(&maas, &at_once(&[("mark_broken", silent, RELEASE)])));
    run.assert_errors(&[("", "MAAS tried the BMC")]);
}

#[test]
fn a_saved_plan_spares_a_later_deployment() {
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    let calls: [Call; 6] = [
        ("rescue", id, OFF),
        ("mark_broken", id, RELEASE),
        ("mark_fixed", id, ""),
        ("test", id, OFF),
        ("erase", id, WIPE),
        ("abort", id, OFF),
    ];
    let workspace = Workspace::new(&maas);
    workspace.config(&at_once(&calls)).save_plan().assert_ok();
    operate(&maas, id, "release");
    deploy(&maas, id);
    let run = maas.without_writes(|| workspace.apply_saved());
    run.assert_errors(&[("", "changed after the plan"); 6]);
}

#[test]
fn a_dpu_is_neither_cycled_nor_powered_off() {
    let Some(maas) = sandbox(1).needs(Need::Simulator).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    maas.sandbox().control("POST", &format!("machines/{id}"), json!({"extra": {"is_dpu": true}}));
    assert_refused(&maas, &[("power_cycle", id, "", "it is a DPU")]);
    let off = format!(
        "resource \"maas_power\" \"a\" {{\nmachine = {id:?}\npower_type = \"ipmi\"\nstate = \"off\"\n}}"
    );
    maas.sandbox().clear_logs();
    apply(&maas, &off).assert_errors(&[("state", "it is a DPU")]).allow_warning("it is a DPU");
    assert_eq!(maas.sandbox().power_log(), []);
}
