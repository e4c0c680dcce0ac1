//! Deployments that run out of time, and those of killed runs.

use maas_harness::{Action, Setup, Workspace, allow_warnings, json};

use crate::{INSTANCE, assert_no_files, at_deploy, in_use, kill_at, runner, seeded};

fn web(series: &str, time: &str) -> String {
    format!(
        r#"resource "maas_instance" "a" {{
             deploy_params {{ distro_series = "{series}" }}
             timeouts {{ create = "{time}" }}
             lifecycle {{ create_before_destroy = true }}
           }}"#
    )
}

#[test]
fn a_timeout_fails_and_keeps_the_machine_that_it_was_to_replace() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = seeded(2);
    let workspace = runner(&maas, &web("jammy", "5m"));
    workspace.apply().assert_ok();
    let old = workspace.state()["maas_instance.a"].id();
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    workspace.config(&web("noble", "4s")).apply().assert_errors(&[("", "terraform untaint")]);
    assert_eq!(maas.api.machine(&old)["status_name"], "Deployed");

    maas.automatic_hardware();
    workspace.destroy().assert_ok();
    assert_eq!(in_use(&maas), [""; 0]);
    assert_no_files(&maas);
}

#[test]
fn after_untaint_the_next_apply_goes_on_waiting() {
    let maas = Setup::new().machines(2).manual_hardware().start_sandbox();
    let workspace = runner(&maas, &web("noble", "4s"));
    workspace.apply().assert_errors(&[("", "is not Deployed yet")]);
    let id = workspace.state()["maas_instance.a"].id();
    workspace.run(&["untaint", "maas_instance.a"]).assert_ok();
    maas.hardware(&[&id, "deployed"]);
    workspace.apply().assert_ok().assert_actions(&[("*", Action::Update)]);
    workspace.plan().assert_empty();
    assert_eq!(in_use(&maas), [id]);
}

#[test]
fn another_computer_takes_over_the_machine_and_puts_its_name_back() {
    let maas = seeded(2);
    let config = "resource \"maas_instance\" \"a\" { hostname = \"web\" }";
    let next = kill_at(&runner(&maas, config), at_deploy());
    let left = in_use(&maas);
    next.apply().assert_ok();
    assert_eq!(in_use(&maas), left);
    next.destroy().assert_ok();
    assert!(in_use(&maas).is_empty() && maas.api.find_machine("web").is_none());
    assert_no_files(&maas);
}

#[test]
fn a_takeover_that_runs_out_of_time_taints_nothing() {
    let maas = Setup::new().machines(2).manual_hardware().start_sandbox();
    let workspace = runner(&maas, &web("noble", "4s"));
    kill_at(&workspace, at_deploy());
    workspace.apply().assert_errors(&[("", "the next apply goes on with it")]);
    assert_eq!(workspace.state().managed().count(), 0);
    let left = in_use(&maas);
    maas.hardware(&[&left[0], "deployed"]);
    workspace.apply().assert_ok();
    assert_eq!(in_use(&maas), left);
}

fn joining<'a>(maas: &'a maas_harness::Maas, token: &str) -> Workspace<'a> {
    let config = r##"
        variable "token" { ephemeral = true }
        resource "maas_instance" "a" {
          deploy_params { user_data_wo = "#cloud-config\n# ${var.token}" }
        }"##;
    let mut workspace = runner(maas, config);
    workspace.env("TF_VAR_token", token);
    workspace
}

#[test]
fn a_new_join_token_takes_no_second_machine_in_the_same_scope() {
    let maas = seeded(3);
    let mut workspace = joining(&maas, "one");
    kill_at(&workspace, at_deploy());
    workspace.env("TF_VAR_token", "two").apply().assert_ok();
    assert_eq!(in_use(&maas).len(), 1);

    let mut named = joining(&maas, "one");
    let mut next = kill_at(named.env("MAAS_RECOVERY_SCOPE", "prod"), at_deploy());
    next.env("TF_VAR_token", "two").apply().assert_ok();
    assert_eq!(in_use(&maas).len(), 2);
}

#[test]
fn a_stack_never_gets_a_machine_with_another_stacks_user_data() {
    let maas = seeded(3);
    let own = kill_at(&joining(&maas, "canary-one"), at_deploy());
    let left = in_use(&maas);
    assert!(maas.api.files().iter().all(|file| !format!("{file:?}").contains("canary")));
    joining(&maas, "two").apply().assert_errors(&[("", &format!("id = \"{}\"", left[0]))]);
    assert_eq!(in_use(&maas), left);

    let stored = "resource \"maas_instance\" \"a\" {\ndeploy_params { user_data = \"#other\" }\n}";
    let other = runner(&maas, stored);
    other.apply().assert_ok();
    assert_ne!(other.state()["maas_instance.a"].id(), left[0]);
    own.apply().assert_ok();
    assert_eq!(own.state()["maas_instance.a"].id(), left[0]);
}

#[test]
fn a_machine_that_reached_the_state_is_not_taken_over_again() {
    let maas = seeded(2);
    let workspace = runner(&maas, INSTANCE);
    maas.sandbox().inject(
        json!({"fault": "status", "status": 400, "method": "DELETE", "path": "files", "count": 0}),
    );
    workspace.apply().assert_ok();
    maas.sandbox().clear_faults();
    assert_eq!(maas.api.records().len(), 1);
    runner(&maas, INSTANCE).apply().assert_errors(&[("", "A state may have it already")]);
    workspace.config(&format!("{INSTANCE}{}", INSTANCE.replace("\"a\"", "\"b\"")));
    workspace.apply().assert_ok();
    assert_eq!((in_use(&maas).len(), maas.api.records().len()), (2, 0));
}

#[test]
fn a_machine_whose_create_lost_maas_is_owned_by_whoever_comes_first() {
    allow_warnings(&["A killed run left a machine allocated"]);
    for is_own_stack_first in [true, false] {
        let maas = Setup::new().machines(2).manual_hardware().start_sandbox();
        let (own, other) = (runner(&maas, &web("noble", "3s")), runner(&maas, &web("noble", "5m")));
        let running = crate::apply_until(&own, at_deploy());
        maas.sandbox()
            .inject(json!({"fault": "status", "status": 400, "path": "files", "count": 0}));
        maas.sandbox().control("POST", "faults/release", json!(null));
        assert!(!running.wait().succeeded());
        maas.sandbox().clear_faults();
        let id = own.state()["maas_instance.a"].id();
        maas.hardware(&[&id, "deployed"]);
        maas.automatic_hardware();

        if is_own_stack_first {
            own.plan().assert_ok().assert_warning("Replacing a tainted instance");
        }
        other.apply().assert_ok();
        let others = other.state()["maas_instance.a"].id();
        assert_eq!(others != id, is_own_stack_first);
        own.run(&["destroy", "-json", "-auto-approve", "-refresh=false"]).assert_ok();
        assert_eq!((in_use(&maas), maas.api.records()), (vec![others], Vec::new()));
    }
}

#[test]
fn a_takeover_drops_a_tag_that_is_no_longer_wanted() {
    let maas = seeded(1);
    let workspace = runner(&maas, "resource \"maas_instance\" \"a\" { tags_to_add = [\"db\"] }");
    kill_at(&workspace, at_deploy());
    workspace.config(INSTANCE).apply().assert_ok();
    assert_eq!(maas.api.machine(&maas.machines[0])["tag_names"], json!([]));
}
