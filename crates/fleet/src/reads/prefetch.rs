//! Reads ahead during a refresh.
//!
//! Terraform refreshes ten resources at a time, and a list of ten machines is half fixed cost. So
//! each resource stores the ids of a few other machines of its run, and a list takes those along.
//! An instance stores agent names with them. A wrong hint costs a needless read and nothing else.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use tokio::sync::OwnedMutexGuard;

use super::batch::MAX_KEYS;
use crate::allocations::AllocationKey;
use crate::{Fleet, locked, may_be_id};
use maas::SystemId;

/// How many ids a resource stores. The hints of ten resources then nearly fill one request.
const STORED: usize = 16;
/// How many machines a list reads ahead to. With agent names, only [`MAX_KEYS`] fit in a URL.
const MAX_IDS: usize = 200;
/// A run of this few machines, such as one with `-target`, reads only those.
const FEW: usize = 4;

#[derive(Default)]
pub(crate) struct Queue(Mutex<State>);

#[derive(Default)]
struct State {
    asked: Order<SystemId>,
    asked_allocations: Order<AllocationKey>,
    is_refreshing: bool,
    expected: HashSet<String>,
    /// What is still to be read of the expected machines.
    machines: Vec<SystemId>,
    power: Vec<SystemId>,
    allocations: Vec<AllocationKey>,
}

/// The first machine and the first allocation that a call asked for, by their places in the order.
#[derive(Default)]
pub(crate) struct Subject {
    machine: OnceLock<usize>,
    allocation: OnceLock<usize>,
}

/// What calls have asked for, in order, and the place of each.
#[derive(Default)]
struct Order<K> {
    keys: Vec<K>,
    places: HashMap<K, usize>,
}

/// What a list reads of each machine.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Machine,
    Power,
}

impl<K: Clone + Eq + Hash> Order<K> {
    fn place(&mut self, key: &K) -> usize {
        *self.places.entry(key.clone()).or_insert_with(|| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }

    /// Up to [`STORED`] keys, mostly those asked for just before this one. This spreads the hints evenly.
    fn neighbours(&self, place: usize) -> Vec<K> {
        let near = self.keys.iter().enumerate().skip(place.saturating_sub(STORED));
        near.filter(|(at, _)| *at != place).take(STORED).map(|(_, key)| key.clone()).collect()
    }
}

impl State {
    fn unread(&mut self, part: Part) -> Option<&mut Vec<SystemId>> {
        let unread = match part {
            Part::Machine => &mut self.machines,
            Part::Power => &mut self.power,
        };
        (self.asked.keys.len() > FEW && !unread.is_empty()).then_some(unread)
    }
}

/// Reads ahead the machines that a refresh is likely to ask for.
#[derive(Clone, Copy)]
pub struct Prefetch<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Prefetch<'_> {
    /// What to store with the resource of this call: system ids, or for an instance `ID AGENT`.
    pub fn hints(self) -> Vec<String> {
        let (state, subject) = (locked(&self.fleet.shared.prefetch.0), &self.fleet.subject);
        if let Some(place) = subject.allocation.get() {
            let near = state.asked_allocations.neighbours(*place).into_iter();
            return near.map(|(id, agent_name)| format!("{id} {agent_name}")).collect();
        }
        let near = subject.machine.get().map(|place| state.asked.neighbours(*place));
        near.iter().flatten().map(SystemId::to_string).collect()
    }

    /// Says that a refresh has begun, of a resource that stored these hints.
    pub fn queue(self, hints: &[String]) {
        let shared = &self.fleet.shared;
        let mut state = locked(&shared.prefetch.0);
        state.is_refreshing = true;
        for hint in hints.iter().take(STORED) {
            let (id, agent_name) = hint.split_once(' ').unwrap_or((hint, ""));
            if !may_be_id(id) || !state.expected.insert(hint.clone()) {
                continue;
            }
            if agent_name.is_empty() {
                state.machines.push(SystemId::new(id));
                state.power.push(SystemId::new(id));
            } else {
                state.allocations.push((SystemId::new(id), agent_name.to_owned()));
            }
        }
        if state.machines.len() < MAX_IDS {
            shared.machine_batch.postpone();
        }
        if state.power.len() < MAX_IDS {
            shared.bmcs.batch.postpone();
        }
        if state.allocations.len() < MAX_KEYS {
            shared.allocations.batch.postpone();
        }
    }

