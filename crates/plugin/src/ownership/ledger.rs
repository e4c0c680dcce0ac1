//! What a resource has made, was given, has borrowed and has found.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{Object, ToValue, Value};

const HOLDER: &str = "holder";
const PROOF: &str = "proof";
const OBJECT: &str = "object";

/// How a resource stands to one object or field, which decides what a destroy does.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Relation {
    /// It is deleted.
    Made,
    /// It came by an import or a takeover. It is deleted too, but defaults do not apply to it.
    Given,
    /// The earlier value is put back, if the later one is still there.
    Borrowed { before: Json, after: Json },
    /// It is left alone.
    #[default]
    Found,
}

impl Relation {
    /// Whether a destroy deletes it.
    pub fn is_owned(&self) -> bool {
        matches!(self, Self::Made | Self::Given)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text {
            "made" => return Some(Self::Made),
            "given" => return Some(Self::Given),
            "found" => return Some(Self::Found),
            _ => {}
        }
        // The first value may itself hold an arrow, so the JSON parser says where it ends.
        let text = text.strip_prefix("borrowed: ")?;
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        let before = values.next()?.ok()?;
        let after = text.get(values.byte_offset()..)?.strip_prefix(" -> ")?;
        Some(Self::Borrowed { before, after: serde_json::from_str(after).ok()? })
    }
}

impl std::fmt::Display for Relation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Made => write!(out, "made"),
            Self::Given => write!(out, "given"),
            Self::Found => write!(out, "found"),
            Self::Borrowed { before, after } => write!(out, "borrowed: {before} -> {after}"),
        }
    }
}

/// Relations by the name of the thing, such as `fabric 3` or `tag gpu on abc123`. A name has a
/// space in it, and is the same for every type that can manage that thing.
pub type Entries = BTreeMap<String, Relation>;

/// The name of one field of an object.
pub fn field(object: &str, attribute: &str) -> String {
    format!("{object}: {attribute}")
}

/// One resource's relations. It is stored in the attribute `ownership`, since Terraform withholds
/// private state when it replaces a tainted object. This is a stored format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Tells this resource from another that holds the same object.
    pub holder: String,
    /// Tells the object from a later one with the same id.
    pub proof: Option<String>,
    /// The name of the resource's own object.
    pub object: String,
    pub entries: Entries,
}

impl Ledger {
    /// What is not listed counts as found.
    pub fn relation(&self, thing: &str) -> Relation {
        self.entries.get(thing).cloned().unwrap_or_default()
    }

    /// The relation to the resource's own object.
    pub fn own(&self) -> Relation {
        self.relation(&self.object)
    }

    pub fn set_own(&mut self, relation: Relation) {
        self.entries.insert(self.object.clone(), relation);
    }

    /// Records that the resource has put an object of its own making in place of the earlier one.
    pub fn remake(&mut self) {
        let prefix = field(&self.object, "");
        self.entries.retain(|thing, _| !thing.starts_with(&prefix));
        self.set_own(Relation::Made);
    }

    /// Records a change of a value. The value that was found first stays the one to put back.
    pub fn borrow(&mut self, thing: String, now: Json, after: Json) {
        let before = match self.entries.remove(&thing) {
            Some(Relation::Borrowed { before, .. }) => before,
            _ => now,
        };
        self.entries.insert(thing, Relation::Borrowed { before, after });
    }

    /// Takes on a relation from a resource that held the thing earlier.
    pub fn inherit(&mut self, thing: String, earlier: Relation) {
        let relation = match (self.relation(&thing), earlier) {
            (Relation::Borrowed { after, .. }, Relation::Borrowed { before, .. }) => {
                Relation::Borrowed { before, after }
            }
            (Relation::Found, earlier) => earlier,
            (own, _) => own,
        };
        self.entries.insert(thing, relation);
    }

    /// What a destroy would delete or put back.
    pub fn to_undo(&self) -> Entries {
        let mut entries = self.entries.clone();
        entries.retain(|_, relation| match relation {
            Relation::Borrowed { before, after } => before != after,
            other => other.is_owned(),
        });
        entries
    }

