//! The members that this apply adds to a group or takes out of it, which MAAS's files do not show.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use maas::{Machine, ResultSetId, Status, SystemId};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::Reinstalls;
use crate::{Fleet, locked};

/// How long the place of a replaced member stays taken, unless its successor has joined by then.
const SUCCESSION_TIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Changes {
    newcomers: Mutex<BTreeMap<SystemId, Newcomer>>,
    /// Each with its group, and with the end of the wait for a successor once that has begun.
    departures: Mutex<BTreeMap<SystemId, (String, Option<Instant>)>>,
}

/// An instance that a plan adds to a group. It joins only when Terraform gets to its update.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Newcomer {
    /// `None` if the plan does not know it, so that it may be any.
    pub group: Option<String>,
    pub deployment: Option<ResultSetId>,
}

impl Newcomer {
    /// The plan may be an old one, whose instance has given the machine up since.
    pub(super) fn has(&self, machine: &Machine) -> bool {
        !matches!(machine.status, Status::Ready | Status::New)
            && machine.current_installation_result_id.is_none_or(|it| Some(it) == self.deployment)
    }
}

/// A member that is being destroyed. It counts as down, and is waited for, until this is dropped.
pub struct Departure {
    fleet: Fleet,
    system_id: SystemId,
}

impl Departure {
    /// Keeps its place taken for the create that follows.
    pub fn await_successor(self) {
        let mut all = locked(&self.fleet.reinstalls().state().changes.departures);
        if let Some((_, end)) = all.get_mut(&self.system_id) {
            *end = Some(Instant::now() + SUCCESSION_TIME);
        }
    }
}

impl Drop for Departure {
    fn drop(&mut self) {
        let state = self.fleet.reinstalls().state();
        locked(&state.changes.departures)
            .retain(|id, (_, end)| *id != self.system_id || end.is_some());
        state.turned.notify_waiters();
    }
}

impl Reinstalls<'_> {
    pub fn expect_newcomers(self, all: BTreeMap<SystemId, Newcomer>) {
        *locked(&self.state().changes.newcomers) = all;
    }

    pub(super) fn newcomers(self, group: &str) -> BTreeMap<SystemId, Newcomer> {
        let mut all = locked(&self.state().changes.newcomers).clone();
        all.retain(|_, it| it.group.as_ref().is_none_or(|own| own == group));
        all
    }

    pub fn depart(self, system_id: &SystemId, group: &str) -> Departure {
        locked(&self.state().changes.departures)
            .insert(system_id.clone(), (group.to_owned(), None));
        Departure { fleet: self.fleet.clone(), system_id: system_id.clone() }
    }

    pub(super) fn departing(self, group: &str) -> BTreeSet<SystemId> {
        let mut all = locked(&self.state().changes.departures);
        all.retain(|_, (_, end)| end.is_none_or(|end| Instant::now() < end));
        all.iter().filter(|(_, (own, _))| own == group).map(|(id, _)| id.clone()).collect()
    }

    /// From here on, MAAS's files say which group the machine is in.
    pub(super) fn note_joined(self, system_id: &SystemId) {
        locked(&self.state().changes.departures)
            .retain(|id, (_, end)| id != system_id || end.is_none());
    }
}
