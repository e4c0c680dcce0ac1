//! A reinstall undoes nothing that an action has done, and hides none from its instance.

use crate::*;

const GIVEN_UP: &str = "An action has given up";
const ON_HOLD: &str = "goes on after maas_mark_fixed";

fn config<'a, 'b>(workspace: &'a Workspace<'b>, image: &str) -> &'a Workspace<'b> {
    let id = &workspace.maas.machines[0];
    let action = |(kind, more)| {
        format!("\naction \"maas_{kind}\" \"it\" {{\nconfig {{\nmachine = \"{id}\"\n{more}\n}}\n}}")
    };
    let actions = [
        ("mark_broken", "allow_power_off = true\nallow_release = true"),
        ("mark_fixed", "allow_release = true"),
        ("erase", "allow_power_off = true\nallow_wipe = true\nquick_erase = true"),
    ];
    workspace.config(&(instance(image, "reinstall {}") + &actions.map(action).concat()))
}

fn invoke(workspace: &Workspace, kind: &str) {
    let invoke = format!("-invoke=action.maas_{kind}.it");
    workspace
        .run(&["apply", "-json", "-auto-approve", &invoke])
        .assert_ok()
        .allow_warning("is not running yet");
}

fn status(maas: &Maas) -> Value {
    maas.api.machine(&maas.machines[0])["status_name"].clone()
}

#[test]
fn a_reinstalled_instance_follows_actions() {
    let Some(maas) = sandbox(1).needs(Need::Actions).start() else { return };
    let workspace = Workspace::new(&maas);
    config(&workspace, "jammy").apply().assert_ok();
    reinstall(config(&workspace, "noble"));
    invoke(&workspace, "mark_broken");
    // The plan announces no wipe, so it does none once the machine is fixed.
    let plan = config(&workspace, "jammy").save_plan();
    plan.assert_warning("Run maas_mark_fixed").assert_warning("is not running");
    invoke(config(&workspace.fork(), "jammy"), "mark_fixed");
    workspace.apply_saved().assert_errors(&[("", "the plan did not show")]).allow_warning(WIPED);
    config(&workspace, "noble").plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas), "Ready");

    config(&workspace, "jammy").apply().assert_ok();
    reinstall(config(&workspace, "noble"));
    invoke(&workspace, "erase");
    workspace.plan().assert_empty().assert_warning(GIVEN_UP);
    let run = config(&workspace, "jammy").apply();
    run.assert_errors(&[("", "-replace")]).assert_warning("given it up").assert_warning(GIVEN_UP);
    assert_eq!(status(&maas), "Ready");
}

#[test]
fn an_unfinished_reinstall_waits_while_broken_and_ends_with_an_erase() {
    let Some(maas) = sandbox(1).needs(Need::Actions).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    let act = |kind| invoke(config(&workspace.fork(), "jammy"), kind);
    config(&workspace, "jammy").apply().assert_ok();
    fail_deployment(config(&workspace, "noble"), id);
    act("mark_broken");
    let run = workspace.apply();
    run.assert_errors(&[("", "marked it broken")]).assert_warning("marked it broken");
    run.assert_warning(ON_HOLD).check(status(&maas) == "Broken", "it is back in service");
    act("mark_fixed");
    reinstall(&workspace);

    fail_deployment(config(&workspace, "jammy"), id);
    act("erase");
    config(&workspace, "noble").apply().assert_ok().assert_warning(GIVEN_UP);
    assert_eq!(status(&maas), "Ready");
    workspace.destroy().assert_ok().allow_warning(GIVEN_UP);

    // In the moment between the release and the allocation.
    config(&workspace, "jammy").apply().assert_ok();
    disturb(config(&workspace, "noble"), json!({"op": "release"}), Signal::KILL);
    maas.api.wait_for_status(id, "Ready");
    act("mark_broken");
    config(&workspace, "jammy").plan().assert_empty().assert_warning(ON_HOLD);
    workspace.destroy().assert_ok().allow_warning(ON_HOLD);
    assert_eq!(status(&maas), "Broken");
}
