//! References to other objects, by id or by any of their names.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Attr;
use super::attr::expected;
use crate::{Diagnostic, ResolvedRef, ToValue, Type, Value};

/// A kind of object that can be referred to.
pub trait Referent: Send + Sync + 'static {
    /// Names the kind in messages, and to [`Backend::resolve`](crate::Backend::resolve).
    const NOUN: &'static str;
    /// Whether Terraform holds the reference as a number.
    const NUMERIC: bool = false;

    /// Folds the spellings of one name, such as a MAC address in either case, into one.
    fn fold(name: &str) -> String {
        name.to_owned()
    }
}

/// A [`Referent`] as the schema records it.
#[derive(Clone, Copy)]
pub struct Target {
    pub noun: &'static str,
    pub fold: fn(&str) -> String,
}

impl Target {
    pub const fn of<K: Referent>() -> Self {
        Self { noun: K::NOUN, fold: K::fold }
    }

    /// Whether two references are known, without asking anyone, to mean one object.
    pub fn same(self, left: &Value, right: &Value) -> bool {
        let folded = |value: &Value| value.text().map(|text| (self.fold)(&text));
        match (left, right) {
            (Value::ResolvedRef(left), Value::ResolvedRef(right)) => left.id == right.id,
            (Value::ResolvedRef(resolved), other) | (other, Value::ResolvedRef(resolved)) => {
                let (names, other) =
                    ([&resolved.spelling, &resolved.id].into_iter(), folded(other));
                names
                    .chain(&resolved.aliases)
                    .chain(&resolved.imported_as)
                    .any(|name| Some((self.fold)(name)) == other)
            }
            _ => folded(left) == folded(right),
        }
    }
}

/// A reference to a `K`. The state keeps the user's spelling, and the id is stored beside it.
pub struct Ref<K>(Value, PhantomData<K>);

impl<K: Referent> Ref<K> {
    /// What the remote system says the reference points at, with the target's other names.
    pub fn to(id: impl ToString, aliases: impl IntoIterator<Item = impl ToString>) -> Self {
        let aliases = aliases.into_iter().map(|alias| alias.to_string()).collect();
        let resolved = ResolvedRef {
            spelling: id.to_string(),
            id: id.to_string(),
            aliases,
            imported_as: None,
        };
        Self(Value::ResolvedRef(Arc::new(resolved)), PhantomData)
    }

    /// Like [`to`](Self::to), but shown by `name` unless the configuration spells it otherwise.
    pub fn named(name: &str, id: impl ToString, aliases: impl IntoIterator<Item = String>) -> Self {
        let aliases = aliases.into_iter().chain([name.to_owned()]).collect();
        let resolved = ResolvedRef {
            spelling: name.to_owned(),
            id: id.to_string(),
            aliases,
            imported_as: None,
        };
        Self(Value::ResolvedRef(Arc::new(resolved)), PhantomData)
    }

    /// The stored id, unless the reference is new or has changed.
    pub fn id(&self) -> Option<&str> {
        match &self.0 {
            Value::ResolvedRef(resolved) => Some(&resolved.id),
            _ => None,
        }
    }

    /// What the user wrote.
    pub fn spelling(&self) -> String {
        self.0.text().unwrap_or_default()
    }

    /// What to look the target up by: the stored id if there is one, else the spelling.
    pub fn key(&self) -> String {
        self.id().map_or_else(|| self.spelling(), str::to_owned)
    }

    /// Whether this is `""` or `0`, which clears an optional reference.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The error for a reference that names nothing.
    pub fn missing(&self) -> Diagnostic {
        Target::of::<K>().missing(&self.spelling())
    }
}

impl Target {
    pub fn missing(self, spelling: &str) -> Diagnostic {
        let noun = self.noun;
        let advice = format!(
            "There is no {noun} {spelling:?}. Check the spelling. If this configuration creates \
             it, refer to that resource's id, so that Terraform creates it first."
        );
        Diagnostic::error(format!("Unknown {noun}"), advice)
    }
}

/// The reference to nothing, as a configuration writes it.
impl<K> Default for Ref<K> {
    fn default() -> Self {
        Self(Value::String(String::new()), PhantomData)
    }
}

impl<K> Clone for Ref<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K> ToValue for Ref<K> {
    fn to_value(&self) -> Value {
        self.0.clone()
    }
}

impl<K: Referent> Attr for Ref<K> {
    type Plain = String;
    const TARGET: Option<Target> = Some(Target::of::<K>());

    fn ty() -> Type {
        if K::NUMERIC { Type::Number } else { Type::String }
    }

    fn decode(value: &Value) -> Result<Self, String> {
        let reference = value.text().map(|_| Self(value.clone(), PhantomData));
        reference.ok_or_else(|| expected(&format!("the id or name of a {}", K::NOUN), value))
    }

    fn plain(&self) -> String {
        self.key()
    }

    fn same(left: &Value, right: &Value) -> bool {
        Target::of::<K>().same(left, right)
    }
}
