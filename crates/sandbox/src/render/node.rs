//! Machines, devices and rack controllers.

use serde_json::{Map, Value};

use super::{Render, interface, merge, nested, storage, text, uri};
use crate::model::*;
use crate::rules::node::allocation::Allocated;
use crate::rules::node::{gateways, vms};

const HARDWARE_INFO: [(&str, &[&str]); 4] = [
    ("system", &["vendor", "product", "family", "version", "sku", "serial"]),
    ("cpu", &["model"]),
    (
        "mainboard",
        &[
            "vendor",
            "product",
            "serial",
            "version",
            "firmware_vendor",
            "firmware_date",
            "firmware_version",
        ],
    ),
    ("chassis", &["vendor", "type", "serial", "version"]),
];

const SYNC_INTERVAL: std::time::Duration = std::time::Duration::from_secs(900);

const RACK_SERVICES: [&str; 8] =
    ["rackd", "dhcpd", "dhcpd6", "http", "tftp", "ntp_rack", "proxy_rack", "syslog_rack"];

impl Render for Node {
    fn render(&self, world: &World) -> Value {
        let parts = match self.kind {
            NodeKind::Device => vec![ownership(world, self)],
            NodeKind::Rack => vec![computer(self), script_results(self), rack(world, self)],
            NodeKind::Machine => vec![
                ownership(world, self),
                computer(self),
                script_results(self),
                machine(world, self),
                storage::of_machine(self),
                self.host.extra.clone().into(),
            ],
        };
        parts.into_iter().fold(any_node(world, self), merge)
    }
}

impl Render for Allocated {
    fn render(&self, world: &World) -> Value {
        merge(self.0.render(world), object! {"constraints_by_type": Map::new()})
    }
}

fn any_node(world: &World, node: &Node) -> Value {
    let (node_type_name, collection) = match node.kind {
        NodeKind::Machine => ("Machine", "machines"),
        NodeKind::Device => ("Device", "devices"),
        NodeKind::Rack => ("Rack controller", "rackcontrollers"),
    };
    object! {
        "system_id": &*node.system_id,
        "node_type": node.kind as u8,
        "node_type_name": node_type_name,
        "hostname": &*node.hostname,
        "fqdn": world.fqdn(node),
        "description": &*node.description,
        "domain": nested(world, &world.domains, node.domain),
        "zone": nested(world, &world.zones, node.zone),
        "tag_names": &*node.tags,
        "interface_set": interface::all(world, node),
        "ip_addresses": node.addresses().map(|ip| ip.to_string()).collect::<Value>(),
        "resource_uri": uri(collection, &node.system_id),
    }
}

fn ownership(world: &World, node: &Node) -> Value {
    let annotations: Value = node.annotations.clone().into_iter().collect();
    object! {
        "owner": node.owner.map(User::name),
        "parent": node.parent.and_then(|id| world.nodes.get(id)).map(|parent| &*parent.system_id),
        "owner_data": annotations.clone(),
        "workload_annotations": annotations,
        "address_ttl": Value::Null,
    }
}

/// What machines and racks have, and devices lack.
fn computer(node: &Node) -> Value {
    let info = HARDWARE_INFO.iter().flat_map(|(part, fields)| {
        fields.iter().map(move |field| (format!("{part}_{field}"), "Unknown"))
    });
    object! {
        "architecture": &*node.architecture,
        "cpu_count": node.cpu_count,
        "cpu_speed": 0,
        "memory": node.memory,
        "swap_size": Value::Null,
        "hardware_uuid": node.hardware_uuid.as_deref(),
        "hardware_info": info.collect::<Value>(),
        "osystem": &*node.os.osystem,
        "distro_series": &*node.os.distro_series,
        "power_type": node.power.type_name(),
        "power_state": node.power.state.name(),
        "status_action": node.status_message.as_ref().map(|_| ""),
    }
}

fn script_results(node: &Node) -> Value {
    let ids = object! {
        "current_commissioning_result_id": node.commissioning.map(|set| set.id),
        "current_testing_result_id": node.testing.map(|set| set.id),
        "current_installation_result_id": node.installation.map(|set| set.id),
    };
    // The one test that MAAS runs by default is a storage test.
    let run = [
        ("commissioning", node.commissioning),
        ("testing", node.testing),
        ("storage_test", node.testing),
    ];
    let not_run = ["cpu_test", "memory_test", "network_test", "interface_test", "other_test"];
    let statuses =
        run.into_iter().chain(not_run.map(|kind| (kind, None))).flat_map(|(kind, set)| {
            let (number, name) = match set.map(|set| set.outcome) {
                Some(Outcome::Pending) => (0, "Pending"),
                Some(Outcome::Passed) => (2, "Passed"),
                Some(Outcome::Failed) => (3, "Failed"),
                Some(Outcome::Aborted) | None => (-1, "Unknown"),
            };
            [
                (format!("{kind}_status"), Value::from(number)),
                (format!("{kind}_status_name"), name.into()),
            ]
        });
    merge(ids, statuses.collect())
}

fn rack(world: &World, node: &Node) -> Value {
    let status = if node.host.stopped { "dead" } else { "running" };
    let service = |name: &str| object! {"name": name, "status": status, "status_info": ""};
    object! {"version": world.version.number(), "service_set": RACK_SERVICES.map(service)}
}

fn machine(world: &World, node: &Node) -> Value {
    let gateway = |ipv4| {
        let (ip, link) = gateways::default(world, node, ipv4).unzip();
        object! {"gateway_ip": text(ip), "link_id": link.flatten()}
    };
    let numa_node = object! {
        "index": 0,
        "memory": if node.hardware_uuid.is_some() { node.memory } else { 0 },
        "cores": if node.hardware_uuid.is_some() { vec![0, 1, 2, 3] } else { Vec::new() },
        "hugepages_set": Vec::<Value>::new(),
    };
    let origin = vms::origin(world, node);
    let pod = |(id, name, _): (Id, &str, _)| object! {"id": id, "name": name, "resource_uri": uri("pods", id)};
    let fields = object! {
        "status": node.status as u8,
        "status_name": node.status.name(),
        "status_message": node.status_message.as_deref(),
        "locked": node.locked,
        "pool": nested(world, &world.pools, node.pool),
        "hwe_kernel": node.os.hwe_kernel.as_deref(),
        "min_hwe_kernel": &*node.min_hwe_kernel,
        "netboot": !node.boots_from_disk,
        "ephemeral_deploy": node.ephemeral,
        "bios_boot_method": node.uefi.then_some("uefi"),
        "boot_interface": node.interfaces.first().map(|boot| interface::of_node(world, node, boot)),
        "default_gateways": object! {"ipv4": gateway(true), "ipv6": gateway(false)},
        "disable_ipv4": false,
        "numanode_set": [numa_node],
        "pod": origin.map(pod),
        "virtualmachine_id": origin.map(|_| node.id),
        "enable_hw_sync": node.hardware_sync,
        "sync_interval": node.hardware_sync.then_some(SYNC_INTERVAL.as_secs()),
        "last_sync": node.last_sync.map(|time| super::timestamp(world, time)),
        "next_sync": node.last_sync.map(|time| super::timestamp(world, time + SYNC_INTERVAL)),
    };
    if world.is_3_4() {
        return fields;
    }
    let newer = object! {
        "error_description": &*node.error_description,
        "is_dpu": node.is_dpu,
        "enable_kernel_crash_dump": false,
    };
    merge(fields, newer)
}
