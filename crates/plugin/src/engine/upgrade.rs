//! Opens stored state, whichever release or provider wrote it.

use super::builtin::KEEP_ON_DESTROY;
use super::{Resource, merge};
use crate::schema::{Attribute, Schema};
use crate::{Backend, Diagnostic, Object, Result, Type, Value};

impl<B: Backend> Resource<'_, B> {
    pub fn upgrade(&self, version: i64, json: &[u8]) -> Result<Object> {
        let unreadable = |why: String| {
            let detail = format!("The stored {} cannot be read: {why}.", self.name);
            Diagnostic::error("Unreadable state", detail)
        };
        if version > self.schema.version {
            return Err(unreadable(format!(
                "a newer provider wrote it, at schema version {version}"
            )));
        }
        let mut stored: serde_json::Value =
            serde_json::from_slice(json).map_err(|e| unreadable(e.to_string()))?;
        // Every release of this provider stores this attribute, if only as null.
        let is_foreign = stored.get(KEEP_ON_DESTROY).is_none();
        if is_foreign {
            B::reshape_foreign(self.schema.name, &mut stored);
        }
        let Value::Map(mut stored) = from_json(stored) else {
            return Err(unreadable("it is not an object".to_owned()));
        };
        unwrap_dynamic(self.schema, &mut stored);
        let mut state = conform(self.schema, stored).map_err(unreadable)?;
        if is_foreign {
            state = B::convert_foreign(self.schema, state);
        }
        Ok(merge::complete(&self.schema.attributes, &state))
    }

    /// Opens the state of a `moved` block's source, which must be this type under either name.
    pub fn move_from(&self, source: &str, version: i64, json: &[u8]) -> Result<Object> {
        let names = [Some(self.schema.name), self.schema.alias].into_iter().flatten();
        let names: Vec<String> = names.map(|name| self.engine.registry.full_name(name)).collect();
        if names.iter().any(|name| name == source) {
            return self.upgrade(version, json);
        }
        let detail =
            format!("Only {} can move to {}, not {source}.", names.join(" or "), self.name);
        Err(Diagnostic::error("Cannot move between these types", detail))
    }
}

/// The state holds a dynamic value as `{"type": ..., "value": ...}`.
fn unwrap_dynamic(schema: &Schema, stored: &mut Object) {
    for attribute in schema.attributes.iter().filter(|attribute| attribute.dynamic) {
        if let Value::Map(wrapper) = stored.get(attribute.name)
            && wrapper.0.keys().eq(["type", "value"])
        {
            stored.set(attribute.name, wrapper.get("value").clone());
        }
    }
}

pub fn from_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => Value::number(&number.to_string()).unwrap_or_default(),
        Json::String(text) => Value::String(text),
        Json::Array(items) => Value::List(items.into_iter().map(from_json).collect()),
        Json::Object(map) => Value::Map(map.into_iter().map(|(k, v)| (k, from_json(v))).collect()),
    }
}

/// A reference becomes its spelling, and what is unknown becomes null.
pub fn to_json(value: &Value) -> serde_json::Value {
    use serde_json::Value as Json;
    match value {
        Value::Null | Value::Unknown => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Int(number) => Json::from(*number),
        Value::Decimal(number) => number.parse().unwrap_or_default(),
        Value::String(_) | Value::ResolvedRef(_) => value.text().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(object) => object.0.iter().map(|(key, it)| (key.clone(), to_json(it))).collect(),
    }
}

/// Gives `object` exactly the attributes of `schema`, each in its type.
pub fn conform(schema: &Schema, mut object: Object) -> Result<Object, String> {
    let mut take = |attribute: &Attribute| {
        let value =
            coerce(object.0.remove(attribute.name).unwrap_or_default(), &attribute.wire_type());
        value.map(|value| (attribute.name, value)).ok_or_else(|| {
            format!("`{}` of {} has a value of the wrong type", attribute.name, schema.name)
        })
    };
    schema.attributes.iter().map(&mut take).collect()
}

fn coerce(value: Value, ty: &Type) -> Option<Value> {
    Some(match (value, ty) {
        (value @ (Value::Null | Value::Unknown), _)
        | (value, Type::Dynamic)
        | (value @ Value::Bool(_), Type::Bool)
        | (value @ (Value::String(_) | Value::ResolvedRef(_)), Type::String)
        | (value @ (Value::Int(_) | Value::Decimal(_) | Value::ResolvedRef(_)), Type::Number) => {
            value
        }
        (number @ (Value::Int(_) | Value::Decimal(_)), Type::String) => {
            Value::String(number.text()?)
        }
        (Value::String(text), Type::Number | Type::Bool) if text.is_empty() => Value::Null,
        (Value::String(text), Type::Number) => Value::number(&text)?,
        (Value::String(text), Type::Bool) => Value::Bool(text.parse().ok()?),
        (Value::List(items), Type::List(item) | Type::Set(item)) => {
            Value::List(items.into_iter().map(|value| coerce(value, item)).collect::<Option<_>>()?)
        }
        (Value::Map(object), Type::Map(item)) => {
            let entries =
                object.0.into_iter().map(|(key, value)| Some((key, coerce(value, item)?)));
            Value::Map(entries.collect::<Option<_>>()?)
        }
        (Value::Map(mut object), Type::Object(fields)) => {
            let fields = fields.iter().map(|(name, ty)| {
                Some((name, coerce(object.0.remove(name).unwrap_or_default(), ty)?))
            });
            Value::Map(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
