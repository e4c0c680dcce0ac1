//! Points an error at its place inside the maps of a layout.

use std::collections::BTreeMap;

use super::model::{Bcache, Disks, Raid, StorageLayout, VolumeGroup};
use crate::prelude::*;
use layout::storage::profile::{Fault, Part, Place};
use plugin::model::{Key, Path};

/// Where the type `M` has the four maps.
pub struct Places<M> {
    pub disks: Path<M, BTreeMap<String, Disks>>,
    pub raids: Path<M, BTreeMap<String, Raid>>,
    pub volume_groups: Path<M, BTreeMap<String, VolumeGroup>>,
    pub bcaches: Path<M, BTreeMap<String, Bcache>>,
}

impl<M> From<Key<M, StorageLayout>> for Places<M> {
    /// For a type that has the maps in one attribute.
    fn from(attribute: Key<M, StorageLayout>) -> Self {
        Self {
            disks: attribute.field(StorageLayout::DISKS),
            raids: attribute.field(StorageLayout::RAIDS),
            volume_groups: attribute.field(StorageLayout::VOLUME_GROUPS),
            bcaches: attribute.field(StorageLayout::BCACHES),
        }
    }
}

impl<M> Places<M> {
    pub(super) fn diagnostic(&self, fault: Fault) -> Diagnostic {
        let error = Diagnostic::error(fault.summary, fault.detail);
        let Place { part, argument } = *fault.place;
        let (disks, groups) = (self.disks.clone(), self.volume_groups.clone());
        match part {
            Part::Everything => error.at(disks),
            Part::Disks(key) => at(error, disks.key(key), argument),
            Part::Partition(key, index) => {
                at(error, disks.key(key).field(Disks::PARTITIONS).index(index), argument)
            }
            Part::Raid(key) => at(error, self.raids.clone().key(key), argument),
            Part::Group(key) => at(error, groups.key(key), argument),
            Part::Volume(key, name) => {
                at(error, groups.key(key).field(VolumeGroup::VOLUMES).key(name), argument)
            }
            Part::Bcache(key) => at(error, self.bcaches.clone().key(key), argument),
        }
    }
}

fn at<M, T>(error: Diagnostic, entry: Path<M, T>, argument: Option<&'static str>) -> Diagnostic {
    match argument {
        Some(name) => error.at(entry.field(Key::<T, ()>::new(name))),
        None => error.at(entry),
    }
}
