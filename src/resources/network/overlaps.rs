//! Keeps subnets apart.
//!
//! MAAS before 3.7 accepts a subnet that overlaps another, and can then hand one address to two hosts.

use std::sync::Arc;

use ipnet::IpNet;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::prelude::*;

#[derive(Default)]
struct Turn(Arc<Mutex<()>>);

/// Refuses a network that overlaps a subnet other than `own`. No other subnet of this run is made
/// or moved until the result is dropped.
pub async fn make_room(
    cx: &Context,
    cidr: &Cidr,
    own: Option<SubnetId>,
) -> Result<OwnedMutexGuard<()>> {
    let turn = cx.shared::<Turn>().0.clone().lock_owned().await;
    refuse(&cx.network().fresh().subnets().await?, cidr, own)?;
    Ok(turn)
}

/// Refuses to replace a subnet that overlaps another, since it could not be made again.
pub async fn plan_create(cx: &Context, cidr: &Cidr) -> Result<()> {
    let all = cx.network().subnets().await?;
    match all.iter().find(|it| it.cidr.parse().ok() == cidr.network()) {
        Some(old) if !cx.settings().adopt_existing => refuse(&all, cidr, Some(old.id)),
        _ => Ok(()),
    }
}

fn refuse(all: &[api::Subnet], cidr: &Cidr, own: Option<SubnetId>) -> Result<()> {
    let Some(network) = cidr.network() else { return Ok(()) };
    let overlaps = |other: IpNet| other.contains(&network) || network.contains(&other);
    let others = all.iter().filter(|it| Some(it.id) != own && it.cidr.parse().is_ok_and(overlaps));
    let names: Vec<String> = others.map(|it| format!("{} (id {})", it.cidr, it.id)).collect();
    if names.is_empty() {
        return Ok(());
    }
    let reason = format!("{network} would overlap with subnet {}.", names.join(" and "));
    Err(Diagnostic::error("The subnet overlaps another", reason).at_first_of(["cidr"]))
}
