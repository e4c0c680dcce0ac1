//! Keeps subnets apart, and keeps what is in a subnet inside it when its network changes.
//!
//! MAAS before 3.7 accepts a subnet that overlaps another, and can then hand one address to two
//! hosts. Every release changes a CIDR without looking at what would be left outside it.

use std::net::IpAddr;

use ipnet::IpNet;
use maas::{Feature, IpRange, MachineFilter, Subnet, SubnetId, SubnetParams};
use tokio::sync::MutexGuard;

use super::NetworkError;
use crate::{Fleet, Result, Users};

#[derive(Clone, Copy)]
pub struct Subnets<'a> {
    pub(crate) fleet: &'a Fleet,
}

/// A network that no subnet overlaps. No other subnet of this run is made or moved until it is used.
pub struct FreeNetwork<'a> {
    fleet: &'a Fleet,
    network: IpNet,
    _turn: MutexGuard<'a, ()>,
}

impl FreeNetwork<'_> {
    pub async fn create_subnet(self, params: &SubnetParams) -> Result<Subnet> {
        let made = self.fleet.client.subnets().create(params).await;
        if matches!(made, Err(maas::Error::Invalid { .. })) {
            // MAAS does not say which subnet is in the way.
            refuse_overlap(&self.fleet.network().fresh().subnets().await?, self.network, None)?;
        }
        Ok(made?)
    }
}

impl<'a> Subnets<'a> {
    /// Refuses a network that overlaps a subnet.
    pub async fn claim(self, network: IpNet) -> Result<FreeNetwork<'a>> {
        self.claim_for(None, network).await
    }

    /// For a plan. Refuses to replace a subnet that overlaps another, since it could not be made
    /// again.
    pub async fn check_replaceable(self, network: IpNet) -> Result<()> {
        let all = self.fleet.network().subnets().await?;
        match all.iter().find(|it| it.cidr.parse() == Ok(network)) {
            Some(old) if !self.fleet.settings().adopt_existing => {
                refuse_overlap(&all, network, Some(old.id))
            }
            _ => Ok(()),
        }
    }

    /// Sends an update that gives the subnet another `network`. Refuses while anything would be left
    /// outside it, except the ranges that are `moving` with it.
    pub async fn renumber(
        self,
        id: SubnetId,
        network: IpNet,
        moving: &[IpRange],
        params: &SubnetParams,
    ) -> Result<Subnet> {
        let _free = self.claim_for(Some(id), network).await?;
        self.refuse_leaving_outside(id, network, moving).await?;
        Ok(self.fleet.client.subnets().update(id, params).await?)
    }

    async fn claim_for(self, own: Option<SubnetId>, network: IpNet) -> Result<FreeNetwork<'a>> {
        let turn = self.fleet.turn(&self.fleet.shared.network.subnet_turn).await?;
        let lists = self.fleet.network();
        // Where MAAS checks a create too, a list that is old can let nothing through.
        let is_clear = own.is_none()
            && self.fleet.capabilities().has(Feature::OverlapRefused).await?
            && refuse_overlap(&lists.subnets().await?, network, own).is_ok();
        if !is_clear {
            refuse_overlap(&lists.fresh().subnets().await?, network, own)?;
        }
        Ok(FreeNetwork { fleet: self.fleet, network, _turn: turn })
    }

    async fn refuse_leaving_outside(
        self,
        id: SubnetId,
        new: IpNet,
        moving: &[IpRange],
    ) -> Result<()> {
        let subnet = self.fleet.client.subnets().find(id).await?;
        let old = subnet.and_then(|subnet| maas::parse_cidr(&subnet.cidr));
        let Some(old) = old.filter(|old| !new.contains(old)) else { return Ok(()) };
        let mut names = self.outside(id, new, moving).await?;
        if !old.contains(&new) {
            // A link without an address would silently come to be on another network.
            let filter = MachineFilter { subnet: Some(id), ..Default::default() };
            names.extend(self.fleet.usage().nodes(filter).await?);
        }
        if names.is_empty() {
            return Ok(());
        }
        let users = Users::new(format!("Subnet {old}"), names);
        Err(NetworkError::LeftOutside { users, network: new }.into())
    }

    /// Names the subnet's ranges and addresses that are not in `new`.
    async fn outside(self, id: SubnetId, new: IpNet, moving: &[IpRange]) -> Result<Vec<String>> {
        let is_out = |ip: &str| ip.parse::<IpAddr>().is_ok_and(|ip| !new.contains(&ip));
        let mut ranges = self.fleet.client.ip_ranges().list().await?;
        ranges.retain(|it| it.subnet.id == id && moving.iter().all(|own| own.id != it.id));
        ranges.retain(|it| is_out(&it.start_ip) || is_out(&it.end_ip));
        let used = self.fleet.client.subnets().used_addresses(id).await?.into_iter();
        let used = used.filter(|it| !it.is_only_observed()).map(|it| it.ip);
        let reserved = self.fleet.usage().reserved_ips().await?.into_iter();
        let reserved = reserved.filter(|it| it.subnet.id == id).map(|it| it.ip);
        let addresses =
            used.chain(reserved).filter(|ip| is_out(ip)).map(|ip| format!("address {ip}"));
        Ok(ranges.iter().map(IpRange::label).chain(addresses).collect())
    }
}

fn refuse_overlap(all: &[Subnet], network: IpNet, own: Option<SubnetId>) -> Result<()> {
    let overlaps = |other: IpNet| other.contains(&network) || network.contains(&other);
    let others = all.iter().filter(|it| Some(it.id) != own && it.cidr.parse().is_ok_and(overlaps));
    let others: Vec<String> = others.map(maas::Named::describe).collect();
    if others.is_empty() {
        Ok(())
    } else {
        Err(NetworkError::SubnetsOverlap { network, others }.into())
    }
}
