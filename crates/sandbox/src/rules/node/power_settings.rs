//! A machine's `power_type` and `power_parameters`. The BMC is not contacted.

use serde_json::{Map, Value};

use super::drivers;
use crate::rules::access::{self, Permission};
use crate::rules::prelude::*;

const FIELD: &str = "power_parameters";
const PREFIX: &str = "power_parameters_";
/// The only power setting whose value is a list.
const FLAGS: &str = "workaround_flags";

type Parameters = Map<String, Value>;

fn settings(version: Version, driver: &Driver) -> impl Iterator<Item = &'static Setting> {
    let settings = driver.settings.iter();
    settings.filter(move |setting| version != Version::V3_4 || setting.name != "power_off_mode")
}

pub fn add_defaults(version: Version, driver: &Driver, parameters: &mut Parameters) {
    for setting in settings(version, driver) {
        let default = match setting.name {
            FLAGS => vec![setting.default].into(),
            _ => setting.default.into(),
        };
        parameters.entry(setting.name).or_insert(default);
    }
}

/// The settings that the request asks for, if it says anything about power.
pub fn read(form: &mut Form, version: Version, old: &Power, has_interfaces: bool) -> Option<Power> {
    let params = form.params;
    if !params.has("power_type") && !params.keys().iter().any(|key| key.starts_with(FIELD)) {
        return None;
    }
    let name = params.text("power_type").unwrap_or(old.type_name());
    let is_removed = version == Version::V3_8 && name == "nova";
    let Some(driver) = drivers::ALL.iter().find(|driver| driver.name == name && !is_removed) else {
        if !name.is_empty() {
            form.reject("power_type", not_a_choice(name));
        }
        let cleared = old.cleared || old.driver.is_some();
        return Some(Power { state: old.state, cleared, ..Power::default() });
    };
    if name != old.type_name() && name != "ipmi" && !has_interfaces {
        form.reject(
            "power_type",
            format!("Can't set power type to {name} without network interfaces"),
        );
    }

    let is_known = |key: &str| settings(version, driver).any(|setting| setting.name == key);
    let mut parameters = old.parameters.clone();
    parameters.extend(form.parse(FIELD, parse_json).unwrap_or_default());
    parameters.retain(|key, _| is_known(key));
    let mut sent: Vec<&str> =
        params.keys().iter().filter_map(|key| key.strip_prefix(PREFIX)).collect();
    sent.retain(|key| *key != "skip_check");
    for key in &sent {
        let field = format!("{PREFIX}{key}");
        let value = match *key {
            FLAGS => params.all(&field).into(),
            _ => params.text(&field).into(),
        };
        parameters.insert((*key).into(), value);
    }

    if params.raw("power_parameters_skip_check") != Some("true") {
        sent.retain(|key| !is_known(key));
        if sent.is_empty() {
            validate(form, version, driver, &mut parameters);
        } else {
            form.reject(FIELD, format!("Unknown parameter(s): {}.", sent.join(", ")));
        }
    }
    Some(Power { driver: Some(driver), parameters, state: old.state, cleared: false })
}

fn parse_json(text: &str) -> Result<Parameters, String> {
    let mut parameters: Parameters =
        serde_json::from_str(text).map_err(|_| format!("Failed to parse JSON {FIELD}"))?;
    parameters.retain(|_, value| !value.is_null());
    for value in parameters.values_mut().filter(|value| value.is_number()) {
        *value = value.to_string().into();
    }
    Ok(parameters)
}

fn validate(form: &mut Form, version: Version, driver: &Driver, parameters: &mut Parameters) {
    if !driver.settings.is_empty() && parameters.values().all(|value| value == "") {
        return form.reject(FIELD, REQUIRED);
    }
    add_defaults(version, driver, parameters);
    for Setting { name, label, required, choices, .. } in settings(version, driver) {
        let Some(value) = parameters.get(*name).and_then(Value::as_str) else { continue };
        if value.is_empty() && *required {
            form.reject(FIELD, format!("{label}: {REQUIRED}"));
        } else if !value.is_empty() && !choices.is_empty() && !choices.contains(&value) {
            form.reject(FIELD, format!("{label}: {}", not_listed(name, value, choices)));
        }
    }
}

/// Stores new settings. Machines of one chassis share a BMC, and so each other's changes.
pub fn apply(world: &mut World, node: &mut Node, mut new: Power) -> Result<()> {
    let address = new.parameters.get("power_address").map(ToString::to_string);
    if ["ipmi", "redfish"].contains(&new.type_name()) && address.is_some_and(|it| it.contains('/'))
    {
        return Err(Error::crash(
            "IPAddress() does not support netmasks or subnet prefixes! See documentation for details.",
        ));
    }
    let sharing = |power: &Power| -> Vec<Node> {
        let others =
            power.bmc_identity().into_iter().flat_map(|bmc| world.nodes.with(Key::Bmc(bmc)));
        others.filter(|other| other.id != node.id).cloned().collect()
    };
    let same_type = new.type_name() == node.power.type_name();
    let siblings = if same_type { sharing(&node.power) } else { Vec::new() };
    if new.bmc_identity() != node.power.bmc_identity()
        && let Some(existing) = sharing(&new).first()
    {
        // If the type is unchanged, MAAS searches for the existing BMC by all its settings, secrets
        // included. Secrets are stored elsewhere, so the search fails. MAAS then makes this BMC a
        // duplicate, which the database refuses.
        let mut settings = new.driver.into_iter().flat_map(|driver| driver.settings);
        let has_secret = settings.any(|it| it.secret && new.parameters.contains_key(it.name));
        if !new.driver.is_some_and(|driver| driver.chassis) || (same_type && has_secret) {
            return Err(Error::Conflict);
        }
        // The machine moves to the existing BMC, whose password replaces the one that was sent.
        copy_bmc(&existing.power, &mut new);
    }
    for mut sibling in siblings {
        copy_bmc(&new, &mut sibling.power);
        world.nodes.put(sibling);
    }
    node.power = new;
    Ok(())
}

fn copy_bmc(from: &Power, to: &mut Power) {
    let settings = from.driver.into_iter().flat_map(|driver| driver.settings);
    for setting in settings.filter(|setting| !setting.per_node) {
        if let Some(value) = from.parameters.get(setting.name) {
            to.parameters.insert(setting.name.into(), value.clone());
        }
    }
}

pub fn show(call: &mut Call) -> Result<Value> {
    Ok(access::find(call, None, Permission::AdminRead)?.power.parameters.clone().into())
}

/// A map by system id.
pub fn show_many(call: &mut Call) -> Result<Value> {
    call.require_admin_for_endpoint()?;
    let world = &*call.world;
    let nodes: Vec<&Node> = match call.query.has("id") {
        true => call.query.all("id").into_iter().filter_map(|id| world.node(id)).collect(),
        false => world.nodes.iter().collect(),
    };
    let machines = nodes.into_iter().filter(|node| node.kind == NodeKind::Machine);
    Ok(machines.map(|node| (node.system_id.clone(), node.power.parameters.clone())).collect())
}
