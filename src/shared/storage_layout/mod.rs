//! A machine's whole storage, as `maas_machine_storage` and `maas_instance.storage` take it.
//!
//! Every function that can refuse takes the [`Places`] of the four maps, to point inside them.

mod convert;
mod machine;
mod model;
mod places;

pub use machine::{Compared, Preview, apply, assuming, compare, describe, not_ready, preview};
pub use model::{Bcache, Devices, Disks, Raid, StorageLayout, VolumeGroup};
pub use places::Places;

use crate::prelude::*;

use layout::storage::profile::{self, Firmware};
use plugin::ToValue as _;

impl StorageLayout {
    /// Refuses what contradicts itself.
    pub fn validate<M>(&self, places: &Places<M>) -> Result<()> {
        self.profile().check().map_err(|fault| places.diagnostic(fault))
    }

    /// Refuses what no machine could boot from. It is not part of [`validate`](Self::validate),
    /// since an import may describe such a layout.
    pub fn check_boots<M>(&self, places: &Places<M>) -> Result<()> {
        self.profile().check_boots(Firmware::default()).map_err(|fault| places.diagnostic(fault))
    }

    /// The same for every spelling of this layout.
    pub fn digest(&self) -> String {
        let canonical = Self::of(self.profile()).to_value().to_string();
        format!("{:016x}", siphasher::sip::SipHasher::new().hash(canonical.as_bytes()))
    }

    /// Those of `devices`, which the `earlier` layout picked, that this one keeps: the disks of each
    /// key whose match is unchanged, also if the key has another name now.
    pub fn kept(&self, earlier: &Self, devices: &Devices) -> Devices {
        let (new, old) = (self.profile().disks, earlier.profile().disks);
        let mut renamed = Vec::from_iter(old.iter().filter(|(key, _)| !new.contains_key(*key)));
        let mut kept = Devices::new();
        for (key, disks) in &new {
            let has_same_match =
                |(_, it): &(&String, &profile::Disks)| it.matching == disks.matching;
            let earlier = match old.get_key_value(key) {
                Some(same_key) => Some(same_key).filter(has_same_match),
                None => renamed.iter().position(has_same_match).map(|at| renamed.remove(at)),
            };
            kept.extend(earlier.and_then(|(it, _)| Some((key.clone(), devices.get(it)?.clone()))));
        }
        kept
    }
}
