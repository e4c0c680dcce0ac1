//! Lets a member of a group go down only while the group can spare it.
//!
//! The calls of one process queue at a gate. Between processes there is no lock: each writes its
//! record and then looks for the others', so of two that race at least one sees the other and backs off.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use maas::SystemId;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::record::topic;
use super::survey::{Stuck, is_live};
use super::turn::Step;
use super::{Arguments, ENDLESS, Job, Reinstall, ReinstallError, Reinstalls, Turn};
use crate::allocations::AllocatedMachine;
use crate::{Fleet, Left, Life, Result, locked};

/// How long Terraform gets to call for a member that is down, before that counts as nobody's.
const GRACE: Duration = Duration::from_secs(5);
/// A waiting member takes up one of Terraform's parallel calls, and the one that is down may be
/// waiting for just that. So members give up one at a time, with this long between them.
const BETWEEN_REFUSALS: Duration = Duration::from_millis(500);
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Group {
    /// Whoever holds it is at the head of the queue.
    gate: tokio::sync::Mutex<Gate>,
    /// The member whose failure has stopped it.
    failed: OnceLock<String>,
}

#[derive(Default)]
struct Gate {
    /// The machine and the run of each failure that was over when this process first looked.
    earlier_failures: Option<BTreeSet<(SystemId, String)>>,
    stuck_since: Option<Instant>,
    last_refusal: Option<Instant>,
}

impl Group {
    pub fn stop(&self, failed: &str) {
        self.failed.get_or_init(|| failed.to_owned());
    }

    fn require_running(&self, name: &str) -> Result<(), ReinstallError> {
        let stopped = |failed: &String| ReinstallError::Stopped {
            group: name.into(),
            failed: failed.clone(),
        };
        self.failed.get().map(stopped).map_or(Ok(()), Err)
    }
}

impl Reinstalls<'_> {
    pub(super) fn group(self, name: &str) -> Arc<Group> {
        locked(&self.state().groups).entry(name.to_owned()).or_default().clone()
    }
}

/// A call at the head of a group's queue.
struct Head<'a> {
    turn: &'a Turn,
    name: &'a str,
    group: &'a Group,
    gate: &'a mut Gate,
    limit: usize,
    claim: &'a Reinstall,
}

impl Turn {
    /// Writes the record of a new reinstall, once fewer than `limit` others of the group are down. A
    /// machine that is down itself does not wait. The wait has no time limit.
    pub async fn begin(
        &self,
        fleet: &Fleet,
        held: &AllocatedMachine,
        agent_name: String,
        (arguments, limit): (&Arguments, usize),
    ) -> Result<Job, ReinstallError> {
        let mut claim = Reinstall::new(fleet, held, agent_name);
        (claim.group, claim.arguments) = (self.group.clone(), arguments.clone());
        let is_up = !fleet.reinstalls().is_down(&held.machine);
        let Some(name) = self.group.as_deref().filter(|_| is_up) else {
            return Ok(self.claim(fleet, &claim).await?);
        };
        self.step(Step::Queued);
        let (endless, time) = (fleet.at_least(ENDLESS), fleet.time_left());
        let group = fleet.reinstalls().group(name);
        let mut gate = endless.turn(&group.gate).await?;
        if let Some(last) = gate.last_refusal {
            endless.wait(String::new, sleep_until(last + BETWEEN_REFUSALS)).await?;
        }
        let mut head =
            Head { turn: self, name, group: &group, gate: &mut gate, limit, claim: &claim };
        let began = Instant::now();
        loop {
            let turned = fleet.reinstalls().state().turned.notified();
            if let Some(job) = Box::pin(head.try_to_enter(&endless.at_most(time))).await? {
                return Ok(job);
            }
            let pause = (began.elapsed() / 10).clamp(SHORTEST_WAIT, LONGEST_WAIT);
            endless.wait(String::new, timeout(pause, turned)).await?.ok();
        }
    }

    async fn claim(&self, fleet: &Fleet, claim: &Reinstall) -> Result<Job> {
        self.take_place();
        Ok(Job::new(fleet.recovery().begin(topic(&self.system_id), claim.clone()).await?))
    }
}

