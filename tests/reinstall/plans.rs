//! An apply does what its plan showed, although values were unknown or the machine has changed since.

use crate::*;

#[test]
fn unknown_constraints_replace_nothing() {
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |cores: usize| {
        let more = "allocate_params { min_cpu_count = terraform_data.cores.output }\nreinstall {}";
        let data = format!("\nresource \"terraform_data\" \"cores\" {{ input = {cores} }}");
        workspace.config(&(instance("jammy", more) + &data))
    };
    config(0).apply().assert_ok();
    maas.sandbox().clear_logs();
    config(1).apply().assert_ok().assert_actions(&[("*", Update)]);
    config(999).apply().assert_errors(&[("", "min_cpu_count 999")]);
    assert!(maas.sandbox().status_log().is_empty());
    workspace.plan().assert_actions(&[(A, Replace)]).assert_warning("will be released");
}

#[test]
fn an_instance_is_replaced_with_its_machines_record() {
    let Some(maas) = sandbox(0).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |server: u8| {
        let more = "allocate_params { system_id = maas_machine.m.id }\nreinstall {}";
        let machine = format!(
            r#"
            resource "maas_machine" "m" {{
              pxe_mac_address  = "52:54:00:77:00:0{server}"
              power_type       = "ipmi"
              power_parameters = jsonencode({{ power_address = "192.0.2.{server}" }})
            }}"#
        );
        workspace.config(&(instance("jammy", more) + &machine))
    };
    config(1).apply().assert_ok();
    let both = |run: Run| {
        run.assert_ok().assert_actions(&[(A, Replace), ("maas_machine.m", Replace)]);
        run.assert_warning("will be released").allow_warning("taken for another server");
    };
    both(config(2).apply());
    assert_eq!(maas.api.machine("web")["boot_interface"]["mac_address"], "52:54:00:77:00:02");
    both(workspace.run(&["plan", "-json", "-replace=maas_machine.m"]));
    workspace.run(&["taint", "maas_machine.m"]).assert_ok();
    both(workspace.plan());
}

#[test]
fn a_saved_plan_that_showed_no_wipe_does_none() {
    let Some(maas) = sandbox(1).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    workspace.config(&instance("jammy", "reinstall {}")).apply().assert_ok();
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    workspace.config(&instance("noble", "reinstall {}"));
    disturb(&workspace, json!({"op": "deploy"}), Signal::KILL);
    workspace.save_plan().assert_actions(&[(A, Update)]);
    maas.hardware(&[id, "failed-deployment"]);
    maas.automatic_hardware();
    maas.sandbox().clear_logs();
    workspace.apply_saved().assert_errors(&[("", "the plan did not show")]).allow_warning(WIPED);
    assert!(maas.sandbox().status_log().is_empty());
    reinstall(&workspace);
}

#[test]
fn a_rename_during_an_unfinished_reinstall_is_planned() {
    let Some(maas) = sandbox(0).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |name: &str, image: &str| {
        workspace.config(&format!(
            r#"
            resource "maas_machine" "m" {{
              hostname         = "{name}"
              pxe_mac_address  = "aa:bb:cc:00:00:01"
              power_type       = "ipmi"
              power_parameters = jsonencode({{ power_address = "192.0.2.10" }})
            }}
            resource "maas_instance" "a" {{
              allocate_params {{ hostname = maas_machine.m.hostname }}
              deploy_params {{ distro_series = "{image}" }}
              reinstall {{}}
            }}"#
        ))
    };
    config("old", "jammy").apply().assert_ok();
    fail_deployment(config("old", "noble"), &workspace.state()[A].id());
    config("new", "noble").apply().assert_ok().assert_warning(WIPED);
    assert_eq!(workspace.state()[A]["fqdn"], "new.maas");
}
