//! Properties of the planner, over a model with one attribute of each kind.

use proptest::prelude::*;

use super::compare::{Scope, difference, first_misfit, replaces};
use super::merge::{complete, fill_unknowns, refresh};
use super::propose::{propose, with_defaults};
use super::{Private, StoredResource};
use crate::diagnostic::spell;
use crate::model::{Computed, Model as _, Ref, Referent, Secret, Set, Spelled, Spelling};
use crate::schema::Schema;
use crate::{Model, Object, Resource, ToValue, Value};

struct AnyCase;

impl Spelling for AnyCase {
    fn canonical(text: &str) -> Result<String, String> {
        Ok(text.to_lowercase())
    }
}

impl Referent for AnyCase {
    const NOUN: &'static str = "owner";
}

#[derive(Model)]
struct Part {
    /// Its name.
    name: Spelled<AnyCase>,
    /// Its size.
    size: Option<i64>,
}

#[derive(Resource)]
struct Thing {
    /// Its id.
    #[tf(identity)]
    id: Computed<String>,
    /// Its owner.
    #[tf(replace)]
    owner: Ref<AnyCase>,
    /// Its name.
    #[tf(update)]
    name: Option<Spelled<AnyCase>>,
    /// Its size.
    #[tf(update, default = 1)]
    size: i64,
    /// Its note.
    #[tf(replace, unread)]
    note: Option<String>,
    /// Its password.
    #[tf(write_only)]
    password: Option<Secret>,
    /// Its parts.
    #[tf(block, update)]
    parts: Set<Part>,
}

fn object<const N: usize>(pairs: [(&str, &dyn ToValue); N]) -> Object {
    pairs.into_iter().map(|(name, value)| (name, value.to_value())).collect()
}

/// Owner `n` has the id `n` and the name `nn`.
fn config() -> impl Strategy<Value = Object> {
    let text = |pattern: &'static str| prop::option::of(pattern);
    let part = ("[abAB]", prop::option::of(1..3i64))
        .prop_map(|(name, size)| object([("name", &name), ("size", &size)]));
    let parts = prop::collection::vec(part, 0..3);
    ("1|11|2|22", text("[abAB]?"), prop::option::of(1..3i64), text("[xy]"), text("p"), parts)
        .prop_map(|(owner, name, size, note, password, parts)| {
            object([
                ("owner", &owner),
                ("name", &name),
                ("size", &size),
                ("note", &note),
                ("password", &password),
                ("parts", &parts),
            ])
        })
}

/// What a server holds after it is sent `want`: its own spellings, and defaults for the rest.
fn served(want: &Object, held: &Object) -> Object {
    let lower = |value: &Value| value.text().map(|text| text.to_lowercase());
    let owner = want.get("owner").text().unwrap()[..1].to_owned();
    let part = |part: &Value| {
        let part = part.object().unwrap();
        let size = if part.get("size").is_null() { &Value::Int(9) } else { part.get("size") };
        object([("name", &lower(part.get("name"))), ("size", size)])
    };
    object([
        ("id", &"7"),
        ("owner", &Ref::<AnyCase>::to(&owner, [owner.repeat(2)])),
        (
            "name",
            &lower(want.get("name")).or(held.get("name").text()).filter(|name| !name.is_empty()),
        ),
        ("size", want.get("size")),
        ("parts", &want.get("parts").items().iter().rev().map(part).collect::<Vec<_>>()),
    ])
}

/// The state as it comes back from Terraform, which keeps only spellings and private bytes.
fn stored(schema: &Schema, state: &Object) -> Object {
    let StoredResource { mut state, private, .. } =
        StoredResource::seal(schema, state, Private::default());
    state.set("owner", state.get("owner").text().to_value());
    StoredResource::open(schema, &state, &private.to_bytes()).state
}

proptest! {
    #![proptest_config(maas_harness::seeded())]

    #[test]
    fn every_sequence_of_changes_converges(configs in prop::collection::vec(config(), 1..6)) {
        let schema = Thing::schema();
        let attributes = &schema.attributes;
        let (mut state, mut held) = (None::<Object>, Object::default());
        for config in configs {
            let want = with_defaults(attributes, &config);
            let is_replaced = |prior: &Object| {
                attributes.iter().any(|a| replaces(a, want.get(a.name), prior.get(a.name)))
            };
            if let Some(prior) = &state {
                let owner = |object: &Object| object.get("owner").text().unwrap().remove(0);
                let has_new_note = !want.get("note").is_null() && want.get("note") != prior.get("note");
                prop_assert_eq!(is_replaced(prior), owner(prior) != owner(&want) || has_new_note);
            }
            let prior = state.filter(|prior| !is_replaced(prior));
            let planned = propose(attributes, prior.as_ref(), &want);
            prop_assert_eq!(planned.get("id").is_known(), prior.is_some());
            if prior.is_none_or(|prior| !difference(&schema, &prior, &want, false).edit.changed.is_empty()) {
                held = served(&want, &held);
            }

            let applied = stored(&schema, &fill_unknowns(attributes, &planned, &held));
            prop_assert!(applied.is_known() && applied.get("password").is_null());
            let refreshed = stored(&schema, &refresh(attributes, &applied, &held));
            prop_assert!(difference(&schema, &refreshed, &want, false).edit.changed.is_empty());
            prop_assert_eq!(&propose(attributes, Some(&refreshed), &want), &refreshed);
            state = Some(refreshed);
        }
    }

    #[test]
    fn an_import_under_its_own_configuration_sends_and_replaces_nothing(config in config()) {
        let schema = Thing::schema();
        let want = with_defaults(&schema.attributes, &config);
        let imported = complete(&schema.attributes, &served(&want, &Object::default()));
        let found = difference(&schema, &stored(&schema, &imported), &want, true);
        prop_assert!(found.edit.changed.is_empty());
        prop_assert_eq!(found.recorded.len(), usize::from(!config.get("note").is_null()));
    }
}

#[derive(Model)]
struct Disk {
    /// Its parts, in order.
    #[tf(block)]
    parts: Vec<Part>,
}

#[test]
fn a_difference_in_a_list_of_blocks_is_named_by_its_path() {
    let parts = |name: &str, size: i64| {
        vec![object([("name", &name)]), object([("name", &"b"), ("size", &size)])].to_value()
    };
    let attribute = Disk::schema().attributes.remove(0);
    let path = first_misfit(&attribute, &parts("A", 1), &parts("a", 2), Scope::Read);
    assert_eq!(spell(&path), "parts[1].size");
    assert_eq!(path, Disk::PARTS.index(1).field(Part::SIZE).steps());
}
