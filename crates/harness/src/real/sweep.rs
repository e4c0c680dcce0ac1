//! Removes from a real MAAS whatever carries a test's names, however the test ended.

use serde_json::Value;

use crate::api::path;
use crate::{Api, Names, items, text};

/// It runs while a failed test unwinds, so it reports what it cannot remove and never panics.
pub(super) fn sweep(api: &Api, names: &Names, borrowed: &[String]) {
    let sweeper = Sweeper { api, names };
    for system_id in borrowed {
        sweeper.try_to("POST", &format!("machines/{system_id}/?op=unlock"), &[]);
        sweeper.must("POST", &format!("machines/{system_id}/?op=release"), &[]);
    }
    for machine in sweeper.named("machines/", "hostname") {
        let system_id = text(&machine["system_id"]);
        if !borrowed.contains(&system_id) {
            sweeper.try_to("POST", &format!("machines/{system_id}/?op=unlock"), &[]);
            sweeper.must("DELETE", &path(&machine), &[]);
            sweeper.try_to("DELETE", &format!("tags/tf-edit-{system_id}/"), &[]);
        }
    }
    sweeper.delete_named(&[("devices/", "hostname"), ("dnsresources/", "fqdn")]);
    for fabric in sweeper.named("fabrics/", "name") {
        for vlan in items(&fabric["vlans"]).iter().filter(|vlan| vlan["dhcp_on"] == true) {
            sweeper.must("PUT", &path(vlan), &[("dhcp_on", "false")]);
        }
    }
    for subnet in
        sweeper.list("subnets/").iter().filter(|subnet| names.owns_cidr(&text(&subnet["cidr"])))
    {
        sweeper.must("DELETE", &format!("{}?force=true", path(subnet)), &[]);
    }
    let by_name = ["fabrics/", "spaces/", "domains/", "tags/", "zones/", "resourcepools/"];
    sweeper.delete_named(&by_name.map(|collection| (collection, "name")));
}

struct Sweeper<'a> {
    api: &'a Api,
    names: &'a Names,
}

impl Sweeper<'_> {
    fn list(&self, collection: &str) -> Vec<Value> {
        items(&self.must("GET", collection, &[])).to_vec()
    }

    fn named(&self, collection: &str, field: &str) -> Vec<Value> {
        let mut objects = self.list(collection);
        objects.retain(|object| text(&object[field]).contains(&self.names.prefix()));
        objects
    }

    fn delete_named(&self, collections: &[(&str, &str)]) {
        for object in
            collections.iter().flat_map(|(collection, field)| self.named(collection, field))
        {
            self.must("DELETE", &path(&object), &[]);
        }
    }

    fn try_to(&self, method: &str, path: &str, form: &[(&str, &str)]) {
        let _ = self.api.try_send(method, path, form);
    }

    fn must(&self, method: &str, path: &str, form: &[(&str, &str)]) -> Value {
        match self.api.try_send(method, path, form) {
            Ok(reply) if reply.is_ok() => reply.body,
            other => {
                eprintln!("left behind by {}: {method} {path} gave {other:?}", self.names.prefix());
                Value::Null
            }
        }
    }
}
