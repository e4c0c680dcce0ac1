//! Names and addresses that belong to one test, so that it touches nothing else in a shared MAAS.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

/// How many tests can hold addresses at once: 198.18.0.0/15, which is never routed, in /21s.
pub(crate) const SLOTS: u32 = 64;
const NETWORKS: u8 = 7;

/// One test's names, VIDs, MACs and networks.
#[derive(Debug, Clone)]
pub struct Names {
    token: u16,
    slot: u32,
}

impl Names {
    pub(crate) fn new(slot: u32) -> Names {
        Names { token: fastrand::u16(..), slot }
    }

    /// What the name of everything that the test makes must contain, to be cleaned up.
    pub fn prefix(&self) -> String {
        format!("tfacc{:04x}{:02}", self.token, self.slot)
    }

    pub fn name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.prefix())
    }

    pub fn vid(&self, index: u8) -> u16 {
        1000 + self.slot as u16 * 32 + u16::from(index)
    }

    pub fn mac(&self, index: u8) -> String {
        let [high, low] = self.token.to_be_bytes();
        format!("0a:ac:{:02x}:{high:02x}:{low:02x}:{index:02x}", self.slot)
    }

    /// One of seven /24s.
    pub fn cidr(&self, network: u8) -> String {
        format!("{}/24", self.ip(network, 0))
    }

    pub fn ip(&self, network: u8, host: u8) -> String {
        assert!(network < NETWORKS, "a test has {NETWORKS} networks");
        self.address(network, host).to_string()
    }

    /// One of seven /64s.
    pub fn cidr6(&self, network: u8) -> String {
        format!("2001:db8:{:x}:{}::/64", 0xac00 + self.slot, network + 1)
    }

    /// An address for a BMC, outside the test's networks. Host 66 does not answer.
    pub fn bmc(&self, host: u8) -> String {
        self.address(NETWORKS, host).to_string()
    }

    /// All of the test's IPv4 addresses.
    pub(crate) fn block(&self) -> Ipv4Net {
        Ipv4Net::new_assert(self.address(0, 0), 21)
    }

    pub fn owns_ip(&self, ip: &str) -> bool {
        let within = |network| self.cidr6(network).parse::<Ipv6Net>().ok().zip(ip.parse().ok());
        ip.parse::<Ipv4Addr>().is_ok_and(|ip| self.block().contains(&ip))
            || (0..NETWORKS).filter_map(within).any(|(net, ip): (_, Ipv6Addr)| net.contains(&ip))
    }

    pub(crate) fn owns_cidr(&self, cidr: &str) -> bool {
        cidr.parse::<Ipv4Net>().is_ok_and(|net| self.block().contains(&net))
            || (0..NETWORKS).any(|network| self.cidr6(network) == cidr)
    }

    /// The same values as arguments of a `locals` block.
    pub(crate) fn locals(&self) -> Vec<(&'static str, serde_json::Value)> {
        vec![
            ("prefix", self.prefix().into()),
            ("vid", (0..32).map(|index| self.vid(index)).collect()),
            ("mac", (0..64).map(|index| self.mac(index)).collect()),
            ("cidr", (0..NETWORKS).map(|network| self.cidr(network)).collect()),
            ("cidr6", (0..NETWORKS).map(|network| self.cidr6(network)).collect()),
            ("bmc", (0..=66).map(|host| self.bmc(host)).collect()),
        ]
    }

    fn address(&self, network: u8, host: u8) -> Ipv4Addr {
        let base = u32::from(Ipv4Addr::new(198, 18, 0, 0));
        Ipv4Addr::from(base + (self.slot << 11) + (u32::from(network) << 8) + u32::from(host))
    }
}
