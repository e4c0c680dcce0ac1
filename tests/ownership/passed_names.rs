//! A resource never goes on writing to a machine whose name has passed to another.

use maas_harness::{Action::*, Maas, allow_warnings};

use crate::{applied, seeded};

fn power(arguments: &str) -> String {
    format!(
        "resource \"maas_power\" \"p\" {{\nmachine = \"node-0001\"\npower_type = \"ipmi\"\n\
         {arguments}\n}}\n"
    )
}

fn rename(maas: &Maas, index: usize, name: &str) {
    maas.api.put(&format!("machines/{}/", maas.machines[index]), &[("hostname", name)]);
}

fn deploy(maas: &Maas, id: &str) {
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(id, "Deployed");
}

#[test]
fn power_stays_with_a_renamed_machine_until_another_has_the_name() {
    allow_warnings(&["A running machine is powered off"]);
    let maas = seeded(2);
    maas.machines.iter().for_each(|id| deploy(&maas, id));
    let workspace = applied(&maas, &power(""));
    rename(&maas, 0, "old");
    workspace.plan().assert_empty();

    rename(&maas, 1, "node-0001");
    maas.sandbox().clear_logs();
    let run = workspace.config(&power("state = \"off\"")).apply();
    run.assert_ok().assert_actions(&[("*", Replace)]);
    let switched = Vec::from_iter(maas.sandbox().power_log().into_iter().map(|it| it.system_id));
    assert_eq!(switched, [maas.machines[1].clone()]);
    workspace.plan().assert_empty();
}

#[test]
fn a_name_that_passes_after_the_plan_stops_the_apply() {
    allow_warnings(&["A running machine is powered off"]);
    let maas = seeded(2);
    deploy(&maas, &maas.machines[0]);
    let workspace = applied(&maas, &power(""));
    workspace.config(&power("state = \"off\"")).save_plan().assert_ok();
    rename(&maas, 0, "old");
    rename(&maas, 1, "node-0001");
    let run = maas.without_writes(|| workspace.apply_saved());
    run.assert_errors(&[("machine", "now names machine")]);
}

#[test]
fn what_a_replacement_would_delete_is_refused_until_the_machine_is_named() {
    let bond = |machine: &str| {
        format!(
            "resource \"maas_interface_bond\" \"b\" {{\nmachine = {machine:?}\nname = \"bond0\"\n\
             parents = [\"eth1\", \"eth2\"]\n}}"
        )
    };
    let maas = seeded(2);
    let workspace = applied(&maas, &bond("node-0001"));
    rename(&maas, 0, "old");
    rename(&maas, 1, "node-0001");
    maas.without_writes(|| workspace.apply()).assert_errors(&[("machine", "now names machine")]);
    workspace.config(&bond(&maas.machines[0])).plan().assert_empty();
    workspace.config(&bond(&maas.machines[1])).plan().assert_actions(&[("*", Replace)]);
}

#[test]
fn a_lock_on_the_same_users_next_deployment_stays() {
    let maas = seeded(1);
    let id = &maas.machines[0];
    let post = |op: &str| maas.api.post(&format!("machines/{id}/?op={op}"), &[]);
    deploy(&maas, id);
    let workspace = applied(&maas, r#"resource "maas_machine_lock" "l" { machine = "node-0001" }"#);
    post("unlock");
    post("release");
    maas.api.wait_for_status(id, "Ready");
    deploy(&maas, id);
    post("lock");
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.machine(id)["locked"], true);
}
