//! A whole storage layout for any machine whose disks have certain traits.
//!
//! [`Profile::check`] judges it alone. [`Profile::arrange`] picks a machine's disks for it and gives
//! the steps. [`Profile::describe`] goes the other way, from a machine to a profile.

mod arrange;
mod boot;
mod check;
mod describe;
mod fault;
mod picks;
pub mod units;

use std::collections::{BTreeMap, BTreeSet};

use types::{CacheMode, RaidLevel};

pub use arrange::{Arrangement, other_orders};
pub use boot::Firmware;
pub use fault::{Fault, Part, Place};
pub use picks::{Match, Pick, Pin, Pins};

use super::{Filesystem, Size};

/// The key of a RAID, a volume group, a volume or a bcache is the name that it gets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub disks: BTreeMap<String, Disks>,
    pub raids: BTreeMap<String, Raid>,
    pub groups: BTreeMap<String, Group>,
    pub bcaches: BTreeMap<String, Bcache>,
}

/// Disks that are all laid out alike. Only the first is mounted, or booted from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disks {
    pub matching: Match,
    pub count: usize,
    pub boot: bool,
    pub partitions: Vec<Partition>,
    pub filesystem: Filesystem,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    /// For members to refer to. MAAS does not store it, and it may be empty.
    pub name: String,
    pub size: Size,
    pub bootable: Option<bool>,
    pub filesystem: Filesystem,
}

/// A member is a key, `key.partition` or `group.volume`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Raid {
    pub level: RaidLevel,
    pub members: BTreeSet<String>,
    pub spares: BTreeSet<String>,
    pub filesystem: Filesystem,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub members: BTreeSet<String>,
    pub volumes: BTreeMap<String, Volume>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub size: Size,
    pub filesystem: Filesystem,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bcache {
    pub backing: String,
    pub cache: String,
    pub mode: CacheMode,
    pub filesystem: Filesystem,
}

/// Something that can have a filesystem or be a member.
struct Entry<'a> {
    /// As a member is written. Empty for a partition without a name.
    name: String,
    part: Part,
    /// How many devices it stands for.
    count: usize,
    filesystem: &'a Filesystem,
    /// The names of what it is built from.
    below: Vec<&'a String>,
}

impl Profile {
    fn entries(&self) -> Vec<Entry<'_>> {
        let mut all = Vec::new();
        let mut add = |name, part, count, filesystem, below| {
            all.push(Entry { name, part, count, filesystem, below });
        };
        for (key, disks) in &self.disks {
            add(key.clone(), Part::Disks(key.clone()), disks.count, &disks.filesystem, Vec::new());
            for (index, it) in disks.partitions.iter().enumerate() {
                let name = if it.name.is_empty() { String::new() } else { dotted(key, &it.name) };
                let part = Part::Partition(key.clone(), index);
                add(name, part, disks.count, &it.filesystem, Vec::new());
            }
        }
        for (key, it) in &self.raids {
            let below = it.members.iter().chain(&it.spares).collect();
            add(key.clone(), Part::Raid(key.clone()), 1, &it.filesystem, below);
        }
        for (key, group) in &self.groups {
            for (name, it) in &group.volumes {
                let part = Part::Volume(key.clone(), name.clone());
                add(dotted(key, name), part, 1, &it.filesystem, group.members.iter().collect());
            }
        }
        for (key, it) in &self.bcaches {
            let below = vec![&it.backing, &it.cache];
            add(key.clone(), Part::Bcache(key.clone()), 1, &it.filesystem, below);
        }
        all
    }
}

fn dotted(key: &str, name: &str) -> String {
    format!("{key}.{name}")
}

fn named<'a, 'b>(entries: &'a [Entry<'b>], name: &str) -> Option<&'a Entry<'b>> {
    entries.iter().find(|it| !name.is_empty() && it.name == name)
}

/// All that `entry` stands on, at any depth. In a circle, that includes itself.
fn footing<'a, 'b>(entries: &'a [Entry<'b>], entry: &'a Entry<'b>) -> Vec<&'a Entry<'b>> {
    let (mut found, mut waiting) = (Vec::<&Entry>::new(), entry.below.clone());
    while let Some(name) = waiting.pop() {
        let new = named(entries, name).filter(|it| found.iter().all(|old| old.part != it.part));
        waiting.extend(new.iter().flat_map(|it| &it.below));
        found.extend(new);
    }
    found
}
