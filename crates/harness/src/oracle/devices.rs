//! Devices, reserved IPs and static routes.

use super::Kind;
use super::kind::{equal, reworded};
use crate::items;

pub(super) fn kinds() -> Vec<Kind> {
    vec![device(), reserved_ip(), static_route()]
}

fn device() -> Kind {
    Kind::new(&["maas_device"], |reader, it| reader.find(&format!("devices/{}/", it.id())))
        .same(&["hostname", "description", "fqdn", "owner"])
        .field("domain", &["/domain/name", "/domain/id"])
        .field("zone", &["/zone/name"])
        .custom("network_interfaces", |device, object| {
            let (ours, held) =
                (items(&device["network_interfaces"]), items(&object["interface_set"]));
            let fields = ["id", "name", "mac_address"];
            ours.len() == held.len()
                && ours.iter().all(|own| {
                    held.iter().any(|nic| fields.iter().all(|f| equal(&own[f], &nic[f])))
                })
        })
        .drift("description", "description", reworded)
        .drift("hostname", "hostname", reworded)
}

fn reserved_ip() -> Kind {
    Kind::new(&["maas_reserved_ip"], |reader, it| reader.find(&format!("reservedips/{}/", it.id())))
        .same(&["ip", "mac_address", "comment"])
        .field("subnet", &["/subnet/id"])
        .drift("comment", "comment", reworded)
}

fn static_route() -> Kind {
    Kind::new(&["maas_static_route"], |reader, it| {
        reader.find(&format!("static-routes/{}/", it.id()))
    })
    .same(&["gateway_ip", "metric"])
    .field("source", &["/source/id", "/source/name", "/source/cidr"])
    .field("destination", &["/destination/id", "/destination/name", "/destination/cidr"])
    .defaults(&["metric"])
    .drift("metric", "metric", |_| "77".to_owned())
}
