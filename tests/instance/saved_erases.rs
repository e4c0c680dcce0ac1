//! A saved plan does not keep the environment, and releases nothing unless its apply agrees with it
//! on the erase.

use maas_harness::allow_warnings;

use crate::*;

const VARIABLE: &str = "MAAS_ERASE_ON_RELEASE";
const NEW_FIRST: &str = "lifecycle { create_before_destroy = true }";

#[test]
fn the_plan_and_the_apply_must_agree_on_the_erase() {
    allow_warnings(&["A machine's disks will be erased"]);
    for (body, is_tainted, argument) in [
        ("", false, "-destroy"),
        ("", false, "-replace=maas_instance.a"),
        ("", true, "-lock=true"),
        (NEW_FIRST, true, "-lock=true"),
    ] {
        let Some(maas) = sandbox(2).version("3.7").start() else { return };
        let mut workspace =
            workspace(&maas, &format!("resource \"maas_instance\" \"a\" {{\n{body}\n}}"));
        workspace.apply().assert_ok();
        if is_tainted {
            workspace.run(&["taint", "maas_instance.a"]).assert_ok();
        }
        let state = workspace.state().raw;
        for (in_plan, in_apply) in [("true", ""), ("", "true"), ("true", "true")] {
            let plan = ["plan", "-json", "-refresh=false", "-out=saved", argument];
            workspace.env(VARIABLE, in_plan).set_state(&state).run(&plan).assert_ok();
            workspace.env(VARIABLE, in_apply);
            let apply = || workspace.run(&["apply", "-json", "saved"]);
            if in_plan == in_apply {
                apply().assert_ok();
            } else {
                let cause = if body == NEW_FIRST { "planned_for" } else { "erase_on_release" };
                maas.without_writes(apply).assert_errors(&[("", cause)]);
            }
        }
        let releases = maas.sandbox().requests().into_iter();
        let releases = releases.filter(|it| it.op.as_deref() == Some("release"));
        let erases = releases.map(|request| request.fields.contains(&"erase".to_owned()));
        assert_eq!(Vec::from_iter(erases), [true], "{body} {argument}");
    }
}
