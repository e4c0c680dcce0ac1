//! One type for each kind of id, so that the compiler refuses a subnet's id where a VLAN's belongs.

use std::borrow::Borrow;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Declares types of database id. Each is stored, hashed and printed as its bare number.
#[macro_export]
macro_rules! database_ids {
    ($($name:ident: $object:literal),* $(,)?) => {$(
        #[doc = concat!("The database id of ", $object, ".")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(::serde::Serialize, ::serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u64);

        impl ::std::fmt::Display for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, out)
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = ::std::num::ParseIntError;

            fn from_str(text: &str) -> ::std::result::Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }

        impl From<u64> for $name {
            fn from(number: u64) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u64 {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    )*};
}

database_ids! {
    BcacheId: "a bcache",
    BlockDeviceId: "a disk, or of the device of a RAID or a logical volume",
    CacheSetId: "the cache set of one or more bcaches",
    FabricId: "a fabric",
    InterfaceId: "an interface",
    LinkId: "the link of an interface to a subnet",
    PartitionId: "a partition",
    RaidId: "a RAID",
    SubnetId: "a subnet",
    VlanId: "a VLAN, which is not its VID",
    VolumeGroupId: "a volume group",
}

/// The id of a machine, a device or a controller. It is stored, hashed and printed as its bare text.
///
/// A user's reference to a machine, which may also be a hostname or a MAC, is not one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SystemId(String);

impl SystemId {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::ops::Deref for SystemId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SystemId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SystemId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for SystemId {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::new(text))
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, RandomState};

    use super::*;

    /// The names of recovery records are hashes of ids, and earlier releases wrote some of them.
    #[test]
    fn an_id_hashes_as_its_bare_value() {
        let hasher = RandomState::new();
        assert_eq!(hasher.hash_one(SubnetId(7)), hasher.hash_one(7_u64));
        assert_eq!(hasher.hash_one(SystemId::new("abc123")), hasher.hash_one("abc123"));
    }
}
