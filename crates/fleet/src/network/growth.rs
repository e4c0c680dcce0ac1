//! Keeps a reserved range off the addresses of hosts. MAAS does that only for dynamic ranges.

use std::net::IpAddr;

use maas::{AddressUser, IpRange, IpRangeKind, Subnet};

use super::{NetworkError, Span};
use crate::{Fleet, Result};

/// How many addresses an error names.
const NAMED: usize = 5;

/// A range that is about to be made, moved or resized.
pub struct Growth<'a> {
    pub subnet: &'a Subnet,
    pub kind: &'a IpRangeKind,
    pub span: Span,
    /// The ranges whose place it takes. Addresses that they reserve already are not checked.
    pub replaces: Vec<&'a IpRange>,
    /// Whether the provider chose the addresses, which promises that they are free. A user who
    /// gives the ends may mean to fence in static addresses.
    pub is_picked: bool,
}

impl Growth<'_> {
    /// The refusal, if the range would newly cover an address that is somebody else's.
    pub(super) async fn refusal(&self, fleet: &Fleet) -> Result<Option<NetworkError>> {
        let reserved = self.replaces.iter().filter(|range| !range.r#type.is_dynamic());
        let before: Vec<Span> = reserved.filter_map(|range| Span::of(range)).collect();
        let is_within = |old: &Span| old.contains(self.span.start) && old.contains(self.span.end);
        // On an unmanaged subnet, a reserved range is where hosts are meant to be.
        if self.kind.is_dynamic() || !self.subnet.managed || before.iter().any(is_within) {
            return Ok(None);
        }
        let is_new =
            |ip: IpAddr| self.span.contains(ip) && !before.iter().any(|it| it.contains(ip));
        let mut taken = self.taken(fleet).await?;
        taken.retain(|(ip, _)| ip.parse().is_ok_and(is_new));
        if taken.is_empty() {
            return Ok(None);
        }
        let mut names: Vec<String> =
            taken.iter().take(NAMED).map(|(ip, user)| format!("{ip} ({user})")).collect();
        names.extend((taken.len() > NAMED).then(|| format!("and {} more", taken.len() - NAMED)));
        let advice = if self.is_picked {
            "Keep the size, and add another range for the rest."
        } else {
            "Choose other ends, or first give those hosts static addresses."
        };
        Ok(Some(NetworkError::CoversAddresses { span: self.span, addresses: names, advice }))
    }

    /// Each address to keep off, and what has it.
    async fn taken(&self, fleet: &Fleet) -> Result<Vec<(String, String)>> {
        let (maas, subnet) = (fleet.maas(), self.subnet);
        let used = maas.subnets().used_addresses(subnet.id).await?.into_iter();
        let used = used.filter(|it| self.is_picked || it.is_automatic());
        let user = |node: Option<AddressUser>| node.map_or("in use".into(), |it| it.hostname);
        let mut taken: Vec<_> = used.map(|it| (it.ip, user(it.node_summary))).collect();
        if self.is_picked {
            taken.extend(subnet.gateway_ip.clone().map(|ip| (ip, "the gateway".into())));
            taken.extend(subnet.dns_servers.iter().map(|ip| (ip.clone(), "a DNS server".into())));
            let reserved = fleet.usage().reserved_ips().await?;
            taken.extend(reserved.into_iter().map(|it| (it.ip, it.mac_address)));
        }
        Ok(taken)
    }
}