    /// Reads the attribute of the resource whose own object has this name.
    pub fn parse(stored: &Value, object: String) -> Result<Self, String> {
        let mut ledger = Self { object, ..Self::default() };
        for (key, value) in stored.object().into_iter().flat_map(|map| &map.0) {
            let text = value.text().unwrap_or_default();
            let thing = match key.as_str() {
                HOLDER => {
                    ledger.holder = text;
                    continue;
                }
                PROOF => {
                    ledger.proof = Some(text);
                    continue;
                }
                OBJECT => ledger.object.clone(),
                part if part.contains(' ') => part.to_owned(),
                attribute => field(&ledger.object, attribute),
            };
            let relation = Relation::parse(&text).ok_or(format!("{key:?} is {text:?}"))?;
            ledger.entries.insert(thing, relation);
        }
        let is_word = ledger.holder.chars().all(|c| c.is_ascii_alphanumeric());
        if ledger.holder.is_empty() || !is_word || !ledger.entries.contains_key(&ledger.object) {
            return Err(format!("it lacks a valid {HOLDER:?} or {OBJECT:?}"));
        }
        Ok(ledger)
    }
}

/// The own object is stored without its name, which keeps plans short and survives a new id.
impl ToValue for Ledger {
    fn to_value(&self) -> Value {
        let prefix = field(&self.object, "");
        let others = self.entries.iter().filter(|(thing, _)| **thing != self.object);
        let mut stored: Object = others
            .map(|(thing, relation)| {
                (thing.strip_prefix(&prefix).unwrap_or(thing), relation.to_string().to_value())
            })
            .collect();
        stored.set(OBJECT, self.own().to_string().to_value());
        stored.set(HOLDER, self.holder.to_value());
        if let Some(proof) = &self.proof {
            stored.set(PROOF, proof.to_value());
        }
        Value::Map(stored)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn relation() -> impl Strategy<Value = Relation> {
        let value = || {
            prop_oneof![
                any::<i64>().prop_map(Json::from),
                "[a\" >\\\\-]{0,6}".prop_map(Json::from),
                Just(json!([" -> ", {"a": null}])),
                Just(json!(true)),
            ]
        };
        prop_oneof![
            Just(Relation::Made),
            Just(Relation::Given),
            Just(Relation::Found),
            (value(), value()).prop_map(|(before, after)| Relation::Borrowed { before, after }),
        ]
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn a_ledger_reads_back_as_it_was_stored(
            own in relation(),
            entries in prop::collection::btree_map("vlan 3: (mtu|name)|tag [a:. ]{1,4}", relation(), 0..5),
            proof in prop::option::of(".*"),
        ) {
            let mut ledger = Ledger { holder: "a1".into(), proof, object: "vlan 3".into(), entries };
            ledger.set_own(own);
            prop_assert_eq!(Ledger::parse(&ledger.to_value(), "vlan 3".into()), Ok(ledger));
        }

        #[test]
        fn the_first_value_is_put_back_whoever_changed_it_last(
            values in prop::collection::vec(1..100i64, 2..6),
            handed_on_after in 1..5usize,
        ) {
            let values: Vec<i64> = [0].into_iter().chain(values).collect();
            let (mut giver, mut heir) = (Ledger::default(), Ledger::default());
            for (index, pair) in values.windows(2).enumerate() {
                let ledger = if index < handed_on_after { &mut giver } else { &mut heir };
                ledger.borrow("a b".into(), pair[0].into(), pair[1].into());
            }
            heir.inherit("a b".into(), giver.relation("a b"));
            let (before, after) = (json!(0), json!(values.last()));
            prop_assert_eq!(heir.relation("a b"), Relation::Borrowed { before, after });
        }
    }

    #[test]
    fn a_damaged_ledger_is_an_error() {
        for pairs in [
            &[("holder", "a1")][..],
            &[("object", "made")],
            &[("holder", "a/1"), ("object", "made")],
            &[("holder", "a1"), ("object", "mine")],
            &[("holder", "a1"), ("object", "found"), ("mtu", "borrowed: 1500")],
        ] {
            let stored = Value::Map(pairs.iter().map(|(k, v)| (*k, v.to_value())).collect());
            assert!(Ledger::parse(&stored, "vlan 3".into()).is_err(), "{pairs:?}");
        }
    }
}
