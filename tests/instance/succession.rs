//! The successor of a replaced instance takes its predecessor's machine.

use crate::*;

fn planes(count: usize, arguments: &str) -> String {
    format!("resource \"maas_instance\" \"cp\" {{\ncount = {count}\n{arguments}\n}}\n")
}

fn image(name: &str) -> String {
    format!("deploy_params {{ distro_series = \"{name}\" }}")
}

fn ids(workspace: &Workspace, count: usize) -> Vec<String> {
    let state = workspace.state();
    (0..count).map(|index| state[&*format!("maas_instance.cp[{index}]")].id()).collect()
}

/// Applies while the first two machines, which MAAS would hand out first, are taken.
fn applied_on_later_machines<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    for id in &maas.machines[..2] {
        maas.api.post("machines/?op=allocate", &[("system_id", id)]);
    }
    let workspace = workspace(maas, config);
    workspace.apply().assert_ok();
    maas.machines[..2].iter().for_each(|id| operate(maas, id, "release"));
    workspace
}

#[test]
fn each_comes_back_on_its_own_machine_however_it_is_replaced() {
    let Some(maas) = sandbox(5).start() else { return };
    let config = |series: &str, trigger: u8| {
        let named = format!(
            "hostname = \"cp-${{count.index}}\"\n\
             deploy_params {{\n distro_series = \"{series}\"\n user_data_wo = terraform_data.t.id\n}}\n\
             allocate_params {{ min_cpu_count = 1 }}\n\
             lifecycle {{ replace_triggered_by = [terraform_data.t] }}"
        );
        planes(3, &named)
            + &format!("resource \"terraform_data\" \"t\" {{ triggers_replace = {trigger} }}")
    };
    let workspace = applied_on_later_machines(&maas, &config("jammy", 1));
    let before = ids(&workspace, 3);
    workspace.config(&config("noble", 1)).apply().assert_ok().assert_warning("will be released");
    assert_eq!(ids(&workspace, 3), before);

    workspace.run(&["taint", "maas_instance.cp[0]"]).assert_ok();
    let (run, requests) = maas.sandbox().record(|| {
        workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.cp[2]"])
    });
    run.assert_ok().assert_warning("Replacing a tainted instance");
    assert_eq!((ids(&workspace, 3), count(&requests, "allocate")), (before.clone(), 2));

    workspace.config(&config("noble", 2)).save_plan().assert_ok();
    let (run, requests) = maas.sandbox().record(|| workspace.apply_saved());
    run.assert_ok();
    assert_eq!((ids(&workspace, 3), count(&requests, "deploy")), (before, 3));
}

#[test]
fn instances_with_the_same_arguments_keep_their_machines_too() {
    let Some(maas) = sandbox(5).start() else { return };
    let workspace = applied_on_later_machines(&maas, &planes(3, &image("jammy")));
    let before = ids(&workspace, 3);
    let run = workspace.config(&planes(4, &image("noble"))).apply();
    run.assert_ok().assert_warning("will be released");
    assert_eq!(ids(&workspace, 3), before);
}

#[test]
fn a_new_instance_does_not_get_a_machine_between_its_release_and_its_successor() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = workspace(&maas, &planes(1, ""));
    workspace.apply().assert_ok();
    // The new instance waits for the release, and the successor for the new instance.
    let config = |count: usize| {
        planes(1, "depends_on = [maas_instance.new]")
            + &format!(
                "resource \"maas_instance\" \"new\" {{\ncount = {count}\n\
                 hostname = \"new-${{count.index}}\"\n}}"
            )
    };
    let replace = ["apply", "-json", "-auto-approve", "-replace=maas_instance.cp[0]"];
    let (run, requests) = maas.sandbox().record(|| workspace.config(&config(1)).run(&replace));
    run.assert_ok();
    assert_eq!(ids(&workspace, 1), [maas.machines[0].clone()]);
    let position = |op: &str| requests.iter().position(|it| it.op.as_deref() == Some(op));
    assert!(position("release") < position("allocate"), "the release did not come first");
    workspace.config(&config(2)).run(&replace).assert_errors(&[("", "kept for their successors")]);
}

#[test]
fn machines_that_no_longer_fit_are_free_for_each_other() {
    let Some(maas) = sandbox(2).start() else { return };
    let zones =
        Vec::from_iter(maas.machines.iter().map(|id| maas.api.machine(id)["zone"]["name"].clone()));
    let config = |first: usize| {
        let zones = json!([zones[first], zones[1 - first]]);
        planes(2, &format!("allocate_params {{ zone = {zones}[count.index] }}"))
    };
    let workspace = workspace(&maas, &config(0));
    workspace.apply().assert_ok();
    let run =
        workspace.config(&config(1)).run(&["apply", "-json", "-auto-approve", "-parallelism=1"]);
    run.assert_ok().assert_warning("will be released");
    assert_eq!(ids(&workspace, 2), [maas.machines[1].clone(), maas.machines[0].clone()]);
}

#[test]
fn with_create_before_destroy_the_successor_takes_another_machine() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = workspace(&maas, &planes(1, "lifecycle { create_before_destroy = true }"));
    workspace.apply().assert_ok();
    workspace.run(&["apply", "-json", "-auto-approve", "-replace=maas_instance.cp[0]"]).assert_ok();
    assert_eq!(ids(&workspace, 1), [maas.machines[1].clone()]);
    assert_eq!(status(&maas, &maas.machines[0]), "Ready");
}

#[test]
fn an_allocated_machine_is_taken_over_only_by_import_and_not_from_a_live_run() {
    let Some(maas) = sandbox(2).start() else { return };
    let named = |index: usize| {
        format!(
            "resource \"maas_instance\" \"a\" {{\nallocate_params {{ system_id = local.machines[{index}] }}\n}}\n"
        )
    };
    let import = |index: usize| {
        named(index)
            + &format!("import {{\nto = maas_instance.a\nid = \"{}\"\n}}", maas.machines[index])
    };
    maas.api.post("machines/?op=allocate", &[("system_id", &maas.machines[0])]);
    let own = workspace(&maas, &named(0));
    own.apply().assert_errors(&[("", "import it, and the apply deploys it")]);
    own.config(&import(0)).apply().assert_ok().assert_warning("will be deployed");
    assert_eq!(status(&maas, &maas.machines[0]), "Deployed");

    maas.sandbox().inject(json!({"fault": "hold", "op": "deploy"}));
    let other = workspace(&maas, &named(1));
    let applying = other.spawn_apply();
    maas.sandbox().wait_until_held();
    workspace(&maas, &import(1)).plan().assert_errors(&[("", "Another run has allocated")]);
    maas.sandbox().clear_faults();
    applying.wait().assert_ok();
}
