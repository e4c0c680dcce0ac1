//! Users, and their SSH, SSL and API keys.

use serde_json::Value;

use super::kind::reworded;
use super::{Kind, OnDestroy, Reader};
use crate::api::{escape, path};
use crate::{Api, Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![user(), ssh_keys(), ssl_key(), api_key()]
}

fn same_words(ours: &Value, theirs: &Value) -> bool {
    text(ours).split_whitespace().eq(text(theirs).split_whitespace())
}

fn user() -> Kind {
    Kind::new(&["maas_user"], |maas, user| maas.find(&format!("users/{}/", escape(&user.id()))))
        .field("name", &["/username"])
        .field("is_admin", &["/is_superuser"])
        .custom("email", |ours, user| {
            ours.text("email").eq_ignore_ascii_case(&text(&user["email"]))
        })
        .unreadable(&["password", "password_wo_version", "transfer_to_user"])
}

fn ids(resource: &Resource) -> Vec<String> {
    resource.id().split('/').filter(|id| *id != "none").map(str::to_owned).collect()
}

/// The object is the list of the keys that are left.
fn ssh_keys() -> Kind {
    let delete = |api: &Api, key: &Value| drop(api.send("DELETE", &path(key), &[]));
    let delete_first = move |api: &Api, _: &Resource, keys: &Value| delete(api, &keys[0]);
    Kind::new(&["maas_ssh_keys"], |maas, resource| {
        let ids = ids(resource);
        let find = |id: &String| maas.find(&format!("account/prefs/sshkeys/{id}/"));
        let keys = Vec::from_iter(ids.iter().filter_map(find));
        (ids.is_empty() || !keys.is_empty()).then(|| keys.into())
    })
    .custom("keys", |ours, keys| {
        let (ours_too, keys) = (items(&ours["keys"]), items(keys));
        let is_ours = |key: &Value| ours_too.iter().any(|it| same_words(it, &key["key"]));
        let is_held = |it: &Value| keys.iter().any(|key| same_words(it, &key["key"]));
        // Another user's key may have no id.
        keys.len() == ids(ours).len()
            && keys.iter().all(is_ours)
            && (ours_too.iter().all(is_held) || !ours["user"].is_null())
    })
    .custom("keysource", |ours, keys| {
        items(keys).iter().all(|key| text(&key["keysource"]).ends_with(&ours.text("keysource")))
    })
    .unreadable(&["user"])
    .drift_by("keys", delete_first)
    .drift_by("keysource", delete_first)
    .fixed_if(|_, resource, _| ids(resource).len() < 2 || !resource["user"].is_null())
    .remove_by(move |api, _, keys| items(keys).iter().for_each(|key| delete(api, key)))
    .on_destroy(
        |resource| if ids(resource).is_empty() { OnDestroy::Stays } else { OnDestroy::Gone },
    )
    .shared_if(|_, resource| {
        ids(resource).iter().any(|id| resource["ownership"][format!("SSH key {id}")] == "found")
    })
}

fn ssl_key() -> Kind {
    Kind::new(&["maas_ssl_key"], |maas, key| {
        maas.find(&format!("account/prefs/sslkeys/{}/", key.id()))
    })
    .custom("key", |ours, key| same_words(&ours["key"], &key["key"]))
}

fn token(maas: &Reader, resource: &Resource) -> Option<Value> {
    let all = maas.find("account/?op=list_authorisation_tokens")?;
    items(&all).iter().find(|it| it["token"] == resource["key"]).cloned()
}

fn api_key() -> Kind {
    Kind::new(&["maas_api_key"], token)
        .same(&["name"])
        .drift_by("name", |api, _, it| {
            let (token, name) = (text(&it["token"]), reworded(&it["name"]));
            api.post("account/?op=update_token_name", &[("token", &token), ("name", &name)]);
        })
        .remove_by(|api, _, it| {
            let token = text(&it["token"]);
            let middle = token.split(':').nth(1).unwrap_or_default();
            api.post("account/?op=delete_authorisation_token", &[("token_key", middle)]);
        })
}
