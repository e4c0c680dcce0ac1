//! One call's turn with a machine, which the other calls of this process can see.

use std::collections::BTreeSet;
use std::time::Duration;

use maas::SystemId;

use super::record::topic;
use super::{ENDLESS, Job, Reinstall, Reinstalls};
use crate::{Fleet, Life, Result, locked};

const LOOK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq)]
pub(super) enum Step {
    /// It has yet to find out whether it needs to queue.
    Arriving,
    Queued,
    /// It is one of those that this group may have down.
    Placed(String),
}

/// No other call of this process reinstalls the machine until this is dropped.
pub struct Turn {
    pub(super) fleet: Fleet,
    pub(super) system_id: SystemId,
    pub(super) group: Option<String>,
}

impl Turn {
    pub(super) fn step(&self, step: Step) {
        let state = self.fleet.reinstalls().state();
        locked(&state.turns).insert(self.system_id.clone(), step);
        state.turned.notify_waiters();
    }

    pub(super) fn take_place(&self) {
        self.step(self.group.clone().map_or(Step::Arriving, Step::Placed));
    }

    /// Keeps the members that have not begun from beginning, for the rest of this run.
    pub fn stop_group(&self, failed: &str) {
        if let Some(group) = &self.group {
            self.fleet.reinstalls().group(group).stop(failed);
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let state = self.fleet.reinstalls().state();
        locked(&state.turns).remove(&self.system_id);
        state.turned.notify_waiters();
    }
}

impl Reinstalls<'_> {
    /// Waits, without a time limit, until no other call or run is reinstalling the machine. Gives
    /// what one of them has left unfinished too.
    pub async fn take_turn(
        self,
        system_id: &SystemId,
        group: Option<&str>,
    ) -> Result<(Turn, Option<Job>)> {
        let (endless, time) = (self.fleet.at_least(ENDLESS), self.fleet.time_left());
        let turn = loop {
            let turned = self.state().turned.notified();
            match self.try_turn(system_id, group) {
                Some(turn) => break turn,
                None => endless.wait(String::new, turned).await?,
            }
        };
        loop {
            let fleet = endless.at_most(time);
            let left = fleet.recovery().left_now::<Reinstall>(Some(&topic(system_id))).await?;
            let Some(left) = left.first() else {
                turn.step(Step::Arriving);
                return Ok((turn, None));
            };
            if left.life == Life::Dead {
                // Other calls cannot see a record that this run holds.
                turn.take_place();
                if let Some(record) = fleet.recovery().take_over(left).await? {
                    return Ok((turn, Some(Job::resumed(record))));
                }
            }
            tracing::info!("waiting for another run's reinstall of {system_id}");
            endless.wait(String::new, tokio::time::sleep(LOOK_INTERVAL)).await?;
        }
    }

    pub(super) fn try_turn(self, system_id: &SystemId, group: Option<&str>) -> Option<Turn> {
        let mut turns = locked(&self.state().turns);
        if turns.contains_key(system_id) {
            return None;
        }
        turns.insert(system_id.clone(), Step::Arriving);
        let (fleet, system_id) = (self.fleet.clone(), system_id.clone());
        Some(Turn { fleet, system_id, group: group.map(str::to_owned) })
    }

    /// The machines whose turns are at this step.
    pub(super) fn at_step(self, step: &Step) -> BTreeSet<SystemId> {
        let turns = locked(&self.state().turns);
        turns.iter().filter(|(_, it)| *it == step).map(|(id, _)| id.clone()).collect()
    }
}
