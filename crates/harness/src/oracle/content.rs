//! Scripts, package repositories and DHCP snippets.

use serde_json::Value;

use super::kind::{negated, reworded, subset};
use super::{Kind, OnDestroy};
use crate::api::path;
use crate::{items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![script(), repository(), snippet()]
}

fn script() -> Kind {
    let json = |attribute: &'static str| {
        move |script: &crate::Resource, object: &Value| {
            serde_json::from_str::<Value>(&script.text(attribute))
                .is_ok_and(|it| it == object[attribute])
        }
    };
    let word = |attribute: &'static str, field: &'static str| {
        move |script: &crate::Resource, object: &Value| {
            text(&object[field]).to_lowercase().starts_with(&script.text(attribute))
        }
    };
    Kind::new(&["maas_node_script"], |maas, script| {
        maas.find(&format!("scripts/{}?include_script=1", script.id()))
    })
    .same(&["name", "title", "description", "for_hardware", "destructive", "may_reboot"])
    .same(&["recommission", "apply_configured_networking"])
    .field("script", &["/history/0/data"])
    .custom("script_type", word("script_type", "type_name"))
    .custom("hardware_type", word("hardware_type", "hardware_type_name"))
    .custom("parallel", |script, object| {
        let modes = ["disabled", "instance", "any"];
        modes
            .iter()
            .position(|it| script["parallel"] == *it)
            .is_some_and(|it| object["parallel"] == it)
    })
    .custom("timeout", |script, object| script["timeout"] == object["timeout"])
    .custom("tags", |script, object| subset(&script["tags"], &object["tags"]))
    .custom("packages", json("packages"))
    .custom("parameters", json("parameters"))
    .custom("results", json("results"))
    .drift("script", "script", |_| "#!/bin/false\n".to_owned())
    .drift("title", "title", reworded)
    .drift("destructive", "destructive", negated)
    .drift("timeout", "timeout", |_| "77".to_owned())
    .on_destroy(OnDestroy::by_ownership)
}

fn repository() -> Kind {
    Kind::new(&["maas_package_repository"], |maas, repository| {
        maas.find(&format!("package-repositories/{}/", repository.id()))
    })
    .same(&["name", "url", "distributions", "components", "disabled_components"])
    .same(&["disabled_pockets", "disable_sources", "enabled"])
    .custom("key", |repository, object| repository.text("key").trim() == text(&object["key"]))
    .custom("arches", |repository, object| {
        let default = serde_json::json!(["amd64", "i386"]);
        let ours =
            if items(&repository["arches"]).is_empty() { &default } else { &repository["arches"] };
        subset(ours, &object["arches"]) && subset(&object["arches"], ours)
    })
    .drift("url", "url", |url| format!("{}/x", text(url)))
    .drift("key", "key", reworded)
    .drift("disable_sources", "disable_sources", negated)
    .on_destroy(OnDestroy::by_ownership)
}

fn snippet() -> Kind {
    Kind::new(&["maas_dhcp_snippet"], |maas, snippet| {
        maas.find(&format!("dhcp-snippets/{}/", snippet.id()))
    })
    .same(&["name", "value", "description", "enabled"])
    .field("subnet", &["/subnet/id", "/subnet/cidr", "/subnet/name"])
    .custom("device", |snippet, object| {
        let (ours, node) = (snippet.text("device"), &object["node"]);
        ours.split('.').next() == Some(text(&node["hostname"]).as_str())
            || text(&node["resource_uri"]).ends_with(&format!("/{ours}/"))
    })
    .unreadable(&["ip_range"])
    .defaults(&["enabled"])
    .drift("value", "value", |_| "# drifted".to_owned())
    .drift_by("enabled", |api, snippet, object| {
        let (enabled, value) = (negated(&snippet["enabled"]), text(&object["value"]));
        api.send("PUT", &path(object), &[("enabled", &enabled), ("value", &value)]);
    })
}
