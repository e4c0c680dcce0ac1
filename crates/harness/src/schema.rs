//! What configurations rely on in a provider's schema, and what a second schema breaks of it.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use crate::{Workspace, items, text};

/// The kinds of type in `providers schema -json`, and what each is called here.
const KINDS: [(&str, &str); 6] = [
    ("resource_schemas", "resource"),
    ("data_source_schemas", "data"),
    ("ephemeral_resource_schemas", "ephemeral"),
    ("list_resource_schemas", "list"),
    ("action_schemas", "action"),
    ("resource_identity_schemas", "identity"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
struct Fact {
    /// A type such as `set(string)`, or a nesting such as `block:list`.
    shape: String,
    /// `required`, `optional`, `computed` or `optional+computed`.
    usage: String,
}

/// One fact for each type, block and attribute, by a path such as `resource.maas_vlan.mtu`. As text
/// it has a line for each: path, shape and usage.
#[derive(Debug, Clone, Default)]
pub struct Schema(BTreeMap<String, Fact>);

impl Schema {
    /// The schema of the workspace's one provider, as far as the CLI knows its parts.
    pub fn of(workspace: &Workspace) -> Schema {
        let run = workspace.run(&["providers", "schema", "-json"]);
        let all = &run.assert_ok().events.last().expect("a schema")["provider_schemas"];
        let (_, provider) = entries(all).next().expect("a provider");
        let mut schema = Schema::default();
        schema.add("provider", "type", "optional");
        schema.add_block("provider", &provider["provider"]["block"]);
        for (key, kind) in KINDS {
            for (name, it) in entries(&provider[key]) {
                let path = format!("{kind}.{name}");
                schema.add(&path, "type", "optional");
                schema.add_block(&path, it.get("block").unwrap_or(it));
            }
        }
        for (name, function) in entries(&provider["functions"]) {
            let path = format!("function.{name}");
            schema.add_value(&path, &function["return_type"], "computed");
            for (position, parameter) in items(&function["parameters"]).iter().enumerate() {
                schema.add_value(&format!("{path}.{position}"), &parameter["type"], "required");
            }
        }
        schema
    }

    pub fn parse(lines: &str) -> Schema {
        let mut schema = Schema::default();
        for line in lines.lines() {
            let [path, shape, usage] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line:?} is not a path, a shape and a usage");
            };
            schema.add(path, shape, usage);
        }
        schema
    }

    /// Only the facts for which `keep` holds, given their kind and their type's name.
    pub fn only(mut self, keep: impl Fn(&str, &str) -> bool) -> Schema {
        self.0.retain(|path, _| {
            let mut parts = path.split('.');
            keep(parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
        });
        self
    }

    /// The names of the types of one kind, such as `resource`.
    pub fn types(&self, kind: &str) -> Vec<&str> {
        let names = self.0.keys().filter_map(|path| path.strip_prefix(kind)?.strip_prefix('.'));
        names.filter(|name| !name.contains('.')).collect()
    }

    /// Each way in which a configuration that suits `earlier` may not suit this schema.
    pub fn breaks(&self, earlier: &Schema) -> Vec<String> {
        let has_parent = |schema: &Schema, path: &str| {
            let parent = path.rsplit_once('.').map_or(path, |(parent, _)| parent);
            schema.0.contains_key(parent)
        };
        let changed = earlier.0.iter().filter_map(|(path, old)| match self.0.get(path) {
            None => {
                let is_topmost = has_parent(self, path) || !has_parent(earlier, path);
                is_topmost.then(|| format!("{path} is missing"))
            }
            Some(new) if new.shape != old.shape => {
                Some(format!("{path} is {}, not {}", new.shape, old.shape))
            }
            Some(new) => {
                (!new.serves_as(old)).then(|| format!("{path} is {}, not {}", new.usage, old.usage))
            }
        });
        let added = self.0.iter().filter(|(path, new)| {
            new.usage == "required" && !earlier.0.contains_key(*path) && has_parent(earlier, path)
        });
        changed.chain(added.map(|(path, _)| format!("{path} is new and required"))).collect()
    }

    fn add(&mut self, path: &str, shape: &str, usage: &str) {
        self.0.insert(path.to_owned(), Fact { shape: shape.to_owned(), usage: usage.to_owned() });
    }

    fn add_block(&mut self, path: &str, block: &Value) {
        for (name, it) in entries(&block["attributes"]) {
            let (path, is) = (format!("{path}.{name}"), |flag: &str| it[flag] == true);
            let usage = match (is("optional") || is("optional_for_import"), is("computed")) {
                // The legacy SDK declares every `id` optional, and then refuses a configured one.
                (true, true) if name != "id" => "optional+computed",
                (_, true) => "computed",
                (true, false) => "optional",
                (false, false) => "required",
            };
            let Some(nested) = it.get("nested_type") else {
                self.add_value(&path, &it["type"], usage);
                continue;
            };
            match text(&nested["nesting_mode"]).as_str() {
                "single" => self.add(&path, "object", usage),
                collection => self.add(&path, &format!("{collection}(object)"), usage),
            }
            self.add_block(&path, nested);
        }
        for (name, it) in entries(&block["block_types"]) {
            let path = format!("{path}.{name}");
            let limit = it["max_items"].as_u64().map_or(String::new(), |most| format!("<={most}"));
            let usage = if it["min_items"].as_u64() > Some(0) { "required" } else { "optional" };
            self.add(&path, &format!("block:{}{limit}", text(&it["nesting_mode"])), usage);
            self.add_block(&path, &it["block"]);
        }
    }

    /// An object's fields are facts of their own, so that it may gain some.
    fn add_value(&mut self, path: &str, ty: &Value, usage: &str) {
        let shape = self.shape(path, ty);
        self.add(path, &shape, usage);
    }

    fn shape(&mut self, path: &str, ty: &Value) -> String {
        let [kind, inner] = items(ty) else { return text(ty) };
        if kind != "object" {
            return format!("{}({})", text(kind), self.shape(path, inner));
        }
        for (name, field) in entries(inner) {
            self.add_value(&format!("{path}.{name}"), field, "computed");
        }
        text(kind)
    }
}

impl Fact {
    fn serves_as(&self, old: &Fact) -> bool {
        match old.usage.as_str() {
            "required" => self.usage != "computed",
            usage => self.usage.contains(usage),
        }
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(path, it)| writeln!(out, "{path} {} {}", it.shape, it.usage))
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::Schema;

    #[test]
    fn only_what_can_fail_a_configuration_is_a_break() {
        let earlier = Schema::parse(
            "data.gone type optional\n\
             data.gone.id string computed\n\
             resource.a type optional\n\
             resource.a.eased string required\n\
             resource.a.gone string optional\n\
             resource.a.needed string optional\n\
             resource.a.retyped string optional\n\
             resource.a.unread string optional+computed",
        );
        let later = Schema::parse(
            "resource.a type optional\n\
             resource.a.added string optional\n\
             resource.a.demanded string required\n\
             resource.a.eased string optional+computed\n\
             resource.a.needed string required\n\
             resource.a.retyped number optional\n\
             resource.a.unread string optional\n\
             resource.b type optional\n\
             resource.b.name string required",
        );
        let expected = [
            "data.gone is missing",
            "resource.a.gone is missing",
            "resource.a.needed is required, not optional",
            "resource.a.retyped is number, not string",
            "resource.a.unread is optional, not optional+computed",
            "resource.a.demanded is new and required",
        ];
        assert_eq!(later.breaks(&earlier), expected);
    }
}
