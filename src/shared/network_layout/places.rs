//! Reads the four maps out of a configuration, and points errors into them.

use std::collections::{BTreeMap, BTreeSet};

use fleet::Failure;
use layout::network::Refusal;
use layout::network::declared::{Declared, Fault, FaultKind};
use plugin::model::{Attr, Key, Path};

use super::{Bond, Bridge, Ethernet, Network, VlanInterface};
use crate::prelude::*;
use crate::shared::interfaces::{explain, refusal};

type Map<M, T> = Path<M, BTreeMap<String, T>>;

/// Where the model `M` has the four maps.
pub struct Places<M> {
    pub ethernets: Map<M, Ethernet>,
    pub bonds: Map<M, Bond>,
    pub vlans: Map<M, VlanInterface>,
    pub bridges: Map<M, Bridge>,
}

/// What a configuration knows of one map's keys.
#[derive(Default)]
struct Keys {
    /// Each with whether all of its entry is known.
    entries: Vec<(String, bool)>,
    /// Whether it may turn out to have others, or to lack one of these.
    may_differ: bool,
}

fn keys<M, T>(config: &Draft<M>, map: &Map<M, T>) -> Keys {
    let Some(all) = config.keys(map.clone()) else {
        return Keys { may_differ: true, ..Keys::default() };
    };
    let may_differ = all.iter().any(|key| config.is_unknown(map.clone().key(key)));
    let entry = |key: String| (key.clone(), config.is_known(map.clone().key(key)));
    Keys { entries: all.into_iter().map(entry).collect(), may_differ }
}

fn known<M, T: Attr>(config: &Draft<M>, map: &Map<M, T>) -> BTreeMap<String, T> {
    config.get_known(map.clone()).unwrap_or_default()
}

fn point<M, T>(
    error: Diagnostic,
    map: &Map<M, T>,
    key: &str,
    argument: &'static str,
) -> Diagnostic {
    match argument {
        "" => error.at(map.clone().key(key)),
        _ => error.at(map.clone().key(key).field(Key::<T, ()>::new(argument))),
    }
}

impl<M> Places<M> {
    /// For a model that has them in one object.
    pub fn inside(network: Key<M, Network>) -> Self {
        Self {
            ethernets: network.field(Network::ETHERNETS),
            bonds: network.field(Network::BONDS),
            vlans: network.field(Network::VLANS),
            bridges: network.field(Network::BRIDGES),
        }
    }

    fn keys(&self, config: &Draft<M>) -> [(InterfaceKind, Keys); 4] {
        [
            (InterfaceKind::Physical, keys(config, &self.ethernets)),
            (InterfaceKind::Bond, keys(config, &self.bonds)),
            (InterfaceKind::Vlan, keys(config, &self.vlans)),
            (InterfaceKind::Bridge, keys(config, &self.bridges)),
        ]
    }

    /// Whether it is known which keys the maps have.
    pub fn has_known_keys(&self, config: &Draft<M>) -> bool {
        self.keys(config).iter().all(|(_, keys)| !keys.may_differ)
    }

    pub fn is_known(&self, config: &Draft<M>) -> bool {
        let is_known = |keys: &Keys| keys.entries.iter().all(|(_, is_known)| *is_known);
        self.keys(config).iter().all(|(_, keys)| !keys.may_differ && is_known(keys))
    }

    /// The network as far as it is known.
    pub fn declared(&self, config: &Draft<M>) -> Declared {
        let network = Network {
            ethernets: known(config, &self.ethernets),
            bonds: known(config, &self.bonds),
            vlans: known(config, &self.vlans),
            bridges: known(config, &self.bridges),
        };
        let mut declared = network.declared();
        for (key, is_known) in self.keys(config).into_iter().flat_map(|(_, keys)| keys.entries) {
            declared.0.entry(key).and_modify(|entry| entry.is_partial = !is_known);
        }
        declared
    }

