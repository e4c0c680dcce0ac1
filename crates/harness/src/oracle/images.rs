//! Boot sources, selections and uploaded images.

use serde_json::Value;

use super::kind::{equal, reworded};
use super::{Kind, OnDestroy, Reader};
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![source(), selection(), upload()]
}

fn source() -> Kind {
    Kind::new(&["maas_boot_source"], |maas, it| maas.find(&format!("boot-sources/{}/", it.id())))
        .same(&["url", "keyring_filename", "keyring_data"])
        .drift("url", "url", reworded)
        .drift("keyring_filename", "keyring_filename", reworded)
        // A PUT must resend the data as a file.
        .fixed_if(|_, source, _| !source.text("keyring_data").is_empty())
        .unreadable(&["additional"])
        .on_destroy(OnDestroy::by_ownership)
}

/// The object has `deployable`: the architectures for which MAAS has a complete image.
fn read_selection(maas: &Reader, it: &Resource) -> Option<Value> {
    let mut selection =
        maas.find(&format!("boot-sources/{}/selections/{}/", it["boot_source"], it.id()))?;
    let (name, images) =
        (format!("{}/{}", it.text("os"), it.text("release")), maas.find("boot-resources/")?);
    let complete = items(&images).iter().filter(|image| image["name"] == name).filter(|image| {
        let image = maas.find(&format!("boot-resources/{}/", image["id"]));
        image.is_some_and(|image| deployed_file(&image).is_some())
    });
    let arch = |image: &Value| text(&image["architecture"]).split('/').next().map(str::to_owned);
    selection["deployable"] = complete.filter_map(arch).collect();
    Some(selection)
}

fn selection() -> Kind {
    let kind = Kind::new(&["maas_boot_source_selection"], read_selection);
    let kind = ["subarches", "labels"].into_iter().fold(kind, |kind, list| {
        kind.custom(list, move |it, held| match items(&it[list]) {
            [] => held[list] == serde_json::json!(["*"]),
            _ => equal(&it[list], &held[list]),
        })
    });
    kind.same(&["os", "release", "arches"])
        .custom("arches", |it, held| {
            let is_deployable =
                |arch: &Value| arch == "*" || items(&held["deployable"]).contains(arch);
            items(&it["arches"]).iter().all(is_deployable)
        })
        .drift("arches", "arches", |_| "*".into())
        .drift("subarches", "subarches", |now| {
            if now[0] == "generic" { "*" } else { "generic" }.into()
        })
        .import_id(|it, _| format!("{}:{}", it["boot_source"], it.id()))
        .unreadable(&["remove_in_use"])
        .on_destroy(|it| {
            if it["is_commissioning"] == true {
                OnDestroy::Stays
            } else {
                OnDestroy::by_ownership(it)
            }
        })
}

/// The file of the newest complete version. No test makes ten versions, so their names sort.
fn deployed_file(image: &Value) -> Option<&Value> {
    let complete = image["sets"].as_object()?.iter().filter(|(_, set)| set["complete"] == true);
    complete.max_by_key(|(version, _)| *version)?.1["files"].as_object()?.values().next()
}

fn upload() -> Kind {
    Kind::new(&["maas_boot_resource"], |maas, it| {
        maas.find(&format!("boot-resources/{}/", it.id()))
    })
    .same(&["title"])
    .custom("name", |it, image| image["name"] == it.text("name").trim_start_matches("custom/"))
    .custom("architecture", |it, image| {
        text(&image["architecture"]).starts_with(&it.text("architecture"))
    })
    .custom("base_image", |it, image| {
        image.get("base_image").is_none_or(|base| *base == it["base_image"])
    })
    .custom("sha256", |it, image| {
        deployed_file(image).is_some_and(|file| file["sha256"] == it["sha256"])
    })
    .custom("size", |it, image| deployed_file(image).is_some_and(|file| file["size"] == it["size"]))
    // Somebody begins another upload, which drops the file.
    .drift_by("sha256", |api, _, image| {
        let (name, architecture) = (text(&image["name"]), text(&image["architecture"]));
        let content =
            [("sha256", &*"0".repeat(64)), ("size", "1"), ("title", &text(&image["title"]))];
        let names = [("name", &*name), ("architecture", &architecture)];
        api.post("boot-resources/", &[&names[..], &content].concat());
    })
    .unreadable(&["file", "base_image", "remove_in_use"])
}
