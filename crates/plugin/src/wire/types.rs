//! Types in the JSON form that schemas, dynamic values and the state use.

use serde_json::{Value as Json, json};

use crate::Type;

pub fn to_json(ty: &Type) -> Vec<u8> {
    describe(ty).to_string().into_bytes()
}

fn describe(ty: &Type) -> Json {
    match ty {
        Type::Bool => json!("bool"),
        Type::Number => json!("number"),
        Type::String => json!("string"),
        Type::Dynamic => json!("dynamic"),
        Type::List(item) => json!(["list", describe(item)]),
        Type::Set(item) => json!(["set", describe(item)]),
        Type::Map(item) => json!(["map", describe(item)]),
        Type::Tuple(items) => json!(["tuple", Json::from_iter(items.iter().map(describe))]),
        Type::Object(fields) => {
            json!(["object", Json::from_iter(fields.iter().map(|(name, ty)| (name, describe(ty))))])
        }
    }
}

pub fn parse(json: &Json) -> Option<Type> {
    let kind = json.as_str().or_else(|| json.get(0)?.as_str())?;
    Some(match (kind, json.get(1)) {
        ("bool", None) => Type::Bool,
        ("number", None) => Type::Number,
        ("string", None) => Type::String,
        ("dynamic", None) => Type::Dynamic,
        ("list", Some(item)) => Type::List(parse(item)?.into()),
        ("set", Some(item)) => Type::Set(parse(item)?.into()),
        ("map", Some(item)) => Type::Map(parse(item)?.into()),
        ("tuple", Some(Json::Array(items))) => {
            Type::Tuple(items.iter().map(parse).collect::<Option<_>>()?)
        }
        ("object", Some(Json::Object(fields))) => {
            let fields = fields.iter().map(|(name, ty)| Some((name.clone(), parse(ty)?)));
            Type::Object(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
