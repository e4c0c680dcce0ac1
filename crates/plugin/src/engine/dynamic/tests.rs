//! Properties of dynamic values, over layouts that are each written in many ways.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use proptest::prelude::*;

use super::{check, compact, mismatches, refresh};
use crate::diagnostic::{Step, spell};
use crate::engine::compare::{Scope, replaces};
use crate::model::{Draft, Model as _, Secret, Set, Spelled, Spelling};
use crate::schema::Attribute;
use crate::{Model, Object, ToValue, Value};

struct AnyCase;

impl Spelling for AnyCase {
    fn canonical(text: &str) -> Result<String, String> {
        Ok(text.to_lowercase())
    }
}

#[derive(Model)]
struct Bond {
    /// Its members.
    members: Set<Spelled<AnyCase>>,
    /// Its MTU.
    #[tf(default = 1500, range = 552..=9000)]
    mtu: i64,
    /// Its routes, in order.
    #[tf(unset_is_empty)]
    routes: Vec<String>,
    /// Whether it runs STP.
    #[tf(unset_is_empty, replace)]
    stp: bool,
}

#[derive(Model)]
struct Host {
    /// Its bonds.
    #[tf(dynamic, unset_is_empty)]
    bonds: BTreeMap<String, Bond>,
}

/// The meaning of a [`Bond`]: its members, MTU, routes and STP.
type Meaning = (BTreeSet<String>, i64, Vec<u8>, bool);
type Layout = BTreeMap<String, Meaning>;

fn bonds() -> Attribute {
    Host::schema().attributes.remove(0)
}

fn host(bonds: &Value) -> Object {
    [("bonds", bonds.clone())].into_iter().collect()
}

fn layout() -> impl Strategy<Value = Layout> {
    let (members, mtu) =
        (prop::collection::btree_set("[ab]", 1..3), prop_oneof![Just(1500), Just(9000)]);
    let bond = (members, mtu, prop::collection::vec(0..2u8, 0..3), any::<bool>());
    prop::collection::btree_map("[xy]", bond, 0..3)
}

/// Two layouts, which often share an entry.
fn related_layouts() -> impl Strategy<Value = (Layout, Layout)> {
    (layout(), layout())
        .prop_map(|(old, changes)| (old.clone(), old.into_iter().skip(1).chain(changes).collect()))
}

/// One of the ways in which a user could write `layout`.
fn written(layout: &Layout, rng: &mut Rng) -> Value {
    fn or_text(value: Value, rng: &mut Rng) -> Value {
        if rng.bool() { value.to_string().to_value() } else { value }
    }
    let mut map = Object::default();
    for (key, (members, mtu, routes, stp)) in layout {
        let respell = |name: &String| if rng.bool() { name.to_uppercase() } else { name.clone() };
        let mut members: Vec<String> = members.iter().map(respell).collect();
        rng.shuffle(&mut members);
        let route = |route: &u8| or_text(Value::Int((*route).into()), rng);
        let listed = Value::List(routes.iter().map(route).collect());
        let mut bond = Object::from_iter([("members", members.to_value())]);
        for (name, value, is_implied) in [
            ("mtu", or_text(mtu.to_value(), rng), *mtu == 1500),
            ("routes", listed, routes.is_empty()),
            ("stp", or_text(stp.to_value(), rng), !stp),
        ] {
            match rng.u8(..3) {
                0 if is_implied => {}
                1 if is_implied => bond.set(name, Value::Null),
                _ => bond.set(name, value),
            }
        }
        map.set(key, Value::Map(bond));
    }
    if rng.bool() {
        map.set("left out", Value::Null);
    }
    if layout.is_empty() && rng.bool() { Value::Null } else { Value::Map(map) }
}

fn meaning(value: &Value) -> Layout {
    let meaning = |Bond { members, mtu, routes, stp }| {
        let routes = routes.iter().map(|route| route.parse().unwrap()).collect();
        (members.iter().map(ToString::to_string).collect(), mtu, routes, stp)
    };
    Host::decode(&host(value)).unwrap().bonds.into_iter().map(|(k, it)| (k, meaning(it))).collect()
}

/// `layout` as a type's code reads it back.
fn observed(layout: &Layout) -> Value {
    let typed = Host::decode(&host(&written(layout, &mut Rng::with_seed(0)))).unwrap();
    compact(&bonds(), &typed.bonds.to_value())
}

