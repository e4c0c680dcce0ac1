//! examples/lab, and with it the `site` and `hosts` modules, from inventory to MAAS.
//!
//! Applying the lab is costly, so each test applies it once and goes through several changes.
//! Each change must plan exactly its own actions, which shows that the one before converged.

mod changed_hosts;
mod dropped;
mod expected;
mod inventories;
mod moves;
mod options;
mod repeated_keys;

use maas_harness::Action::{Create, Delete, Update};
use maas_harness::{Maas, Workspace, items, json, lab, oracle, text};

#[test]
fn the_lab_is_built_changed_and_taken_over_without_harm() {
    let Some(maas) = lab::setup().start() else { return };
    let workspace = lab::workspace(&maas);
    build(&workspace);
    inventories::other_spellings_change_nothing(&workspace);
    inventories::mistakes_are_named(&workspace);
    inventories::a_wrong_key_or_address_loses_nothing(&workspace);
    change_the_bonds_mtu(&workspace);
    a_new_state_takes_over(&workspace);
    remove_a_host(&workspace);
    rotate_the_password(&workspace);
    maas.without_writes(|| workspace.destroy()).assert_ok();
    assert_eq!(items(&maas.api.get("machines/")).len(), 8);
}

/// MAAS 3.4 drops a host's owner in every edit window.
#[test]
fn the_lab_is_built_changed_and_deleted_on_maas_3_4() {
    let Some(maas) = lab::setup().version("3.4").start() else { return };
    let workspace = lab::workspace(&maas);
    workspace.variables(json!({"keep_on_destroy": false}));
    build(&workspace);
    change_the_bonds_mtu(&workspace);
    maas.without_writes(|| workspace.plan()).assert_empty();

    let before = workspace.state();
    workspace.destroy().assert_ok();
    assert_eq!(oracle::leftovers(&maas, &before, &before.managed().collect::<Vec<_>>()), [""; 0]);
    lab::assert_no_harm(&workspace);
}

fn build(workspace: &Workspace) {
    let run = workspace.apply();
    run.assert_ok().assert_actions(&[("*", Create)]);
    let fallbacks: Vec<_> = run
        .warnings()
        .into_iter()
        .filter(|warning| warning.address.contains("maas_power"))
        .collect();
    let is_the_dead_bmc =
        matches!(&fallbacks[..], [only] if only.address.contains("mon001") && only.says("manual"));
    run.check(
        is_the_dead_bmc,
        "mon001, and no other host, should get a warning about manual power",
    );
    check(workspace, 9000);
}

fn change_the_bonds_mtu(workspace: &Workspace) {
    let run = workspace.write("lab.yaml", lab::with_bond_mtu(8000)).apply();
    let bonds: Vec<String> = (1..=6)
        .map(|osd| format!("{}.maas_interface_bond.this[\"bond0\"]", host(&format!("osd00{osd}"))))
        .collect();
    run.assert_ok()
        .assert_actions(&bonds.iter().map(|bond| (bond.as_str(), Update)).collect::<Vec<_>>());
    check(workspace, 8000);
}

/// As when the site was built by other means: it is all found, and no host is edited.
fn a_new_state_takes_over(workspace: &Workspace) {
    let (maas, second) = (workspace.maas, workspace.fork());
    let before = maas.try_sandbox().map(|sandbox| sandbox.status_log());
    second
        .apply()
        .assert_ok()
        .allow_warning("This takes over maas_subnet")
        .allow_warning("Recorded without a write");
    let ids = |workspace: &Workspace| -> Vec<_> {
        workspace
            .state()
            .managed()
            .map(|resource| (resource.address.clone(), resource.id()))
            .collect()
    };
    assert_eq!(ids(&second), ids(workspace));
    assert_eq!(maas.try_sandbox().map(|sandbox| sandbox.status_log()), before);
    check(&second, 8000);
}

fn remove_a_host(workspace: &Workspace) {
    let inventory = lab::with_bond_mtu(8000);
    let (start, end) = (inventory.find("  osd003.").unwrap(), inventory.find("  osd004.").unwrap());
    workspace.write("lab.yaml", format!("{}{}", &inventory[..start], &inventory[end..]));
    let run = workspace.maas.without_writes(|| workspace.apply());
    run.assert_ok().assert_actions(&[(&format!("{}.*", host("osd003")), Delete)]);
    check(workspace, 8000);
}

fn rotate_the_password(workspace: &Workspace) {
    let password = format!("{}-2", lab::BMC_PASSWORD);
    let run =
        workspace.variables(json!({"bmc_password": password, "bmc_password_version": 2})).apply();
    let changes = run.assert_ok().changes();
    let only_power = changes
        .iter()
        .all(|change| change.action == Update && change.address.contains("maas_power"));
    run.check(
        changes.len() == 7 && only_power,
        "each remaining host's BMC, and nothing else, should change",
    );
    assert_eq!(bmc_password(workspace.maas, "osd001"), password);
    assert_eq!(bmc_password(workspace.maas, "osd003"), lab::BMC_PASSWORD);
    lab::assert_no_harm(workspace);
}

#[track_caller]
fn check(workspace: &Workspace, bond_mtu: u32) {
    expected::assert_site(workspace.maas);
    expected::assert_hosts(workspace.maas, bond_mtu);
    oracle::assert_matches(workspace.maas, &workspace.state());
    lab::assert_no_harm(workspace);
}

fn host(name: &str) -> String {
    format!("module.hosts.module.host[\"{name}\"]")
}

fn bmc_password(maas: &Maas, hostname: &str) -> String {
    let system_id = text(&maas.api.machine(hostname)["system_id"]);
    text(&maas.api.get(&format!("machines/{system_id}/?op=power_parameters"))["power_pass"])
}
