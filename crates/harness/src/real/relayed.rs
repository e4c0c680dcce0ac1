//! A real MAAS that one test has to itself. It stands behind the relay, and has stand-in hardware,
//! so that it offers most of the sandbox's routes.

use std::fs::File;

use serde_json::{Value, json};

use super::{Settings, seed, wait_for_turn};
use crate::needs::{RACK_VID, Requirements};
use crate::{Maas, Need, Sandbox, items, text};

/// Keeps other tests off the MAAS until it is dropped.
pub(crate) type Turn = File;

/// Empties and seeds the MAAS, or gives the reason why it does not suit the test.
pub(crate) fn start(settings: &Settings, required: &Requirements) -> Result<Maas, String> {
    let (Some(control_url), Some(user_key)) = (&settings.control_url, &settings.user_key) else {
        panic!("MAAS_TEST_CONTROL_URL needs MAAS_TEST_USER_KEY");
    };
    if required.needs.contains(&Need::Simulator) {
        return Err("it needs the simulator".to_owned());
    }
    if let Some(argument) = required.arguments.first() {
        return Err(format!("it needs the simulator's {argument}"));
    }
    if required.machines > seed::MOST_MACHINES {
        return Err(format!("it needs {} machines", required.machines));
    }
    let version = settings.version(required)?;
    let turn = wait_for_turn();
    let relay = Sandbox::relay(&settings.api, user_key, control_url);
    // Commissioning is slow, so the stand-in may keep what an earlier test was seeded with.
    let seeded = format!("seeded/{}", required.machines);
    if !relay.try_control("POST", &seeded, &Value::Null).is_ok() {
        relay.control("POST", "reset", Value::Null);
        seed::machines(&relay, required.machines);
        relay.try_control("PUT", &seeded, &Value::Null);
    }
    if required.needs.contains(&Need::Rack) {
        cable_racks(&relay);
    }
    let hardware = if required.manual_hardware { "manual" } else { "auto" };
    relay.control("POST", "settings", json!({"hardware": hardware}));
    Ok(Maas::own(relay, version, required.machines > 0, Some(turn)))
}

/// A rack may serve DHCP on any fabric once it has an interface on some VLAN with that VID.
fn cable_racks(relay: &Sandbox) {
    let api = &relay.admin;
    let fabric = api.post("fabrics/", &[("name", "racks")]);
    let vlans = format!("fabrics/{}/vlans/", fabric["id"]);
    let vlan = text(&api.post(&vlans, &[("vid", &RACK_VID.to_string())])["id"]);
    for rack in items(&api.get("rackcontrollers/")) {
        relay.hardware(&[&text(&rack["hostname"]), "sees-vlan", &vlan]);
    }
}
