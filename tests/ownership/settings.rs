//! Settings for a destroy that arrive with a replacement are honoured, or refused before it.

use maas_harness::{Action::*, Maas, Workspace, allow_warnings};

use crate::{applied, apply_with, seeded};

const ERASE: &str = "release_params { secure_erase = true }\n";
const KEEP: &str = "keep_on_destroy = true\n";
const NEW_FIRST: &str = "lifecycle { create_before_destroy = true }\n";

fn instance(series: &str, more: &str) -> String {
    format!(
        "resource \"maas_instance\" \"a\" {{\ndeploy_params {{ distro_series = \"{series}\" }}\n{more}}}\n"
    )
}

/// For each release so far, whether it asked for a secure erase.
fn releases(maas: &Maas) -> Vec<bool> {
    let all =
        maas.sandbox().requests().into_iter().filter(|it| it.op.as_deref() == Some("release"));
    all.map(|request| request.fields.contains(&"secure_erase".to_owned())).collect()
}

fn taint(workspace: &Workspace) {
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
}

#[test]
fn a_planned_replacement_is_refused_until_the_setting_is_applied() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = seeded(2);
    let workspace = applied(&maas, &instance("jammy", ""));
    for (setting, name) in [(ERASE, "release_params"), (KEEP, "keep_on_destroy")] {
        let refusal = [("", &*format!("Apply the change of `{name}` first"))];
        maas.without_writes(|| {
            workspace.config(&instance("noble", setting)).apply().assert_errors(&refusal);
            workspace.config(&instance("jammy", setting));
            apply_with(&workspace, &["-replace=maas_instance.a"]).assert_errors(&refusal);
        });
    }
    workspace.config(&instance("jammy", ERASE)).apply().assert_ok();
    let run = workspace.config(&instance("noble", ERASE)).apply();
    run.assert_ok().assert_actions(&[("*", Replace)]);
    assert_eq!(releases(&maas), [true]);
}

#[test]
fn a_tainted_instance_gets_the_new_settings() {
    allow_warnings(&["A deployed machine will be released"]);
    for (setting, expected) in [(ERASE, &[true][..]), (KEEP, &[])] {
        let maas = seeded(2);
        let workspace = applied(&maas, &instance("jammy", ""));
        taint(&workspace);
        workspace.config(&instance("jammy", setting)).apply().assert_ok();
        assert_eq!(releases(&maas), expected, "{setting}");
    }
}

#[test]
fn a_deposed_instance_is_not_released_without_them() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = seeded(2);
    let workspace = applied(&maas, &instance("jammy", NEW_FIRST));
    taint(&workspace);
    workspace.config(&instance("jammy", &[NEW_FIRST, ERASE].concat()));
    workspace.apply().assert_errors(&[("", "The replaced object was not destroyed")]);
    assert_eq!(releases(&maas), [false; 0]);
    workspace.apply().assert_ok();
    assert_eq!(releases(&maas), [true]);
}

#[test]
fn an_unknown_provider_block_replaces_nothing() {
    allow_warnings(&["This may need a replacement", "A deployed machine will be released"]);
    let maas = seeded(2);
    let config = |series: &str, generation: u8| {
        let source = format!(
            "resource \"terraform_data\" \"n\" {{\ninput = 8\ntriggers_replace = {generation}\n}}\n"
        );
        source + &instance(series, "")
    };
    let workspace = Workspace::new(&maas);
    workspace.provider("max_concurrent_requests = terraform_data.n.output");
    workspace.config(&config("jammy", 1)).apply().assert_ok();

    // Only MAAS can tell that this is another spelling of the same image.
    let run = maas.without_writes(|| workspace.config(&config("ubuntu/jammy", 2)).apply());
    run.assert_ok().assert_actions(&[("terraform_data.n", Replace), ("*", Update)]);

    let run = maas.without_writes(|| workspace.config(&config("noble", 3)).apply());
    run.assert_warning("This may need a replacement").check(!run.succeeded(), "it should stop");
    workspace.plan().assert_ok().assert_actions(&[("maas_instance.a", Replace)]);
}
