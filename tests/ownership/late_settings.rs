//! Settings for a destroy that a plan does not know, or that it cannot tell whose they are.

use maas_harness::{Maas, Workspace, allow_warnings};

use crate::{applied, seeded};

const ERASE: &str = "release_params { erase = true }\n";
const NEW_FIRST: &str = "lifecycle { create_before_destroy = true }\n";
const SOURCE: &str = "resource \"terraform_data\" \"yes\" { input = true }\n";
const UNKNOWN: [&str; 2] = [
    "release_params { erase = terraform_data.yes.output }\n",
    "keep_on_destroy = terraform_data.yes.output\n",
];

fn instance(name: &str, series: &str, more: &[&str]) -> String {
    let more = more.concat();
    format!(
        "resource \"maas_instance\" \"{name}\" {{\n\
         deploy_params {{ distro_series = \"{series}\" }}\n{more}}}\n"
    )
}

/// For each release so far, whether it asked for an erase.
fn releases(maas: &Maas) -> Vec<bool> {
    let all = maas.sandbox().requests().into_iter();
    let all = all.filter(|it| it.op.as_deref() == Some("release"));
    all.map(|request| request.fields.contains(&"erase".to_owned())).collect()
}

fn taint(workspace: &Workspace) {
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
}

#[test]
fn an_unknown_setting_stops_a_replacement_before_the_release() {
    allow_warnings(&["A deployed machine will be released"]);
    for (setting, expected) in UNKNOWN.into_iter().zip([&[true][..], &[]]) {
        let (maas, refusal) = (seeded(2), [("", "must be known before a replacement")]);
        let workspace = applied(&maas, &instance("a", "jammy", &[]));
        workspace.config(&(instance("a", "noble", &[setting]) + SOURCE));
        workspace.plan().assert_errors(&refusal);
        taint(&workspace);
        maas.without_writes(|| workspace.apply()).assert_errors(&refusal);
        crate::apply_with(&workspace, &["-target=terraform_data.yes"]).assert_ok();
        workspace.apply().assert_ok();
        assert_eq!(releases(&maas), expected, "{setting}");
    }
}

#[test]
fn a_neighbour_does_not_vouch_for_a_tainted_instance() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = seeded(3);
    let workspace = applied(&maas, &instance("a", "jammy", &[NEW_FIRST]));
    // A plan that is never applied must not vouch for it either.
    workspace.config(&instance("a", "noble", &[NEW_FIRST])).plan().assert_ok();
    taint(&workspace);
    let a = instance("a", "noble", &[NEW_FIRST, ERASE, "depends_on = [maas_instance.b]\n"]);
    let run = workspace.config(&(a + &instance("b", "jammy", &[]))).apply();
    run.assert_errors(&[("", "The replaced object was not destroyed")]);
    assert_eq!(releases(&maas), [false; 0]);
}

#[test]
fn instances_with_different_settings_are_replaced_side_by_side() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = seeded(4);
    let both = |series| {
        instance("a", series, &[NEW_FIRST, ERASE])
            + &instance("b", series, &[NEW_FIRST, "depends_on = [maas_instance.a]\n"])
    };
    let workspace = applied(&maas, &both("jammy"));
    workspace.config(&both("noble")).save_plan().assert_ok();
    workspace.apply_saved().assert_ok();
    assert_eq!(releases(&maas), [false, true]);
}

#[test]
fn a_comment_stops_no_replacement() {
    allow_warnings(&["A deployed machine will be released"]);
    let comment = "release_params { comment = \"at ${timestamp()}\" }\n";
    let maas = seeded(2);
    let workspace = applied(&maas, &instance("a", "jammy", &[NEW_FIRST]));
    workspace.config(&instance("a", "noble", &[NEW_FIRST, comment])).apply().assert_ok();
    workspace.config(&instance("a", "jammy", &[NEW_FIRST, comment])).apply().assert_ok();
    taint(&workspace);
    workspace.apply().assert_ok();
    assert_eq!(releases(&maas), [false; 3]);
}
