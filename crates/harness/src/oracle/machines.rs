//! Machines and their power settings.

use serde_json::Value;

use super::kind::{equal, reworded, subset};
use super::{Kind, OnDestroy, Reader};
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![machine(), power(), lock()]
}

// `status`, `ip_addresses`, `network_interfaces` and the like are not compared: other resources of
// the same apply change them after the machine has been recorded.
fn machine() -> Kind {
    Kind::new(&["maas_machine"], |maas, machine| {
        with_power(maas, maas.machine(&machine.id())?, machine, "power_parameters")
    })
    .same(&["description", "min_hwe_kernel"])
    .field("hostname", &["/hostname", "/fqdn"])
    .field("domain", &["/domain/name", "/domain/id"])
    .field("zone", &["/zone/name", "/zone/id"])
    .field("pool", &["/pool/name", "/pool/id"])
    .custom("architecture", |machine, object| {
        let ours = machine.text("architecture");
        object["architecture"] == ours || object["architecture"] == format!("{ours}/generic")
    })
    .custom("pxe_mac_address", |machine, object| {
        subset(&vec![machine["pxe_mac_address"].clone()].into(), &macs(object))
    })
    .custom("mac_addresses", |machine, object| subset(&machine["mac_addresses"], &macs(object)))
    .custom("tags", |machine, object| subset(&machine["tags"], &object["tag_names"]))
    .custom("power_parameters", |machine, object| {
        let parameters =
            serde_json::from_str(&machine.text("power_parameters")).unwrap_or_default();
        object["power_type"] == machine["power_type"] && holds_parameters(&parameters, object)
    })
    .unreadable(&[
        "deployed",
        "commission",
        "skip_bmc_config",
        "power_parameters",
        "power_password_wo_version",
    ])
    .unreadable(&[
        "commissioning_scripts",
        "testing_scripts",
        "script_parameters",
        "tags",
        "mac_addresses",
    ])
    .fixed_if(|_, machine, attribute| {
        machine[attribute] == "" && attribute == "min_hwe_kernel" || machine[attribute] == "default"
    })
    .drift("description", "description", reworded)
    .drift("min_hwe_kernel", "min_hwe_kernel", |_| String::new())
    .drift("zone", "zone", |_| "default".to_owned())
    .drift("hostname", "hostname", |hostname| format!("x{}", text(hostname)))
}

fn power() -> Kind {
    // With `fallback_to_manual`, the state keeps settings that MAAS does not have.
    let parameter = |attribute: &'static str, key: &'static str| {
        move |power: &Resource, object: &Value| {
            fell_back(power) || equal(&power[attribute], &object["power_parameters"][key])
        }
    };
    Kind::new(&["maas_power"], |maas, power| {
        with_power(maas, maas.machine_of(power)?, power, "machine")
    })
    .field("effective_power_type", &["/power_type"])
    .custom("power_type", |power, object| {
        fell_back(power) || power["power_type"] == object["power_type"]
    })
    .custom("address", parameter("address", "power_address"))
    .custom("username", parameter("username", "power_user"))
    .custom("password", parameter("password", "power_pass"))
    .custom("parameters", |power, object| {
        fell_back(power) || holds_parameters(&power["parameters"], object)
    })
    .field("state", &["/power_state"])
    .import_id(|_, machine| text(&machine["system_id"]))
    .unreadable(&[
        "password",
        "password_wo_version",
        "parameters",
        "state",
        "stop_mode",
        "commission",
        "fallback_to_manual",
    ])
    .drift("username", "power_parameters_power_user", reworded)
    .settings_only()
    .on_destroy(|_| OnDestroy::Stays)
}

fn lock() -> Kind {
    Kind::new(&["maas_machine_lock"], |maas, lock| {
        maas.machine_of(lock).filter(|machine| machine["locked"] == true)
    })
    .remove_by(|api, lock, _| drop(api.post(&format!("machines/{}/?op=unlock", lock.id()), &[])))
}

fn fell_back(power: &Resource) -> bool {
    power["fallback_to_manual"] == true && power["effective_power_type"] == "manual"
}

/// The machine with its `power_parameters`, which are only fetched if `attribute` is set.
fn with_power(
    maas: &Reader,
    mut machine: Value,
    resource: &Resource,
    attribute: &str,
) -> Option<Value> {
    if !resource[attribute].is_null() {
        let path = format!("machines/{}/?op=power_parameters", text(&machine["system_id"]));
        machine["power_parameters"] = maas.find(&path)?;
    }
    Some(machine)
}

/// MAAS adds its driver's defaults, so only the keys that were set count.
fn holds_parameters(parameters: &Value, machine: &Value) -> bool {
    parameters.as_object().into_iter().flatten().all(|(key, value)| {
        let theirs = &machine["power_parameters"][key];
        equal(value, theirs)
            || theirs.is_array() && equal(&text(value).split(',').collect(), theirs)
    })
}

fn macs(machine: &Value) -> Value {
    items(&machine["interface_set"])
        .iter()
        .map(|interface| interface["mac_address"].clone())
        .collect()
}
