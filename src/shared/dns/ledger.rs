//! Enters a DNS name's addresses in the ledger, with the reservations that MAAS makes for them.

use std::collections::BTreeSet;

use crate::prelude::*;

/// What a name with these addresses relies on.
pub fn things_of(fqdn: &str, addresses: &[String]) -> Vec<String> {
    let both =
        |address: &String| [things::named_address(fqdn, address), things::reservation(address)];
    addresses.iter().flat_map(both).collect()
}

/// Enters claimed addresses that the name is about to get. One that is reserved already is not the
/// name's to free, unless another record has just reserved it.
pub async fn enter(cx: &Context, fqdn: &str, addresses: &[String]) -> Result<()> {
    for address in addresses {
        let reservation = things::reservation(address);
        let is_reserved = !cx.maas().ip_addresses().list_own(Some(address)).await?.is_empty();
        if !is_reserved || cx.is_owned_alongside(&reservation) {
            cx.enter(reservation, Relation::Made);
        }
        cx.enter(things::named_address(fqdn, address), Relation::Made);
    }
    Ok(())
}

/// Of addresses that the name drops, those whose reservations no other resource needs.
pub async fn give_up(cx: &Context, addresses: &[String]) -> Result<Vec<String>> {
    let free = cx.give_up(addresses.iter().map(|address| things::reservation(address))).await?;
    Ok(addresses.iter().filter(|it| free.contains(&things::reservation(it))).cloned().collect())
}

/// Of claimed addresses that were given up, those whose reservations are the name's to free.
pub async fn to_free(cx: &Context, addresses: &[String]) -> Result<BTreeSet<String>> {
    let mut own = BTreeSet::new();
    for address in addresses {
        let reservation = things::reservation(address);
        if cx.owns(&reservation)
            || cx.is_owned_alongside(&reservation)
            || is_unclaimed(cx, address).await?
        {
            own.insert(address.clone());
        }
    }
    Ok(own)
}

/// Whether the address is reserved only for the DNS names that outlived whoever reserved it.
pub async fn is_unclaimed(cx: &Context, address: &str) -> Result<bool> {
    let Some(proof) = cx.unclaimed(&things::reservation(address)).await? else { return Ok(false) };
    let held = cx.maas().ip_addresses().list_own(Some(address)).await?;
    Ok(held.iter().any(|it| it.created == proof))
}

/// Call it after trying to free claimed addresses. One that other names keep reserved is recorded
/// as unclaimed, so that the last of those names frees it.
pub async fn record_unfreed(
    cx: &Context,
    addresses: impl IntoIterator<Item = &String>,
) -> Result<()> {
    for address in addresses {
        let reservation = things::reservation(address);
        match cx.maas().ip_addresses().list_own(Some(address)).await?.pop() {
            Some(held) if held.is_user_reserved() && held.interface_set.is_empty() => {
                cx.leave_unclaimed(&reservation, &held.created).await?;
            }
            _ => cx.close_unclaimed(&reservation).await?,
        }
    }
    Ok(())
}
