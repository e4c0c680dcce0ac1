//! Typed names for an attribute, and for a place inside one.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::Single;
use super::shape::normalize;
use crate::diagnostic::Step;
use crate::schema::Attribute;
use crate::{Object, Value};

/// Names the attribute of model `M` that holds a `T`. The derive makes one constant per field.
pub struct Key<M, T> {
    name: &'static str,
    /// The declaration of a dynamic attribute, without which its value cannot be read.
    dynamic: Option<fn() -> Attribute>,
    types: PhantomData<fn() -> (M, T)>,
}

/// Names a `T` at any depth of model `M`, such as `Self::BONDS.key("bond0").field(Bond::MTU)`.
pub struct Path<M, T> {
    root: Key<M, ()>,
    inside: Vec<Step>,
    types: PhantomData<fn() -> (M, T)>,
}

impl<M, T> Key<M, T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, dynamic: None, types: PhantomData }
    }

    pub const fn dynamic(name: &'static str, declare: fn() -> Attribute) -> Self {
        Self { name, dynamic: Some(declare), types: PhantomData }
    }

    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<M, T> Path<M, T> {
    pub(crate) fn steps(self) -> Vec<Step> {
        [Step::Attribute(self.root.name)].into_iter().chain(self.inside).collect()
    }

    /// The attribute that the path leads into.
    pub(crate) fn root(&self) -> Key<M, ()> {
        self.root
    }

    /// The value here, as Terraform has it.
    pub(crate) fn raw<'a>(&self, model: &'a Object) -> &'a Value {
        descend(model.get(self.root.name), &self.inside)
    }

    /// The value here, in its declared type and with its defaults.
    pub(crate) fn normalized(&self, model: &Object) -> Value {
        let Some(declare) = self.root.dynamic else { return self.raw(model).clone() };
        descend(&normalize(&declare(), model.get(self.root.name)), &self.inside).clone()
    }

    /// Sets the value here. An object or element that is missing on the way becomes unknown.
    pub(crate) fn set(&self, model: &mut Object, value: Value) {
        assign(model.0.entry(self.root.name.to_owned()).or_default(), &self.inside, value);
    }

    fn then<U>(mut self, step: Step) -> Path<M, U> {
        self.inside.push(step);
        Path { root: self.root, inside: self.inside, types: PhantomData }
    }
}

/// Every part of an unknown value is unknown, and a missing part is null.
fn descend<'a>(value: &'a Value, steps: &[Step]) -> &'a Value {
    steps.iter().fold(value, |value, step| match (value, step) {
        (Value::Unknown, _) => value,
        (Value::Map(object), Step::Attribute(name)) => object.get(name),
        (Value::Map(map), Step::Key(key)) => map.get(key),
        (Value::List(items), Step::Index(index)) => items.get(*index).unwrap_or(&Value::Null),
        _ => &Value::Null,
    })
}

fn assign(slot: &mut Value, steps: &[Step], value: Value) {
    let Some((step, rest)) = steps.split_first() else {
        *slot = value;
        return;
    };
    if slot.is_null() && matches!(step, Step::Key(_)) {
        *slot = Value::Map(Object::default());
    }
    let part = match (&mut *slot, step) {
        (Value::Map(object), Step::Attribute(name)) => {
            Some(object.0.entry((*name).to_owned()).or_default())
        }
        (Value::Map(map), Step::Key(key)) => Some(map.0.entry(key.clone()).or_default()),
        (Value::List(items), Step::Index(index)) => items.get_mut(*index),
        _ => None,
    };
    match part {
        Some(part) => assign(part, rest, value),
        None => *slot = Value::Unknown,
    }
}

macro_rules! steps {
    ($($from:ident),+) => {$(
        impl<M, T> $from<M, T> {
            /// A field of this object.
            pub fn field<U>(self, field: Key<T, U>) -> Path<M, U> {
                Path::from(self).then(Step::Attribute(field.name))
            }
        }

        impl<M, T> $from<M, Vec<T>> {
            /// An element of this list, from 0.
            pub fn index(self, index: usize) -> Path<M, T> {
                Path::from(self).then(Step::Index(index))
            }
        }

        impl<M, T> $from<M, Single<T>> {
            /// The one block.
            pub fn block(self) -> Path<M, T> {
                Path::from(self).then(Step::Index(0))
            }
        }

        impl<M, T> $from<M, BTreeMap<String, T>> {
            /// An entry of this map.
            pub fn key(self, key: impl Into<String>) -> Path<M, T> {
                Path::from(self).then(Step::Key(key.into()))
            }
        }
    )+};
}

steps!(Key, Path);

impl<M, T> From<Key<M, T>> for Path<M, T> {
    fn from(key: Key<M, T>) -> Self {
        let root = Key { name: key.name, dynamic: key.dynamic, types: PhantomData };
        Self { root, inside: Vec::new(), types: PhantomData }
    }
}

impl<M, T> Clone for Key<M, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M, T> Copy for Key<M, T> {}

impl<M, T> Clone for Path<M, T> {
    fn clone(&self) -> Self {
        Self { inside: self.inside.clone(), ..*self }
    }
}
