//! The members of a RAID or a volume group.

use std::collections::BTreeSet;
use std::slice;

use types::RaidLevel;

use super::Volume;

/// The four lists in which MAAS takes members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    BlockDevices,
    Partitions,
    SpareDevices,
    SparePartitions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seats {
    pub active: BTreeSet<Volume>,
    pub spares: BTreeSet<Volume>,
}

/// How many active members MAAS demands of a RAID.
pub fn least_active(level: RaidLevel) -> usize {
    match level {
        RaidLevel::Raid0 | RaidLevel::Raid1 | RaidLevel::Unknown => 2,
        RaidLevel::Raid5 | RaidLevel::Raid10 => 3,
        RaidLevel::Raid6 => 4,
    }
}

impl List {
    pub const ALL: [Self; 4] =
        [Self::BlockDevices, Self::Partitions, Self::SpareDevices, Self::SparePartitions];

    pub fn has_partitions(self) -> bool {
        matches!(self, Self::Partitions | Self::SparePartitions)
    }

    pub fn has_spares(self) -> bool {
        matches!(self, Self::SpareDevices | Self::SparePartitions)
    }

    pub(super) fn attribute(self) -> &'static str {
        match self {
            Self::BlockDevices => "block_devices",
            Self::Partitions => "partitions",
            Self::SpareDevices => "spare_devices",
            Self::SparePartitions => "spare_partitions",
        }
    }

    pub(super) fn noun(self) -> &'static str {
        if self.has_partitions() { "partition" } else { "block device" }
    }
}

impl Seats {
    pub fn of(members: impl IntoIterator<Item = Volume>) -> Self {
        Self { active: members.into_iter().collect(), spares: BTreeSet::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = Volume> {
        self.active.iter().chain(&self.spares).copied()
    }

    pub fn contains(&self, volume: Volume) -> bool {
        self.all().any(|member| member == volume)
    }

    pub fn list(&self, list: List) -> impl Iterator<Item = Volume> {
        let role = if list.has_spares() { &self.spares } else { &self.active };
        role.iter().copied().filter(move |it| it.is_partition() == list.has_partitions())
    }

    pub(super) fn add(&mut self, list: List, volume: Volume) {
        if list.has_spares() { &mut self.spares } else { &mut self.active }.insert(volume);
    }

    /// The members after each update of a RAID on the way to `goal`. MAAS checks the number of
    /// active members after every single removal, and takes no new role for a present member.
    pub(super) fn stages(&self, goal: &Self) -> Vec<Self> {
        let with = |active| Self { active, spares: &self.spares & &goal.spares };
        let actives = [self.active.clone(), &self.active | &goal.active, goal.active.clone()];
        let mut stages =
            [slice::from_ref(self), &actives.map(with), slice::from_ref(goal)].concat();
        stages.dedup();
        stages.split_off(1)
    }
}
