//! The life of a host: no warning that the same plan makes moot.

use maas_harness::{Action::*, EDIT_WINDOW, Maas, Setup, Workspace, json, lab, text};

use crate::{MAY_EDIT, assert_warns};

const HOST: &str = include_str!("host.tf");

fn built<'a>(maas: &'a Maas, provider: &str) -> Workspace<'a> {
    let untagged = &maas.api.get("subnets/")[0]["vlan"];
    let vlans = format!("fabrics/{}/vlans/", untagged["fabric_id"]);
    let vlan = text(&maas.api.post(&vlans, &[("vid", "7")])["id"]);
    let subnet = maas.api.post("subnets/", &[("cidr", "198.51.100.0/24"), ("vlan", &vlan)]);
    let back = json!({"vlan": vlan, "subnet": subnet["id"]});
    let workspace = Workspace::new(maas);
    workspace
        .write("site.tf", format!("locals {{\nuntagged = {}\nback = {back}\n}}", untagged["id"]));
    workspace.provider(provider).config(HOST).apply().assert_ok();
    assert_eq!(workspace.state().managed().count(), 17);
    workspace
}

#[test]
fn a_host_is_decommissioned_in_one_apply() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = built(&maas, MAY_EDIT);
    // A locked machine gets no window, so there would be nothing to warn of.
    let unlock = ["destroy", "-json", "-auto-approve", "-target=maas_machine_lock.host"];
    workspace.run(&unlock).assert_ok();
    workspace.run(&["plan", "-json", "-destroy"]).assert_ok().assert_actions(&[("*", Delete)]);

    maas.sandbox().clear_logs();
    workspace.config("").apply().assert_ok().assert_actions(&[("*", Delete)]);
    let statuses = maas.sandbox().status_log();
    assert!(statuses.iter().any(|it| it.status == "Ready"), "{statuses:?}");
    assert!(statuses.iter().all(|it| it.status != "Broken"), "a window opened: {statuses:?}");
    assert_eq!(maas.api.find_machine("host-01"), None);
    assert_eq!(maas.api.get("dnsresources/"), json!([]));
    assert_eq!(maas.api.records(), [""; 0]);
}

#[test]
fn a_change_that_replaces_the_instance_foretells_no_failure() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = built(&maas, "");
    let run = workspace.variables(json!({"mtu": 4000, "root_gigabytes": 40})).apply();
    assert_eq!(run.assert_ok().action("maas_instance.host"), Replace);
    workspace.destroy().assert_ok();
}

#[test]
fn a_host_that_stays_deployed_gets_its_warnings() {
    let maas = Setup::new().machines(1).start_sandbox();
    let config = |mtu: u32| {
        format!(
            r#"resource "maas_instance" "a" {{}}
               resource "maas_interface_bond" "a" {{
                 machine = maas_instance.a.id
                 name    = "bond0"
                 parents = ["eth1", "eth2"]
                 mtu     = {mtu}
               }}"#
        )
    };
    let workspace = Workspace::new(&maas);
    assert_warns(&workspace.provider(MAY_EDIT).config(&config(9000)).apply(), EDIT_WINDOW, 1);
    assert_warns(&workspace.provider("").config(&config(4000)).plan(), "The apply fails unless", 1);
    workspace.provider(MAY_EDIT).config("resource \"maas_instance\" \"a\" {}");
    assert_warns(&workspace.apply(), EDIT_WINDOW, 1);

    // What has become of a machine matters only if its instance stays.
    maas.api.post(&format!("machines/{}/?op=release", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Ready");
    assert_warns(&workspace.plan(), "The machine was released", 1);
    workspace.config("").apply().assert_ok();
}

#[test]
fn the_lab_warns_once_of_each_running_host_and_not_of_one_that_it_deletes() {
    let Some(maas) = lab::setup().start() else { return };
    let workspace = lab::workspace(&maas);
    let without = |first: &str, next: &str| {
        let at = |name: &str| lab::INVENTORY.find(&format!("  {name}.")).unwrap();
        format!("{}{}", &lab::INVENTORY[..at(first)], &lab::INVENTORY[at(next)..])
    };
    workspace.variables(json!({"keep_on_destroy": false}));
    assert_warns(&workspace.write("lab.yaml", without("osd002", "osd006")).apply(), EDIT_WINDOW, 4);
    assert_warns(&workspace.write("lab.yaml", without("osd001", "osd006")).apply(), "", 0);
    assert_eq!(maas.api.find_machine("osd001"), None);
}
