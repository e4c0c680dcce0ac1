//! A window closes whatever happens to the run, short of a kill.

use maas_harness::{EDIT_WINDOW, Signal, allow_warnings, json};

use crate::site::{Site, bond};

crate::on_both_versions!(lost_replies_are_ridden_out);

fn lost_replies_are_ridden_out(version: &str) {
    allow_warnings(&[EDIT_WINDOW]);
    let site = Site::start(version, 1);
    let lose = |mut rule: maas_harness::Value| {
        (rule["fault"], rule["when"]) = ("drop".into(), "after".into());
        site.maas.sandbox().inject(rule);
    };
    for op in ["update_nodes", "mark_broken", "create_bond", "mark_fixed", "abort"] {
        lose(json!({"op": op}));
    }
    lose(json!({"op": "test", "count": 2}));
    lose(json!({"method": "POST", "field": "name", "path": "tags/"}));
    lose(json!({"method": "PUT", "field": "power_type"}));
    lose(json!({"method": "PUT", "field": "osystem"}));
    lose(json!({"method": "DELETE"}));
    let workspace = site.workspace(&bond(0, 9000));
    workspace.apply().assert_ok();
    assert_eq!((site.windows_opened(), &site.nic(0, "bond0")["params"]["mtu"]), (1, &json!(9000)));
    site.assert_unharmed(&workspace);
}

#[test]
fn a_window_closes_after_an_error_a_timeout_and_ctrl_c() {
    allow_warnings(&[EDIT_WINDOW]);
    let site = Site::start("3.7", 1);
    let (sandbox, workspace) = (site.maas.sandbox(), site.workspace(&bond(0, 9000)));
    for op in ["mark_broken", "create_bond"] {
        sandbox.inject(json!({"fault": "status", "status": 400, "body": "not today", "op": op}));
        workspace.apply().assert_errors(&[("", "not today")]);
        site.assert_unharmed(&workspace);
    }

    sandbox.inject(json!({"fault": "delay", "millis": 2500, "op": "test", "when": "after"}));
    workspace.config(&bond(0, 9000).replace("mtu ", "timeouts { create = \"2s\" }\nmtu "));
    workspace.apply().assert_errors(&[("", "imed out")]);
    site.assert_unharmed(&workspace);

    let mut running =
        site.apply_until(workspace.config(&bond(0, 9000)), json!({"op": "create_bond"}));
    running.signal(Signal::INT);
    while !running.so_far().stdout.contains("Stopping operation") {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    sandbox.clear_faults();
    running.wait();
    site.assert_unharmed(&workspace);
    workspace.plan().assert_empty();
}

#[test]
fn success_is_not_reported_while_the_window_is_open() {
    allow_warnings(&[EDIT_WINDOW, "A killed run left an edit window open"]);
    let site = Site::start("3.7", 1);
    let workspace = site.workspace(&bond(0, 9000));
    site.maas.sandbox().inject(json!({"fault": "status", "status": 400, "op": "mark_fixed"}));
    workspace.apply().assert_errors(&[("", "is still open")]);
    assert_eq!(workspace.state().managed().count(), 0);
    workspace.apply().assert_ok();
    assert_eq!(site.windows_opened(), 1, "the bond was made twice");
    site.assert_unharmed(&workspace);
}

#[test]
fn a_second_run_waits_for_the_first() {
    allow_warnings(&[EDIT_WINDOW]);
    let site = Site::start("3.7", 1);
    let first = site.workspace(&bond(0, 9000));
    let second = site.workspace(
        r#"resource "maas_interface_physical" "a" {
             machine     = local.hosts[0]
             mac_address = local.mac[0]
             name        = "extra"
           }"#,
    );
    let editing = site.apply_until(&first, json!({"op": "create_bond"}));
    let tag_reads = || {
        let requests = site.maas.sandbox().requests();
        requests
            .iter()
            .filter(|one| !one.is_write() && one.path.starts_with("tags/tf-edit"))
            .count()
    };
    let (before, mut waiting) = (tag_reads(), second.spawn_apply());
    while tag_reads() < before + 4 && !waiting.has_ended() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert_eq!(site.nic(0, "extra"), json!(null));
    site.maas.sandbox().clear_faults();
    editing.wait().assert_ok();
    waiting.wait().assert_ok();
    assert_eq!(site.windows_opened(), 2);
    site.assert_unharmed(&first);
    site.assert_unharmed(&second);
}

#[test]
fn the_bmc_stays_detached_while_a_lost_request_may_yet_arrive() {
    allow_warnings(&[EDIT_WINDOW, "A killed run left an edit window open"]);
    let site = Site::start("3.7", 1);
    let workspace = site.workspace(&bond(0, 9000));
    site.maas.sandbox().inject(json!({"fault": "drop", "op": "test"}));
    workspace.apply().assert_errors(&[("", "is still open")]);
    site.act(0, "test");
    workspace.apply().assert_ok();
    site.assert_unharmed(&workspace);
}

#[test]
fn few_windows_are_open_at_once() {
    allow_warnings(&[EDIT_WINDOW]);
    let site = Site::start("3.7", 6);
    let workspace = site.workspace(&(0..6).map(|index| bond(index, 9000)).collect::<String>());
    let slow = json!({"fault": "delay", "millis": 700, "op": "create_bond", "count": 0});
    site.maas.sandbox().inject(slow);
    workspace.apply().assert_ok();
    let mut open = std::collections::HashSet::new();
    for change in site.maas.sandbox().status_log() {
        match change.status.as_str() {
            "Deployed" => open.remove(&change.system_id),
            _ => open.insert(change.system_id),
        };
        assert!(open.len() <= 4, "{open:?}");
    }
    site.assert_unharmed(&workspace);
}
