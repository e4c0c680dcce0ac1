//! Configuration and state of canonical/maas, opened by this provider.
//!
//! Each folder here holds what one build of that provider gave for the configurations that `build.rs`
//! names. To record one again, give the path of that build's binary:
//!
//! ```sh
//! MAAS_TEST_CANONICAL_V2_4_0=/path/to/terraform-provider-maas cargo test --workspace --test migrate v2_4_0
//! ```

mod build;

use build::{Build, COMMIT_3225657A, V2_4_0};
use maas_harness::Action::{Move, NoOp};
use maas_harness::recording::{self, read};
use maas_harness::schema::Schema;
use maas_harness::{Action, State, Value, Workspace, json, oracle, paths};

/// Its names for the types that have another here.
const RENAMED: [(&str, &str); 6] = [
    ("maas_network_interface_bond", "maas_interface_bond"),
    ("maas_network_interface_bridge", "maas_interface_bridge"),
    ("maas_network_interface_link", "maas_interface_link"),
    ("maas_network_interface_physical", "maas_interface_physical"),
    ("maas_network_interface_vlan", "maas_interface_vlan"),
    ("maas_subnet_ip_range", "maas_iprange"),
];

#[test]
fn commit_3225657a_moves_in() {
    moves_in(&COMMIT_3225657A, |_, _| {});
}

#[test]
fn v2_4_0_moves_in_and_so_does_its_machine_at_schema_version_0() {
    moves_in(&V2_4_0, |workspace, switched| {
        let mut file: Value = serde_json::from_str(&switched.raw).unwrap();
        let mut blocks = file["resources"].as_array_mut().unwrap().iter_mut();
        let block = blocks.find(|it| it["mode"] == "managed" && it["type"] == "maas_machine");
        let machine = &mut block.unwrap()["instances"][0];
        let parameters = &mut machine["attributes"]["power_parameters"];
        *parameters = serde_json::from_str(parameters.as_str().unwrap()).unwrap();
        machine["schema_version"] = json!(0);
        workspace.set_state(&file.to_string());
        assert_opens(workspace, switched, NoOp);
    });
}

#[test]
fn the_guide_names_every_type_that_is_renamed() {
    let guide = read(&paths::repository().join("docs/guides/migrating.md"));
    for name in RENAMED.into_iter().flat_map(<[&str; 2]>::from) {
        assert!(guide.contains(&format!("`{name}`")), "the guide does not name {name}");
    }
}

/// `also` gets the workspace, and the state as it is just after the switch of provider.
fn moves_in(build: &Build, also: impl FnOnce(&Workspace, &State)) {
    let Some(maas) = recording::setup().start() else { return };
    build.record_if_asked();
    let (workspace, old) = (Workspace::new(&maas), recording::replay(&maas, &build.folder()));

    // That provider sent "two words" bare, which is served as two strings, and so shows as drift.
    let text = old["maas_dns_record.by_name"].id();
    maas.api
        .put(&format!("dnsresourcerecords/{text}/"), &[("rrdata", "\"two words\""), ("ttl", "0")]);

    let theirs = build.schema();
    assert_eq!(Schema::of(&workspace).breaks(&theirs), [""; 0]);
    for (kind, is_managed) in [("resource", true), ("data", false)] {
        for name in theirs.types(kind) {
            let is_used =
                old.resources.iter().any(|it| (it.managed, &*it.type_name) == (is_managed, name));
            assert!(is_used, "the recording has no {kind} {name}");
        }
    }

    workspace.config(&build.configuration()).set_state(&old.raw);
    let addresses = [build::ADDRESS, "terraform.local/maas/maas"];
    let switch = [&["state", "replace-provider", "-auto-approve"][..], &addresses].concat();
    workspace.run(&switch).assert_ok();
    let switched = workspace.state();
    assert_opens(&workspace, &switched, NoOp);
    also(&workspace, &switched);

    workspace.config(&with_our_names(&build.configuration(), &old)).set_state(&switched.raw);
    assert_opens(&workspace, &switched, Move);

    // The state does not say that the DNS record reserved its addresses, so they stay.
    let before = workspace.state();
    let refused = workspace.destroy();
    refused.allow_warning("is the commissioning release");
    refused.assert_errors(&[("", "in use by address 10.1.0.50, address 10.1.0.51")]);
    for address in ["10.1.0.50", "10.1.0.51"] {
        maas.api.post("ipaddresses/?op=release", &[("ip", address)]);
    }
    // Destroy leaves NICs alone, so their fabric is all that cannot go.
    workspace.destroy().assert_errors(&[("", "Fabric main is in use by machine node-0001")]);
    let after = workspace.state();
    let left: Vec<&str> = after.managed().map(|it| it.address.as_str()).collect();
    assert_eq!(left, ["maas_fabric.main"]);
    for instance in before.managed().filter(|it| it.type_name == "maas_instance") {
        assert_eq!(maas.api.machine(&instance.id())["status_name"], "Ready");
    }
}

/// Demands a plan with nothing but `action`, no write, and every value that `old` has.
#[track_caller]
fn assert_opens(workspace: &Workspace, old: &State, action: Action) {
    let run = workspace.maas.without_writes(|| workspace.apply());
    run.assert_ok().assert_actions(&[("*", action)]);
    run.check(run.warnings().is_empty(), "there should be no warning");
    workspace.plan().assert_empty();
    let new = workspace.state();
    oracle::assert_matches(workspace.maas, &new);
    let mut lost = Vec::new();
    for before in old.managed() {
        let after = new.get(&before.address).unwrap_or_else(|| &new[&rename(&before.address)]);
        for (name, value) in before.attributes.as_object().unwrap() {
            // The replay gave other UUIDs and times.
            let is_random = ["uuid", "created", "updated"].contains(&name.as_str());
            // The guide says so: an interface without an MTU of its own shows 0, not its VLAN's.
            let is_inherited = name == "mtu" && after[name] == 0;
            if !is_random && !is_inherited && !keeps(value, &after[name]) {
                lost.push(format!("{}.{name} was {value}, and is {}", after.address, after[name]));
            }
        }
    }
    assert_eq!(lost, [""; 0]);
}

/// That provider stores a zero value for what is unset.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        _ if [json!(null), json!(""), json!(0), json!(false), json!([])].contains(old) => true,
        (Value::Array(old), Value::Array(new)) => {
            old.iter().all(|old| new.iter().any(|new| keeps(old, new)))
        }
        (Value::Object(old), _) => old.iter().all(|(name, old)| keeps(old, &new[name])),
        // It escapes `>` in JSON, which changes no meaning.
        (Value::String(old), Value::String(new)) if old.starts_with('{') => {
            serde_json::from_str::<Value>(old)
                .is_ok_and(|old| new.parse::<Value>().ok() == Some(old))
        }
        _ => old == new,
    }
}

fn rename(text: &str) -> String {
    RENAMED.iter().fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
}

/// The configuration with our names for its resources, and a `moved` block for each.
fn with_our_names(configuration: &str, state: &State) -> String {
    // The data source has only its old name.
    let renamed = rename(configuration)
        .replace("data \"maas_interface_", "data \"maas_network_interface_")
        .replace("data.maas_interface_", "data.maas_network_interface_");
    let moved = (state.managed().map(|it| (&it.address, rename(&it.address))))
        .filter(|(from, to)| *from != to)
        .map(|(from, to)| format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n"));
    renamed + &moved.collect::<String>()
}
