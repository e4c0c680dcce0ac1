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
                if let Value::ResolvedRef(link) = item {
                    all.entry(place).or_default().push(ResolvedRef::clone(link));
                }
                item.clone()
            });
            continue;
        }
        for item in object.get(attribute.name).items() {
            let found = match (item, &attribute.block) {
                (Value::ResolvedRef(link), _) => {
                    Table::from([(attribute.name.to_owned(), vec![ResolvedRef::clone(link)])])
                }
                (Value::Map(inner), Some(block)) => table(&block.attributes, inner),
                _ => continue,
            };
            found.into_iter().for_each(|(name, links)| all.entry(name).or_default().extend(links));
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

/// `link`, spelled as `spelling`.
pub fn spelled(link: &ResolvedRef, spelling: &Value) -> Value {
    let spelling = spelling.text().unwrap_or_else(|| link.spelling.clone());
    Value::ResolvedRef(Arc::new(ResolvedRef { spelling, ..link.clone() }))
}

/// The references in `own`, each linked to its target in `observed` if that has it.
pub fn bind(target: Target, own: &Value, observed: &Value) -> Value {
    own.map_items(|item| match observed.items().iter().find(|seen| target.same(item, seen)) {
        Some(Value::ResolvedRef(link)) => spelled(link, item),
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
    observed.map_items(|seen| {
        match (seen, own.items().iter().find(|item| target.same(item, seen))) {
            (Value::ResolvedRef(link), Some(item)) => spelled(link, item),
            _ => seen.clone(),
        }
    })
}

pub fn identity(schema: &Schema, state: &Object) -> Option<Object> {
    let part = |attribute: &Attribute| match state.get(attribute.name) {
        Value::ResolvedRef(link) => Some(Value::String(link.id.clone())),
        Value::Null => Some(Value::Null),
        // A name is no identity. The next read links it.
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
