//! A lock that goes with its instance is no cause for a warning.

use maas_harness::{Action::*, Setup, Workspace, allow_warnings};

#[test]
fn replacing_an_instance_with_its_lock_does_not_warn_of_the_lock() {
    allow_warnings(&["A deployed machine will be released"]);
    let maas = Setup::new().machines(1).start_sandbox();
    let config = |series: &str| {
        format!(
            "resource \"maas_instance\" \"a\" {{\ndeploy_params {{ distro_series = {series:?} }}\n}}\n\
             resource \"maas_machine_lock\" \"a\" {{ machine = maas_instance.a.id }}"
        )
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&config("jammy")).apply().assert_ok();
    let run = workspace.config(&config("noble")).apply();
    run.assert_ok().assert_actions(&[("*", Replace)]);
    run.check(!run.stdout.contains("is locked"), "it warns of the lock");
    assert_eq!(maas.api.machine(&maas.machines[0])["locked"], true);
}