/// Replaces `value`, or a part of it at any depth.
fn replace_part(value: &mut Value, part: Value, rng: &mut Rng) {
    let parts: Vec<&mut Value> = match value {
        Value::Map(map) => map.0.values_mut().collect(),
        Value::List(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    match rng.choice(parts).filter(|_| rng.u8(..4) > 0) {
        Some(inner) => replace_part(inner, part, rng),
        None => *value = part,
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        Just(Value::Decimal("1500.5".into())),
        "true|1e3|inf|1500|.{0,2}".prop_map(Value::String),
    ];
    scalar.prop_recursive(2, 6, 3, |inner| {
        let map = prop::collection::btree_map("members|mtu|x", inner.clone(), 0..3);
        let list = prop::collection::vec(inner, 0..3).prop_map(Value::List);
        prop_oneof![list, map.prop_map(|map| Value::Map(Object(map)))]
    })
}

proptest! {
    #![proptest_config(maas_harness::seeded())]

    #[test]
    fn every_way_to_write_a_layout_means_the_same(layout in layout(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (first, second) = (written(&layout, rng), written(&layout, rng));
        prop_assert_eq!(check(&bonds(), &first), []);
        prop_assert_eq!(&meaning(&first), &layout);
        prop_assert!(mismatches(&bonds(), &first, &second, Scope::Stored).is_empty());
        prop_assert!(mismatches(&bonds(), &first, &observed(&layout), Scope::Read).is_empty());
        prop_assert_eq!(refresh(&bonds(), &first, &observed(&layout)), first);
    }

    #[test]
    fn exactly_the_keys_that_differ_are_reported((old, new) in related_layouts(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (want, stored) = (written(&new, rng), written(&old, rng));
        let differing = old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key));
        let expected = BTreeSet::from_iter(differing.map(|key| format!("bonds[{key:?}]")));
        for (have, scope) in [(&stored, Scope::Stored), (&observed(&old), Scope::Read)] {
            let found = mismatches(&bonds(), &want, have, scope);
            let keys = BTreeSet::from_iter(found.iter().map(|it| spell(&it.path[..2])));
            prop_assert_eq!(&keys, &expected);
        }
        let stp = |layout: &Layout| Vec::from_iter(layout.iter().map(|(k, it)| (k.clone(), it.3)));
        prop_assert_eq!(replaces(&bonds(), &want, &stored), stp(&old) != stp(&new));
    }

    #[test]
    fn drift_changes_only_the_entries_that_differ((old, new) in related_layouts(), seed: u64) {
        let stored = written(&old, &mut Rng::with_seed(seed));
        let refreshed = refresh(&bonds(), &stored, &observed(&new));
        prop_assert_eq!(&meaning(&refreshed), &new);
        for key in old.keys().filter(|key| old.get(*key) == new.get(*key)) {
            prop_assert_eq!(refreshed.object().unwrap().get(key), stored.object().unwrap().get(key));
        }
    }

    #[test]
    fn an_unknown_part_is_valid_and_never_reads_as_unset(layout in layout(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let known = written(&layout, rng);
        let mut value = known.clone();
        replace_part(&mut value, Value::Unknown, rng);
        prop_assert_eq!(check(&bonds(), &value), []);
        prop_assert!(!mismatches(&bonds(), &value, &known, Scope::Stored).is_empty());
        let draft = Draft::<Host>::new(host(&value));
        prop_assert!(draft.known_part().is_none());
        prop_assert_eq!(draft.keys(Host::BONDS).is_none(), value == Value::Unknown);
        for (key, (_, mtu, routes, _)) in &layout {
            let bond = || Host::BONDS.key(key);
            let is_known = draft.is_known(bond().field(Bond::MTU));
            prop_assert_eq!(draft.get(bond().field(Bond::MTU)), is_known.then_some(*mtu));
            prop_assert!(draft.length(bond().field(Bond::ROUTES)).is_none_or(|it| it == routes.len()));
        }
    }

    #[test]
    fn whatever_passes_the_check_can_be_decoded(layout in layout(), part in any_value(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let mut value = written(&layout, rng);
        replace_part(&mut value, part, rng);
        let errors = check(&bonds(), &value);
        prop_assert!(errors.iter().all(|error| error.path[0] == Step::Attribute("bonds")));
        prop_assert!(!errors.is_empty() || Host::decode(&host(&value)).is_ok());
    }
}

#[derive(Model)]
struct Login {
    /// Its password.
    password: Option<Secret>,
    /// Which one.
    #[tf(one_of = ["a"])]
    name: Option<String>,
}

#[derive(Model)]
struct Vault {
    /// Its logins.
    #[tf(dynamic)]
    logins: Vec<Login>,
}

#[test]
fn a_secret_inside_hides_the_whole_value() {
    let logins = Vault::schema().attributes.remove(0);
    let value = vec![Object::from_iter([("name", "hunter2".to_value())])].to_value();
    let [error] = &check(&logins, &value)[..] else { panic!("expected one error") };
    assert!(logins.sensitive && !error.detail.contains("hunter2"), "{error}");
}
