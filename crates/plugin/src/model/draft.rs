//! A model's values at validate or plan time, when any of them may be unknown.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::{Attr, Key, Model, Nested, Path, Set};
use crate::{Object, Value};

/// A model's values, each of which may be unknown in whole or in part. Its methods take a [`Key`],
/// or a [`Path`] to read one known part of a value.
pub struct Draft<M>(pub(crate) Object, PhantomData<fn() -> M>);

impl<M> Draft<M> {
    pub(crate) fn new(object: Object) -> Self {
        Self(object, PhantomData)
    }

    /// The value, if it is set or has a default, and is wholly known.
    pub fn get<T: Attr>(&self, place: impl Into<Path<M, T>>) -> Option<T> {
        decode_known(&place.into().normalized(&self.0))
    }

    /// Whether there is a value, known or not.
    pub fn is_set<T>(&self, place: impl Into<Path<M, T>>) -> bool {
        !place.into().raw(&self.0).is_null()
    }

    /// Whether nothing of the value is known. It may then turn out to be null.
    pub fn is_unknown<T>(&self, place: impl Into<Path<M, T>>) -> bool {
        *place.into().raw(&self.0) == Value::Unknown
    }

    /// Whether every part of the value is known.
    pub fn is_known<T>(&self, place: impl Into<Path<M, T>>) -> bool {
        place.into().raw(&self.0).is_known()
    }

    /// The value as far as it is known: an unknown element or entry is left out, and an unknown field
    /// is unset. `None` if that leaves a field without a value that it must have.
    pub fn get_known<T: Attr>(&self, place: impl Into<Path<M, T>>) -> Option<T> {
        let known = without_unknowns(&Value::Map(self.0.clone()));
        decode_known(&place.into().normalized(known.object()?))
    }

    /// The whole model, if every value is known.
    pub fn whole(&self) -> Option<M>
    where
        M: Model,
    {
        self.0.is_known().then(|| M::decode(&self.0).ok()).flatten()
    }

    /// The model, with each optional value that is not known left unset.
    pub fn known_part(&self) -> Option<M>
    where
        M: Model,
    {
        // Leaving such an attribute out would claim that it is empty.
        let schema = M::schema();
        let must_stay = |name| schema.attribute(name).is_some_and(|it| it.unset.is_some());
        let kept = self.0.0.iter().filter(|(name, value)| value.is_known() || must_stay(name));
        M::decode(&kept.map(|(name, value)| (name, value.clone())).collect()).ok()
    }

    /// The keys of a map. `None` if the whole map is unknown. In a dynamic attribute, an entry that
    /// [is unknown](Self::is_unknown) goes if it turns out to be null.
    pub fn keys<T>(&self, place: impl Into<Path<M, BTreeMap<String, T>>>) -> Option<Vec<String>> {
        match place.into().normalized(&self.0) {
            Value::Unknown => None,
            Value::Map(map) => Some(map.0.into_keys().collect()),
            _ => Some(Vec::new()),
        }
    }

    /// The length of a list, whose elements may be unknown. `None` if the whole list is unknown.
    pub fn length<T>(&self, place: impl Into<Path<M, Vec<T>>>) -> Option<usize> {
        let list = place.into().normalized(&self.0);
        (list != Value::Unknown).then(|| list.items().len())
    }

    /// The members of a set, with `None` for each unknown one. `None` if the whole set is unknown.
    pub fn items<T: Attr>(&self, place: impl Into<Path<M, Set<T>>>) -> Option<Vec<Option<T>>> {
        let set = place.into().normalized(&self.0);
        (set != Value::Unknown).then(|| set.items().iter().map(decode_known).collect())
    }

    /// The blocks given under `key`, each with its own unknowns.
    pub fn blocks<N: Nested>(&self, key: Key<M, N>) -> Vec<Draft<N::Item>> {
        let blocks = Path::from(key).normalized(&self.0);
        let objects = blocks.items().iter().filter_map(Value::object);
        objects.map(|object| Draft::new(object.clone())).collect()
    }
}

fn without_unknowns(value: &Value) -> Value {
    let is_there = |part: &Value| *part != Value::Unknown;
    match value {
        Value::List(items) => {
            Value::List(items.iter().filter(|it| is_there(it)).map(without_unknowns).collect())
        }
        Value::Map(parts) => {
            let known = parts.0.iter().filter(|(_, it)| is_there(it));
            Value::Map(known.map(|(key, it)| (key, without_unknowns(it))).collect())
        }
        other => other.clone(),
    }
}

fn decode_known<T: Attr>(value: &Value) -> Option<T> {
    (!value.is_null() && value.is_known()).then(|| T::decode(value).ok()).flatten()
}
