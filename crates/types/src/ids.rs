//! One type for each kind of id, so that the compiler refuses a subnet's id where a VLAN's belongs.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! database_ids {
    ($($name:ident: $object:literal,)*) => {$(
        #[doc = concat!("The database id of ", $object, ".")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                text.parse().map(Self)
            }
        }
    )*};
}

database_ids! {
    BlockDeviceId: "a disk, or of the device of a RAID or a logical volume",
    FabricId: "a fabric",
    InterfaceId: "an interface",
    LinkId: "the link of an interface to a subnet",
    PartitionId: "a partition",
    RaidId: "a RAID",
    SubnetId: "a subnet",
    VlanId: "a VLAN, which is not its VID",
    VolumeGroupId: "a volume group",
}
