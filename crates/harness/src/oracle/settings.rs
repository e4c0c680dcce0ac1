//! Settings and license keys.

use serde_json::{Value, json};

use super::{Kind, OnDestroy, Reader};
use crate::{Resource, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![configuration(), license_key()]
}

fn setting(maas: &Reader, resource: &Resource) -> Option<Value> {
    let value = maas.find(&format!("maas/?op=get_config&name={}", resource.id()))?;
    Some(json!({"value": value}))
}

fn agrees(ours: &str, theirs: &Value) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| c.is_whitespace() || ",[]\"".contains(c));
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    match theirs {
        Value::Bool(flag) => ["true", "yes", "on", "1"].contains(&&*words(ours).concat()) == *flag,
        Value::Number(number) => ours.trim().parse().ok() == number.as_i64(),
        other => [ours.to_owned(), format!("http://{ours}"), format!("{ours}:514")]
            .iter()
            .any(|ours| words(ours) == words(&text(other))),
    }
}

/// Another value that MAAS accepts, for the settings that have an obvious one.
fn other_value(key: &str, now: &Value) -> Option<String> {
    match (key, now) {
        (_, Value::Bool(flag)) => Some((!flag).to_string()),
        ("default_dns_ttl" | "node_timeout", _) => Some((now.as_i64()? + 1).to_string()),
        ("kernel_opts" | "maas_name" | "ntp_servers", _) => Some("drifted".to_owned()),
        ("upstream_dns", _) => Some("192.0.2.99".to_owned()),
        _ => None,
    }
}

fn configuration() -> Kind {
    Kind::new(&["maas_configuration"], setting)
        .custom("value", |ours, setting| agrees(&ours.text("value"), &setting["value"]))
        .unreadable(&["value_wo_version"])
        .drift_by("value", |api, resource, setting| {
            let value = other_value(&resource.id(), &setting["value"]).unwrap_or_default();
            api.post("maas/?op=set_config", &[("name", &resource.id()), ("value", &value)]);
        })
        .fixed_if(|maas, resource, _| {
            let now = setting(maas, resource).unwrap_or_default();
            other_value(&resource.id(), &now["value"]).is_none()
        })
        .never_removed()
        .on_destroy(|_| OnDestroy::Stays)
}

fn license_key() -> Kind {
    Kind::new(&["maas_license_key"], |maas, key| maas.find(&format!("license-key/{}", key.id())))
        .same(&["osystem", "distro_series", "license_key"])
        .unreadable(&["license_key", "license_key_wo_version"])
        .drift("license_key", "license_key", |_| "DRIFT-DRIFT-DRIFT-DRIFT-DRIFT".to_owned())
}
