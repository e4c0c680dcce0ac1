//! The oracle: what MAAS must hold for each resource in a state.
//!
//! To add a type, describe it as a [`Kind`] in the file for its subject, and list that file below.

mod accounts;
mod before;
mod content;
mod devices;
mod images;
mod instances;
mod interfaces;
mod inventory;
mod kind;
mod machine_network;
mod machine_storage;
mod machines;
mod network;
mod reader;
mod settings;
mod storage;
mod vms;
mod world;

use std::sync::LazyLock;

pub use before::Before;
pub use kind::{Kind, OnDestroy};
pub use reader::Reader;
pub use world::World;

use crate::{Maas, Resource, State};

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let subjects = [
        accounts::kinds,
        network::kinds,
        settings::kinds,
        storage::kinds,
        machine_storage::kinds,
        content::kinds,
        devices::kinds,
        images::kinds,
        machines::kinds,
        interfaces::kinds,
        machine_network::kinds,
        inventory::kinds,
        instances::kinds,
        vms::kinds,
    ];
    subjects.iter().flat_map(|kinds| kinds()).collect()
});

/// The description of a resource's type. A type without one fails the test.
pub fn kind(resource: &Resource) -> &'static Kind {
    let name = resource.type_name.as_str();
    KINDS.iter().find(|kind| kind.names.contains(&name)).unwrap_or_else(|| {
        panic!("the oracle does not know {name}: describe it in crates/harness/src/oracle")
    })
}

/// Each way in which MAAS differs from the state. A tainted resource may be incomplete, so it is
/// not compared.
pub fn differences(maas: &Maas, state: &State) -> Vec<String> {
    let reader = Reader::new(&maas.api);
    let healthy = state.managed().filter(|resource| !resource.tainted);
    healthy.flat_map(|resource| kind(resource).differences(&reader, resource)).collect()
}

/// Fails unless MAAS holds what the state says.
#[track_caller]
pub fn assert_matches(maas: &Maas, state: &State) {
    let differences = differences(maas, state);
    assert!(differences.is_empty(), "MAAS differs from the state:\n{}", differences.join("\n"));
}

/// Lists each of the `destroyed` resources whose object is wrongly still in MAAS, or wrongly gone.
/// `before` is the state that had them.
pub fn leftovers(maas: &Maas, before: &State, destroyed: &[&Resource]) -> Vec<String> {
    let reader = Reader::new(&maas.api);
    let exists = |resource: &Resource| kind(resource).read(&reader, resource).is_some();
    let complaint = |resource: &&Resource| {
        let problem = match (kind(resource).on_destroy_of(resource), exists(resource)) {
            (OnDestroy::Gone, true) if !(kind(resource).is_shared)(&reader, resource) => {
                "is still in MAAS after its destroy"
            }
            // An object that should stay is still deleted with the fabric or machine that it is
            // part of.
            (OnDestroy::Stays, false)
                if before.managed().filter(|other| resource.depends_on(other)).all(exists) =>
            {
                "should have been left in MAAS by its destroy"
            }
            _ => return None,
        };
        Some(format!("{} {problem}", resource.address))
    };
    destroyed.iter().filter_map(complaint).collect()
}
