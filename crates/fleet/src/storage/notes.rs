//! What the storage resources of one run tell those that Terraform plans after them.

use std::collections::BTreeSet;
use std::sync::MutexGuard;

use layout::storage::{Layout, Object};
use maas::SystemId;

use super::Storage;
use crate::locked;

/// The sorts of object that MAAS numbers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Device,
    Partition,
    Raid,
    Group,
}

/// An id that a resource shows as a bare number.
pub type Number = (Sort, u64);

/// The disks and partitions that the destroy in a replacement takes away.
pub struct Leaving(pub Vec<Object>);

#[derive(Default)]
pub(super) struct Notes {
    numbers: BTreeSet<Number>,
    leaving: Vec<Leaving>,
    remade: BTreeSet<(SystemId, Number)>,
}

impl Leaving {
    pub fn take_from(&self, layout: &mut Layout) {
        layout.devices.retain(|device| !self.0.contains(&Object::Disk(device.id)));
        for device in &mut layout.devices {
            device.partitions.retain(|it| !self.0.contains(&Object::Partition(it.id)));
        }
    }
}

impl<'a> Storage<'a> {
    fn notes(self) -> MutexGuard<'a, Notes> {
        locked(&self.fleet.shared.storage.notes)
    }

    /// Notes ids that a resource gives out, and that those which refer to it may therefore pass on.
    pub fn note_numbers(self, numbers: impl IntoIterator<Item = Number>) {
        self.notes().numbers.extend(numbers);
    }

    pub fn has_given_out(self, number: Number) -> bool {
        self.notes().numbers.contains(&number)
    }

    /// Terraform plans the create of a replacement as if nothing were destroyed before it. Without
    /// this note, that plan would warn of what is in its way.
    pub fn note_leaving(self, leaving: Leaving) {
        self.notes().leaving.push(leaving);
    }

    /// Notes partitions or devices that this plan is sure to delete and make anew.
    pub fn note_remade(self, system_id: &SystemId, numbers: impl IntoIterator<Item = Number>) {
        self.notes().remade.extend(numbers.into_iter().map(|it| (system_id.clone(), it)));
    }

    /// What was noted so for this machine.
    pub fn remade(self, system_id: &SystemId) -> Vec<Number> {
        self.notes().remade.iter().filter(|(on, _)| on == system_id).map(|(_, it)| *it).collect()
    }

    /// Takes out of `layout` what the replacements that were noted will have destroyed.
    pub fn discount_leaving(self, layout: &mut Layout) {
        self.notes().leaving.iter().for_each(|leaving| leaving.take_from(layout));
    }
}
