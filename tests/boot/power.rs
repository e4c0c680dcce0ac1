//! Each guest's BMC, through the rack controller's own drivers.

use maas_harness::{items, json, text};

use crate::lab::{self, Site};
use crate::wait::{stage, until};

const CONFIG: &str = include_str!("power.tf");

#[test]
fn a_wrong_password_is_refused_and_the_right_one_is_kept() {
    let Some((lab, maas)) = lab::start() else { return };
    for guest in &lab.guests {
        guest.assert_unknown_to(&maas);
        let mut site = Site::new(&maas, CONFIG, json!({"guest": guest, "password": "wrong"}));
        // The Redfish driver retries a refused login until MAAS gives up, as for a silent BMC.
        let cause = if guest.power_type == "ipmi" { "Incorrect password" } else { "BMC" };
        stage(&format!("refuse a password for {}", guest.power_type), || {
            site.apply().assert_errors(&[("", cause)]);
        });
        assert_ne!(maas.api.machine(&guest.macs[0])["power_type"], guest.power_type);

        site.set("password", &guest.power_password).apply().assert_ok();
        site.plan().assert_empty();
        assert_eq!(maas.api.machine(&guest.macs[0])["power_state"], "off");
        site.destroy().assert_ok();
    }
}

/// The first guest is commissioned in `host`.
#[test]
fn the_other_guests_are_commissioned_and_left_off() {
    let Some((lab, maas)) = lab::start() else { return };
    for guest in lab.guests.iter().skip(1) {
        guest.assert_unknown_to(&maas);
        let variables =
            json!({"guest": guest, "password": guest.power_password, "commission": true});
        let site = Site::new(&maas, CONFIG, variables);
        stage(&format!("commission with {}", guest.power_type), || {
            site.apply().assert_ok();
        });
        site.plan().assert_empty();

        let machine = maas.api.machine(&guest.macs[0]);
        assert_eq!(machine["status_name"], "Ready");
        let disks = items(&machine["physicalblockdevice_set"]);
        for serial in &guest.disks {
            assert!(disks.iter().any(|disk| disk["serial"] == *serial), "{serial}: {disks:?}");
        }
        // MAAS marks it Ready first, and the guest then shuts itself down.
        let query = format!("machines/{}/?op=query_power_state", text(&machine["system_id"]));
        until(120, || match maas.api.get(&query) {
            power if power["state"] == "off" => Ok(()),
            power => Err(power),
        });
        site.destroy().assert_ok();
    }
}
