//! Several runs that want one piece of work, and runs that only seemed dead.

use maas_harness::{EDIT_WINDOW, Signal, allow_warnings, json};

use crate::{BRIDGE, INSTANCE, apply_until, assert_no_files, at_deploy, bmc, in_use, kill_at};
use crate::{runner, seeded, with_a_running_host};

#[test]
fn two_runs_that_recover_one_end_with_each_machine_owned_once() {
    let maas = seeded(3);
    let first = kill_at(&runner(&maas, INSTANCE), at_deploy());
    let (second, left) = (first.fork(), in_use(&maas));
    // Neither may claim the record before the other has copied it too, or has passed it by.
    maas.sandbox()
        .inject(json!({"fault": "hold", "method": "DELETE", "path": "files", "count": 2}));
    let mut runs = [first.spawn_apply(), second.spawn_apply()];
    while maas.sandbox().wait_until_held().len() < 2 && !runs.iter_mut().any(|it| it.has_ended()) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    maas.sandbox().clear_faults();
    for run in runs {
        run.wait().assert_ok();
    }
    let owned = [&first, &second].map(|it| it.state()["maas_instance.a"].id());
    assert!(owned[0] != owned[1] && owned.contains(&left[0]), "{owned:?}");
    assert_eq!((in_use(&maas).len(), maas.api.records().len()), (2, 0));
}

#[test]
fn a_live_run_on_another_computer_keeps_its_machine() {
    let maas = seeded(2);
    let mut slow = runner(&maas, INSTANCE);
    let running = apply_until(slow.env("MAAS_RECOVERY_LEASE", "20s"), at_deploy());
    runner(&maas, INSTANCE).apply().assert_ok();
    maas.sandbox().clear_faults();
    running.wait().assert_ok();
    assert_eq!(in_use(&maas).len(), 2);
    assert_no_files(&maas);
}

#[test]
fn a_paused_run_does_not_keep_the_machine_that_was_taken_from_it() {
    for op in ["allocate", "deploy"] {
        let maas = seeded(2);
        let (paused, next) = (runner(&maas, INSTANCE), runner(&maas, INSTANCE));
        let mut running = apply_until(&paused, json!({"op": op}));
        running.signal(Signal::STOP);
        maas.sandbox().clear_faults();
        next.apply().assert_ok();
        let (run, requests) = maas.sandbox().record(|| {
            running.signal(Signal::CONT);
            running.wait()
        });
        run.assert_errors(&[("", "may have taken over")]);
        assert!(requests.iter().all(|it| !it.is_write() || it.is_file()), "{requests:#?}");
        assert_eq!(paused.state().managed().count(), 0);
        assert_eq!(in_use(&maas), [next.state()["maas_instance.a"].id()]);
        assert_no_files(&maas);
    }
}

#[test]
fn a_paused_run_sends_no_test_to_a_host_that_has_its_bmc_back() {
    allow_warnings(&[EDIT_WINDOW]);
    let maas = with_a_running_host();
    let (before, paused) = (bmc(&maas), runner(&maas, BRIDGE));
    let mut running = apply_until(&paused, json!({"method": "PUT", "path": "machines/"}));
    running.signal(Signal::STOP);
    maas.sandbox().clear_faults();
    runner(&maas, BRIDGE).apply().assert_ok();
    running.signal(Signal::CONT);
    running.wait().assert_errors(&[("", "may have taken over")]);
    assert_eq!((bmc(&maas), maas.sandbox().power_log()), (before, Vec::new()));
    assert_eq!(maas.api.machine(&maas.machines[0])["status_name"], "Deployed");
}

#[test]
fn a_paused_run_whose_work_nobody_took_goes_on() {
    let maas = seeded(1);
    let paused = runner(&maas, INSTANCE);
    let mut running = apply_until(&paused, json!({"op": "allocate"}));
    running.signal(Signal::STOP);
    maas.sandbox().clear_faults();
    std::thread::sleep(std::time::Duration::from_secs(5));
    running.signal(Signal::CONT);
    running.wait().assert_ok();
    assert_no_files(&maas);
}

#[test]
fn like_instances_of_one_run_each_take_over_another_machine() {
    let maas = seeded(12);
    let workspace = runner(&maas, "resource \"maas_instance\" \"a\" { count = 8 }");
    let next = workspace.fork();
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "deploy", "count": 0}));
    let mut running = workspace.spawn_apply();
    while maas.sandbox().wait_until_held().len() < 4 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();
    // Slow claims let each call see records that the others are in the middle of taking.
    let slow =
        json!({"fault": "delay", "millis": 100, "method": "DELETE", "path": "files", "count": 8});
    maas.sandbox().inject(slow);
    next.apply().assert_ok();
    let mut owned = Vec::from_iter(next.state().managed().map(|it| it.id()));
    let mut used = in_use(&maas);
    owned.sort();
    used.sort();
    assert_eq!((owned, maas.api.records()), (used, Vec::new()));
}
