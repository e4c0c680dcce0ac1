//! The Rust types in which attributes are declared.
//!
//! A field's type gives its mode (`T` required, `Option<T>` optional, [`Computed<T>`] read-only),
//! its parsing and what counts as the same value. `maas_derive` lists the `#[tf(...)]` options.

mod attr;
mod collections;
mod path;
mod reference;
mod spelled;

use std::marker::PhantomData;

pub use attr::{Attr, Choice, Computed, Field, Id, NumericId, Secret};
pub use collections::{Nested, Set, Single};
pub use path::{Key, Path};
pub use reference::{Ref, Referent, Target};
pub use spelled::{Span, Spelled, Spelling};

use super::schema::Schema;
use super::{Diagnostic, Object, Result, Value};

/// A struct that declares a schema. Derived.
pub trait Model: Sized + Send + Sync + 'static {
    fn schema() -> Schema;
    fn decode(object: &Object) -> Result<Self>;
}

/// A model that is filled in from what the remote system holds. Derived from `reads = T`.
pub trait Observe: Model {
    type Remote: Send + Sync;
    fn observe(remote: &Self::Remote) -> Object;
}

/// A model whose arguments map by name onto a request. Derived from `writes = T`.
pub trait Writes: Model {
    type Params;

    /// The request with those arguments that are set and pass `send`.
    fn params_where(&self, send: &dyn Fn(&str) -> bool) -> Self::Params;

    /// The request with every argument that is set.
    fn params(&self) -> Self::Params {
        self.params_where(&|_| true)
    }
}

/// A model's values at validate or plan time, when any of them may be unknown.
pub struct Draft<M>(pub(super) Object, PhantomData<fn() -> M>);

impl<M> Draft<M> {
    pub(super) fn new(object: Object) -> Self {
        Self(object, PhantomData)
    }

    /// The value, if it is set and wholly known.
    pub fn get<T: Attr>(&self, key: Key<M, T>) -> Option<T> {
        let value = self.raw(key);
        (!value.is_null() && value.is_known()).then(|| T::decode(value).ok()).flatten()
    }

    /// Whether the attribute has a value, known or not.
    pub fn is_set<T>(&self, key: Key<M, T>) -> bool {
        !self.raw(key).is_null()
    }

    pub fn is_known<T>(&self, key: Key<M, T>) -> bool {
        self.raw(key).is_known()
    }

    /// The whole model, if every value is known.
    pub fn whole(&self) -> Option<M>
    where
        M: Model,
    {
        self.0.0.values().all(Value::is_known).then(|| M::decode(&self.0).ok()).flatten()
    }

    /// The model, with each optional value that is not known left unset.
    pub fn known_part(&self) -> Option<M>
    where
        M: Model,
    {
        let known = self.0.0.iter().filter(|(_, value)| value.is_known());
        M::decode(&known.map(|(name, value)| (name, value.clone())).collect()).ok()
    }

    /// The members of a set, with `None` for each unknown one. `None` if the whole set is unknown.
    pub fn items<T: Attr>(&self, key: Key<M, Set<T>>) -> Option<Vec<Option<T>>> {
        let decode = |item: &Value| item.is_known().then(|| T::decode(item).ok()).flatten();
        (*self.raw(key) != Value::Unknown)
            .then(|| self.raw(key).items().iter().map(decode).collect())
    }

    /// The blocks given under `key`, each with its own unknowns.
    pub fn blocks<N: Nested>(&self, key: Key<M, N>) -> Vec<Draft<N::Item>> {
        let objects = self.raw(key).items().iter().filter_map(Value::object);
        objects.map(|object| Draft::new(object.clone())).collect()
    }

    fn raw<T>(&self, key: Key<M, T>) -> &Value {
        self.0.get(key.name())
    }
}

/// Decodes one field of a model, for the derive.
pub fn field<F: Field>(object: &Object, name: &'static str) -> Result<F> {
    F::from_value(object.get(name))
        .map_err(|reason| Diagnostic::error(format!("Invalid {name}"), reason).on(name))
}