    /// Checks all that follows from the configuration alone.
    pub fn validate(&self, config: &Draft<M>) -> Result<()> {
        let (declared, mut seen) = (self.declared(config), BTreeSet::new());
        for (kind, keys) in self.keys(config) {
            // An entry that is wholly unknown may turn out to be null.
            for (key, _) in keys.entries.into_iter().filter(|it| it.1 || !keys.may_differ) {
                let is_name = InterfaceName::check(&plugin::Value::String(key.clone())).is_ok();
                let reason = if !is_name || key.is_empty() || key.trim() != key {
                    format!("{key:?} is not an interface name of letters, digits and \"_-.:\".")
                } else if !seen.insert(key.clone()) {
                    format!(
                        "Another map has the key {key:?} too, and a key is an interface's name."
                    )
                } else {
                    continue;
                };
                return Err(self.point(Diagnostic::error(INVALID, reason), kind, &key, ""));
            }
        }
        declared.check(self.is_known(config)).map_err(|fault| self.fault(&declared, fault))
    }

    fn point(
        &self,
        error: Diagnostic,
        kind: InterfaceKind,
        key: &str,
        argument: &'static str,
    ) -> Diagnostic {
        match kind {
            InterfaceKind::Bond => point(error, &self.bonds, key, argument),
            InterfaceKind::Vlan => point(error, &self.vlans, key, argument),
            InterfaceKind::Bridge => point(error, &self.bridges, key, argument),
            _ => point(error, &self.ethernets, key, argument),
        }
    }

    /// Points at an argument of an entry, or with `""` at the entry.
    pub(super) fn blame(
        &self,
        error: Diagnostic,
        declared: &Declared,
        (key, argument): (&str, &'static str),
    ) -> Diagnostic {
        match declared.0.get(key) {
            Some(entry) => self.point(error, entry.kind, key, argument),
            None => error,
        }
    }

    pub fn fault(&self, declared: &Declared, mut fault: Fault) -> Diagnostic {
        if fault.kind == FaultKind::Misplaced {
            fault.reason += " If this configuration mends that, add that resource to `depends_on`.";
        }
        self.bare_fault(declared, fault)
    }

    /// Like [`fault`](Self::fault), for a caller that has another remedy.
    pub fn bare_fault(&self, declared: &Declared, fault: Fault) -> Diagnostic {
        let summary = match fault.kind {
            FaultKind::Invalid => INVALID,
            FaultKind::Unsafe => "The host would lose an address that it uses",
            FaultKind::Unmatched => "The match does not give one NIC",
            FaultKind::Misplaced => "The network does not fit MAAS's subnets and VLANs",
        };
        self.blame(Diagnostic::error(summary, fault.reason), declared, (&fault.key, fault.argument))
    }

    pub fn refusal(&self, declared: &Declared, why: Refusal) -> Diagnostic {
        let (key, argument, summary, detail) = match why {
            Refusal::NameTaken { name } => {
                let detail = format!(
                    "A NIC that `ethernets` does not stand for is named {name}. Give that NIC an \
                     entry under another key, or use another key here."
                );
                (name, "", "The name is taken", detail)
            }
            Refusal::AddressTaken { address, by } => {
                let detail = format!(
                    "{address} is on {by}, which keeps its links because `ethernets` does not stand \
                     for it. Give it an entry to move the address."
                );
                (holder(declared, address), "addresses", "The address is taken", detail)
            }
            Refusal::BadGateway { name } => {
                let detail = format!(
                    "{name} and another interface both have `default_gateway` for one address family."
                );
                (name, "default_gateway", "Too many default gateways", detail)
            }
            other => {
                let key = match &other {
                    Refusal::Contradictory { name } | Refusal::ModeInTheWay { name, .. } => name,
                    Refusal::BadParent { parent, .. } => parent,
                    _ => return refusal(other),
                };
                let key = key.clone();
                return self.blame(refusal(other), declared, (&key, ""));
            }
        };
        self.blame(Diagnostic::error(summary, detail), declared, (&key, argument))
    }

    pub fn failure(&self, declared: &Declared, failure: Failure<Diagnostic>) -> Diagnostic {
        match failure {
            Failure::Refused(why) => self.refusal(declared, *why),
            other => explain(other),
        }
    }
}

const INVALID: &str = "Invalid network";

/// The key that is given the address.
pub(super) fn holder(declared: &Declared, address: std::net::IpAddr) -> String {
    let found = declared.0.iter().find(|(_, it)| it.addresses.iter().any(|it| it.0 == address));
    found.map(|(key, _)| key.clone()).unwrap_or_default()
}
