//! Finds the places at which two dynamic values differ in meaning.

use std::collections::BTreeSet;

use super::extended;
use crate::Value;
use crate::diagnostic::Step;
use crate::engine::compare::{Scope, can_replace};
use crate::model::shape::{Kind, Shape, entries, or_unset};
use crate::schema::{Attribute, Effect};

/// One place that does not hold what is wanted.
#[derive(Debug)]
pub struct Mismatch {
    pub path: Vec<Step>,
    pub wanted: Value,
    pub held: Value,
}

/// Where `have` is not what `want` asks for. An unknown part of `want` always differs.
pub fn mismatches(
    attribute: &Attribute,
    want: &Value,
    have: &Value,
    scope: Scope,
) -> Vec<Mismatch> {
    if !attribute.is_managed(or_unset(attribute, want)) {
        return Vec::new();
    }
    let path = [Step::Attribute(attribute.name)];
    Comparison { scope, is_unread: false }.field(attribute, want, have, &path)
}

#[derive(Clone, Copy)]
pub(super) struct Comparison {
    /// With [`Scope::Read`], `have` is what the remote system holds, and null there means empty.
    /// Otherwise it is an earlier configuration, and null there means unset.
    scope: Scope,
    /// Inside a value that is not read back, nothing is left to the remote system, so unsetting a
    /// key is a change too.
    is_unread: bool,
}

impl Comparison {
    pub const WITH_OBSERVED: Self = Self { scope: Scope::Read, is_unread: false };

    pub fn field(
        self,
        field: &Attribute,
        want: &Value,
        have: &Value,
        path: &[Step],
    ) -> Vec<Mismatch> {
        let this = Self { is_unread: self.is_unread || !field.is_read(), ..self };
        let (shape, want) = (Shape::of(field), or_unset(field, want));
        let have = if self.scope == Scope::Read { have } else { or_unset(field, have) };
        let null_is_empty = field.unset.is_some();
        let fits = match (want, have) {
            (Value::Null, _) if null_is_empty => shape.is_empty(have),
            (Value::Null, _) => have.is_null() || !this.is_unread,
            (_, Value::Null) if null_is_empty || self.scope == Scope::Read => {
                return this.value(shape, want, have, path);
            }
            (_, Value::Null) => false,
            _ => return this.value(shape, want, have, path),
        };
        unless(fits, want, have, path)
    }

    /// A null `have` counts as empty.
    pub fn value(self, shape: Shape, want: &Value, have: &Value, path: &[Step]) -> Vec<Mismatch> {
        let empty = shape.empty();
        match (shape.kind(), want, if have.is_null() { &empty } else { have }) {
            (Kind::Object(fields), Value::Map(want), Value::Map(have)) => {
                let compare = |field: &&Attribute| {
                    let (want, have) = (want.get(field.name), have.get(field.name));
                    let path = extended(path, Step::Attribute(field.name));
                    self.inside(field).map(|it| it.field(field, want, have, &path))
                };
                fields.iter().filter_map(compare).flatten().collect()
            }
            (Kind::Map(item), Value::Map(want), Value::Map(have)) => {
                let keys = entries(want).chain(entries(have)).map(|(key, _)| key);
                let compare = |key: &String| {
                    let path = extended(path, Step::Key(key.clone()));
                    match (want.get(key), have.get(key)) {
                        (want @ Value::Null, have) | (want, have @ Value::Null) => {
                            unless(false, want, have, &path)
                        }
                        (want, have) => self.value(item, want, have, &path),
                    }
                };
                BTreeSet::from_iter(keys).into_iter().flat_map(compare).collect()
            }
            (Kind::List(item), Value::List(want), Value::List(have))
                if want.len() == have.len() =>
            {
                let compare = |(index, (want, have))| {
                    self.value(item, want, have, &extended(path, Step::Index(index)))
                };
                want.iter().zip(have).enumerate().flat_map(compare).collect()
            }
            (Kind::Set(item), Value::List(wanted), Value::List(held)) => {
                let fits = wanted.iter().all(|w| held.iter().any(|h| self.fits(item, w, h)))
                    && held.iter().all(|h| wanted.iter().any(|w| self.fits(item, w, h)));
                unless(fits, want, have, path)
            }
            (Kind::Scalar, _, held) if want.is_known() => {
                let (wanted, held) = (shape.convert(want), shape.convert(held));
                let fits = wanted == held || (shape.attribute.leaf.same)(&wanted, &held);
                unless(fits, want, have, path)
            }
            _ => unless(false, want, have, path),
        }
    }

    pub fn fits(self, shape: Shape, want: &Value, have: &Value) -> bool {
        self.value(shape, want, have, &[]).is_empty()
    }

    /// How to compare `field`. `None` if it is out of scope.
    fn inside(self, field: &Attribute) -> Option<Self> {
        match self.scope {
            Scope::Replacing if field.effect == Effect::Replace => {
                Some(Self { scope: Scope::Stored, ..self })
            }
            Scope::Replacing => can_replace(field).then_some(self),
            scope => scope.covers(field).then_some(self),
        }
    }
}

fn unless(fits: bool, want: &Value, have: &Value, path: &[Step]) -> Vec<Mismatch> {
    let mismatch = || Mismatch { path: path.to_vec(), wanted: want.clone(), held: have.clone() };
    Vec::from_iter((!fits).then(mismatch))
}
