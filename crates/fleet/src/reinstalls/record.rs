//! The record of a reinstall, and the receipt that outlives it.
//!
//! A killed runner may lose its state long after a reinstall has ended. The receipt then keeps the
//! next apply from wiping the host again.

use std::sync::Arc;
use std::time::SystemTime;

use maas::{DeployParams, EventId, ResultSetId, Sealed, Status, SystemId};
use serde::{Deserialize, Serialize};

use super::pins::Pin;
use super::{Readiness, Reinstalls};
use crate::allocations::{AllocatedMachine, Originals, Ownership};
use crate::recovery::{decode, encode};
use crate::{Fleet, Result, Topic, Work, locked};

/// How the names of receipts and of groups' members begin.
pub(super) const PREFIX: &str = "terraform-reinstall-";

/// Digests of what an installation is made from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Arguments {
    /// Of the image and the kernel.
    pub image: String,
    pub trigger: Option<String>,
    /// Of the user data that the state shows.
    pub user_data: Option<Sealed>,
    pub rest: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    /// The machine may not have been released yet.
    Begun,
    /// It is begun again, after an attempt that has changed the machine.
    Again,
    /// The machine was Allocated, and any deployment since is this reinstall's.
    Deploying,
    Done,
}

/// A stored format: fields may be added, never changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reinstall {
    pub id: String,
    pub system_id: SystemId,
    pub agent_name: String,
    pub(super) began: SystemTime,
    pub(super) stage: Stage,
    pub(super) group: Option<String>,
    /// With the next four, what shows that the machine is the instance's.
    pub(super) owner: Option<String>,
    pub(super) status: String,
    pub(super) deployment: Option<ResultSetId>,
    pub(super) start_event: Option<EventId>,
    pub(super) is_imported: bool,
    pub(super) arguments: Arguments,
    /// The request to deploy, if another member of the group may send it.
    pub(super) request: Option<Sealed>,
    pub originals: Originals,
    pub(super) pins: Vec<Pin>,
    pub keeps_addresses: bool,
    /// Whether links are to be set, which may have stopped halfway.
    pub relinks: bool,
    pub(super) readiness: Readiness,
    /// The run in which it failed.
    pub(super) failed_in: Option<String>,
    /// Whether the instance's destroy has begun.
    #[serde(default)]
    pub(super) is_called_off: bool,
}

impl Work for Reinstall {
    const KIND: &'static str = "reinstall";
}

/// How far a record's machine has come.
pub enum Standing {
    /// It is as it was before.
    Untouched,
    Changed(Box<AllocatedMachine>),
    /// It is gone, somebody else has it, or an action has erased it.
    Lost,
}

/// The name under which an instance allocates its machine again. That of an imported one follows from
/// its state, so that a run which has lost a later state still finds it.
pub fn agent_name_for(
    system_id: &SystemId,
    agent_name: Option<&String>,
    deployment: Option<ResultSetId>,
) -> String {
    let derived = || format!("tf-{system_id}-{}", deployment.unwrap_or_default());
    agent_name.cloned().unwrap_or_else(derived)
}

pub(super) fn topic(system_id: &SystemId) -> Topic {
    Topic::of(system_id.as_str())
}

pub(super) fn receipt_name(system_id: &SystemId) -> String {
    format!("{PREFIX}done-{system_id}")
}

type Request = (Option<String>, Option<String>, Option<Vec<u8>>, Option<bool>, Option<bool>);

impl Reinstall {
    pub(super) fn new(fleet: &Fleet, held: &AllocatedMachine, agent_name: String) -> Self {
        Self {
            id: uuid::Uuid::new_v4().simple().to_string(),
            system_id: held.machine.system_id.clone(),
            agent_name,
            began: fleet.maas().now(),
            stage: Stage::Begun,
            group: None,
            owner: held.owner.clone(),
            status: held.status.to_string(),
            deployment: held.deployment,
            start_event: held.start_event,
            is_imported: held.agent_name.is_none(),
            arguments: Arguments::default(),
            request: None,
            originals: held.originals.clone(),
            pins: Vec::new(),
            keeps_addresses: false,
            relinks: false,
            readiness: Readiness::default(),
            failed_in: None,
            is_called_off: false,
        }
    }

    pub(super) fn seal_request(fleet: &Fleet, params: &DeployParams) -> Option<Sealed> {
        // The record is rewritten at each step, and read by every member that waits.
        const MOST_USER_DATA: usize = 64 << 10;
        let DeployParams { distro_series, hwe_kernel, user_data, enable_hw_sync, ephemeral } =
            params;
        if user_data.as_ref().is_some_and(|data| data.len() > MOST_USER_DATA) {
            return None;
        }
        fleet.maas().seal(&(distro_series, hwe_kernel, user_data, enable_hw_sync, ephemeral))
    }

