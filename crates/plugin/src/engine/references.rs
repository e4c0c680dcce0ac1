//! Keeps each reference's target beside its spelling, and makes identities from the targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::dynamic::map_references;
use crate::model::Target;
use crate::schema::{Attribute, Mode, Schema};
use crate::{Object, ResolvedRef, Value};

type Table = BTreeMap<String, Vec<ResolvedRef>>;

/// The resolved references in `object`, by attribute name, or in a dynamic value by path.
pub fn table(attributes: &[Attribute], object: &Object) -> Table {
    let mut all = Table::new();
    for attribute in attributes {
        if attribute.dynamic {
            map_references(attribute, object.get(attribute.name), &mut |place, _, item| {
                if let Value::ResolvedRef(resolved) = item {
                    all.entry(place).or_default().push(ResolvedRef::clone(resolved));
                }
                item.clone()
            });
            continue;
        }
        for item in object.get(attribute.name).items() {
            let found = match (item, &attribute.block) {
                (Value::ResolvedRef(resolved), _) => {
                    Table::from([(attribute.name.to_owned(), vec![ResolvedRef::clone(resolved)])])
                }
                (Value::Map(inner), Some(block)) => table(&block.attributes, inner),
                _ => continue,
            };
            found
                .into_iter()
                .for_each(|(name, resolved)| all.entry(name).or_default().extend(resolved));
        }
    }
    all
}

/// Resolves each spelling that `table` knows.
pub fn attach(attributes: &[Attribute], object: &Object, table: &Table) -> Object {
    let resolve = |place: &str, item: &Value| {
        let (mut known, spelling) = (table.get(place).into_iter().flatten(), item.text());
        let found = known.find(|it| Some(&it.spelling) == spelling.as_ref());
        found.map_or_else(|| item.clone(), |it| Value::ResolvedRef(Arc::new(it.clone())))
    };
    let attached = |attribute: &Attribute| {
        let value = object.get(attribute.name);
        if attribute.dynamic {
            return map_references(attribute, value, &mut |place, _, item| resolve(&place, item));
        }
        value.map_items(|item| match (item, &attribute.block) {
            (Value::Map(inner), Some(block)) => Value::Map(attach(&block.attributes, inner, table)),
            _ => resolve(attribute.name, item),
        })
    };
    attributes.iter().map(|attribute| (attribute.name, attached(attribute))).collect()
}

/// The reference `resolved`, spelled as `spelling`.
pub fn spelled(resolved: &ResolvedRef, spelling: &Value) -> Value {
    let imported_as = match spelling {
        Value::ResolvedRef(earlier) => earlier.imported_as.clone(),
        _ => None,
    };
    let spelling = spelling.text().unwrap_or_else(|| resolved.spelling.clone());
    Value::ResolvedRef(Arc::new(ResolvedRef { spelling, imported_as, ..resolved.clone() }))
}

/// The references in `own`, each resolved to its target in `observed` if that has it.
pub fn bind(target: Target, own: &Value, observed: &Value) -> Value {
    own.map_items(|item| match observed.items().iter().find(|held| target.same(item, held)) {
        Some(Value::ResolvedRef(resolved)) => spelled(resolved, item),
        _ => item.clone(),
    })
}

/// Like [`bind`], for the references inside a dynamic value.
pub fn bind_inside(attribute: &Attribute, own: &Value, observed: &Value) -> Value {
    let mut targets = BTreeMap::<String, Vec<Value>>::new();
    map_references(attribute, observed, &mut |place, _, item| {
        targets.entry(place).or_default().push(item.clone());
        Value::Null
    });
    map_references(attribute, own, &mut |place, target, item| {
        bind(target, item, &Value::List(targets.get(&place).cloned().unwrap_or_default()))
    })
}

/// The references in `observed`, each in the spelling of `own` if that has it.
pub fn respell(target: Target, own: &Value, observed: &Value) -> Value {
    observed.map_items(|held| {
        match (held, own.items().iter().find(|item| target.same(item, held))) {
            (Value::ResolvedRef(resolved), Some(item)) => spelled(resolved, item),
            _ => held.clone(),
        }
    })
}

pub fn identity(schema: &Schema, state: &Object) -> Option<Object> {
    let part = |attribute: &Attribute| match state.get(attribute.name) {
        Value::ResolvedRef(resolved) => Some(Value::String(resolved.id.clone())),
        Value::Null => Some(Value::Null),
        // A name can change, so there is no identity until the next read resolves it.
        _ if attribute.target.is_some() && attribute.mode != Mode::Computed => None,
        other => other.text().map(Value::String),
    };
    schema
        .identity()
        .into_iter()
        .map(|attribute| Some((attribute.name, part(attribute)?)))
        .collect()
}

pub fn import_id(schema: &Schema, identity: &Object) -> String {
    let parts = schema.identity().into_iter().filter_map(|part| identity.get(part.name).text());
    parts.collect::<Vec<_>>().join(":")
}
