//! Converts between an instance's [`Originals`] and the entries of its ledger.

use fleet::allocations::{Originals, Swap, Wiring};
use layout::network::Rewiring;
use plugin::ownership::{Entries, field};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::prelude::*;

fn swaps<T: DeserializeOwned>(cx: &Context, prefix: &str) -> Result<Vec<(String, Swap<T>)>> {
    let borrowed = cx.borrowed(prefix)?.into_iter();
    Ok(borrowed.map(|(rest, found, given)| (rest, Swap { found, given })).collect())
}

fn relation<T: Serialize>(swap: &Swap<T>) -> Relation {
    Relation::Borrowed {
        before: serde_json::json!(swap.found),
        after: serde_json::json!(swap.given),
    }
}

fn by_id<K: std::str::FromStr, T>(all: Vec<(String, T)>) -> Vec<(K, T)> {
    all.into_iter().filter_map(|(id, swap)| Some((id.parse().ok()?, swap))).collect()
}

fn static_links(swap: &Swap<Wiring>, system_id: &SystemId) -> Vec<String> {
    swap.given.given_addresses(swap).iter().map(|it| things::static_link(system_id, it)).collect()
}

/// What the ledger lists for the machine.
pub fn read(cx: &Context, system_id: &SystemId) -> Result<Originals> {
    let (machine, on_machine) = (things::machine(system_id), things::machine_tag("", system_id));
    let (start, end) = on_machine.split_at(things::tag("").len());
    let tags = cx.owned(start).into_iter().filter_map(|it| Some(it.strip_suffix(end)?.to_owned()));
    let mut interfaces: Vec<(InterfaceId, Swap<Wiring>)> = by_id(swaps(cx, &things::wiring(""))?);
    // An address that has passed to a `maas_interface_link` stays, with its interface's links.
    interfaces.retain(|(_, swap)| static_links(swap, system_id).iter().all(|it| cx.owns(it)));
    let gateways = by_id(swaps::<Option<InterfaceId>>(cx, &things::gateway(""))?);
    let network = cx.borrowed(&things::network(system_id))?.pop();
    Ok(Originals {
        network: network.map(|(_, before, after)| Rewiring { before, after }),
        network_keys: None,
        hostname: swaps(cx, &field(&machine, "hostname"))?.pop().map(|(_, swap)| swap),
        domain: swaps(cx, &field(&machine, "domain"))?.pop().map(|(_, swap)| swap),
        added_tags: tags.collect(),
        interfaces,
        gateways: gateways
            .into_iter()
            .filter_map(|(link, swap)| Some((link, swap.found?)))
            .collect(),
    })
}

/// The same as entries of a ledger.
pub fn entries(originals: &Originals, system_id: &SystemId) -> Entries {
    let (machine, mut all) = (things::machine(system_id), Entries::new());
    all.extend(originals.hostname.iter().map(|swap| (field(&machine, "hostname"), relation(swap))));
    all.extend(originals.domain.iter().map(|swap| (field(&machine, "domain"), relation(swap))));
    let mut made =
        Vec::from_iter(originals.added_tags.iter().map(|tag| things::machine_tag(tag, system_id)));
    for (id, swap) in &originals.interfaces {
        all.insert(things::wiring(id), relation(swap));
        made.extend(static_links(swap, system_id));
    }
    if let Some(Rewiring { before: found, after: given }) = &originals.network {
        all.insert(things::network(system_id), relation(&Swap { found, given }));
    }
    for (link, interface) in &originals.gateways {
        all.insert(things::gateway(link), relation(&Swap { found: Some(interface), given: None }));
    }
    all.into_iter().chain(made.into_iter().map(|thing| (thing, Relation::Made))).collect()
}

/// Makes the ledger list just these.
pub fn enter(cx: &Context, originals: &Originals, system_id: &SystemId) -> Result<()> {
    entries(&read(cx, system_id)?, system_id).keys().for_each(|thing| cx.forget(thing));
    entries(originals, system_id)
        .into_iter()
        .for_each(|(thing, relation)| cx.enter(thing, relation));
    Ok(())
}
