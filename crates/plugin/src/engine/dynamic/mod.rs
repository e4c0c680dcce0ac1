//! Checks, compares and refreshes `dynamic` attributes, by their declared [`Shape`].
//!
//! Terraform accepts only two planned values for an argument: exactly the configured one, or exactly
//! the prior one. So the engine keeps such a value as it was written, and looks through spellings,
//! nulls and defaults each time that it compares. `wire::originals` keeps its Terraform type.
//!
//! It follows that the state tracks only the keys that were configured or imported. Setting one for
//! the first time is a change, even if the remote system has that value already.

mod check;
mod compare;
mod refresh;
mod replan;
#[cfg(test)]
mod tests;

pub use check::check;
pub use compare::mismatches;
pub use refresh::{compact, refresh};

use crate::diagnostic::{Step, spell};
use crate::model::Target;
use crate::model::shape::{Kind, Shape};
use crate::schema::Attribute;
use crate::{Object, Value};

fn extended(path: &[Step], step: Step) -> Vec<Step> {
    path.iter().cloned().chain([step]).collect()
}

/// Gets the name of a reference's place, which the elements of a list share, its kind and its value.
type MapReference<'a> = dyn FnMut(String, Target, &Value) -> Value + 'a;

/// Rebuilds `value` with each reference mapped.
pub fn map_references(attribute: &Attribute, value: &Value, map: &mut MapReference) -> Value {
    walk(Shape::of(attribute), value, &[Step::Attribute(attribute.name)], map)
}

fn walk(shape: Shape, value: &Value, path: &[Step], map: &mut MapReference) -> Value {
    match (shape.kind(), value) {
        (Kind::Scalar, _) => match shape.attribute.leaf.target {
            Some(target) => map(spell(path), target, value),
            None => value.clone(),
        },
        (Kind::List(item) | Kind::Set(item), Value::List(items)) => {
            Value::List(items.iter().map(|value| walk(item, value, path, map)).collect())
        }
        (Kind::Map(item), Value::Map(entries)) => {
            let entries = entries.0.iter().map(|(key, value)| {
                (key, walk(item, value, &extended(path, Step::Key(key.clone())), map))
            });
            Value::Map(entries.collect())
        }
        (Kind::Object(fields), Value::Map(object)) => {
            let mut mapped: Object = object.clone();
            for field in fields {
                if let Some(value) = mapped.0.get_mut(field.name) {
                    let path = extended(path, Step::Attribute(field.name));
                    *value = walk(Shape::of(field), value, &path, map);
                }
            }
            Value::Map(mapped)
        }
        _ => value.clone(),
    }
}
