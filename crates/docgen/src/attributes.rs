//! A schema's attributes as Markdown.

use terraform_provider_maas::Type;
use terraform_provider_maas::schema::{Attribute, Mode, Nesting, Source};

use crate::cell;

/// The arguments, then what is read-only, then a section for each block and object.
pub fn sections(attributes: &[Attribute]) -> String {
    let (read_only, mut arguments): (Vec<_>, Vec<_>) =
        attributes.iter().partition(|attribute| attribute.mode == Mode::Computed);
    arguments.sort_by_key(|argument| argument.mode != Mode::Required);
    table("## Arguments", &arguments) + &table("## Read-only", &read_only) + &nested("", attributes)
}

fn nested(parent: &str, attributes: &[Attribute]) -> String {
    let section = |attribute: &Attribute| {
        let inner = attribute.block.as_ref().map_or(&attribute.fields, |block| &block.attributes);
        let (path, rows) = (format!("{parent}{}", attribute.name), Vec::from_iter(inner));
        let heading = format!("### `{path}`");
        let own = match attribute.block {
            Some(_) => table(&heading, &rows),
            None => fields(&heading, &rows),
        };
        own + &nested(&format!("{path}."), inner)
    };
    attributes.iter().map(section).collect()
}

fn table(heading: &str, attributes: &[&Attribute]) -> String {
    rows(heading, attributes, |attribute| {
        let flags = [
            (attribute.mode == Mode::Required, "required"),
            (attribute.mode == Mode::Computed && heading.starts_with("###"), "read-only"),
            (attribute.source == Source::WriteOnly, "write-only"),
            (attribute.sensitive && attribute.source != Source::WriteOnly, "sensitive"),
        ];
        let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.to_owned());
        [kind(attribute)].into_iter().chain(flags).collect::<Vec<_>>().join(", ")
    })
}

/// The fields of an object, or a function's parameters: they have a type but no mode.
pub fn fields(heading: &str, attributes: &[&Attribute]) -> String {
    rows(heading, attributes, kind)
}

fn rows(heading: &str, attributes: &[&Attribute], kind: impl Fn(&Attribute) -> String) -> String {
    if attributes.is_empty() {
        return String::new();
    }
    let row = |it: &&Attribute| {
        format!("| `{}` | {} | {} |\n", it.name, kind(it), cell(&it.documentation()))
    };
    let rows: String = attributes.iter().map(row).collect();
    format!("\n{heading}\n\n| Name | Type | Description |\n|---|---|---|\n{rows}")
}

fn kind(attribute: &Attribute) -> String {
    match attribute.block.as_ref().map(|block| block.nesting) {
        Some(Nesting::Object | Nesting::Single) => "block".to_owned(),
        Some(Nesting::List) => "list of blocks".to_owned(),
        Some(Nesting::Set) => "set of blocks".to_owned(),
        None => type_name(&attribute.ty),
    }
}

pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".to_owned(),
        Type::Number => "number".to_owned(),
        Type::String => "string".to_owned(),
        Type::List(item) => format!("list({})", type_name(item)),
        Type::Set(item) => format!("set({})", type_name(item)),
        Type::Map(item) => format!("map({})", type_name(item)),
        Type::Object(_) => "object".to_owned(),
    }
}
