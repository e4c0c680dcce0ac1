//! Which resources of a run manage each machine's network and storage.

use std::collections::HashMap;
use std::sync::Mutex;

use maas::SystemId;

use crate::{Fleet, locked};

/// What of a machine is managed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Network,
    Storage,
}

/// How much of it one resource manages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    Whole,
    /// One interface, link, disk, RAID, volume group or volume.
    Part,
}

pub(crate) type Firsts = Mutex<HashMap<(SystemId, Aspect), Manager>>;

#[derive(Clone, Copy)]
pub struct Managers<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Managers<'_> {
    /// Notes one more resource, and gives an earlier one that it cannot stand beside. Two wholes clash
    /// even if they are equal, since the destroy of either would undo the other.
    pub fn add(self, system_id: &SystemId, aspect: Aspect, manager: Manager) -> Option<Manager> {
        let (mut firsts, key) = (locked(&self.fleet.shared.managers), (system_id.clone(), aspect));
        let earlier = firsts.get(&key).copied();
        firsts.entry(key).or_insert(manager);
        earlier.filter(|earlier| [*earlier, manager].contains(&Manager::Whole))
    }
}
