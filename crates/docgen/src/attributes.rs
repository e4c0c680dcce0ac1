//! A schema's attributes as Markdown.

use terraform_provider_maas::Type;
use terraform_provider_maas::schema::{Attribute, Mode, Nesting, Source};

use crate::cell;

/// The arguments, then what is read-only, then a section for each block and object.
pub fn sections(attributes: &[Attribute]) -> String {
    let (read_only, mut arguments): (Vec<_>, Vec<_>) =
        attributes.iter().partition(|attribute| attribute.mode == Mode::Computed);
    arguments.sort_by_key(|argument| argument.mode != Mode::Required);
    let inside = nested("", &Vec::from_iter(attributes), false);
    table("## Arguments", &arguments) + &table("## Read-only", &read_only) + &inside
}

fn nested(parent: &str, attributes: &[&Attribute], is_dynamic: bool) -> String {
    let section = |attribute: &&Attribute| {
        let is_dynamic = is_dynamic || attribute.dynamic;
        let inner =
            if is_dynamic { attribute.dynamic_keys() } else { attribute.inner().iter().collect() };
        let path = format!("{parent}{}", attribute.name);
        let heading = format!("### `{path}`");
        let has_modes = is_dynamic || attribute.block.is_some();
        let own = if has_modes { table(&heading, &inner) } else { fields(&heading, &inner) };
        own + &nested(&format!("{path}."), &inner, is_dynamic)
    };
    attributes.iter().map(section).collect()
}

fn table(heading: &str, attributes: &[&Attribute]) -> String {
    rows(heading, attributes, |attribute| {
        let flags = [
            (attribute.dynamic, "dynamic"),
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
        Type::Tuple(_) => "tuple".to_owned(),
        Type::Dynamic => "any".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use plugin::Model;
    use plugin::model::{Computed, Model as _};

    #[derive(Model)]
    struct Partition {
        /// Its size.
        #[tf(range = 1..=9)]
        size: i64,
    }

    #[derive(Model)]
    struct Disk {
        /// How many.
        #[tf(default = 1)]
        count: i64,
        /// In order.
        #[tf(unset_is_empty)]
        partitions: Vec<Partition>,
    }

    #[derive(Model)]
    struct Storage {
        /// By name.
        #[tf(dynamic)]
        disks: BTreeMap<String, Disk>,
        /// As made.
        made: Computed<BTreeMap<String, Partition>>,
    }

    #[test]
    fn the_keys_of_dynamic_and_computed_maps_are_listed() {
        let page = super::sections(&Storage::schema().attributes);
        let is_content = |line: &&str| line.starts_with('#') || line.starts_with("| `");
        assert_eq!(
            Vec::from_iter(page.lines().filter(is_content)),
            [
                "## Arguments",
                "| `disks` | map(object), dynamic, required | By name. |",
                "## Read-only",
                "| `made` | map(object) | As made. |",
                "### `disks`",
                "| `count` | number | How many. Defaults to `1`. |",
                "| `partitions` | list(object) | In order. Unset means empty. |",
                "### `disks.partitions`",
                "| `size` | number, required | Its size. From 1 to 9. |",
                "### `made`",
                "| `size` | number | Its size. From 1 to 9. |",
            ]
        );
    }
}
