//! Two workspaces, with one key and separate homes, apply at the same moment.

use std::collections::BTreeSet;

use maas_harness::{
    EDIT_WINDOW, Maas, Setup, Value, Workspace, allow_warnings, items, json, oracle, text,
};

use crate::picture::Picture;
use crate::{MAY_EDIT, deploy, recovery_files};

/// Holds each run's writes back until both have got that far, so that they truly collide.
fn apply_together(maas: &Maas, workspaces: &[Workspace; 2], collision: Value) {
    let sandbox = maas.sandbox();
    let mut rule = json!({"fault": "hold", "count": 2});
    rule.as_object_mut().unwrap().extend(collision.as_object().unwrap().clone());
    sandbox.inject(rule);
    let mut runs = workspaces.each_ref().map(Workspace::spawn_apply);
    crate::wait_until_two_are_held(maas, &mut runs);
    sandbox.clear_faults();
    for (run, workspace) in runs.into_iter().zip(workspaces) {
        run.wait().assert_ok();
        assert_eq!(recovery_files(workspace).len(), 0);
    }
    workspaces.iter().for_each(|workspace| oracle::assert_matches(maas, &workspace.state()));
}

fn pair(maas: &Maas, config: impl Fn(usize) -> String) -> [Workspace<'_>; 2] {
    [1, 2].map(|number| {
        let workspace = Workspace::new(maas);
        workspace.provider(MAY_EDIT).config(&config(number));
        workspace
    })
}

#[test]
fn on_one_running_host() {
    allow_warnings(&[EDIT_WINDOW]);
    for version in crate::VERSIONS {
        let maas = Setup::new().version(version).machines(1).start_sandbox();
        deploy(&maas, &maas.machines[0]);
        let before = Picture::of(&maas);
        maas.sandbox().clear_logs();
        let workspaces = pair(&maas, |number| {
            format!(
                r#"resource "maas_interface_link" "a" {{
                     machine           = local.machines[0]
                     network_interface = "eth{number}"
                     subnet            = "10.20.0.0/16"
                     mode              = "STATIC"
                   }}"#
            )
        });
        apply_together(&maas, &workspaces, json!({"method": "POST", "path": "tags/"}));

        assert_eq!(maas.sandbox().power_log(), []);
        assert!(maas.sandbox().status_log().iter().all(|change| change.status != "Ready"));
        let news = Picture::of(&maas).differences(&before);
        let is_a_link = |line: &String| line.starts_with("MAAS also has node-0001 link");
        assert!(news.len() == 2 && news.iter().all(is_a_link), "{news:#?}");
        let [one, two] =
            workspaces.map(|it| it.state()["maas_interface_link.a"].text("ip_address"));
        assert_ne!(one, two);
    }
}

#[test]
fn on_one_subnet() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspaces = pair(&maas, |_| {
        r#"resource "maas_iprange" "a" {
             count  = 3
             subnet = "10.20.0.0/16"
             size   = 4
           }
           resource "maas_ip_address" "a" {
             count  = 3
             subnet = "10.20.0.0/16"
           }"#
        .into()
    });
    apply_together(&maas, &workspaces, json!({"method": "POST", "path": "ipranges/"}));

    let mut addresses = Vec::new();
    for state in workspaces.each_ref().map(Workspace::state) {
        for resource in state.managed() {
            addresses.extend(items(&resource["addresses"]).iter().map(text));
            addresses.extend(resource["ip_address"].as_str().map(str::to_owned));
        }
    }
    assert_eq!(addresses.iter().collect::<BTreeSet<_>>().len(), 30, "{addresses:?}");
}

#[test]
fn each_gets_a_machine_of_its_own_and_never_releases_the_others() {
    allow_warnings(&["The machine was taken by somebody else"]);
    let maas = Setup::new().machines(2).start_sandbox();
    let workspaces = pair(&maas, |_| r#"resource "maas_instance" "a" {}"#.into());
    apply_together(&maas, &workspaces, json!({"op": "allocate"}));
    let [first, second] = &workspaces;
    let held = |workspace: &Workspace| workspace.state()["maas_instance.a"].id();
    assert_ne!(held(first), held(second));

    // A stale copy of the first's state still names the machine that the second deploys next.
    let (stale, machine) = (first.state().raw, held(first));
    first.destroy().assert_ok();
    second.config("resource \"maas_instance\" \"a\" {}\nresource \"maas_instance\" \"b\" {}");
    second.apply().assert_ok();
    assert_eq!(second.state()["maas_instance.b"].id(), machine);
    for refresh in ["-refresh=true", "-refresh=false"] {
        let destroy =
            || first.set_state(&stale).run(&["destroy", "-json", "-auto-approve", refresh]);
        maas.without_writes(destroy).assert_ok();
    }
    oracle::assert_matches(&maas, &second.state());
}
