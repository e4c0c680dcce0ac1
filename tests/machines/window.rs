//! Machines during and after an edit window.

use maas_harness::{Action::*, EDIT_WINDOW, Need, Setup, Signal, Workspace, allow_warnings, json};

use crate::*;

fn an_open_window_is_no_drift_and_the_next_apply_closes_it(version: &str) {
    let Some(maas) = Setup::new().needs(Need::Sandbox).version(version).start() else { return };
    let config = |macs: &str| {
        machine("a", 0, &format!("deployed = true\nmac_addresses = {macs}\n{}", ipmi(1)))
            + &machine(
                "b",
                10,
                &format!("deployed = true\nmac_addresses = {}", macs.replace('1', "11")),
            )
            + &power("b", "maas_machine.b.id", 2, "")
    };
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(&config("[]")).apply().assert_ok();
    let before = workspace.state();

    maas.sandbox()
        .inject(json!({"fault": "hold", "when": "after", "op": "mark_broken", "count": 2}));
    workspace.config(&config("[local.mac[1]]")).plan().assert_warning("edit window");
    let mut running = workspace.spawn_apply();
    while maas.sandbox().wait_until_held().len() < 2 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();
    workspace.set_state(&before.raw).config(&config("[]"));

    maas.without_writes(|| workspace.save_plan()).assert_ok().assert_actions(&[("*", Update)]);
    for change in maas_harness::items(&workspace.show_plan()["resource_changes"]) {
        let mut refreshed = change["change"]["before"].clone();
        assert!(refreshed["pending"].take().is_string());
        let mut planned = change["change"]["after"].clone();
        for attribute in ["ownership", "planned_for"] {
            planned[attribute] = refreshed[attribute].clone();
        }
        assert_eq!(refreshed, planned);
        assert_ne!(refreshed["power_type"], "manual");
        assert_ne!(refreshed["status"], "Broken");
    }
    workspace.apply_saved().assert_ok();
    for name in ["a", "b"].map(|name| maas.name(name)) {
        let machine = maas.api.machine(&name);
        let seen = ["status_name", "owner", "power_type", "tag_names"].map(|key| &machine[key]);
        assert_eq!(json!(seen), json!(["Deployed", "admin", "ipmi", []]));
        assert_eq!(parameters(&maas, &name)["power_pass"], PASSWORD);
    }
    assert_eq!(power_actions(&maas), [""; 0]);
    workspace.plan().assert_empty();
}

#[test]
fn an_open_window_is_no_drift_and_the_next_apply_closes_it_on_3_7() {
    an_open_window_is_no_drift_and_the_next_apply_closes_it("3.7");
}

#[test]
fn an_open_window_is_no_drift_and_the_next_apply_closes_it_on_3_4() {
    an_open_window_is_no_drift_and_the_next_apply_closes_it("3.4");
}

#[test]
fn bmc_settings_that_maas_never_checked_survive_a_window() {
    allow_warnings(&[EDIT_WINDOW]);
    let Some(maas) = Setup::new().needs(Need::Hardware).start() else { return };
    let bmc = maas.bmc(1);
    let id = register(&maas, "a", 0, &[("deployed", "true")]);
    let unchecked = [
        ("power_type", "ipmi"),
        ("power_parameters_power_address", &bmc),
        ("power_parameters_bogus", "1"),
        ("power_parameters_skip_check", "true"),
    ];
    maas.api.put(&format!("machines/{id}/"), &unchecked);
    let before = parameters(&maas, &id);
    let workspace = Workspace::new(&maas);
    workspace.provider("edit_deployed_machines = true").config(
        r#"resource "maas_interface_physical" "a" {
          machine     = "${local.prefix}-a"
          mac_address = local.mac[1]
        }"#,
    );
    workspace.apply().assert_ok();
    assert_eq!(maas.api.machine(&id)["status_name"], "Deployed");
    assert_eq!(parameters(&maas, &id), before);
}
