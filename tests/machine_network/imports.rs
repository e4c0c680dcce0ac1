//! Taking on a network that is there already.

use maas_harness::Action::Import;
use maas_harness::Cli;

use crate::*;

#[test]
fn a_generated_configuration_plans_no_change_and_its_destroy_writes_nothing() {
    let maas = site(Setup::new().machines(2));
    workspace(&maas, &network(PROFILE)).apply().assert_ok();
    let block = format!("import {{\nprovider = maas\nto = {ADDRESS}\nid = \"node-0001\"\n}}\n");
    let imported = workspace(&maas, &block);
    maas.without_writes(|| {
        imported.run(&["plan", "-json", "-generate-config-out=generated.tf"]).assert_ok();
        imported.config(&block.replace("provider = maas", ""));
        converge(&imported).0.assert_actions(&[(ADDRESS, Import)]);
    });

    // An update does not make the network the resource's own.
    let generated = std::fs::read_to_string(imported.dir().join("generated.tf")).unwrap();
    imported.write("generated.tf", generated.replace("203.0.113.10", "203.0.113.11"));
    imported.apply().assert_ok();
    assert_eq!(addresses(&maas, "br0"), ["203.0.113.11"]);
    maas.without_writes(|| imported.destroy()).assert_ok();

    if Cli::get().has_query() {
        let listed = Workspace::new(&maas);
        listed
            .write("all.tfquery.hcl", "list \"maas_machine_network\" \"all\" { provider = maas }");
        listed.run(&["query", "-json", "-generate-config-out=main.tf"]).assert_ok();
        maas.without_writes(|| converge(&listed)).0.assert_actions(&[("*", Import)]);
        assert_eq!(listed.state().managed().count(), 2);
    }
}

#[test]
fn moving_from_the_single_interface_types_writes_nothing() {
    let maas = one_machine();
    let singles = r#"
        resource "maas_interface_bond" "a" {
          machine = "node-0001"
          name    = "bond0"
          parents = ["eth1", "eth2"]
        }
        resource "maas_interface_link" "a" {
          machine           = "node-0001"
          network_interface = maas_interface_bond.a.id
          subnet            = "10.20.0.0/16"
          mode              = "STATIC"
          ip_address        = "10.20.9.1"
        }"#;
    let workspace = workspace(&maas, singles);
    workspace.apply().assert_ok();
    deploy(&maas, &maas.machines[0]);
    let removed =
        |kind| format!("removed {{\nfrom = {kind}.a\nlifecycle {{ destroy = false }}\n}}\n");
    let whole = network(
        r#"ethernets = { eth1 = {}, eth2 = {} }
        bonds     = { bond0 = { interfaces = ["eth1", "eth2"], addresses = ["10.20.9.1"] } }"#,
    );
    workspace
        .config(&(whole + &["maas_interface_bond", "maas_interface_link"].map(removed).concat()));
    let (_, requests) = converge(&workspace);
    assert!(!requests.iter().any(Request::is_write), "{requests:#?}");
}
