//! Merges what the remote system holds into a stored dynamic value.

use super::compare::Comparison;
use crate::engine::references;
use crate::model::shape::{Kind, Shape, entries};
use crate::schema::{Attribute, Mode};
use crate::{Object, Value};

const COMPARISON: Comparison = Comparison::WITH_OBSERVED;

/// `stored`, changed only where `observed` differs from it in meaning.
pub fn refresh(field: &Attribute, stored: &Value, observed: &Value) -> Value {
    let fits = || COMPARISON.field(field, stored, observed, &[]).is_empty();
    if !field.is_read() || (stored.is_null() || observed.is_null()) && fits() {
        stored.clone()
    } else if stored.is_null() || observed.is_null() {
        compact(field, observed)
    } else {
        merge(Shape::of(field), stored, observed)
    }
}

fn merge(shape: Shape, stored: &Value, observed: &Value) -> Value {
    match (shape.kind(), stored, observed) {
        (Kind::Object(fields), Value::Map(stored), Value::Map(observed)) => {
            let mut merged = stored.clone();
            for field in fields {
                let value = refresh(field, stored.get(field.name), observed.get(field.name));
                if value != *stored.get(field.name) {
                    merged.set(field.name, value);
                }
            }
            Value::Map(merged)
        }
        (Kind::Map(item), Value::Map(stored), Value::Map(observed)) => {
            let mut merged = stored.clone();
            merged.0.retain(|_, value| value.is_null());
            for (key, value) in entries(observed) {
                merged.set(key, merge(item, stored.get(key), value));
            }
            Value::Map(merged)
        }
        (Kind::List(item), Value::List(stored), Value::List(observed)) => {
            let stored = stored.iter().chain(std::iter::repeat(&Value::Null));
            Value::List(stored.zip(observed).map(|(old, new)| merge(item, old, new)).collect())
        }
        (Kind::Set(item), Value::List(stored), Value::List(observed)) => {
            let fits = |old, new| COMPARISON.fits(item, old, new);
            let kept = stored.iter().filter_map(|old| {
                observed.iter().find(|new| fits(old, new)).map(|new| merge(item, old, new))
            });
            let added = observed.iter().filter(|new| !stored.iter().any(|old| fits(old, new)));
            Value::List(kept.chain(added.map(|new| compact_value(item, new))).collect())
        }
        (Kind::Scalar, ..) if !stored.is_null() && COMPARISON.fits(shape, stored, observed) => {
            match observed {
                Value::ResolvedRef(resolved) => references::spelled(resolved, stored),
                _ => stored.clone(),
            }
        }
        _ => compact_value(shape, observed),
    }
}

/// An observed value as a user would write it, without the keys that say nothing.
pub fn compact(field: &Attribute, observed: &Value) -> Value {
    let shape = Shape::of(field);
    match (observed, &field.mode) {
        // In the state, null would stand for the default.
        (Value::Null, Mode::Default(default)) if field.is_read() && !shape.is_empty(default) => {
            shape.empty()
        }
        _ => compact_value(shape, observed),
    }
}

fn compact_value(shape: Shape, observed: &Value) -> Value {
    match (shape.kind(), observed) {
        (Kind::Object(fields), Value::Map(observed)) => {
            let mut object = Object::default();
            for field in fields {
                let value = compact(field, observed.get(field.name));
                let is_implied = field.unset.is_some() && Shape::of(field).is_empty(&value);
                if !value.is_null() && !is_implied {
                    object.set(field.name, value);
                }
            }
            Value::Map(object)
        }
        (Kind::Map(item), Value::Map(map)) => {
            Value::Map(entries(map).map(|(key, it)| (key, compact_value(item, it))).collect())
        }
        (Kind::List(item) | Kind::Set(item), Value::List(items)) => {
            Value::List(items.iter().map(|it| compact_value(item, it)).collect())
        }
        _ => observed.clone(),
    }
}
