//! How the oracle describes a resource type, and compares it with MAAS.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::Reader;
use crate::api::{normalize_mac, path};
use crate::{Api, Resource, items, text};

/// What a destroy does to the object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnDestroy {
    Gone,
    Stays,
}

impl OnDestroy {
    /// For a type that uses an existing object if there is one: a found object stays.
    /// [`Before`](super::Before) checks that the state is right about that.
    pub(super) fn by_ownership(resource: &Resource) -> OnDestroy {
        if resource["ownership"]["object"] == "found" { OnDestroy::Stays } else { OnDestroy::Gone }
    }
}

type Read = fn(&Reader, &Resource) -> Option<Value>;
type Agrees = Box<dyn Fn(&Resource, &Value) -> bool + Send + Sync>;
/// Changes MAAS, given the resource and its object.
type Meddle = Box<dyn Fn(&Api, &Resource, &Value) + Send + Sync>;

/// A resource type. An attribute that is null in the state is unmanaged, and is not compared.
pub struct Kind {
    pub(super) names: &'static [&'static str],
    read: Read,
    fields: Vec<(&'static str, Agrees)>,
    pub(crate) drifts: Vec<(&'static str, Meddle)>,
    /// Attributes that are managed even when the configuration does not set them.
    pub(crate) defaults: Vec<&'static str>,
    pub(crate) remove: Option<Meddle>,
    pub(crate) import_id: fn(&Resource, &Value) -> String,
    pub(crate) unreadable: Vec<&'static str>,
    pub(crate) is_settings_only: bool,
    on_destroy: fn(&Resource) -> OnDestroy,
    pub(crate) is_shared: fn(&Reader, &Resource) -> bool,
    pub(crate) is_fixed: fn(&Reader, &Resource, &str) -> bool,
}

impl Kind {
    /// A type and its aliases. `read` gives its object, or `None` if that is gone.
    pub fn new(names: &'static [&'static str], read: Read) -> Kind {
        Kind {
            names,
            read,
            fields: Vec::new(),
            drifts: Vec::new(),
            defaults: Vec::new(),
            remove: Some(Box::new(|api, _, object| drop(api.send("DELETE", &path(object), &[])))),
            import_id: |resource, _| resource.id(),
            unreadable: vec!["keep_on_destroy", "timeouts"],
            is_settings_only: false,
            on_destroy: |_| OnDestroy::Gone,
            is_shared: |_, _| false,
            is_fixed: |_, _, _| false,
        }
    }

    /// Attributes that equal the object's fields of the same names, whatever the spelling.
    pub fn same(self, attributes: &[&'static str]) -> Kind {
        attributes.iter().fold(self, |kind, &attribute| {
            kind.custom(attribute, move |resource, object| {
                equal(&resource[attribute], &object[attribute])
            })
        })
    }

    /// An attribute that equals the value at any of these JSON pointers: a reference may be an id
    /// or a name. Lists are compared as sets.
    pub fn field(self, attribute: &'static str, pointers: &'static [&'static str]) -> Kind {
        self.custom(attribute, move |resource, object| {
            pointers.iter().any(|pointer| {
                equal(&resource[attribute], object.pointer(pointer).unwrap_or(&Value::Null))
            })
        })
    }

    /// An attribute with a rule of its own.
    pub fn custom(
        mut self,
        attribute: &'static str,
        agrees: impl Fn(&Resource, &Value) -> bool + Send + Sync + 'static,
    ) -> Kind {
        self.fields.push((attribute, Box::new(agrees)));
        self
    }

    /// A way to cause drift: PUT `field` with a value made from the attribute's. Each way whose
    /// attribute is configured is tried.
    pub fn drift(
        self,
        attribute: &'static str,
        field: &'static str,
        value: fn(&Value) -> String,
    ) -> Kind {
        self.drift_by(attribute, move |api, resource, object| {
            api.send("PUT", &path(object), &[(field, &value(&resource[attribute]))]);
        })
    }

    /// A way to cause drift that is not one PUT to the object.
    pub fn drift_by(
        mut self,
        attribute: &'static str,
        meddle: impl Fn(&Api, &Resource, &Value) + Send + Sync + 'static,
    ) -> Kind {
        self.drifts.push((attribute, Box::new(meddle)));
        self
    }

    /// Attributes that have defaults, so that their drift is repaired even when they are unset.
    pub fn defaults(mut self, attributes: &[&'static str]) -> Kind {
        self.defaults.extend(attributes);
        self
    }

    /// How to delete it behind Terraform's back, if not by a DELETE of its `resource_uri`.
    pub fn remove_by(
        mut self,
        meddle: impl Fn(&Api, &Resource, &Value) + Send + Sync + 'static,
    ) -> Kind {
        self.remove = Some(Box::new(meddle));
        self
    }

    /// It is never deleted on its own, because it may be one that the test did not make.
    pub fn never_removed(mut self) -> Kind {
        self.remove = None;
        self
    }

    /// The resource manages some settings of another object. If they are gone, the plan may be an
    /// update and not a create.
    pub fn settings_only(mut self) -> Kind {
        self.is_settings_only = true;
        self.never_removed()
    }

    /// Its import id, given the resource and its object, if that is not `id`.
    pub fn import_id(mut self, import_id: fn(&Resource, &Value) -> String) -> Kind {
        self.import_id = import_id;
        self
    }

    /// Arguments that MAAS cannot reveal. Setting one allows a state-only update on import.
    pub fn unreadable(mut self, attributes: &[&'static str]) -> Kind {
        self.unreadable.extend(attributes);
        self
    }

    /// What a destroy does, if not always delete. `keep_on_destroy` is taken care of.
    pub fn on_destroy(mut self, on_destroy: fn(&Resource) -> OnDestroy) -> Kind {
        self.on_destroy = on_destroy;
        self
    }

    /// When others still use the object, so that it outlives the resource that made it.
    pub fn shared_if(mut self, is_shared: fn(&Reader, &Resource) -> bool) -> Kind {
        self.is_shared = is_shared;
        self
    }

    /// When an attribute cannot be made to drift. Any other drift without an effect fails the test.
    pub fn fixed_if(mut self, is_fixed: fn(&Reader, &Resource, &str) -> bool) -> Kind {
        self.is_fixed = is_fixed;
        self
    }

    /// The resource's object as MAAS holds it.
    pub fn read(&self, reader: &Reader, resource: &Resource) -> Option<Value> {
        (self.read)(reader, resource)
    }

    pub(crate) fn on_destroy_of(&self, resource: &Resource) -> OnDestroy {
        if resource["keep_on_destroy"] == true {
            OnDestroy::Stays
        } else {
            (self.on_destroy)(resource)
        }
    }

    pub(crate) fn differences(&self, reader: &Reader, resource: &Resource) -> Vec<String> {
        let address = &resource.address;
        let Some(object) = self.read(reader, resource) else {
            return vec![format!("{address} (id {}) is not in MAAS", resource.id())];
        };
        let difference =
            |(attribute, agrees): &(&str, Agrees)| match resource.attributes.get(attribute) {
                None => Some(format!("{address} has no attribute {attribute}")),
                Some(value) if value.is_null() || agrees(resource, &object) => None,
                Some(value) => Some(format!("{address}.{attribute} is {value}, but MAAS differs")),
            };
        let mut differences: Vec<String> = self.fields.iter().filter_map(difference).collect();
        if !differences.is_empty() {
            differences.push(format!("    MAAS has {:.3000}", object.to_string()));
        }
        differences
    }
}

/// The state holds a dynamic value beside its type.
pub(super) fn unwrapped(value: &Value) -> &Value {
    if value.get("type").is_some_and(Value::is_array) { &value["value"] } else { value }
}

/// Whether two values mean the same. Lists are compared as sets.
pub(super) fn equal(ours: &Value, theirs: &Value) -> bool {
    if ours.is_array() || theirs.is_array() {
        return subset(ours, theirs) && subset(theirs, ours);
    }
    canonical(ours) == canonical(theirs)
}

/// Whether each item of one list is in the other.
pub(super) fn subset(part: &Value, whole: &Value) -> bool {
    items(part).iter().all(|item| items(whole).iter().any(|other| equal(item, other)))
}

fn canonical(value: &Value) -> String {
    let spelling = text(value);
    let address = || spelling.parse::<IpAddr>().ok().map(|address| address.to_string());
    let network = || spelling.parse::<IpNet>().ok().map(|network| network.trunc().to_string());
    address().or_else(network).or_else(|| normalize_mac(&spelling)).unwrap_or(spelling.clone())
}

/// For [`Kind::drift`]: other text.
pub(super) fn reworded(value: &Value) -> String {
    format!("{}x", text(value))
}

/// For [`Kind::drift`]: the other boolean.
pub(super) fn negated(value: &Value) -> String {
    (value != true).to_string()
}

/// For [`Kind::drift`]: a number that is one less.
pub(super) fn lowered(value: &Value) -> String {
    (value.as_i64().unwrap_or_default() - 1).to_string()
}
