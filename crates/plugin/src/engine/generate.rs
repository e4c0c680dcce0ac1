//! Turns what was read of an object into the arguments that a person would write for it.

use std::sync::Arc;

use super::merge::map_blocks;
use super::validate;
use crate::schema::{Attribute, Mode, Source};
use crate::{Backend, Object, ResolvedRef, Value};

/// Without secrets, computed values and arguments that say nothing, and with names for references.
pub fn arguments<B: Backend>(attributes: &[Attribute], observed: &Object) -> Object {
    let value = |attribute: &Attribute| {
        let is_secret = attribute.sensitive || attribute.source == Source::WriteOnly;
        match (observed.get(attribute.name), &attribute.block) {
            (Value::Null, Some(_)) => attribute.blank(),
            (blocks, Some(block)) => map_blocks(blocks, |it| arguments::<B>(&block.attributes, it)),
            _ if is_secret || attribute.mode == Mode::Computed => Value::Null,
            (value, None) if attribute.mode != Mode::Required && !can_write(attribute, value) => {
                Value::Null
            }
            (value, None) => map_named::<B>(attribute, value, |_, name| Value::String(name)),
        }
    };
    let mut config: Object = attributes.iter().map(|it| (it.name, value(it))).collect();
    for attribute in attributes {
        if attribute.conflicts.iter().any(|other| !config.get(other).is_null()) {
            config.set(attribute.name, Value::Null);
        }
    }
    config
}

/// Whether the value says something, and would come back from the file as the valid value it is.
fn can_write(attribute: &Attribute, value: &Value) -> bool {
    let is_blank = value.is_empty() && (*value != Value::Int(0) || attribute.clearable);
    !is_blank && !is_json(value) && validate::check(attribute, value).is_ok()
}

/// The CLI writes such text as a call of `jsonencode`, whose result has other spacing and order.
fn is_json(value: &Value) -> bool {
    let Value::String(text) = value else { return false };
    serde_json::from_str(text).is_ok_and(|it: serde_json::Value| it.is_object() || it.is_array())
}

/// Gives each reference in an imported state the name that generated configuration has for it.
pub fn note_names<B: Backend>(attributes: &[Attribute], state: &Object) -> Object {
    let noted = |resolved: &ResolvedRef, name| {
        Value::ResolvedRef(Arc::new(ResolvedRef { imported_as: Some(name), ..resolved.clone() }))
    };
    attributes.iter().map(|it| (it.name, map_named::<B>(it, state.get(it.name), noted))).collect()
}

/// Rebuilds `value` with each reference mapped whose target has a usable name.
fn map_named<B: Backend>(
    attribute: &Attribute,
    value: &Value,
    map: impl Fn(&ResolvedRef, String) -> Value,
) -> Value {
    let is_argument = !attribute.dynamic && attribute.mode != Mode::Computed;
    let Some(target) = attribute.target.filter(|_| is_argument) else { return value.clone() };
    value.map_items(|item| {
        let Value::ResolvedRef(resolved) = item else { return item.clone() };
        B::name_for(target.noun, resolved).map_or_else(|| item.clone(), |name| map(resolved, name))
    })
}
