//! Removes from a real MAAS whatever carries a test's names, however the test ended.

use serde_json::Value;

use crate::api::path;
use crate::{Api, Names, items, text};

/// It runs while a failed test unwinds, so it reports what it cannot remove and never panics.
pub(super) fn sweep(api: &Api, names: &Names, borrowed: &[String]) {
    let sweeper = Sweeper { api, names };
    borrowed.iter().for_each(|system_id| sweeper.give_back(system_id));
    for machine in sweeper.named("machines/", "hostname") {
        let system_id = text(&machine["system_id"]);
        if !borrowed.contains(&system_id) {
            sweeper.try_to("POST", &format!("machines/{system_id}/?op=unlock"), &[]);
            sweeper.must("DELETE", &path(&machine), &[]);
            sweeper.try_to("DELETE", &format!("tags/tf-edit-{system_id}/"), &[]);
        }
    }
    sweeper.delete_named(&[("devices/", "hostname"), ("dnsresources/", "fqdn")]);
    for ip in sweeper.list("ipaddresses/").iter().map(|address| text(&address["ip"])) {
        if names.owns_ip(&ip) {
            sweeper.must("POST", "ipaddresses/?op=release", &[("ip", &ip)]);
        }
    }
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
    sweeper.must("DELETE", &format!("tags/{}/", super::claim_tag(names)), &[]);
}

struct Sweeper<'a> {
    api: &'a Api,
    names: &'a Names,
}

impl Sweeper<'_> {
    /// Somebody else may have taken a listed machine meanwhile, so it is released only if the
    /// key's user has it, and the test gave it the tag `PREFIX-held` before deploying it.
    fn give_back(&self, system_id: &str) {
        let machine = self.must("GET", &format!("machines/{system_id}/"), &[]);
        let user = self.must("GET", "users/?op=whoami", &[]);
        let is_held = items(&machine["tag_names"]).contains(&self.names.name("held").into());
        if is_held && machine["owner"].is_string() && machine["owner"] == user["username"] {
            self.must("POST", &format!("machines/{system_id}/?op=release"), &[]);
        }
        for nic in items(&machine["interface_set"]) {
            for tag in items(&nic["tags"]).iter().map(text).filter(|tag| self.is_ours(tag)) {
                self.must("POST", &format!("{}?op=remove_tag", path(nic)), &[("tag", &tag)]);
            }
        }
    }

    fn is_ours(&self, name: &str) -> bool {
        name.contains(&self.names.prefix())
    }

    fn list(&self, collection: &str) -> Vec<Value> {
        items(&self.must("GET", collection, &[])).to_vec()
    }

    fn named(&self, collection: &str, field: &str) -> Vec<Value> {
        let mut objects = self.list(collection);
        objects.retain(|object| self.is_ours(&text(&object[field])));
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
