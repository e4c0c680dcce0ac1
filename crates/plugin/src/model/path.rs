//! Typed names for an attribute, and for a place inside one.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::Single;
use crate::diagnostic::Step;

/// Names the attribute of model `M` that holds a `T`. The derive makes one constant per field.
pub struct Key<M, T> {
    name: &'static str,
    types: PhantomData<fn() -> (M, T)>,
}

/// Names a `T` at any depth of model `M`, such as `Self::BONDS.key("bond0").field(Bond::MTU)`.
pub struct Path<M, T> {
    root: &'static str,
    inside: Vec<Step>,
    types: PhantomData<fn() -> (M, T)>,
}

impl<M, T> Key<M, T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, types: PhantomData }
    }

    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<M, T> Path<M, T> {
    pub(crate) fn steps(self) -> Vec<Step> {
        [Step::Attribute(self.root)].into_iter().chain(self.inside).collect()
    }

    fn then<U>(mut self, step: Step) -> Path<M, U> {
        self.inside.push(step);
        Path { root: self.root, inside: self.inside, types: PhantomData }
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
        Self { root: key.name, inside: Vec::new(), types: PhantomData }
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
