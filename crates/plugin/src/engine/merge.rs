//! Merges what the remote system holds into a plan or a prior state.

use super::compare::{self, Scope};
use super::{dynamic, references};
use crate::schema::{Attribute, Source};
use crate::{Object, Value};

/// The state after a refresh: what was observed, in the prior spelling where it means the same.
pub fn refresh(attributes: &[Attribute], prior: &Object, observed: &Object) -> Object {
    let value = |attribute: &Attribute| {
        let (before, held) = (prior.get(attribute.name), observed.get(attribute.name));
        if !attribute.is_read() {
            return before.clone();
        }
        if attribute.dynamic {
            return dynamic::refresh(attribute, before, held);
        }
        if let Some(block) = &attribute.block {
            let (mut counterparts, blank) =
                (compare::pair(block, held, before, Scope::Read).into_iter(), Object::default());
            return map_blocks(held, |held| {
                refresh(&block.attributes, counterparts.next().flatten().unwrap_or(&blank), held)
            });
        }
        match (attribute.target, !before.is_null() && attribute.accepts(before, held)) {
            (Some(target), true) => references::bind(target, before, held),
            (Some(target), false) => references::respell(target, before, held),
            (None, true) => before.clone(),
            (None, false) => held.clone(),
        }
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

/// The state after an apply: each known value as planned, and each unknown one as observed.
pub fn fill_unknowns(attributes: &[Attribute], planned: &Object, observed: &Object) -> Object {
    let value = |attribute: &Attribute| {
        let (plan, held) = (planned.get(attribute.name), observed.get(attribute.name));
        match (plan, &attribute.block, attribute.target) {
            (Value::Unknown, ..) => held.clone(),
            _ if attribute.dynamic => references::bind_inside(attribute, plan, held),
            (_, Some(block), _) => {
                let arguments = plan.map_items(without_unknowns);
                let (mut counterparts, blank) = (
                    compare::pair(block, &arguments, held, Scope::Read).into_iter(),
                    Object::default(),
                );
                map_blocks(plan, |plan| {
                    fill_unknowns(
                        &block.attributes,
                        plan,
                        counterparts.next().flatten().unwrap_or(&blank),
                    )
                })
            }
            (_, _, Some(target)) => references::bind(target, plan, held),
            _ if attribute.is_read() => fill_parts(plan, held),
            _ => plan.clone(),
        }
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

/// Fills the entries and fields that a type has left unknown in a computed value.
fn fill_parts(planned: &Value, observed: &Value) -> Value {
    match planned {
        Value::Unknown => observed.clone(),
        Value::Map(parts) => {
            let observed = |key| observed.object().map_or(&Value::Null, |it| it.get(key));
            Value::Map(
                parts.0.iter().map(|(key, it)| (key, fill_parts(it, observed(key)))).collect(),
            )
        }
        Value::List(items) => {
            let observed = observed.items().iter().chain(std::iter::repeat(&Value::Null));
            Value::List(items.iter().zip(observed).map(|(it, new)| fill_parts(it, new)).collect())
        }
        known => known.clone(),
    }
}

fn without_unknowns(block: &Value) -> Value {
    let known = block.object().into_iter().flat_map(|o| &o.0).filter(|(_, value)| value.is_known());
    Value::Map(known.map(|(name, value)| (name, value.clone())).collect())
}

/// Makes `object` fit to store: no write-only value, no null list of blocks, and the default for
/// whatever cannot be read.
pub fn complete(attributes: &[Attribute], object: &Object) -> Object {
    let value = |attribute: &Attribute| match (object.get(attribute.name), &attribute.block) {
        _ if attribute.source == Source::WriteOnly => Value::Null,
        (Value::Null, None) if attribute.is_read() => Value::Null,
        (Value::Null, _) => attribute.blank(),
        (blocks, Some(block)) => map_blocks(blocks, |inner| complete(&block.attributes, inner)),
        (value, None) => value.clone(),
    };
    attributes.iter().map(|attribute| (attribute.name, value(attribute))).collect()
}

pub fn map_blocks(blocks: &Value, mut map: impl FnMut(&Object) -> Object) -> Value {
    blocks.map_items(|item| item.object().map_or_else(|| item.clone(), |o| Value::Map(map(o))))
}
