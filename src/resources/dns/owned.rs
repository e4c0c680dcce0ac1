//! Enters a DNS name's addresses in the ledger, with the reservations that MAAS makes for them.

use std::collections::BTreeSet;

use crate::prelude::*;

/// What a name with these addresses relies on.
pub fn things_of(fqdn: &str, addresses: &[String]) -> Vec<String> {
    let both =
        |address: &String| [things::named_address(fqdn, address), things::reservation(address)];
    addresses.iter().flat_map(both).collect()
}

/// For claimed addresses that the name is about to get. One that is reserved already is not the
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

/// Of addresses that the name drops, those whose reservations are its own to free.
pub async fn give_up(cx: &Context, addresses: &[String]) -> Result<BTreeSet<String>> {
    let free = cx.give_up(addresses.iter().map(|address| things::reservation(address))).await?;
    let is_own = |address: &&String| {
        let reservation = things::reservation(address);
        free.contains(&reservation)
            && (cx.owns(&reservation) || cx.is_owned_alongside(&reservation))
    };
    Ok(addresses.iter().filter(is_own).cloned().collect())
}
