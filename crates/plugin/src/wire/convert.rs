//! Values, identities and diagnostics, to and from their messages.

use super::originals::Originals;
use super::{msgpack, proto};
use crate::diagnostic::Step;
use crate::engine::Report;
use crate::schema::{Attribute, Schema};
use crate::{Diagnostic, Object, Result, Type, Value};

pub fn unpack(packed: Option<&proto::Packed>, ty: &Type) -> Result<Value> {
    msgpack::decode(packed.map_or(&[], |packed| &packed.msgpack), ty).map_err(Diagnostic::bug)
}

pub fn pack(value: &Value, ty: &Type) -> Result<Option<proto::Packed>> {
    pack_like(value, ty, &Originals::default())
}

fn pack_like(value: &Value, ty: &Type, originals: &Originals) -> Result<Option<proto::Packed>> {
    let msgpack = msgpack::encode(value, ty, originals).map_err(Diagnostic::bug)?;
    Ok(Some(proto::Packed { msgpack }))
}

/// The dynamic attributes of a configuration, a plan or a state.
pub fn originals(packed: Option<&proto::Packed>, schema: &Schema) -> Originals {
    msgpack::originals(packed.map_or(&[], |packed| &packed.msgpack), &schema.ty())
}

/// `None` for a null object.
pub fn object(packed: Option<&proto::Packed>, ty: &Type) -> Result<Option<Object>> {
    Ok(match unpack(packed, ty)? {
        Value::Map(object) => Some(object),
        _ => None,
    })
}

pub fn config(packed: Option<&proto::Packed>, schema: &Schema) -> Result<Object> {
    Ok(object(packed, &schema.ty())?.unwrap_or_default())
}

pub fn state(
    object: Option<Object>,
    schema: &Schema,
    originals: &Originals,
) -> Result<Option<proto::Packed>> {
    pack_like(&object.map_or(Value::Null, Value::Map), &schema.ty(), originals)
}

pub fn identity_type(schema: &Schema) -> Type {
    Type::Object(
        schema.identity().iter().map(|part| (part.name.to_owned(), Type::String)).collect(),
    )
}

pub fn identity(identity: Option<Object>, schema: &Schema) -> Result<Option<proto::Identity>> {
    let packed = |identity| pack(&Value::Map(identity), &identity_type(schema));
    identity.map(|identity| Ok(proto::Identity { value: packed(identity)? })).transpose()
}

pub fn path(steps: &[Step]) -> proto::Path {
    let step = |step: &Step| match step {
        Step::Attribute(name) => proto::path_step::Into::Attribute((*name).to_owned()),
        Step::Key(key) => proto::path_step::Into::Key(key.clone()),
        Step::Index(index) => proto::path_step::Into::Index(i64::try_from(*index).unwrap_or(0)),
    };
    proto::Path { steps: steps.iter().map(|s| proto::PathStep { into: Some(step(s)) }).collect() }
}

/// The part of `path` that is safe to send: through blocks, as far as the first plain attribute.
/// Terraform would follow the rest through the expression, and crash on a key such as `41 = ...`.
fn up_to_attribute<'a>(path: &'a [Step], mut attributes: &[Attribute]) -> &'a [Step] {
    for (position, step) in path.iter().enumerate() {
        let Step::Attribute(name) = step else { continue };
        match attributes.iter().find(|it| it.name == *name).and_then(|it| it.block.as_ref()) {
            Some(block) => attributes = &block.attributes,
            None => return path.get(..=position).unwrap_or(path),
        }
    }
    path
}

/// `schema` turns the names that a diagnostic suspects into a path.
pub fn problems(report: Report, schema: Option<&Schema>) -> Vec<proto::Problem> {
    let problem = |mut found: Diagnostic| {
        if found.path.is_empty() {
            let suspect = found.suspects.iter().find_map(|name| schema?.attribute(name));
            found.path.extend(suspect.map(|attribute| Step::Attribute(attribute.name)));
        }
        let steps = up_to_attribute(&found.path, schema.map_or(&[], |it| &it.attributes));
        proto::Problem {
            severity: if found.is_error { 1 } else { 2 },
            path: (!steps.is_empty()).then(|| path(steps)),
            summary: found.summary,
            detail: found.detail,
        }
    };
    report.into_iter().map(problem).collect()
}
