//! Windows that a killed run has left open.

use maas_harness::{Action, EDIT_WINDOW, allow_warnings, json, text};

use crate::site::{Site, bond, recovery_files};

crate::on_both_versions!(the_next_apply_finishes_after_a_kill);

/// Each apply recovers from the kill before it, and is killed later on in its own window.
fn the_next_apply_finishes_after_a_kill(version: &str) {
    let site = Site::start(version, 1);
    let workspace = site.workspace(&bond(0, 9000));
    site.kill_after(&workspace, json!({"method": "POST", "path": "tags/"}));
    site.kill_after(&workspace, json!({"op": "test"}));

    assert_eq!(site.maas.api.records().len(), 1);
    assert!(!site.window_tags()[0].to_string().contains("canary"));

    site.kill_after(&workspace, json!({"op": "create_bond"}));
    let made = site.nic(0, "bond0")["id"].to_string();
    workspace.apply().assert_ok();
    assert_eq!(workspace.state()["maas_interface_bond.host0"].id(), made);
    site.assert_unharmed(&workspace);

    // The edit itself goes through, so only the open window is left to plan.
    site.kill_after(workspace.config(&bond(0, 4000)), json!({"op": "mark_fixed"}));
    let update = [("maas_interface_bond.host0", Action::Update)];
    site.maas.without_writes(|| workspace.save_plan()).assert_actions(&update);
    workspace.apply_saved().assert_ok();
    site.assert_unharmed(&workspace);

    site.kill_after(
        workspace.config("# nothing"),
        json!({"method": "DELETE", "path": "interfaces/"}),
    );
    workspace.apply().assert_ok().assert_actions(&[("*", Action::Delete)]);
    site.assert_unharmed(&workspace);
}

#[test]
fn a_deleted_object_that_is_wanted_again_is_made_again() {
    allow_warnings(&[EDIT_WINDOW]);
    let site = Site::start("3.7", 1);
    let workspace = site.workspace(&bond(0, 9000));
    workspace.apply().assert_ok();
    site.kill_after(
        workspace.config("# nothing"),
        json!({"method": "DELETE", "path": "interfaces/"}),
    );
    workspace.config(&bond(0, 9000)).apply().assert_ok().assert_actions(&[("*", Action::Replace)]);
    assert_eq!(site.nic(0, "bond0")["params"]["mtu"], 9000);
    site.assert_unharmed(&workspace);
}

#[test]
fn a_test_that_timed_out_is_overridden() {
    let site = Site::start("3.7", 1);
    let workspace = site.workspace(&bond(0, 9000));
    site.kill_after(&workspace, json!({"op": "test"}));
    site.maas.hardware(&[&site.hosts[0], "failed-testing"]);
    workspace.apply().assert_ok();
    site.assert_unharmed(&workspace);
}

#[test]
fn an_expired_window_of_another_user_is_closed_and_its_bmc_is_asked_for() {
    let site = Site::start("3.4", 1);
    let (dead, other) = (site.workspace(&bond(0, 9000)), site.workspace(&bond(0, 9000)));
    site.kill_after(&dead, json!({"op": "mark_broken"}));
    // Another user sees none of the dead run's files.
    let files = site.maas.api.files();
    files.keys().for_each(|name| site.maas.api.delete(&format!("files/?filename={name}")));
    let tag = site.window_tags().remove(0);
    // Nine digits are long ago.
    let comment = text(&tag["comment"]).replace("\"expires\":1", "\"expires\":");
    site.maas.api.put(&format!("tags/{}/", text(&tag["name"])), &[("comment", &comment)]);

    other.apply().assert_errors(&[("", "manual power in place of ipmi")]);
    let machine = site.machine(0);
    assert_eq!((&machine["status_name"], &machine["owner"]), (&json!("Deployed"), &json!("admin")));
    files.iter().for_each(|(name, content)| site.maas.api.put_file(name, content));
    dead.apply().assert_ok();
    site.assert_unharmed(&dead);
}

#[test]
fn a_machine_that_somebody_else_broke_meanwhile_is_left_alone() {
    allow_warnings(&["Edit window needs attention"]);
    let site = Site::start("3.7", 1);
    let workspace = site.workspace(&bond(0, 9000));
    site.kill_after(&workspace, json!({"op": "mark_broken"}));
    site.act(0, "mark_broken");
    workspace.apply().assert_errors(&[("", "could make it Ready")]);
    assert_eq!(site.machine(0)["status_name"], "Broken");

    site.maas.api.delete(&format!("tags/tf-edit-{}/", site.hosts[0]));
    workspace.apply().assert_ok();
    assert_eq!(site.machine(0)["power_type"], "ipmi");
    assert_eq!(recovery_files(&workspace).len(), 0);
}
