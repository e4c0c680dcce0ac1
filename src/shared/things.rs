//! The names under which ledgers list what several types can manage. They are a stored format.
//!
//! A resource's own object is named by its type and id, such as `iprange 7`, unless it is here.

use std::fmt::Display;

use maas::{BlockDeviceId, InterfaceId, LinkId, SystemId, VlanId};

pub const NIC: &str = "NIC ";
pub const RANGE: &str = "iprange ";
pub const DEFAULT_DOMAIN: &str = "the default domain";

pub fn nic(mac: impl Display) -> String {
    format!("{NIC}{mac}")
}

/// The own object of a `maas_interface_bond`, `maas_interface_vlan` or `maas_interface_bridge`.
pub fn virtual_interface(kind: &str, id: InterfaceId) -> String {
    format!("interface_{kind} {id}")
}

pub fn range(id: impl Display) -> String {
    format!("{RANGE}{id}")
}

pub fn dhcp(fabric_id: impl Display, vid: i64) -> String {
    format!("vlan_dhcp {fabric_id}/{vid}")
}

/// The field `dhcp_on` of a `maas_vlan`.
pub fn dhcp_switch(vlan_id: VlanId) -> String {
    plugin::ownership::field(&format!("vlan {vlan_id}"), "dhcp_on")
}

pub fn machine(system_id: &SystemId) -> String {
    format!("machine {system_id}")
}

pub fn instance(system_id: &SystemId) -> String {
    format!("instance {system_id}")
}

pub fn machine_of_instance(object: &str) -> Option<SystemId> {
    object.strip_prefix("instance ").map(SystemId::new)
}

pub fn vlan(id: impl Display) -> String {
    format!("vlan {id}")
}

pub fn subnet(id: impl Display) -> String {
    format!("subnet {id}")
}

/// What a whole network has changed of the machine's interfaces.
pub fn network(system_id: &SystemId) -> String {
    format!("network of {system_id}")
}

pub fn static_link(system_id: &SystemId, address: &str) -> String {
    format!("link of {system_id} to {address}")
}

/// A link without an address of its own.
pub fn link(id: LinkId) -> String {
    format!("link {id}")
}

pub const DISPLACED: &str = "wiring of interface ";

/// The VLAN and the links that an interface lost to `cause`, such as a bond.
pub fn displaced(interface_id: impl Display, cause: &str) -> String {
    format!("{DISPLACED}{interface_id} before its {cause}")
}

/// The MTU of a NIC, as an interface on top of it raises it.
pub fn raised_mtu(interface_id: impl Display) -> String {
    format!("raised MTU of interface {interface_id}")
}

pub const SSH_KEY: &str = "SSH key ";

pub fn ssh_key(id: impl Display) -> String {
    format!("{SSH_KEY}{id}")
}

pub fn tag(name: &str) -> String {
    format!("tag {name}")
}

pub fn machine_tag(name: &str, system_id: impl Display) -> String {
    format!("tag {name} on machine {system_id}")
}

pub fn interface_tag(interface_id: InterfaceId, name: &str) -> String {
    format!("interface {interface_id} tag {name}")
}

/// The links of an interface as a whole, which an instance replaces and puts back.
pub fn wiring(interface_id: impl Display) -> String {
    format!("links of interface {interface_id}")
}

/// That a link is a default gateway.
pub fn gateway(link_id: impl Display) -> String {
    format!("gateway link {link_id}")
}

pub fn disk(id: BlockDeviceId) -> String {
    format!("block_device {id}")
}

pub fn boot_disk(system_id: impl Display) -> String {
    format!("boot disk of {system_id}")
}

pub fn partition(id: impl Display) -> String {
    format!("partition {id}")
}

/// One address of a DNS name.
pub fn named_address(fqdn: &str, address: &str) -> String {
    format!("name {} for {address}", fqdn.to_ascii_lowercase())
}

/// The reservation that MAAS makes for an address that only DNS names have.
pub fn reservation(address: &str) -> String {
    format!("reservation {address}")
}

/// A RAID's `id` has a prefix, except in a state that had the bare number.
pub fn raid(id: impl Display) -> [String; 2] {
    [format!("raid raid/{id}"), format!("raid {id}")]
}

/// Likewise with and without the prefix.
pub fn volume_group(id: impl Display) -> [String; 2] {
    [format!("volume_group volume-group/{id}"), format!("volume_group {id}")]
}

pub fn logical_volume(id: impl Display) -> String {
    format!("logical_volume {id}")
}

/// A machine's whole layout, which is the own object of its `maas_machine_storage`.
pub fn storage(system_id: &SystemId) -> String {
    format!("machine_storage {system_id}")
}

pub fn boot_source(id: impl Display) -> String {
    format!("boot_source {id}")
}

pub fn package_repository(id: impl Display) -> String {
    format!("package_repository {id}")
}

pub fn user(name: &str) -> String {
    format!("user {name}")
}

pub fn vm_host(id: impl Display) -> String {
    format!("vm_host {id}")
}
