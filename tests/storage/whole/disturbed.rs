//! Ctrl-C during the writes, and disks that change between a plan and its apply.

use maas_harness::{Signal, Workspace, json, oracle};

use super::{MIRROR, add_disk, mirror_with, sandbox, storage};

#[test]
fn a_layout_that_ctrl_c_lets_finish_reaches_the_state() {
    let maas = sandbox(1);
    let workspace = Workspace::new(&maas);
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "create_logical_volume"}));
    let mut applying = workspace.config(&storage("a", 0, MIRROR)).spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(Signal::INT);
    while !applying.has_ended() && !applying.so_far().stdout.contains("Stopping operation") {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    maas.sandbox().clear_faults();
    applying.wait();
    assert_eq!(workspace.state().managed().count(), 1);
    oracle::assert_matches(&maas, &workspace.state());
    workspace.plan().assert_empty();
}

#[test]
fn a_saved_plan_that_would_pick_other_disks_stops_and_says_why() {
    let maas = sandbox(1);
    let workspace = Workspace::new(&maas);
    let by_size = mirror_with(r#"tags = ["ssd"]"#, r#"min_size = "1GB""#);
    workspace.config(&storage("a", 0, &by_size)).save_plan().assert_ok();
    add_disk(&maas, &maas.machines[0], "sdc", "small", 90_000_000_000);
    let run = maas.without_writes(|| workspace.apply_saved());
    run.assert_warning("now picks other disks").check(!run.succeeded(), "it should stop");
    let run = workspace.apply();
    run.assert_ok().check(run.warnings().is_empty(), "a new plan should be quiet");
}
