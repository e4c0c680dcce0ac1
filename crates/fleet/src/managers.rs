//! Which resources of a run manage each machine's network, storage and names.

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

/// Which resource gives a machine a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namer {
    /// A `maas_machine` or a VM.
    Record,
    Instance,
}

/// By machine and attribute, the value that each kind of resource wants.
pub(crate) type Names = Mutex<HashMap<(SystemId, &'static str), HashMap<Namer, String>>>;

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

    /// Notes the value that a resource wants, and gives one of the other kind's that differs.
    pub fn add_name(
        self,
        (system_id, attribute): (&SystemId, &'static str),
        namer: Namer,
        value: &str,
    ) -> Option<String> {
        let mut names = locked(&self.fleet.shared.given_names);
        let wanted = names.entry((system_id.clone(), attribute)).or_default();
        wanted.insert(namer, value.to_owned());
        wanted.values().find(|other| !other.eq_ignore_ascii_case(value)).cloned()
    }
}
