//! What earlier releases promised, this one keeps: their states open, and their configurations fit.
//!
//! `make snapshots` adds this version to the record. It rewrites `schema.txt` unless that would
//! hide a break, and records `every-type.tf` in `states/VERSION`. It never overwrites a state.

mod reports;

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use maas_harness::recording::{self, read};
use maas_harness::schema::Schema;
use maas_harness::{
    Cli, Maas, Resource, State, Value, Workspace, json, oracle, paths, setting, text,
};

/// Other names for types that `every-type.tf` has under their own.
const ALIASES: [&str; 6] = [
    "maas_network_interface_bond",
    "maas_network_interface_bridge",
    "maas_network_interface_link",
    "maas_network_interface_physical",
    "maas_network_interface_vlan",
    "maas_subnet_ip_range",
];

fn here(name: &str) -> PathBuf {
    paths::repository().join("tests/compat").join(name)
}

fn is_extending() -> bool {
    let (is_asked, cli) = (setting("MAAS_TEST_SNAPSHOTS").is_some(), Cli::get());
    assert!(!is_asked || cli.has_query(), "{} lacks lists, actions or identities", cli.name);
    is_asked
}

#[test]
fn nothing_in_the_schema_is_removed_retyped_or_newly_required() {
    let (maas, cli) = (Maas::start(), Cli::get());
    let schema = Schema::of(&Workspace::new(&maas));
    let earlier = Schema::parse(&read(&here("schema.txt"))).only(|kind, _| match kind {
        "identity" => cli.has_identity(),
        "list" => cli.has_query(),
        "action" => cli.has_actions(),
        _ => true,
    });
    assert_eq!(schema.breaks(&earlier), [""; 0]);
    if is_extending() {
        fs::write(here("schema.txt"), schema.to_string()).unwrap();
    }

    let configuration = read(&here("every-type.tf"));
    for name in schema.types("resource").into_iter().filter(|name| !ALIASES.contains(name)) {
        let is_there = configuration.contains(&format!("resource \"{name}\""));
        assert!(is_there, "add a {name} to every-type.tf, and run `make snapshots`");
    }
}

/// Whether `folder` is still to be recorded. A state that a release made cannot be made again.
fn needs_recording(folder: &Path, configuration: &str) -> Result<bool, String> {
    if !folder.exists() {
        return Ok(true);
    }
    if read(&folder.join("main.tf")) == configuration {
        return Ok(false);
    }
    Err(format!(
        "{} holds another configuration. Raise the version in Cargo.toml, or delete the folder if \
         that version was never released.",
        folder.display()
    ))
}

#[test]
fn a_recorded_state_is_never_overwritten() {
    let released = here("states/0.1.0");
    assert_eq!(needs_recording(&released, &read(&released.join("main.tf"))), Ok(false));
    assert!(needs_recording(&released, "").is_err());
    assert_eq!(needs_recording(&here("states/next"), ""), Ok(true));
}

#[test]
fn the_state_of_each_release_opens_whole() {
    let folder = here("states").join(env!("CARGO_PKG_VERSION"));
    if is_extending() && needs_recording(&folder, &read(&here("every-type.tf"))).unwrap() {
        let maas = recording::setup().start_sandbox();
        maas_harness::allow_warnings(&[
            "replaces part of the storage layout",
            "takes over maas_package_repository",
        ]);
        let mut workspace = Workspace::new(&maas);
        workspace.config(&read(&here("every-type.tf")));
        recording::record(&mut workspace, &folder);
        // Once more, for what the resources changed in each other's computed attributes.
        workspace.apply().assert_empty();
        recording::save_state(&workspace, &folder);
        fs::copy(here("every-type.tf"), folder.join("main.tf")).unwrap();
    }
    let mut configurations = Vec::new();
    for folder in fs::read_dir(here("states")).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(maas) = recording::setup().start() else { return };
        let old = as_if_made_on(&maas, &recording::replay(&maas, &folder));
        let workspace = Workspace::new(&maas);
        let configuration = read(&folder.join("main.tf"));
        workspace.config(&configuration).set_state(&old.raw);
        configurations.push(configuration);

        maas.without_writes(|| workspace.apply()).assert_empty();
        let new = workspace.state();
        oracle::assert_matches(&maas, &new);
        for before in old.managed() {
            let (after, place) = (&new[&before.address], folder.join(&before.address));
            assert_kept(&place.display().to_string(), &contents(before), &contents(after));
        }
        workspace.destroy().assert_ok();
    }
    let is_recorded = configurations.contains(&read(&here("every-type.tf")));
    assert!(is_recorded, "every-type.tf has changed: run `make snapshots`");
}

/// The state names the server, and when an address was reserved. No replay repeats those.
fn as_if_made_on(maas: &Maas, state: &State) -> State {
    let mut raw = state.raw.clone();
    for resource in state.managed() {
        let mut private = private(resource);
        private["origin"] = json!(maas.api.url);
        if resource.type_name == "maas_ip_address" {
            let reserved = maas.api.get(&format!("ipaddresses/?ip={}", resource.id()));
            let created = &reserved[0]["created"];
            // Release 0.1.0 kept the time in private state, and later ones keep it in the ledger.
            match resource.attributes["ownership"]["proof"]
                .as_str()
                .and_then(|it| it.split_once(' '))
            {
                Some((_, recorded)) => raw = raw.replace(recorded, &text(created)),
                None => private["data"]["created"] = created.clone(),
            }
        }
        let encoded = BASE64_STANDARD.encode(private.to_string());
        raw = raw.replace(&json!(resource.private).to_string(), &json!(encoded).to_string());
    }
    State::parse(raw)
}

fn private(resource: &Resource) -> Value {
    serde_json::from_slice(&BASE64_STANDARD.decode(&resource.private).unwrap()).unwrap()
}

fn contents(resource: &Resource) -> Value {
    let identity = Some(&resource.identity).filter(|_| Cli::get().has_identity());
    json!({"attributes": resource.attributes, "private": private(resource), "identity": identity})
}

/// Objects may gain fields, but nothing that was there may change.
fn assert_kept(place: &str, old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter()
                .for_each(|(name, old)| assert_kept(&format!("{place}.{name}"), old, &new[name]));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(place, old, new));
        }
        // MAAS draws each at random, so the replay gave others.
        _ if place.ends_with(".uuid") => {}
        // The replay ran at another time.
        _ if place.contains("maas_boot_source.")
            && (place.ends_with(".created") || place.ends_with(".updated")) => {}
        _ => assert_eq!(new, old, "{place}"),
    }
}