impl Head<'_> {
    async fn try_to_enter(&mut self, fleet: &Fleet) -> Result<Option<Job>, ReinstallError> {
        let (reinstalls, name) = (fleet.reinstalls(), self.name);
        self.group.require_running(name)?;
        let mut busy = reinstalls.at_step(&Step::Placed(name.to_owned()));
        if busy.len() >= self.limit {
            self.gate.stuck_since = None;
            return Ok(None);
        }
        let records = self.records(fleet).await?;
        busy.extend(records.iter().filter(|it| is_live(it)).map(|it| it.work.system_id.clone()));
        if busy.len() >= self.limit {
            self.gate.stuck_since = None;
            return Ok(None);
        }
        let survey = reinstalls.survey(name, &self.turn.system_id, records).await?;
        self.group.require_running(name)?;
        if survey.down.len() < self.limit {
            return self.enter(fleet, survey.down).await;
        }
        if survey.stuck.is_empty() {
            self.gate.stuck_since = None;
        } else if self.gate.stuck_since.get_or_insert_with(Instant::now).elapsed() >= GRACE {
            self.deal_with(fleet, &survey.stuck).await?;
        }
        Ok(None)
    }

    /// The group's records. Fails if one has failed in a run beside this one.
    async fn records(&mut self, fleet: &Fleet) -> Result<Vec<Left<Reinstall>>, ReinstallError> {
        let records = fleet.reinstalls().records_of(self.name).await?;
        let failure =
            |it: &Left<Reinstall>| Some((it.work.system_id.clone(), it.work.failed_in.clone()?));
        let failures = BTreeSet::from_iter(records.iter().filter_map(failure));
        if self.gate.earlier_failures.is_none() {
            let mut earlier = BTreeSet::new();
            for failure in &failures {
                if fleet.recovery().life_of(&failure.1).await? != Life::Alive {
                    earlier.insert(failure.clone());
                }
            }
            self.gate.earlier_failures = Some(earlier);
        }
        let is_new = |it: &&(SystemId, String)| {
            !self.gate.earlier_failures.iter().any(|all| all.contains(it))
        };
        if let Some((system_id, _)) = failures.iter().find(is_new) {
            let machine = fleet.machines().get(system_id).await?;
            self.group.stop(&machine.map_or_else(|| system_id.to_string(), |it| crate::label(&it)));
        }
        self.group.require_running(self.name).map(|()| records)
    }

    /// `None` if another process has taken the place since `down` was found.
    async fn enter(
        &mut self,
        fleet: &Fleet,
        mut down: BTreeSet<SystemId>,
    ) -> Result<Option<Job>, ReinstallError> {
        let job = self.turn.claim(fleet, self.claim).await?;
        let has_room = self.records(fleet).await.map(|records| {
            let rivals = records.iter().filter(|it| it.life != Life::Dead);
            down.extend(rivals.map(|it| it.work.system_id.clone()));
            down.len() < self.limit
        });
        if let Ok(true) = has_room {
            return Ok(Some(job));
        }
        job.withdraw(fleet).await?;
        self.turn.step(Step::Queued);
        has_room?;
        // Two processes that have both backed off must not meet again.
        fleet.wait(|| "MAAS".into(), sleep(SHORTEST_WAIT.mul_f64(2.0 * fastrand::f64()))).await?;
        Ok(None)
    }

    /// Finishes what a killed run has left of a reinstall, or else gives up if waiting is of no use.
    async fn deal_with(&mut self, fleet: &Fleet, stuck: &[Stuck]) -> Result<(), ReinstallError> {
        for left in stuck.iter().filter_map(|it| it.record.as_ref()) {
            if Box::pin(fleet.reinstalls().finish_for(left, &self.claim.arguments)).await? {
                return Ok(());
            }
        }
        if stuck.len() < self.limit {
            return Ok(());
        }
        self.gate.last_refusal = Some(Instant::now());
        let down = stuck.iter().map(|it| it.description.as_str()).collect();
        Err(ReinstallError::Blocked { group: self.name.into(), limit: self.limit, down })
    }
}
