//! What becomes of a machine whose deployment fails, and which machine the next apply takes.

use maas_harness::{Action::*, Run};

use crate::*;

fn manual(machines: usize) -> Setup {
    sandbox(machines).manual_hardware()
}

/// Applies, and has the one deployment, which must be on the machine `index`, end with `event`.
fn deploy(workspace: &Workspace, index: usize, event: &str) -> Run {
    let (maas, mut applying) = (workspace.maas, workspace.spawn_apply());
    let deploying = loop {
        let found = items(&maas.api.get("machines/?status=deploying")).first().cloned();
        match found {
            Some(machine) => break text(&machine["system_id"]),
            None if applying.has_ended() => panic!("nothing was deployed: {}", applying.wait()),
            None => std::thread::sleep(std::time::Duration::from_millis(50)),
        }
    };
    maas.hardware(&[&deploying, event]);
    let run = applying.wait();
    assert_eq!(deploying, maas.machines[index]);
    run
}

fn any(arguments: &str) -> String {
    format!("resource \"maas_instance\" \"a\" {{\n{arguments}\n}}")
}

#[test]
fn the_error_ends_with_the_installation_log_and_no_secret() {
    let Some(maas) = manual(1).needs(Need::Simulator).start() else { return };
    let steps = String::from_iter((1..=40).map(|step| format!("step {step} done\n")));
    let log = format!(
        "{steps}joining with abcdef.0123456789\nlogin: sesame\n  token_secret: Kq7machine\n\
         fetching http://me:proxypw@192.0.2.1/\ncurtin: cannot install packages on sda\n"
    );
    change_host(&maas, &maas.machines[0], json!({"installation_log": log}));
    let data =
        r##"#cloud-config\nphrase: sesame\nruncmd:\n- install --token abcdef.0123456789 now"##;
    let config = any(&format!("deploy_params {{ user_data_wo = \"{data}\" }}"));
    let run = deploy(&workspace(&maas, &config), 0, "failed-deployment");
    run.assert_errors(&[("", "curtin: cannot install packages on sda")]);
    run.assert_errors(&[("", "step 40 done")]);
    for hidden in ["step 1 done", "abcdef", "sesame", "Kq7machine", "proxypw"] {
        run.check(!run.stdout.contains(hidden), format!("it shows {hidden}"));
    }
}

#[test]
fn a_machine_that_failed_is_taken_last_on_any_computer_until_it_deploys() {
    let Some(maas) = manual(2).version("3.4").start() else { return };
    let first = workspace(&maas, &any(""));
    deploy(&first, 0, "failed-deployment").assert_errors(&[("", "no longer holds")]);
    let (second, third) = (workspace(&maas, &any("")), workspace(&maas, &any("")));
    deploy(&second, 1, "deployed").assert_ok();
    deploy(&third, 0, "failed-deployment").assert_errors(&[("", "no longer holds")]);
    second.destroy().assert_ok();

    let id = &maas.machines[0];
    operate(&maas, id, "deploy");
    maas.hardware(&[id, "deployed"]);
    operate(&maas, id, "release");
    maas.api.wait_for_status(id, "Ready");
    deploy(&first, 0, "deployed").assert_ok();
    assert!(maas.api.files().keys().all(|name| !name.contains("failed")));
}

#[test]
fn a_machine_that_maas_refuses_to_deploy_is_passed_over() {
    let Some(maas) = sandbox(2).start() else { return };
    let id = &maas.machines[0];
    let nic = maas.api.machine(id)["boot_interface"]["id"].clone();
    maas.api.post(&format!("nodes/{id}/interfaces/{nic}/?op=disconnect"), &[]);
    let workspace = workspace(&maas, &any(""));
    workspace.apply().assert_errors(&[("", "must be configured to use a network")]);
    workspace.apply().assert_ok();
    assert_eq!(workspace.state()["maas_instance.a"].id(), maas.machines[1]);
}

#[test]
fn a_kept_machine_stays_until_its_instance_is_replaced_or_destroyed() {
    let Some(maas) = manual(2).start() else { return };
    let workspace = workspace(&maas, &any("on_failure = \"keep\""));
    deploy(&workspace, 0, "failed-deployment").assert_errors(&[("", "left as it failed")]);
    assert_eq!(status(&maas, &maas.machines[0]), "Failed deployment");
    assert!(workspace.state()["maas_instance.a"].tainted);

    let run = deploy(&workspace, 1, "failed-deployment");
    run.assert_actions(&[("*", Replace)]);
    assert_eq!(status(&maas, &maas.machines[0]), "Ready");
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, &maas.machines[1]), "Ready");
    assert_no_notes(&workspace);
}

#[test]
fn a_machine_is_marked_broken_as_it_was_found_and_not_for_a_refused_request() {
    let Some(maas) = manual(1).start() else { return };
    let (id, before) = (&maas.machines[0], all_looks(&maas));
    let config = with(&dressed("a", 0), "on_failure = \"mark_broken\"");
    let workspace = workspace(&maas, &with(&config, "deploy_params { distro_series = \"no\" }"));
    workspace.apply().assert_errors(&[("", "not a valid distro_series")]);
    assert_eq!(all_looks(&maas), before);

    deploy(workspace.config(&config), 0, "failed-deployment").assert_errors(&[("", "is Broken")]);
    assert_eq!((workspace.state().managed().count(), &*status(&maas, id)), (0, "Broken"));
    assert_no_notes(&workspace);
    operate(&maas, id, "mark_fixed");
    assert_eq!(all_looks(&maas), before);
}

#[test]
fn an_ordinary_user_gets_the_log_and_marks_a_machine_broken_even_after_a_timeout() {
    let Some(maas) = manual(2).version("3.4").start() else { return };
    let mut workspace = workspace(&maas, &any("on_failure = \"mark_broken\""));
    workspace.env("MAAS_API_KEY", &maas.user().key);
    deploy(&workspace, 0, "failed-deployment").assert_errors(&[("", "cannot write to /dev/sda")]);

    let hasty = any("on_failure = \"mark_broken\"\ntimeouts { create = \"5s\" }");
    workspace.config(&hasty).apply().assert_errors(&[("", "Timed out")]);
    maas.hardware(&[&maas.machines[1], "failed-deployment"]);
    workspace.destroy().assert_ok().assert_warning("marked broken");
    maas.machines.iter().for_each(|id| assert_eq!(status(&maas, id), "Broken"));
}

#[test]
fn a_run_that_is_killed_after_the_mark_leaves_the_machine_broken() {
    let Some(maas) = manual(2).start() else { return };
    let config = with(&dressed("a", 0), "on_failure = \"mark_broken\"");
    let workspace = workspace(&maas, &config.replace("system_id = local.machines[0]", ""));
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "mark_broken"}));
    let mut applying = workspace.spawn_apply();
    maas.api.wait_for_status(&maas.machines[0], "Deploying");
    maas.hardware(&[&maas.machines[0], "failed-deployment"]);
    maas.sandbox().wait_until_held();
    applying.signal(maas_harness::Signal::KILL);
    applying.wait();
    maas.sandbox().clear_faults();
    deploy(&workspace, 1, "deployed").assert_ok().assert_warning("killed run");
    assert_eq!(status(&maas, &maas.machines[0]), "Broken");
    assert_eq!(workspace.state()["maas_instance.a"]["ip_address"], "10.20.9.1");
}
