//! Tags, zones and resource pools.

use serde_json::Value;

use super::kind::{reworded, subset};
use super::{Kind, OnDestroy, Reader};
use crate::api::path;
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![named(&["maas_zone"], zone), named(&["maas_resource_pool"], pool), tag(), interface_tag()]
}

fn zone(maas: &Reader, zone: &Resource) -> Option<Value> {
    items(&maas.find("zones/")?).iter().find(|it| text(&it["id"]) == zone.id()).cloned()
}

fn pool(maas: &Reader, pool: &Resource) -> Option<Value> {
    maas.find(&format!("resourcepool/{}/", pool.id()))
}

fn named(names: &'static [&'static str], read: fn(&Reader, &Resource) -> Option<Value>) -> Kind {
    Kind::new(names, read)
        .same(&["name", "description"])
        .drift("description", "description", reworded)
        .drift("name", "name", reworded)
        .on_destroy(
            |resource| {
                if resource["name"] == "default" { OnDestroy::Stays } else { OnDestroy::Gone }
            },
        )
}

/// The object has `members`: each listed machine, in the order of the state.
fn tag() -> Kind {
    Kind::new(&["maas_tag"], |maas, resource| {
        let mut tag = maas.find(&format!("tags/{}/", resource.id()))?;
        let members = items(&resource["machines"]).iter().map(|name| maas.machine(&text(name)));
        tag["members"] = members.collect();
        Some(tag)
    })
    .same(&["name", "comment", "definition", "kernel_opts"])
    .custom("machines", |_, tag| {
        items(&tag["members"]).iter().all(|it| items(&it["tag_names"]).contains(&tag["name"]))
    })
    .unreadable(&["machines"])
    .drift_by("machines", |api, _, tag| {
        let first = text(&tag["members"][0]["system_id"]);
        api.send("POST", &format!("{}?op=update_nodes", path(tag)), &[("remove", &first)]);
    })
    .drift("comment", "comment", reworded)
    .drift("kernel_opts", "kernel_opts", reworded)
    .on_destroy(OnDestroy::by_ownership)
    .shared_if(|maas, tag| {
        let machines = maas.find(&format!("tags/{}/?op=machines", tag.id()));
        !items(&machines.unwrap_or_default()).is_empty()
    })
}

fn interface_tag() -> Kind {
    Kind::new(&["maas_network_interface_tag"], |maas, tags| {
        let id = tags.id();
        let (node, interface) = id.split_once('/')?;
        maas.find(&format!("nodes/{node}/interfaces/{interface}/"))
    })
    .custom("tags", |tags, interface| subset(&tags["tags"], &interface["tags"]))
    .drift_by("tags", |api, tags, interface| {
        let first = text(&tags["tags"][0]);
        api.send("POST", &format!("{}?op=remove_tag", path(interface)), &[("tag", &first)]);
    })
    .settings_only()
    .on_destroy(|_| OnDestroy::Stays)
}
