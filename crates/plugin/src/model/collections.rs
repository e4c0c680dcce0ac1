//! Lists, sets, maps and nested blocks.

use std::collections::BTreeMap;

use super::attr::expected;
use super::shape::entries;
use super::{Attr, Leaf, Model, Target};
use crate::schema::{Attribute, Nesting};
use crate::{ToValue, Type, Value};

/// A collection in which order and repeats mean nothing.
#[derive(Clone, Debug)]
pub struct Set<T>(pub Vec<T>);

/// A nested block that is given at most once.
#[derive(Clone, Debug)]
pub struct Single<T>(pub Option<T>);

impl<T> std::ops::Deref for Set<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> std::ops::Deref for Single<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl<T: ToValue> ToValue for Set<T> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<T: ToValue> ToValue for Single<T> {
    fn to_value(&self) -> Value {
        Value::List(self.0.iter().map(T::to_value).collect())
    }
}

/// A collection of models that can be declared as a nested block.
pub trait Nested: Attr {
    type Item: Model;
    const NESTING: Nesting;
}

fn same_in_order<T: Attr>(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(l, r)| T::same(l, r))
}

fn same_members<T: Attr>(left: &[Value], right: &[Value]) -> bool {
    left.iter().all(|l| right.iter().any(|r| T::same(l, r)))
        && right.iter().all(|r| left.iter().any(|l| T::same(l, r)))
}

macro_rules! sequence {
    ($rust:ident, $terraform:ident, $nesting:ident, $same:ident, $wrap:expr) => {
        impl<T: Attr> Attr for $rust<T> {
            type Plain = Vec<T::Plain>;
            const SENSITIVE: bool = T::SENSITIVE;
            const NEEDS_DYNAMIC: bool = T::NEEDS_DYNAMIC;
            const HAS_WRITE_ONLY: bool = T::HAS_WRITE_ONLY;
            const TARGET: Option<Target> = T::TARGET;

            fn ty() -> Type {
                Type::$terraform(Box::new(T::ty()))
            }

            fn decode(value: &Value) -> Result<Self, String> {
                value.items().iter().map(T::decode).collect::<Result<Vec<T>, String>>().map($wrap)
            }

            fn plain(&self) -> Self::Plain {
                self.iter().map(T::plain).collect()
            }

            fn check(value: &Value) -> Result<(), String> {
                value.items().iter().try_for_each(T::check)
            }

            fn same(left: &Value, right: &Value) -> bool {
                $same::<T>(left.items(), right.items())
            }

            fn fields() -> Vec<Attribute> {
                T::fields()
            }

            fn leaf() -> Leaf {
                T::leaf()
            }
        }

        impl<T: Attr + Model> Nested for $rust<T> {
            type Item = T;
            const NESTING: Nesting = Nesting::$nesting;
        }
    };
}

sequence!(Vec, List, List, same_in_order, std::convert::identity);
sequence!(Set, Set, Set, same_members, Set);
sequence!(Single, List, Single, same_in_order, |items| Single(items.into_iter().next()));

impl<T: Attr> Attr for BTreeMap<String, T> {
    type Plain = BTreeMap<String, T::Plain>;
    const SENSITIVE: bool = T::SENSITIVE;
    const NEEDS_DYNAMIC: bool = T::NEEDS_DYNAMIC;
    const HAS_WRITE_ONLY: bool = T::HAS_WRITE_ONLY;

    fn ty() -> Type {
        Type::Map(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self, String> {
        let object = value.object().ok_or_else(|| expected("a map", value))?;
        entries(object).map(|(key, item)| Ok((key.clone(), T::decode(item)?))).collect()
    }

    fn plain(&self) -> Self::Plain {
        self.iter().map(|(key, item)| (key.clone(), item.plain())).collect()
    }

    fn check(value: &Value) -> Result<(), String> {
        let mut entries = value.object().into_iter().flat_map(|object| &object.0);
        entries.try_for_each(|(key, item)| T::check(item).map_err(|why| format!("{key:?}: {why}")))
    }

    fn same(left: &Value, right: &Value) -> bool {
        left.object().zip(right.object()).is_some_and(|(left, right)| {
            left.0.keys().eq(right.0.keys())
                && left.0.values().zip(right.0.values()).all(|(l, r)| T::same(l, r))
        })
    }

    fn fields() -> Vec<Attribute> {
        T::fields()
    }

    fn leaf() -> Leaf {
        T::leaf()
    }
}
