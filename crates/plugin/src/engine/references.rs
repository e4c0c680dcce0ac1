//! Keeps each reference's target beside its spelling, and makes identities from the targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::Target;
use crate::schema::{Attribute, Mode, Schema};
use crate::{Object, ResolvedRef, Value};

type Table = BTreeMap<String, Vec<ResolvedRef>>;

/// The links in `object`, by attribute name.
pub fn table(attributes: &[Attribute], object: &Object) -> Table {
    let mut all = Table::new();
    for attribute in attributes {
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

/// Turns each spelling that `table` knows back into its link.
pub fn attach(attributes: &[Attribute], object: &Object, table: &Table) -> Object {
    let attach_item = |attribute: &Attribute, item: &Value| match (item, &attribute.block) {
        (Value::Map(inner), Some(block)) => Value::Map(attach(&block.attributes, inner, table)),
        _ => {
            let (mut links, spelling) =
                (table.get(attribute.name).into_iter().flatten(), item.text());
            let link = links.find(|link| Some(&link.spelling) == spelling.as_ref());
            link.map_or_else(|| item.clone(), |link| Value::ResolvedRef(Arc::new(link.clone())))
        }
    };
    let attached = |a: &Attribute| object.get(a.name).map_items(|item| attach_item(a, item));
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
