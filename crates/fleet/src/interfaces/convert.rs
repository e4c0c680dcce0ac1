//! Translates between the client's types and the planner's.

use layout::network::{self as planner, Fields, Layout, Options, Site};
use maas::{Interface, InterfaceParams, LinkId, Machine, Subnet, Vlan};

use super::Observed;

/// Builds a `$type` from the settings that the client and the planner name alike, and from `$rest`.
macro_rules! with_options {
    ($type:ident from $source:expr, { $($rest:tt)* }) => {
        $type {
            accept_ra: $source.accept_ra,
            bond_mode: $source.bond_mode.clone(),
            bond_miimon: $source.bond_miimon,
            bond_updelay: $source.bond_updelay,
            bond_downdelay: $source.bond_downdelay,
            bond_num_grat_arp: $source.bond_num_grat_arp,
            bond_lacp_rate: $source.bond_lacp_rate.clone(),
            bond_xmit_hash_policy: $source.bond_xmit_hash_policy.clone(),
            bridge_type: $source.bridge_type.clone(),
            bridge_stp: $source.bridge_stp,
            bridge_fd: $source.bridge_fd,
            $($rest)*
        }
    };
}

impl From<Vec<Interface>> for Observed {
    fn from(interfaces: Vec<Interface>) -> Self {
        Self::new(interfaces, None)
    }
}

impl Observed {
    /// Unlike a list of interfaces, a machine tells its default gateways.
    pub fn of_machine(machine: &Machine) -> Self {
        Self::new(machine.interface_set.clone(), Some(&machine.gateway_links()))
    }

    pub(super) fn new(interfaces: Vec<Interface>, gateways: Option<&[LinkId]>) -> Self {
        let mut layout = Layout { knows_gateways: gateways.is_some(), ..Layout::default() };
        for one in &interfaces {
            let subnets = one.links.iter().filter_map(|link| link.subnet.as_ref());
            subnets.for_each(|subnet| add_subnet(&mut layout.site, subnet));
            one.vlan.iter().for_each(|vlan| add_vlan(&mut layout.site, vlan));
            layout.interfaces.push(interface(one, &interfaces, gateways.unwrap_or_default()));
        }
        layout.interfaces.sort_by_key(|one| one.handle);
        Self { interfaces, layout }
    }
}

fn interface(one: &Interface, all: &[Interface], gateways: &[LinkId]) -> planner::Interface {
    let parents = all.iter().filter(|other| one.parents.contains(&other.name));
    let links = one.links.iter().map(|link| planner::Link {
        id: Some(link.id),
        mode: link.mode,
        subnet: link.subnet.as_ref().map(|subnet| subnet.id),
        address: link.ip_address.as_ref().and_then(|address| address.parse().ok()),
        is_gateway: gateways.contains(&link.id),
    });
    planner::Interface {
        handle: one.id.into(),
        kind: one.r#type,
        name: one.name.clone(),
        mac: one.mac_address.clone(),
        vlan: one.vlan_id(),
        parents: parents.map(|parent| parent.id.into()).collect(),
        mtu: one.params.mtu.unwrap_or(0),
        tags: one.tags.clone(),
        link_connected: one.link_connected,
        link_speed: one.link_speed,
        options: options_of(one),
        links: links.collect(),
    }
}

pub(super) fn options_of(one: &Interface) -> Options {
    with_options!(Options from one.params, {})
}

pub fn add_vlan(site: &mut Site, vlan: &Vlan) {
    let (vid, fabric, fabric_name) = (vlan.vid, vlan.fabric_id, vlan.fabric.clone());
    site.vlans.insert(vlan.id, planner::Vlan { vid, fabric, fabric_name });
}

/// Adds the subnet with its VLAN.
pub fn add_subnet(site: &mut Site, subnet: &Subnet) {
    add_vlan(site, &subnet.vlan);
    if let Ok(cidr) = subnet.cidr.parse() {
        let (vlan, has_gateway) = (subnet.vlan.id, subnet.gateway_ip.is_some());
        site.subnets.insert(subnet.id, planner::Subnet { cidr, vlan, has_gateway });
    }
}

/// The fields that `params` set, except the parents.
pub fn fields_of(params: &InterfaceParams) -> Fields {
    Fields {
        name: params.name.clone(),
        mac: params.mac_address.clone(),
        vlan: params.vlan,
        parents: None,
        mtu: params.mtu,
        tags: params.tags.clone(),
        link_connected: params.link_connected,
        link_speed: params.link_speed,
        options: with_options!(Options from params, {}),
    }
}

/// The parameters that set `fields`, except the parents.
pub(super) fn params_of(fields: &Fields) -> InterfaceParams {
    with_options!(InterfaceParams from fields.options, {
        name: fields.name.clone(),
        mac_address: fields.mac.clone(),
        vlan: fields.vlan,
        parents: None,
        parent: None,
        mtu: fields.mtu,
        tags: fields.tags.clone(),
        link_connected: fields.link_connected,
        link_speed: fields.link_speed,
    })
}
