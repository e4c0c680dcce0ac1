//! Which members of a group are down, and whether anybody is bringing them back.

use std::collections::BTreeSet;

use maas::{MANUAL, Machine, MachineFilter, PowerState, Status, SystemId};

use super::record::Stage;
use super::turn::Step;
use super::{Reinstall, Reinstalls};
use crate::allocations::RELEASING;
use crate::{Left, Life, Result, label};

/// A member that is down, with no live run working on it.
pub(super) struct Stuck {
    /// Its line in an error.
    pub description: String,
    pub record: Option<Left<Reinstall>>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub down: BTreeSet<SystemId>,
    pub stuck: Vec<Stuck>,
}

/// Whether a run is working on it, as far as can be told yet.
pub(super) fn is_live(left: &Left<Reinstall>) -> bool {
    left.life != Life::Dead && left.work.failed_in.is_none()
}

impl Reinstalls<'_> {
    /// Whether the machine serves nobody. One in an edit window is running.
    pub(super) fn is_down(self, machine: &Machine) -> bool {
        let is_off = machine.power_state == PowerState::Off && machine.power_type != MANUAL;
        is_off || machine.status != Status::Deployed && !self.fleet.windows().is_left_open(machine)
    }

    /// The records of the group that this process does not hold, from new reads.
    pub(super) async fn records_of(self, group: &str) -> Result<Vec<Left<Reinstall>>> {
        let mut records = self.fleet.recovery().left_now::<Reinstall>(None).await?;
        records.retain(|it| it.work.group.as_deref() == Some(group));
        Ok(records)
    }

    /// Judges every member but `own`. A record comes before a release and goes after the
    /// deployment, so the machines are read after the `records`.
    pub(super) async fn survey(
        self,
        group: &str,
        own: &SystemId,
        mut records: Vec<Left<Reinstall>>,
    ) -> Result<Survey> {
        let (newcomers, departing) = (self.newcomers(group), self.departing(group));
        let members = self.members(group).await?;
        let mut ids = BTreeSet::from_iter(members.keys().cloned());
        ids.extend(records.iter().map(|it| it.work.system_id.clone()));
        let listed = ids.clone();
        ids.extend(newcomers.keys().cloned());
        ids.remove(own);
        let filter = MachineFilter { id: ids.iter().cloned().collect(), ..Default::default() };
        let machines =
            if ids.is_empty() { Vec::new() } else { self.fleet.machines().list(&filter).await? };
        let mut placed = self.at_step(&Step::Placed(group.to_owned()));
        placed.extend(departing.into_iter().chain(self.departing(group)));
        let arriving = self.at_step(&Step::Arriving);
        let mut survey = Survey { down: placed.clone(), stuck: Vec::new() };
        for id in ids.difference(&placed) {
            let machine = machines.iter().find(|it| it.system_id == *id);
            let newcomer = newcomers.get(id).zip(machine);
            if !listed.contains(id) && !newcomer.is_some_and(|(it, machine)| it.has(machine)) {
                continue;
            }
            let at = records.iter().position(|it| it.work.system_id == *id);
            let record = at.map(|at| records.swap_remove(at));
            let holds_place =
                record.as_ref().is_some_and(|it| is_live(it) || it.work.stage != Stage::Begun);
            if !holds_place && machine.is_some_and(|it| !self.is_down(it)) {
                continue;
            }
            survey.down.insert(id.clone());
            let is_coming = match &record {
                Some(record) => is_live(record),
                // It is being created or destroyed.
                None => machine.is_some_and(|it| {
                    it.status == Status::Deploying || RELEASING.contains(&it.status)
                }),
            };
            if !is_coming && !arriving.contains(id) {
                let description = describe(id, machine.map(|it| &**it), &record, members.get(id));
                survey.stuck.push(Stuck { description, record });
            }
        }
        Ok(survey)
    }
}

fn describe(
    id: &SystemId,
    machine: Option<&Machine>,
    record: &Option<Left<Reinstall>>,
    file: Option<&String>,
) -> String {
    let state = match (machine, record) {
        (None, _) => format!("{id} is gone, or another user has it"),
        (Some(it), Some(_)) => {
            format!("{} is {}, and its reinstall did not finish", label(it), it.status)
        }
        (Some(it), None) if it.status == Status::Deployed => format!("{} is off", label(it)),
        (Some(it), None) => format!("{} is {}", label(it), it.status),
    };
    let is_unheld = machine.is_none_or(|it| it.owner.is_none());
    let removal = file.filter(|_| is_unheld && record.is_none()).map(|file| {
        format!(" If no instance has it any more, run `maas PROFILE file delete {file}`.")
    });
    format!("\n  - {state}.{}", removal.unwrap_or_default())
}
