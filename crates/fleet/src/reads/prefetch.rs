//! Reads ahead during a refresh.
//!
//! Terraform refreshes ten resources at a time, and a list of ten machines is half fixed cost. So
//! each resource stores the ids of a few other machines of its run, and a list takes those along.
//! Only ids are stored: a wrong one costs a needless read and nothing else.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedMutexGuard;

use crate::{Fleet, locked, may_be_id};
use maas::SystemId;

/// How many ids a resource stores. The hints of ten resources then nearly fill one request.
const STORED: usize = 8;
/// A run of this few machines, such as one with `-target`, reads only those.
const FEW: usize = 4;

#[derive(Default)]
pub(crate) struct Queue(Mutex<State>);

#[derive(Default)]
struct State {
    /// The machines that calls have asked for, in order, and the place of each.
    asked: Vec<SystemId>,
    places: HashMap<SystemId, usize>,
    expected: HashSet<SystemId>,
    /// What is still to be read of the expected machines.
    machines: Vec<SystemId>,
    power: Vec<SystemId>,
}

/// What a list reads of each machine.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Machine,
    Power,
}

impl State {
    fn place(&mut self, system_id: &SystemId) -> usize {
        *self.places.entry(system_id.to_owned()).or_insert_with(|| {
            self.asked.push(system_id.to_owned());
            self.asked.len() - 1
        })
    }

    /// Up to eight ids, mostly those asked for just before this one. This spreads the hints evenly.
    fn neighbours(&self, place: usize) -> Vec<SystemId> {
        let near = self.asked.iter().enumerate().skip(place.saturating_sub(STORED));
        near.filter(|(at, _)| *at != place).take(STORED).map(|(_, id)| id.clone()).collect()
    }

    fn unread(&mut self, part: Part) -> Option<&mut Vec<SystemId>> {
        let unread = match part {
            Part::Machine => &mut self.machines,
            Part::Power => &mut self.power,
        };
        (self.asked.len() > FEW && !unread.is_empty()).then_some(unread)
    }
}

/// Reads ahead the machines that a refresh is likely to ask for.
#[derive(Clone, Copy)]
pub struct Prefetch<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Prefetch<'_> {
    /// Machines to store with the resource of this call. None if the call concerned no machine.
    pub fn hints(self) -> Vec<SystemId> {
        let neighbours = |place: &usize| locked(&self.fleet.shared.prefetch.0).neighbours(*place);
        self.fleet.subject.get().map(neighbours).unwrap_or_default()
    }

    /// Says that this run is likely to read these machines.
    pub fn queue(self, system_ids: &[SystemId]) {
        let mut state = locked(&self.fleet.shared.prefetch.0);
        for system_id in system_ids.iter().take(STORED).filter(|id| may_be_id(id)) {
            if state.expected.insert(system_id.clone()) {
                state.machines.push(system_id.clone());
                state.power.push(system_id.clone());
            }
        }
    }

    /// Records that this call is about the machine.
    pub(crate) fn note_machine(self, system_id: &SystemId) {
        let place = locked(&self.fleet.shared.prefetch.0).place(system_id);
        self.fleet.subject.get_or_init(|| place);
    }

    pub(crate) fn can_read_ahead(self, part: Part) -> bool {
        locked(&self.fleet.shared.prefetch.0).unread(part).is_some()
    }

    /// Adds expected machines to `ids`, up to `most` in all. Until the result is dropped, whoever
    /// wants one of them waits and does not ask again.
    pub(crate) fn read_ahead(
        self,
        part: Part,
        ids: &mut Vec<SystemId>,
        most: usize,
    ) -> Vec<OwnedMutexGuard<()>> {
        let (mut state, mut turns) = (locked(&self.fleet.shared.prefetch.0), Vec::new());
        let Some(unread) = state.unread(part) else { return turns };
        unread.retain(|system_id| {
            if ids.len() >= most {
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
        let mut state = State::default();
        let first = state.place(&SystemId::new("0"));
        assert_eq!(state.neighbours(first), []);
        for number in (0..12).chain([3]) {
            state.place(&SystemId::new(number.to_string()));
        }
        assert_eq!(state.neighbours(2).join(" "), "0 1 3 4 5 6 7 8");
        assert_eq!(state.neighbours(11).join(" "), "3 4 5 6 7 8 9 10");
    }
}
