//! The rules that a declared network must keep on any machine.

use std::collections::{BTreeMap, BTreeSet};

use types::InterfaceKind;

use super::FaultKind::Invalid;
use super::{Declared, Entry, Fault, Match};
use crate::network::MAX_NAME_BYTES;
use crate::network::rules::can_share_parent;

impl Declared {
    /// Unless it `is_complete`, entries or values may be missing, and nothing is refused for that.
    pub fn check(&self, is_complete: bool) -> Result<(), Fault> {
        for (key, entry) in &self.0 {
            if key.len() > MAX_NAME_BYTES {
                let reason = format!(
                    "The name {key:?} has {} bytes. Linux takes {MAX_NAME_BYTES}, so the host could \
                     not set it up. Use a shorter key.",
                    key.len()
                );
                return Err(Invalid.at(key, "", reason));
            }
            self.check_parents(key, entry, is_complete)?;
            self.check_links(key, entry, is_complete)?;
            self.check_settings(key, entry)?;
        }
        self.check_repeats()
    }

    fn check_parents(&self, key: &str, entry: &Entry, is_complete: bool) -> Result<(), Fault> {
        let refuse = |reason: String| Err(Invalid.at(key, entry.parents_argument(), reason));
        match (entry.kind, entry.parents.len()) {
            (InterfaceKind::Bond | InterfaceKind::Bridge, 0) if is_complete => {
                return refuse(format!("{key} needs an interface to be built on."));
            }
            (InterfaceKind::Bridge, 2..) => {
                return refuse("MAAS keeps only one interface in a bridge. Bond them.".into());
            }
            _ => {}
        }
        for name in &entry.parents {
            let Some(parent) = self.0.get(name) else {
                if !is_complete {
                    continue;
                }
                let keys = Vec::from_iter(self.0.keys().map(String::as_str)).join(", ");
                return refuse(format!(
                    "There is no key {name:?}. The keys are: {keys}. A NIC needs an entry in \
                     `ethernets`, which may be `{{}}`."
                ));
            };
            if entry.kind == InterfaceKind::Bond && parent.kind != InterfaceKind::Physical {
                return refuse(format!("Only NICs can be bonded, and {name} is not one."));
            }
            if entry.kind == parent.kind {
                return refuse(format!("{name} is a {} interface itself.", parent.kind));
            }
            for (other, sibling) in self.children(name).filter(|(other, _)| *other != key) {
                if !can_share_parent(entry.kind, sibling.kind) {
                    return refuse(format!("{key} and {other} cannot both be built on {name}."));
                }
                if entry.id.is_some() && entry.id == sibling.id {
                    let reason = format!("{other} is the same VLAN on {name}.");
                    return Err(Invalid.at(key, "id", reason));
                }
            }
        }
        match self.under(key).contains(key) {
            true => refuse(format!("{key} would be built on itself.")),
            false => Ok(()),
        }
    }

    /// The keys of all that the interface is built on, at any depth.
    pub(super) fn under<'a>(&'a self, key: &'a str) -> BTreeSet<&'a str> {
        let (mut all, mut next) = (BTreeSet::new(), vec![key]);
        while let Some(key) = next.pop() {
            let parents = self.0.get(key).into_iter().flat_map(|entry| &entry.parents);
            next.extend(parents.map(String::as_str).filter(|parent| all.insert(*parent)));
        }
        all
    }

    fn check_links(&self, key: &str, entry: &Entry, is_complete: bool) -> Result<(), Fault> {
        let links = [
            ("addresses", !entry.addresses.is_empty()),
            ("auto", !entry.auto.is_empty()),
            ("dhcp", entry.dhcp),
        ];
        if let Some(master) = self.master(key)
            && let Some((argument, _)) = links.into_iter().find(|(_, is_set)| *is_set)
        {
            let reason = format!("{key} is part of {master}. Set `{argument}` there.");
            return Err(Invalid.at(key, argument, reason));
        }
        let has_address = !entry.addresses.is_empty() || !entry.auto.is_empty();
        if is_complete && entry.default_gateway == Some(true) && !has_address {
            let reason = "A default gateway needs `addresses` or `auto` on the same interface.";
            return Err(Invalid.at(key, "default_gateway", reason));
        }
        Ok(())
    }

    fn check_settings(&self, key: &str, entry: &Entry) -> Result<(), Fault> {
        let fields = &entry.fields;
        if let Some((id, vid)) = entry.id.zip(entry.vid).filter(|(id, vid)| id != vid) {
            let reason = format!("{key} has the `id` {id}, so it cannot be on the VID {vid}.");
            return Err(Invalid.at(key, "vid", reason));
        }
        let Match { mac_address, name, vendor, product, .. } = &entry.matches;
        for (argument, text) in
            [("mac_address", mac_address), ("name", name), ("vendor", vendor), ("product", product)]
        {
            if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
                let reason = format!("An empty `{argument}` does not tell one NIC from another.");
                return Err(Invalid.at(key, "match", reason));
            }
        }
        if fields.link_speed > Some(0) && fields.link_connected == Some(false) {
            let reason = "MAAS keeps a speed only while `link_connected` is true.";
            return Err(Invalid.at(key, "link_speed", reason));
        }
        let Some(mtu) = fields.mtu.filter(|mtu| *mtu > 0) else { return Ok(()) };
        for name in self.under(key) {
            let lower = self.0.get(name).and_then(|it| it.fields.mtu);
            if let Some(lower) = lower.filter(|lower| (1..mtu).contains(lower)) {
                let reason = format!("{key} cannot have a higher MTU than {name}, with {lower}.");
                return Err(Invalid.at(key, "mtu", reason));
            }
        }
        Ok(())
    }

    fn check_repeats(&self) -> Result<(), Fault> {
        let mut holders = BTreeMap::new();
        for (key, entry) in &self.0 {
            let addresses = entry.addresses.iter().map(|(it, _)| ("addresses", it.to_string()));
            let mac = entry.matches.mac_address.clone().map(|mac| ("match", mac));
            for (argument, value) in addresses.chain(mac) {
                if let Some(other) = holders.insert(value.clone(), key) {
                    return Err(Invalid.at(key, argument, format!("{other} has {value} too.")));
                }
            }
        }
        Ok(())
    }
}
