//! The shape of a netplan file. What is unset or empty is left out of it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Serialize;

/// Declares a mapping whose keys have dashes, and are left out while they have their default.
macro_rules! mappings {
    ($(struct $name:ident $(<$life:lifetime>)? { $($(#[$meta:meta])* $key:ident: $type:ty,)* })*) => {$(
        #[derive(Default, PartialEq, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub(super) struct $name $(<$life>)? {
            $($(#[$meta])* #[serde(skip_serializing_if = "is_default")] pub $key: $type,)*
        }
    )*};
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

mappings! {
    struct Document<'a> {
        network: Network<'a>,
    }

    struct Network<'a> {
        version: u8,
        ethernets: BTreeMap<&'a str, Device<'a>>,
        bonds: BTreeMap<&'a str, Device<'a>>,
        vlans: BTreeMap<&'a str, Device<'a>>,
        bridges: BTreeMap<&'a str, Device<'a>>,
    }

    struct Device<'a> {
        r#match: Option<Match<'a>>,
        set_name: Option<&'a str>,
        id: Option<i64>,
        link: Option<&'a str>,
        interfaces: Vec<&'a str>,
        macaddress: Option<&'a str>,
        openvswitch: Option<OpenVswitch>,
        parameters: Parameters<'a>,
        mtu: i64,
        optional: Option<bool>,
        accept_ra: Option<bool>,
        dhcp4: bool,
        dhcp6: bool,
        addresses: Vec<String>,
        nameservers: Option<Nameservers<'a>>,
        #[serde(flatten)]
        routing: Routing,
    }

    struct Match<'a> {
        macaddress: &'a str,
    }

    struct OpenVswitch {}

    struct Parameters<'a> {
        mode: Option<&'a str>,
        mii_monitor_interval: Option<i64>,
        up_delay: Option<i64>,
        down_delay: Option<i64>,
        transmit_hash_policy: Option<&'a str>,
        lacp_rate: Option<&'a str>,
        /// Every netplan takes this misspelling, and the oldest take no other.
        #[serde(rename = "gratuitious-arp")]
        gratuitous_arp: Option<i64>,
        stp: Option<bool>,
        forward_delay: Option<i64>,
    }

    struct Nameservers<'a> {
        addresses: Vec<IpAddr>,
        search: Vec<&'a str>,
    }

    struct Routing {
        gateway4: Option<IpAddr>,
        gateway6: Option<IpAddr>,
        routes: Vec<Route>,
        routing_policy: Vec<Rule>,
    }

    struct Route {
        to: String,
        via: Option<IpAddr>,
        metric: Option<i64>,
        table: Option<u32>,
    }

    struct Rule {
        from: String,
        to: Option<String>,
        table: u32,
        priority: Option<u32>,
    }
}