    pub(super) fn request(&self, fleet: &Fleet) -> Option<DeployParams> {
        let (distro_series, hwe_kernel, user_data, enable_hw_sync, ephemeral) =
            fleet.maas().unseal::<Request>(self.request.as_ref()?)?;
        Some(DeployParams { distro_series, hwe_kernel, user_data, enable_hw_sync, ephemeral })
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    /// Whether its deployment runs or has succeeded.
    pub fn is_installing(&self, now: &AllocatedMachine) -> bool {
        self.stage == Stage::Deploying
            && now.ownership == Ownership::Ours
            && !now.is_leaving
            && matches!(now.status, Status::Deploying | Status::Deployed)
    }

    /// Whether the machine has, or is getting, the installation that `want` asks for.
    pub fn provides(&self, fleet: &Fleet, now: &AllocatedMachine, want: &Arguments) -> bool {
        (self.is_done() || self.is_installing(now)) && self.is_for(fleet, want)
    }

    /// Whether it was ordered with the arguments that `want` has.
    pub fn is_for(&self, fleet: &Fleet, want: &Arguments) -> bool {
        let own = &self.arguments;
        let open =
            |it: &Arguments| it.user_data.as_ref().map(|it| fleet.maas().unseal::<String>(it));
        (&own.image, &own.rest) == (&want.image, &want.rest)
            && (want.trigger.is_none() || want.trigger == own.trigger)
            && open(own) == open(want)
    }

    /// From a new read of the machine.
    pub async fn standing(&self, fleet: &Fleet) -> Result<Standing> {
        let Some(mut now) = self.look(fleet, Some(&self.agent_name)).await? else {
            return Ok(Standing::Lost);
        };
        let was_released = now.has_agent && self.is_imported || now.is_leaving;
        if self.stage == Stage::Begun && !was_released {
            if self.is_imported {
                let Some(imported) = self.look(fleet, None).await? else {
                    return Ok(Standing::Lost);
                };
                now = AllocatedMachine { agent_name: now.agent_name, ..imported };
            }
            if now.ownership == Ownership::Ours && now.status.to_string() == self.status {
                return Ok(Standing::Untouched);
            }
        }
        Ok(match now.ownership {
            Ownership::Taken => Standing::Lost,
            Ownership::Released if now.intervention.is_some_and(|it| it.is_erased) => {
                Standing::Lost
            }
            _ => Standing::Changed(Box::new(now)),
        })
    }

    async fn look(
        &self,
        fleet: &Fleet,
        agent_name: Option<&String>,
    ) -> Result<Option<AllocatedMachine>> {
        let names = (agent_name.map(String::as_str), self.owner.as_deref());
        let Some(seen) = fleet.allocations().look(&self.system_id, names, true).await? else {
            return Ok(None);
        };
        let mut now = AllocatedMachine::new(seen.machine.clone(), agent_name.cloned());
        now.status = Status::from_name(&self.status).unwrap_or_default();
        (now.owner, now.deployment) = (self.owner.clone(), self.deployment);
        now.start_event = self.start_event.filter(|_| agent_name.is_none());
        now.originals = self.originals.clone();
        now.reassess(fleet, seen).await?;
        Ok(Some(now))
    }

    /// The machine with the addresses that it is going to get back, so that a state does not lose them.
    pub fn with_addresses(&self, now: &AllocatedMachine) -> AllocatedMachine {
        let mut machine = maas::Machine::clone(&now.machine);
        if now.status != Status::Deployed {
            self.pins.iter().for_each(|pin| pin.show(&mut machine));
        }
        AllocatedMachine { machine: Arc::new(machine), ..now.clone() }
    }
}

impl Reinstalls<'_> {
    /// The record of a reinstall that another call has begun, as of the last listing.
    pub async fn unfinished(self, system_id: &SystemId) -> Result<Option<Reinstall>> {
        loop {
            let turned = self.state().turned.notified();
            let left = self.fleet.recovery().left::<Reinstall>(Some(&topic(system_id))).await?;
            // While another member finishes it, this process holds the record and does not list it.
            if !locked(&self.state().turns).contains_key(system_id) {
                return Ok(left.into_iter().next().map(|it| it.work));
            }
            self.fleet.wait(|| format!("the reinstall of machine {system_id}"), turned).await?;
        }
    }

    /// Whether any reinstall is under way or unfinished. Like the next two, it sends no request.
    pub(crate) fn keeps_any(self) -> bool {
        !locked(&self.state().turns).is_empty()
            || self.fleet.recovery().file_of::<Reinstall>(None).is_some()
    }

    /// Whether the machine is an instance's even while it is Ready.
    pub fn keeps(self, system_id: &SystemId) -> bool {
        let has_turn = locked(&self.state().turns).contains_key(system_id);
        has_turn || self.record_file(system_id).is_some()
    }

    pub(crate) fn record_file(self, system_id: &SystemId) -> Option<String> {
        self.fleet.recovery().file_of::<Reinstall>(Some(&topic(system_id)))
    }

    /// The last reinstall of the machine that has finished.
    pub async fn receipt(self, system_id: &SystemId) -> Result<Option<Reinstall>> {
        let name = receipt_name(system_id);
        let bytes = self.fleet.maas().files().find(&name).await?;
        bytes.map(|bytes| decode(&name, &bytes)).transpose()
    }

    pub(super) async fn write_receipt(self, work: &Reinstall) -> Result<()> {
        let receipt = Reinstall { stage: Stage::Done, request: None, ..work.clone() };
        Ok(self.fleet.maas().files().put(&receipt_name(&work.system_id), encode(&receipt)).await?)
    }
}
