//! What an instance has changed on its machine, so that it can be put back.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::wiring::Wiring;
use crate::prelude::*;
use plugin::ownership::{Entries, field};

/// The instance's entries in its ledger, with their types. A recovery record holds them as JSON,
/// so fields may be added, never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Originals {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<Swap<String>>,
    /// By id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<Swap<DomainId>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub added_tags: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interfaces: Vec<(InterfaceId, Swap<Wiring>)>,
    /// The interface of each link that was a default gateway.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gateways: BTreeMap<LinkId, InterfaceId>,
}

/// A value that the instance has replaced. It is put back only while MAAS still holds `given`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap<T> {
    pub found: T,
    pub given: T,
}

impl<T: Clone + PartialEq> Swap<T> {
    /// Records that `now` is about to become `given`. The first value that was found stays.
    pub fn record(swap: &mut Option<Self>, now: &T, given: &T) {
        let found = swap.take().map_or_else(|| now.clone(), |swap| swap.found);
        *swap = Some(Self { found, given: given.clone() });
    }

    /// What to put back over `now`, if anything.
    pub fn undo(swap: Option<&Self>, now: &T) -> Option<T> {
        swap.filter(|swap| swap.given == *now && swap.found != *now).map(|swap| swap.found.clone())
    }
}

impl<T: DeserializeOwned> Swap<T> {
    fn all(cx: &Context, prefix: &str) -> Result<Vec<(String, Self)>> {
        let borrowed = cx.borrowed(prefix)?.into_iter();
        Ok(borrowed.map(|(rest, found, given)| (rest, Self { found, given })).collect())
    }
}

impl<T: Serialize> Swap<T> {
    fn relation(&self) -> Relation {
        Relation::Borrowed {
            before: serde_json::json!(self.found),
            after: serde_json::json!(self.given),
        }
    }
}

fn by_id<K: std::str::FromStr, T>(all: Vec<(String, T)>) -> Vec<(K, T)> {
    all.into_iter().filter_map(|(id, swap)| Some((id.parse().ok()?, swap))).collect()
}

fn static_links(swap: &Swap<Wiring>, system_id: &SystemId) -> Vec<String> {
    swap.given.given_addresses(swap).iter().map(|it| things::static_link(system_id, it)).collect()
}

impl Originals {
    /// What the ledger lists for the machine.
    pub fn of(cx: &Context, system_id: &SystemId) -> Result<Self> {
        let (machine, on_machine) =
            (things::machine(system_id), things::machine_tag("", system_id));
        let (start, end) = on_machine.split_at(things::tag("").len());
        let tags =
            cx.owned(start).into_iter().filter_map(|it| Some(it.strip_suffix(end)?.to_owned()));
        let mut interfaces: Vec<(InterfaceId, Swap<Wiring>)> =
            by_id(Swap::all(cx, &things::wiring(""))?);
        // An address that has passed to a `maas_interface_link` stays, with its interface's links.
        interfaces.retain(|(_, swap)| static_links(swap, system_id).iter().all(|it| cx.owns(it)));
        let gateways = by_id(Swap::<Option<InterfaceId>>::all(cx, &things::gateway(""))?);
        Ok(Self {
            hostname: Swap::all(cx, &field(&machine, "hostname"))?.pop().map(|(_, swap)| swap),
            domain: Swap::all(cx, &field(&machine, "domain"))?.pop().map(|(_, swap)| swap),
            added_tags: tags.collect(),
            interfaces,
            gateways: gateways
                .into_iter()
                .filter_map(|(link, swap)| Some((link, swap.found?)))
                .collect(),
        })
    }

    /// The same as entries of a ledger.
    pub fn entries(&self, system_id: &SystemId) -> Entries {
        let (machine, mut all) = (things::machine(system_id), Entries::new());
        all.extend(self.hostname.iter().map(|swap| (field(&machine, "hostname"), swap.relation())));
        all.extend(self.domain.iter().map(|swap| (field(&machine, "domain"), swap.relation())));
        let mut made =
            Vec::from_iter(self.added_tags.iter().map(|tag| things::machine_tag(tag, system_id)));
        for (id, swap) in &self.interfaces {
            all.insert(things::wiring(id), swap.relation());
            made.extend(static_links(swap, system_id));
        }
        for (link, interface) in &self.gateways {
            all.insert(
                things::gateway(link),
                Swap { found: Some(interface), given: None }.relation(),
            );
        }
        all.into_iter().chain(made.into_iter().map(|thing| (thing, Relation::Made))).collect()
    }

    /// Makes the ledger list just these.
    pub fn enter(&self, cx: &Context, system_id: &SystemId) -> Result<()> {
        Self::of(cx, system_id)?.entries(system_id).keys().for_each(|thing| cx.forget(thing));
        self.entries(system_id).into_iter().for_each(|(thing, relation)| cx.enter(thing, relation));
        Ok(())
    }

    /// Whether a name or tags are to be put back.
    pub fn is_labelled(&self) -> bool {
        self.hostname.is_some() || self.domain.is_some() || !self.added_tags.is_empty()
    }

    /// The machine with the name and tags that it was found with.
    pub fn as_found(&self, machine: &api::Machine) -> api::Machine {
        let mut found = machine.clone();
        if let Some(Swap { found: hostname, .. }) = &self.hostname {
            found.fqdn = format!("{hostname}.{}", found.domain.name);
            found.hostname.clone_from(hostname);
        }
        found.tag_names.retain(|tag| !self.added_tags.contains(tag));
        found
    }
}
