//! The Rust types in which attributes are declared.
//!
//! A field's type gives its mode (`T` required, `Option<T>` optional, [`Computed<T>`] read-only),
//! its parsing and what counts as the same value. `maas_derive` lists the `#[tf(...)]` options.

mod attr;
mod collections;
mod draft;
mod path;
mod reference;
pub(crate) mod shape;
mod spelled;

pub use attr::{Attr, Choice, Computed, Field, Id, Leaf, NumericId, Secret};
pub use collections::{Nested, Set, Single};
pub use draft::Draft;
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

/// Decodes one field of a model, for the derive.
pub fn field<F: Field>(object: &Object, name: &'static str) -> Result<F> {
    decode_field(object.get(name), name)
}

/// Decodes one dynamic field, for the derive. A value with an unknown part counts as unknown, since
/// that part would otherwise read as unset.
pub fn dynamic_field<M, F: Field>(object: &Object, key: Key<M, F::Inner>) -> Result<F> {
    let value = Path::from(key).normalized(object);
    decode_field(if value.is_known() { &value } else { &Value::Unknown }, key.name())
}

fn decode_field<F: Field>(value: &Value, name: &'static str) -> Result<F> {
    F::from_value(value)
        .map_err(|reason| Diagnostic::error(format!("Invalid {name}"), reason).on(name))
}
