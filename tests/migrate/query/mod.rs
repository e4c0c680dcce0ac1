//! `terraform query`, and the configuration that it generates.

mod every_type;
mod filters;

use std::collections::BTreeMap;

use maas_harness::Action::{Import, Update};
use maas_harness::recording::read;
use maas_harness::schema::Schema;
use maas_harness::{Maas, Need, Run, Setup, Workspace, oracle, text};

/// The types that have no list, each with the reason.
const UNLISTED: [(&str, &str); 7] = [
    ("maas_api_key", "its import would copy each key into the state"),
    ("maas_network_interface_bond", "another name for maas_interface_bond"),
    ("maas_network_interface_bridge", "another name for maas_interface_bridge"),
    ("maas_network_interface_link", "another name for maas_interface_link"),
    ("maas_network_interface_physical", "another name for maas_interface_physical"),
    ("maas_network_interface_vlan", "another name for maas_interface_vlan"),
    ("maas_subnet_ip_range", "another name for maas_iprange"),
];

/// The types for a machine's whole network or storage.
const WHOLE: [&str; 2] = ["maas_machine_network", "maas_machine_storage"];

/// The types that cannot be beside those.
const SINGLE: [&str; 10] = [
    "maas_block_device",
    "maas_block_device_tag",
    "maas_interface_bond",
    "maas_interface_bridge",
    "maas_interface_link",
    "maas_interface_physical",
    "maas_interface_vlan",
    "maas_logical_volume",
    "maas_raid",
    "maas_volume_group",
];

#[test]
fn every_type_has_a_list_or_a_reason() {
    let Some(maas) = Setup::new().needs(Need::Query).start() else { return };
    let schema = Schema::of(&Workspace::new(&maas));
    let mut unlisted = schema.types("resource");
    unlisted.retain(|name| !schema.types("list").contains(name));
    unlisted.sort();
    assert_eq!(unlisted, UNLISTED.map(|(name, _)| name), "implement `Listed`, or give the reason");
}

fn types_without(maas: &Maas, left_out: &[&str]) -> Vec<String> {
    let schema = Schema::of(&Workspace::new(maas));
    let types = schema.types("list").into_iter().filter(|name| !left_out.contains(name));
    types.map(str::to_owned).collect()
}

/// Every type with a list, but for the whole network and the whole storage.
pub fn single_types(maas: &Maas) -> Vec<String> {
    types_without(maas, &WHOLE)
}

fn write_lists(workspace: &Workspace, types: &[impl AsRef<str>]) {
    let list = |kind| format!("list \"{kind}\" \"all\" {{\nprovider = maas\nlimit = 1000\n}}\n");
    workspace.write("all.tfquery.hcl", String::from_iter(types.iter().map(|it| list(it.as_ref()))));
}

fn generate(workspace: &Workspace) -> Run {
    workspace.run(&["query", "-json", "-generate-config-out=main.tf"])
}

#[track_caller]
fn assert_quiet(run: &Run) -> &Run {
    run.assert_ok().check(run.warnings().is_empty(), "the run should have had no warning")
}

/// Generates the configuration for these types, and applies it.
pub fn import_all(maas: &Maas, workspace: &Workspace, types: &[String]) {
    write_lists(workspace, types);
    maas.without_writes(|| {
        assert_quiet(&generate(workspace));
        workspace.run(&["fmt", "-check", "-diff", "main.tf"]).assert_ok();
        let applied = workspace.apply();
        for change in assert_quiet(&applied).changes() {
            // These record arguments that an import does not fill in.
            let records =
                ["maas_instance.", "maas_tag."].iter().any(|it| change.address.starts_with(it));
            let is_expected = change.action == Import || records && change.action == Update;
            applied.check(is_expected, format!("{} is not only imported", change.address));
        }
        assert_quiet(&workspace.plan()).assert_empty();
    });
    oracle::assert_matches(maas, &workspace.state());
}

/// The body of each resource in a generated file, by address, without `provider` and spacing.
fn resources(workspace: &Workspace, file: &str) -> BTreeMap<String, String> {
    let generated = read(&workspace.dir().join(file));
    let resource = |block: &str| {
        let (head, rest) = block.split_once("\" {\n").unwrap();
        let lines = rest.lines().take_while(|line| *line != "}");
        let lines = lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        let body = Vec::from_iter(lines.filter(|line| line != "provider = maas")).join("\n");
        (head.replace("\" \"", "."), body)
    };
    generated.split("\nresource \"").skip(1).map(resource).collect()
}

/// The label of each object that a query found, by the name of its list block.
fn labels(run: &Run) -> BTreeMap<String, Vec<String>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for event in run.events_of("list_resource_found") {
        let found = &event["list_resource_found"];
        let list = text(&found["address"]).replacen("list.", "", 1);
        all.entry(list).or_default().push(text(&found["display_name"]));
    }
    all
}
