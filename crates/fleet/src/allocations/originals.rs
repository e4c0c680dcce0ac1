//! What an instance has changed on its machine, so that it can be put back.

use std::collections::{BTreeMap, BTreeSet};

use layout::network::Rewiring;
use layout::network::declared::Pin;
use maas::{DomainId, Interface, InterfaceId, LinkId, Machine};
use serde::{Deserialize, Serialize};

use super::Wiring;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Rewiring>,
    /// Not in the ledger, since a destroy does not need it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network_keys: Option<NetworkKeys>,
}

/// What the keys of an instance's network stand for, which the machine no longer shows once it is wired.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkKeys {
    pub pins: Vec<Pin>,
    /// The keys that have `default_gateway`.
    pub gateways: BTreeSet<String>,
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

impl Originals {
    /// Records the wirings that `wanted` replaces, and gives each interface that has to change. With
    /// `chooses_gateway`, it also records the default gateways of the other interfaces.
    pub fn record_wirings<'a>(
        &mut self,
        machine: &'a Machine,
        mut wanted: BTreeMap<InterfaceId, Wiring>,
        chooses_gateway: bool,
    ) -> Vec<(&'a Interface, Wiring)> {
        let (gateways, mut changes) = (machine.gateway_links(), Vec::new());
        for nic in &machine.interface_set {
            let found = Wiring::of(machine, nic);
            if let Some(given) = wanted.remove(&nic.id).filter(|given| *given != found) {
                if self.interfaces.iter().all(|(id, _)| *id != nic.id) {
                    self.interfaces.push((nic.id, Swap { found, given: given.clone() }));
                }
                changes.push((nic, given));
            } else if chooses_gateway {
                let chosen = nic.links.iter().filter(|link| gateways.contains(&link.id));
                self.gateways.extend(chosen.map(|link| (link.id, nic.id)));
            }
        }
        changes
    }

    /// Whether a name or tags are to be put back.
    pub fn is_labelled(&self) -> bool {
        self.hostname.is_some() || self.domain.is_some() || !self.added_tags.is_empty()
    }

    /// The machine with the name and tags that it was found with.
    pub fn as_found(&self, machine: &Machine) -> Machine {
        let mut found = machine.clone();
        if let Some(Swap { found: hostname, .. }) = &self.hostname {
            found.fqdn = format!("{hostname}.{}", found.domain.name);
            found.hostname.clone_from(hostname);
        }
        found.tag_names.retain(|tag| !self.added_tags.contains(tag));
        found
    }
}
