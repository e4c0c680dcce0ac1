//! Keeps two resources from undoing each other's work on the addresses of one DNS name.
//!
//! A record stands for all of a name's addresses of its family, and MAAS does not say who added
//! which. Only a plan sees both resources, so it collects what each of them wants.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::{Dns, NetworkError, Result, locked};

/// Which of a name's addresses a record stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum AddressFamily {
    V4,
    V6,
    Both,
}

impl AddressFamily {
    /// `None` for a type that holds no addresses.
    pub fn of(r#type: &str) -> Option<Self> {
        match r#type {
            "A" => Some(Self::V4),
            "AAAA" => Some(Self::V6),
            "A/AAAA" => Some(Self::Both),
            _ => None,
        }
    }

    pub fn has(self, address: &str) -> bool {
        self == Self::Both || address.contains(':') == (self == Self::V6)
    }
}

/// What a resource wants of a name's addresses.
pub enum WantedAddresses {
    /// These, and no others of the family.
    Exactly(AddressFamily, Vec<String>),
    /// This one among others. Until MAAS has picked it, the CIDR of its subnet.
    Including(String),
}

impl WantedAddresses {
    /// The address that one of the two would add and the other take out.
    fn contested<'a>(&'a self, other: &'a Self) -> Option<&'a String> {
        match (self, other) {
            (Self::Exactly(family, all), Self::Including(one))
            | (Self::Including(one), Self::Exactly(family, all)) => {
                Some(one).filter(|one| family.has(one) && !all.contains(one))
            }
            _ => None,
        }
    }
}

/// What the resources planned so far want, by lower-case FQDN, each with whether it changes.
pub(super) type ByName = Mutex<HashMap<String, Vec<(WantedAddresses, bool)>>>;

impl Dns<'_> {
    /// Notes what a planned resource wants. Refuses it if that contradicts another resource, and the
    /// plan changes either of the two.
    pub fn plan_addresses(self, fqdn: &str, wanted: WantedAddresses, changes: bool) -> Result<()> {
        let mut by_name = locked(&self.fleet.shared.dns.wanted);
        let others = by_name.entry(fqdn.to_ascii_lowercase()).or_default();
        let mut rivals = others.iter().filter(|(_, other_changes)| changes || *other_changes);
        if let Some(address) = rivals.find_map(|(other, _)| wanted.contested(other)).cloned() {
            return Err(NetworkError::ContestedName { fqdn: fqdn.to_owned(), address }.into());
        }
        others.push((wanted, changes));
        Ok(())
    }
}
