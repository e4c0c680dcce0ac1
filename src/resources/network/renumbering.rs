//! What a subnet's new CIDR would leave outside it. MAAS changes the CIDR without looking.

use ipnet::IpNet;

use super::in_use::{self, Users};
use super::ranges;
use crate::prelude::*;

/// Refuses while anything would fall outside `cidr`, except the ranges that are `moving` with it.
pub async fn check(cx: &Context, id: SubnetId, cidr: &Cidr, moving: &[api::IpRange]) -> Result<()> {
    let Some(subnet) = cx.maas().subnets().find(id).await? else { return Ok(()) };
    let (Some(old), Some(new)) = (api::parse_cidr(&subnet.cidr), cidr.network()) else {
        return Ok(());
    };
    if new.contains(&old) {
        return Ok(());
    }
    let mut names = outside(cx, id, new, moving).await?;
    if !old.contains(&new) {
        // A link without an address would silently come to be on another network.
        let filter = api::MachineFilter { subnet: Some(id), ..Default::default() };
        names.extend(in_use::nodes(cx, filter).await?);
    }
    let advice = format!(
        "That would be left outside {new}. Remove or move it first, in an apply of its own. If an \
         item of a `count` has shifted, key the subnets with `for_each` and add `moved` blocks."
    );
    Users::new(format!("Subnet {old}"), names).describe(&advice).map_or(Ok(()), Err)
}

async fn outside(
    cx: &Context,
    id: SubnetId,
    new: IpNet,
    moving: &[api::IpRange],
) -> Result<Vec<String>> {
    let is_out = |ip: &str| ip.parse::<std::net::IpAddr>().is_ok_and(|ip| !new.contains(&ip));
    let mut left = cx.maas().ip_ranges().list().await?;
    left.retain(|it| it.subnet.id == id && moving.iter().all(|own| own.id != it.id));
    left.retain(|it| is_out(&it.start_ip) || is_out(&it.end_ip));
    let used = cx.maas().subnets().used_addresses(id).await?.into_iter();
    let used = used.filter(|it| !it.is_only_observed()).map(|it| it.ip);
    let reserved = in_use::reserved_ips(cx, id).await?;
    let addresses = used.chain(reserved).filter(|ip| is_out(ip)).map(|ip| format!("address {ip}"));
    Ok(left.iter().map(ranges::label).chain(addresses).collect())
}
