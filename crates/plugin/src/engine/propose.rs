//! Turns a configuration and the prior state into a planned state.

use super::compare::{self, Scope};
use super::merge::map_blocks;
use crate::schema::{Attribute, Block, Mode, Nesting, Source};
use crate::{Object, Value};

/// The configuration with its defaults filled in.
pub fn with_defaults(attributes: &[Attribute], config: &Object) -> Object {
    let value = |attribute: &Attribute| match (config.get(attribute.name), &attribute.block) {
        (Value::Null, _) => attribute.blank(),
        (blocks, Some(block)) => {
            map_blocks(blocks, |inner| with_defaults(&block.attributes, inner))
        }
        (value, None) => value.clone(),
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

/// The plan for `want`. Whatever means the same as before stays as it was, and so does whatever is
/// computed: an unknown would replace the resources that depend on it.
pub fn propose(attributes: &[Attribute], prior: Option<&Object>, want: &Object) -> Object {
    let value = |attribute: &Attribute| {
        let (before, want) =
            (prior.map(|prior| prior.get(attribute.name)), want.get(attribute.name));
        if attribute.source == Source::WriteOnly {
            return Value::Null;
        }
        if let Some(block) = &attribute.block {
            return propose_blocks(block, before.unwrap_or(&Value::Null), want);
        }
        if attribute.dynamic {
            return propose_dynamic(attribute, before.unwrap_or(&Value::Null), want);
        }
        if want.is_null() && attribute.is_computed() {
            return before.cloned().unwrap_or(Value::Unknown);
        }
        let same = |before: &&Value| {
            !want.is_null() && !before.is_null() && attribute.accepts(want, before)
        };
        before.filter(same).unwrap_or(want).clone()
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

/// An unset one is never unknown: Terraform may have fixed its type from a null in the configuration.
fn propose_dynamic(attribute: &Attribute, before: &Value, want: &Value) -> Value {
    let may_keep = if want.is_null() { attribute.is_computed() } else { !before.is_null() };
    if may_keep && compare::fits(attribute, want, before, Scope::Stored) { before } else { want }
        .clone()
}

fn propose_blocks(block: &Block, before: &Value, want: &Value) -> Value {
    let mut counterparts = compare::pair(block, want, before, Scope::Stored).into_iter();
    let planned = map_blocks(want, |want| {
        // A block that changes is planned as a new one, since nothing says what it will keep.
        let is_same =
            |before: &&Object| compare::all_fit(&block.attributes, want, before, Scope::Stored);
        propose(&block.attributes, counterparts.next().flatten().filter(is_same), want)
    });
    let is_reordered = block.nesting == Nesting::Set
        && planned.items().len() == before.items().len()
        && !before.is_null()
        && before.items().iter().all(|item| planned.items().contains(item));
    if is_reordered { before.clone() } else { planned }
}

/// Makes unknown each unconfigured attribute that follows one that changes.
pub fn mark_followers_unknown(
    attributes: &[Attribute],
    want: &Object,
    changes: impl Fn(&str) -> bool,
    planned: &mut Object,
) {
    for attribute in attributes.iter().filter(|a| a.is_computed() && want.get(a.name).is_null()) {
        if attribute.follows.iter().any(|name| changes(name)) {
            planned.set(attribute.name, Value::Unknown);
        }
    }
}

/// What a resource's code is given as the wanted object: the arguments as configured, with the
/// references that the plan has resolved, and the computed attributes as planned.
pub fn wanted(attributes: &[Attribute], want: &Object, planned: &Object) -> Object {
    let value = |attribute: &Attribute| {
        let (want, planned) = (want.get(attribute.name), planned.get(attribute.name));
        let is_reference = attribute.target.is_some() && !attribute.dynamic && !want.is_null();
        if is_reference || attribute.mode == Mode::Computed { planned } else { want }.clone()
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}
