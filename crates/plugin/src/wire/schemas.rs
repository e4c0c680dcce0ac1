//! Schemas as messages.

use std::collections::BTreeMap;

use super::{proto, types};
use crate::registry::{Callable, Entries};
use crate::schema::{Attribute, Block, Mode, Nesting, Schema, Source};
use crate::{Backend, Registry, Type};

const MARKDOWN: i32 = 1;

pub fn all<B: Backend>(registry: &Registry<B>) -> proto::Schemas {
    let abilities = proto::Abilities {
        plans_destroy: true,
        schema_call_optional: true,
        moves_state: true,
        generates_config: true,
    };
    proto::Schemas {
        provider: Some(stateless(&registry.provider.schema)),
        resources: each(&registry.resources, stateful),
        data_sources: each(&registry.data_sources, stateful),
        ephemerals: each(&registry.ephemerals, stateful),
        lists: each(&registry.lists, stateless),
        actions: each(&registry.actions, |s| proto::ActionSchema { schema: Some(stateless(s)) }),
        functions: functions(registry),
        abilities: Some(abilities),
    }
}

pub fn identities<B: Backend>(registry: &Registry<B>) -> proto::IdentitySchemas {
    let part = |attribute: &Attribute| {
        let required = attribute.mode != Mode::Optional;
        proto::IdentityPart {
            name: attribute.name.to_owned(),
            type_json: types::to_json(&Type::String),
            required,
            optional: !required,
            description: attribute.description.to_owned(),
        }
    };
    let identity = |schema: &Schema| proto::IdentitySchema {
        parts: schema.identity().into_iter().map(part).collect(),
    };
    proto::IdentitySchemas { resources: each(&registry.resources, identity) }
}

pub fn functions<B: Backend>(registry: &Registry<B>) -> BTreeMap<String, proto::Signature> {
    let parameter = |attribute: &Attribute| proto::Parameter {
        name: attribute.name.to_owned(),
        type_json: types::to_json(&attribute.wire_type()),
        nullable: attribute.mode != Mode::Required,
        description: attribute.documentation(),
        markup: MARKDOWN,
    };
    let signature = |Callable { schema, returns, .. }: &Callable| proto::Signature {
        parameters: schema.attributes.iter().map(parameter).collect(),
        returns: Some(proto::Json { text: types::to_json(returns) }),
        summary: schema.description.split("\n\n").next().unwrap_or_default().replace('\n', " "),
        description: schema.description.to_owned(),
        markup: MARKDOWN,
    };
    registry.functions.iter().map(|(name, function)| (name.clone(), signature(function))).collect()
}

fn each<T: ?Sized, M>(entries: &Entries<T>, convert: impl Fn(&Schema) -> M) -> BTreeMap<String, M> {
    entries.iter().map(|(name, entry)| (name.clone(), convert(&entry.schema))).collect()
}

fn stateful(schema: &Schema) -> proto::Schema {
    let body = Some(body(&schema.attributes, schema.description.to_owned(), true));
    proto::Schema { version: schema.version, body }
}

fn stateless(schema: &Schema) -> proto::Schema {
    let body = Some(body(&schema.attributes, schema.description.to_owned(), false));
    proto::Schema { version: schema.version, body }
}

/// Without a state nothing is computed, not even a default.
fn body(attributes: &[Attribute], description: String, has_state: bool) -> proto::Body {
    let mut body = proto::Body { description, markup: MARKDOWN, ..Default::default() };
    for attribute in attributes {
        match &attribute.block {
            Some(inner) => body.blocks.push(block(attribute, inner, has_state)),
            None => body.attributes.push(proto::Attribute {
                name: attribute.name.to_owned(),
                type_json: types::to_json(&attribute.wire_type()),
                description: attribute.documentation(),
                markup: MARKDOWN,
                required: attribute.mode == Mode::Required,
                optional: matches!(attribute.mode, Mode::Optional | Mode::Default(_)),
                computed: has_state && attribute.is_computed(),
                sensitive: attribute.sensitive && !attribute.unmarked,
                write_only: attribute.source == Source::WriteOnly,
            }),
        }
    }
    body
}

fn block(attribute: &Attribute, block: &Block, has_state: bool) -> proto::Block {
    let (nesting, at_most) = match block.nesting {
        Nesting::Object => (1, 0),
        Nesting::Single => (2, 1),
        Nesting::List => (2, 0),
        Nesting::Set => (3, 0),
    };
    proto::Block {
        name: attribute.name.to_owned(),
        body: Some(body(&block.attributes, attribute.documentation(), has_state)),
        nesting,
        at_least: (attribute.mode == Mode::Required).into(),
        at_most,
    }
}
