//! Gives each dynamic attribute of a reply the Terraform type that it had in the request.
//!
//! A [`Value`] does not tell a map from an object, or a list from a set or a tuple, and its nulls
//! and unknowns have no type. Terraform compares all of that.

use std::collections::BTreeMap;

use super::types;
use crate::engine::from_json;
use crate::schema::Schema;
use crate::{Type, Value};

/// A dynamic value as Terraform sent it.
#[derive(Clone, Debug, PartialEq)]
pub struct Original {
    pub ty: Type,
    pub value: Value,
}

/// The dynamic values of a request, by attribute. An earlier one is preferred to a later one.
#[derive(Default)]
pub struct Originals(pub BTreeMap<String, Vec<Original>>);

impl Originals {
    /// Reads a stored state, in which a dynamic value is `{"type": ..., "value": ...}`.
    pub fn from_state(schema: &Schema, json: &[u8]) -> Self {
        let mut dynamic = schema.attributes.iter().filter(|it| it.dynamic).peekable();
        let state = dynamic.peek().and_then(|_| serde_json::from_slice(json).ok());
        let state: serde_json::Value = state.unwrap_or_default();
        let originals = dynamic.filter_map(|attribute| {
            let stored = state.get(attribute.name)?;
            let (ty, value) = (types::parse(stored.get("type")?)?, stored.get("value")?);
            Some((
                attribute.name.to_owned(),
                vec![Original { ty, value: from_json(value.clone()) }],
            ))
        });
        Self(originals.collect())
    }

    /// Adds `others` as the less preferred.
    pub fn or(mut self, others: Self) -> Self {
        for (name, originals) in others.0 {
            self.0.entry(name).or_default().extend(originals);
        }
        self
    }

    /// The type in which to send `value`, if the request had the attribute `name`.
    pub fn type_of(&self, name: &str, value: &Value) -> Option<Type> {
        let originals = self.0.get(name)?;
        let equal = originals.iter().find(|original| is_equal(value, &original.value));
        // What the provider leaves unknown may turn out to have any type.
        let original = equal.or(originals.first().filter(|_| value.is_known()))?;
        Some(infer(value, &original.ty, &original.value))
    }
}

/// A type for `value` that keeps as much as it can of the type that the `old` value had.
pub fn infer(value: &Value, old_type: &Type, old: &Value) -> Type {
    match value {
        _ if is_equal(value, old) => old_type.clone(),
        Value::Null | Value::Unknown => old_type.clone(),
        Value::Bool(_) => Type::Bool,
        Value::Int(_) | Value::Decimal(_) => Type::Number,
        Value::String(_) | Value::ResolvedRef(_) => Type::String,
        Value::List(items) => {
            let item_type = |(index, item)| {
                let old = old.items().get(index).filter(|_| matches!(old, Value::List(_)));
                let ty = old_type.element(index).unwrap_or(&Type::Dynamic);
                infer(item, ty, old.unwrap_or(&Value::Null))
            };
            let types: Vec<Type> = items.iter().enumerate().map(item_type).collect();
            match old_type {
                // Never a set, which Terraform would sort, and so hide a change of order.
                Type::List(item) | Type::Set(item) if types.iter().all(|ty| ty == &**item) => {
                    Type::List(item.clone())
                }
                _ => Type::Tuple(types),
            }
        }
        Value::Map(object) => {
            let member_type = |(key, member): (&String, _)| {
                let old = old.object().map_or(&Value::Null, |old| old.get(key));
                (key.clone(), infer(member, old_type.member(key).unwrap_or(&Type::Dynamic), old))
            };
            let types: BTreeMap<String, Type> = object.0.iter().map(member_type).collect();
            match old_type {
                Type::Map(item) if types.values().all(|ty| ty == &**item) => old_type.clone(),
                _ => Type::Object(types),
            }
        }
    }
}

/// Whether Terraform would see `value` as `original`. It sees a reference as its spelling.
fn is_equal(value: &Value, original: &Value) -> bool {
    match (value, original) {
        (Value::ResolvedRef(_), _) => value.text() == original.text(),
        (Value::List(items), Value::List(originals)) => {
            items.len() == originals.len()
                && items.iter().zip(originals).all(|(a, b)| is_equal(a, b))
        }
        (Value::Map(object), Value::Map(originals)) => {
            object.0.keys().eq(originals.0.keys())
                && object.0.values().zip(originals.0.values()).all(|(a, b)| is_equal(a, b))
        }
        _ => value == original,
    }
}
