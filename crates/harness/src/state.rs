//! Terraform's state, read from its file so that looking at it costs no CLI run.

use std::ops::Index;

use serde_json::Value;

use crate::{items, text};

/// One instance of a resource or data source. Indexing gives an attribute, or null.
#[derive(Debug, Clone, PartialEq)]
pub struct Resource {
    /// Such as `module.site.maas_vlan.this["lab/100"]`.
    pub address: String,
    pub type_name: String,
    /// False for a data source.
    pub managed: bool,
    pub tainted: bool,
    pub attributes: Value,
    /// Null unless the CLI has identities.
    pub identity: Value,
    /// The provider's private state, in base64.
    pub private: String,
    /// The address without instance keys, as `dependencies` and the configuration spell it.
    pub(crate) block: String,
    pub(crate) dependencies: Vec<String>,
}

impl Resource {
    pub fn id(&self) -> String {
        self.text("id")
    }

    /// A scalar attribute as text; empty if null.
    pub fn text(&self, attribute: &str) -> String {
        text(&self[attribute])
    }

    pub(crate) fn depends_on(&self, other: &Resource) -> bool {
        self.dependencies.contains(&other.block)
    }
}

impl Index<&str> for Resource {
    type Output = Value;

    fn index(&self, attribute: &str) -> &Value {
        &self.attributes[attribute]
    }
}

/// A state file. Indexing gives the resource at an address.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub resources: Vec<Resource>,
    /// The whole file, for looking for secrets. Empty if there is none yet.
    pub raw: String,
    outputs: Value,
}

impl State {
    pub fn parse(raw: String) -> State {
        if raw.trim().is_empty() {
            return State::default();
        }
        let file: Value = serde_json::from_str(&raw).expect("the state file is JSON");
        let resources = items(&file["resources"])
            .iter()
            .flat_map(|block| {
                items(&block["instances"]).iter().map(move |instance| resource(block, instance))
            })
            .collect();
        State { resources, outputs: file["outputs"].clone(), raw }
    }

    pub fn get(&self, address: &str) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.address == address)
    }

    /// The resources that this provider manages.
    pub fn managed(&self) -> impl Iterator<Item = &Resource> {
        self.resources
            .iter()
            .filter(|resource| resource.managed && resource.type_name.starts_with("maas_"))
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> &Value {
        &self.outputs.get(name).unwrap_or_else(|| panic!("the state has no output {name}"))["value"]
    }
}

impl Index<&str> for State {
    type Output = Resource;

    #[track_caller]
    fn index(&self, address: &str) -> &Resource {
        let Some(resource) = self.get(address) else {
            let known: Vec<_> = self.resources.iter().map(|resource| &resource.address).collect();
            panic!("the state has no {address}, only {known:#?}");
        };
        resource
    }
}

fn resource(block: &Value, instance: &Value) -> Resource {
    let managed = block["mode"] == "managed";
    let module = block["module"].as_str().map_or(String::new(), |module| format!("{module}."));
    let type_name = text(&block["type"]);
    let name = format!(
        "{module}{}{type_name}.{}",
        if managed { "" } else { "data." },
        text(&block["name"])
    );
    Resource {
        address: instance.get("index_key").map_or(name.clone(), |key| format!("{name}[{key}]")),
        type_name,
        managed,
        tainted: instance["status"] == "tainted",
        attributes: instance["attributes"].clone(),
        identity: instance["identity"].clone(),
        private: text(&instance["private"]),
        block: name.split(['[', ']']).step_by(2).collect(),
        dependencies: items(&instance["dependencies"]).iter().map(text).collect(),
    }
}