    /// Records that this call is about the machine.
    pub(crate) fn note_machine(self, system_id: &SystemId) {
        let place = locked(&self.fleet.shared.prefetch.0).asked.place(system_id);
        self.fleet.subject.machine.get_or_init(|| place);
    }

    /// Records that this call is about the allocation.
    pub fn note_allocation(self, system_id: &SystemId, agent_name: &str) {
        let key = (system_id.clone(), agent_name.to_owned());
        let place = locked(&self.fleet.shared.prefetch.0).asked_allocations.place(&key);
        self.fleet.subject.allocation.get_or_init(|| place);
    }

    /// Whether this process refreshes resources, which an apply does not, and nothing is written.
    pub(crate) fn only_refreshes(self) -> bool {
        let is_refreshing = locked(&self.fleet.shared.prefetch.0).is_refreshing;
        is_refreshing && !self.fleet.has_written()
    }

    pub(crate) fn expects_allocations(self) -> bool {
        let state = locked(&self.fleet.shared.prefetch.0);
        state.asked_allocations.keys.len() > FEW && !state.allocations.is_empty()
    }

    /// Like [`read_ahead`](Self::read_ahead), for allocations that no call has asked for yet.
    pub(crate) fn allocations_ahead(
        self,
        keys: &mut Vec<AllocationKey>,
    ) -> Vec<OwnedMutexGuard<()>> {
        let mut turns = Vec::new();
        if self.expects_allocations() {
            let State { allocations, asked_allocations, .. } =
                &mut *locked(&self.fleet.shared.prefetch.0);
            allocations.retain(|key| {
                let is_asked = asked_allocations.places.contains_key(key);
                if is_asked || keys.len() >= MAX_KEYS {
                    return !is_asked;
                }
                let reading = Arc::clone(&self.fleet.machines().slot(&key.0).reading);
                let Ok(turn) = reading.try_lock_owned() else { return true };
                keys.push(key.clone());
                turns.push(turn);
                false
            });
        }
        turns
    }

    pub(crate) fn can_read_ahead(self, part: Part) -> bool {
        locked(&self.fleet.shared.prefetch.0).unread(part).is_some()
    }

    /// Adds expected machines to `ids`, up to [`MAX_IDS`] in all. Until the result is dropped, whoever
    /// wants one of them waits and does not ask again.
    pub(crate) fn read_ahead(
        self,
        part: Part,
        ids: &mut Vec<SystemId>,
    ) -> Vec<OwnedMutexGuard<()>> {
        let (mut state, mut turns) = (locked(&self.fleet.shared.prefetch.0), Vec::new());
        let Some(unread) = state.unread(part) else { return turns };
        unread.retain(|system_id| {
            if ids.len() >= MAX_IDS {
                return true;
            }
            let slot = self.fleet.machines().slot(system_id);
            let Ok(turn) = Arc::clone(&slot.reading).try_lock_owned() else { return true };
            let was_read = match part {
                Part::Machine => slot.state().machine.last().is_some(),
                Part::Power => slot.state().power.last().is_some(),
            };
            if !was_read {
                ids.push(system_id.clone());
                turns.push(turn);
            }
            false
        });
        turns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_names_its_neighbours_and_never_itself() {
        let mut state = Order::default();
        let first = state.place(&SystemId::new("0"));
        assert_eq!(state.neighbours(first), []);
        for number in (0..20).chain([3]) {
            state.place(&SystemId::new(number.to_string()));
        }
        assert_eq!(state.neighbours(2).join(" "), "0 1 3 4 5 6 7 8 9 10 11 12 13 14 15 16");
        assert_eq!(state.neighbours(19).join(" "), "3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18");
    }
}
