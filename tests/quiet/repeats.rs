//! Each plan shows a warning once, and its apply does not show it again.

use maas_harness::{EDIT_WINDOW, Setup, Workspace};

use crate::{MAY_EDIT, assert_warns};

#[test]
fn every_plan_warns_once_of_each_host_and_an_apply_only_of_what_is_new() {
    let maas = Setup::new().machines(2).start_sandbox();
    for id in &maas.machines {
        maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
        maas.api.wait_for_status(id, "Deployed");
    }
    let nics = |mtu: u32| {
        format!(
            r#"resource "maas_interface_physical" "a" {{
                 count       = 4
                 machine     = local.machines[count.index % 2]
                 mac_address = "52:54:00:a0:01:0${{count.index}}"
                 mtu         = {mtu}
               }}"#
        )
    };
    let workspace = Workspace::new(&maas);
    assert_warns(&workspace.config(&nics(1400)).plan(), "The apply fails unless", 2);
    workspace.provider(MAY_EDIT);
    for _ in 0..2 {
        assert_warns(&workspace.save_plan(), EDIT_WINDOW, 2);
    }
    workspace.apply_saved().assert_ok();
    assert_warns(&workspace.config(&nics(1300)).apply(), EDIT_WINDOW, 2);
    // Terraform drops the warnings of the ordinary plan that comes first.
    assert_warns(&workspace.config(&nics(1200)).destroy(), EDIT_WINDOW, 2);
}

#[test]
#[should_panic(expected = "unexpected warning: The default domain changes")]
fn the_harness_fails_a_warning_that_nobody_expected() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace
        .config("resource \"maas_dns_domain\" \"a\" {\nname = \"a.test\"\nis_default = true\n}");
    workspace.run(&["plan"]).assert_ok();
}
