//! The steps of a reinstall. Each starts from what MAAS shows, so a later run can repeat it.

use std::sync::Arc;
use std::time::Duration;

use explain::Explain;
use maas::Status::*;
use maas::{AllocateParams, DeployParams, Machine, ReleaseParams};

use super::checks::status_obstacle;
use super::pins::Pin;
use super::record::Stage;
use super::{Arguments, Free, Readiness, Reinstall, ReinstallError, Reinstalls, Standing};
use crate::allocations::{AllocatedMachine, Originals, RELEASING, Swap, Wiring, apply_wirings};
use crate::{Failure, Fleet, MachineGuard, Record, Result, label};

/// For what must be done although the time is up, or the run is interrupted.
const CLOSING_TIME: Duration = Duration::from_secs(30);

/// A reinstall that this run holds. Dropping it leaves the work for the next apply.
pub struct Job {
    record: Record<Reinstall>,
    is_new: bool,
    /// Whether a release was sent whose reply never came, and which MAAS may yet carry out.
    is_in_doubt: bool,
    free: Option<Free>,
}

/// What an instance wants of its reinstall.
pub struct Order<'a> {
    pub arguments: &'a Arguments,
    pub params: &'a DeployParams,
    pub group: Option<&'a str>,
    pub readiness: Readiness,
    /// Whether it sets other links than it did before.
    pub relinks: bool,
    /// Whether it changes interfaces or links in any way, between the allocation and the deployment.
    pub rewires: bool,
    pub lays_out: bool,
    /// Whether an AUTO link may become a STATIC one.
    pub may_link: bool,
}

impl std::ops::Deref for Job {
    type Target = Reinstall;

    fn deref(&self) -> &Reinstall {
        &self.record
    }
}

impl Job {
    pub(super) fn new(record: Record<Reinstall>) -> Self {
        Self { record, is_new: true, is_in_doubt: false, free: None }
    }

    pub(super) fn resumed(record: Record<Reinstall>) -> Self {
        Self { is_new: false, ..Self::new(record) }
    }

    /// Reads the machine again, and fails unless it may be released or deployed.
    pub async fn refresh(
        &self,
        fleet: &Fleet,
        held: &mut AllocatedMachine,
    ) -> Result<(), ReinstallError> {
        let machine = label(&held.machine);
        if !held.refresh(fleet).await? {
            return Err(ReinstallError::Lost { machine });
        }
        let refusal = |obstacle| ReinstallError::Refused { machine, obstacle };
        status_obstacle(held, !self.is_new).map(refusal).map_or(Ok(()), Err)
    }

    /// Takes on what may change without a new installation.
    pub async fn go_on(
        &mut self,
        fleet: &Fleet,
        group: Option<&str>,
        readiness: Readiness,
    ) -> Result<()> {
        let group = group.map(str::to_owned);
        let change = |it: &mut Reinstall| {
            (it.group, it.readiness) = (group, readiness);
            (it.failed_in, it.is_called_off) = (None, false);
        };
        self.record.update(fleet, change).await
    }

    /// Records the order and the addresses to keep, before the release.
    pub async fn prepare(
        &mut self,
        fleet: &Fleet,
        machine: &Machine,
        order: Order<'_>,
    ) -> Result<()> {
        let (reinstalls, mut work) = (fleet.reinstalls(), Reinstall::clone(self));
        if self.is_new {
            (work.pins, work.keeps_addresses) = reinstalls.pins(machine, order.may_link).await?;
            reinstalls.note_names(&mut work.pins).await?;
        } else {
            work.stage = Stage::Again;
        }
        work.relinks |= order.relinks;
        work.keeps_addresses &= !work.relinks;
        let is_for_anybody = order.group.is_some() && !order.rewires && !order.lays_out;
        work.request = Reinstall::seal_request(fleet, order.params).filter(|_| is_for_anybody);
        (work.arguments, work.readiness) = (order.arguments.clone(), order.readiness);
        (work.group, work.failed_in) = (order.group.map(str::to_owned), None);
        work.is_called_off = false;
        self.record.update(fleet, |it| *it = work).await?;
        if order.rewires {
            // MAAS refuses a static link beside a reservation for the same MAC.
            return reinstalls.unreserve(&self.pins).await;
        }
        let has_it = |pin: &&Pin| !pin.is_static && machine.ip_addresses.contains(&pin.address);
        for pin in self.pins.iter().filter(has_it) {
            reinstalls.reserve(pin, machine).await?;
        }
        Ok(())
    }

    pub async fn save(&mut self, fleet: &Fleet, originals: &Originals) -> Result<()> {
        self.record.update(fleet, |it| it.originals = originals.clone()).await
    }

    /// Brings the machine to Ready. One that is Allocated to the instance stays so, unless it
    /// `must_be_ready`.
    pub async fn release(
        &mut self,
        fleet: &Fleet,
        guard: &MachineGuard,
        held: &mut AllocatedMachine,
        (request, must_be_ready): (ReleaseParams, bool),
    ) -> Result<(), ReinstallError> {
        if held.status == Allocated && held.has_agent && !must_be_ready {
            return Ok(());
        }
        self.free = Some(fleet.reinstalls().note_free());
        if held.status != Ready && !RELEASING.contains(&held.status) {
            let sent = self.send_release(fleet, guard, held, request).await;
            self.is_in_doubt = sent.as_ref().is_err_and(Explain::is_passing);
            sent?;
        }
        self.wait_for_release(fleet, held).await
    }

    async fn send_release(
        &self,
        fleet: &Fleet,
        guard: &MachineGuard,
        held: &AllocatedMachine,
        request: ReleaseParams,
    ) -> Result<()> {
        let comment = request.comment.as_deref().unwrap_or("Reinstalling");
        let request = ReleaseParams {
            comment: Some(format!("{comment} [{}]", self.agent_name)),
            agent_name: Some(self.agent_name.clone()).filter(|_| held.has_agent),
            force: None,
            ..request
        };
        // The names hold the address meanwhile, and hand it over to the STATIC link.
        let relinked = self.pins.iter().filter(|pin| pin.is_static && self.is_new);
        let relinked = Vec::from_iter(relinked.map(|pin| pin.address.clone()));
        let released = async {
            match held.status {
                Broken => guard.writer().release_broken(&request).await?,
                _ => guard.writer().release(&request).await?,
            };
            if !relinked.is_empty() {
                fleet.poller().wait_while(&self.system_id, &RELEASING).await?;
            }
            Ok(())
        };
        let _claim = fleet.dns().claim_addresses(&relinked, None).await?;
        fleet.dns().detach(&relinked, &[]).await?.restore(released.await).await
    }

    pub(super) async fn wait_for_release(
        &self,
        fleet: &Fleet,
        held: &mut AllocatedMachine,
    ) -> Result<(), ReinstallError> {
        let ended = match fleet.poller().wait_while(&self.system_id, &RELEASING).await {
            Err(error) if error.is_passing() => return Err(error.into()),
            ended => ended.ok().filter(|it| it.status == Ready),
        };
        let Some(ended) = ended else { return Err(self.failure(fleet, &held.machine).await) };
        held.has_agent = false;
        held.advance(ended);
        Ok(())
    }

    /// Allocates the machine again, if it is Ready.
    pub async fn take_back(
        &mut self,
        fleet: &Fleet,
        held: &mut AllocatedMachine,
    ) -> Result<(), ReinstallError> {
        if held.status == Ready {
            let Some(machine) = fleet.reinstalls().allocate(self).await? else {
                return Err(self.failure(fleet, &held.machine).await);
            };
            *held = AllocatedMachine {
                tags_to_add: held.tags_to_add.take(),
                originals: std::mem::take(&mut held.originals),
                ..AllocatedMachine::new(machine, Some(self.agent_name.clone()))
            };
        }
        self.free = None;
        Ok(())
    }

    /// Why the machine is not in the status that a step leads to.
    pub(super) async fn failure(&self, fleet: &Fleet, before: &Machine) -> ReinstallError {
        let machine = match self.standing(fleet).await {
            Err(error) => return error.into(),
            Ok(Standing::Lost) => return ReinstallError::Lost { machine: label(before) },
            Ok(Standing::Untouched) => Arc::new(before.clone()),
            Ok(Standing::Changed(now)) => now.machine,
        };
        let events = fleet.machines().last_events(&machine).await;
        ReinstallError::Failed { machine: label(&machine), status: machine.status, events }
    }

    /// The last step before the deployment: gives the Allocated machine its addresses back.
    pub async fn pin(
        &mut self,
        fleet: &Fleet,
        guard: &MachineGuard,
        held: &mut AllocatedMachine,
    ) -> Result<(), ReinstallError> {
        for pin in self.pins.clone() {
            held.machine = guard.machine().await?;
            let pinned = match pin.is_static {
                true => self.link(fleet, guard, held, &pin).await,
                false => fleet.reinstalls().reserve(&pin, &held.machine).await.map_err(Into::into),
            };
            let cause = match pinned {
                Ok(()) => continue,
                Err(Failure::Failed { cause, .. }) if cause.is_passing() => {
                    return Err(cause.into());
                }
                Err(Failure::Failed { cause, .. }) => cause.detail(),
                Err(_) => "Its links were changed meanwhile.".to_owned(),
            };
            // Otherwise no later apply could bring the host back.
            let give_up = |it: &mut Reinstall| {
                it.pins.retain(|other| *other != pin);
                it.keeps_addresses = false;
            };
            self.record.update(fleet, give_up).await?;
            let (machine, address) = (label(&held.machine), pin.address);
            return Err(ReinstallError::AddressLost { machine, address, cause });
        }
        Ok(self.record.update(fleet, |it| it.stage = Stage::Deploying).await?)
    }

    /// Links the addresses that no reservation holds, for a machine that has to wait for a later call.
    pub(super) async fn hold_addresses(&mut self, fleet: &Fleet, held: &mut AllocatedMachine) {
        if held.status != Allocated || !held.has_agent || !self.has_loose_addresses() {
            return;
        }
        let Ok(guard) = fleet.locks().take(&self.system_id).await else { return };
        for pin in self.pins.clone().into_iter().filter(|pin| pin.is_static) {
            // The step before the deployment tries again, and reports what fails.
            Box::pin(self.link(fleet, &guard, held, &pin)).await.ok();
            let Ok(machine) = guard.machine().await else { return };
            held.machine = machine;
        }
    }

    async fn link(
        &mut self,
        fleet: &Fleet,
        guard: &MachineGuard,
        held: &mut AllocatedMachine,
        pin: &Pin,
    ) -> Result<(), crate::allocations::WiringFailure> {
        let machine = held.machine.clone();
        let Some((nic, given)) = pin.wiring(&machine, self.relinks) else { return Ok(()) };
        let interfaces = &mut held.originals.interfaces;
        match interfaces.iter_mut().find(|(id, _)| *id == nic.id) {
            Some((_, swap)) => swap.given = given.clone(),
            None => {
                let swap = Swap { found: Wiring::of(&machine, nic), given: given.clone() };
                interfaces.push((nic.id, swap));
            }
        }
        self.save(fleet, &held.originals).await?;
        let linked = apply_wirings(guard, &machine, &[(nic, given)]).await;
        if matches!(&linked, Err(Failure::Failed { cause, .. }) if !cause.is_passing()) {
            // The AUTO link has gone by now, and the machine needs one.
            apply_wirings(guard, &*guard.machine().await?, &[(nic, Wiring::of(&machine, nic))])
                .await?;
        }
        linked
    }

    /// For a machine that is Deployed. Waits until the next member may go down, and writes the
    /// receipt. `address` is the machine's primary one.
    pub async fn finish(
        &mut self,
        fleet: &Fleet,
        machine: &Machine,
        address: Option<String>,
    ) -> Result<(), ReinstallError> {
        fleet.reinstalls().unreserve(&self.pins).await?;
        fleet.reinstalls().restore_names(&self.pins, machine).await?;
        let address = address.or(self.readiness.address.clone());
        Readiness { address, ..self.readiness.clone() }.wait(fleet, machine).await?;
        Ok(fleet.at_least(CLOSING_TIME).reinstalls().write_receipt(self).await?)
    }

    /// Removes the record of a reinstall that has been [finished](Self::finish).
    pub async fn close(self) -> Result<()> {
        self.record.finish().await
    }

    /// Removes the record of a reinstall that is not going to be finished.
    pub async fn withdraw(self, fleet: &Fleet) -> Result<()> {
        fleet.detached(CLOSING_TIME).reinstalls().unreserve(&self.pins).await?;
        self.record.finish().await
    }

    /// Keeps other runs from going on with it, since the instance is being destroyed.
    pub async fn call_off(&mut self, fleet: &Fleet) -> Result<()> {
        let run = Some(fleet.recovery().run());
        self.record.update(fleet, |it| (it.failed_in, it.is_called_off) = (run, true)).await
    }

    /// Ends an attempt that has failed or was interrupted, and leaves no machine free for others to
    /// take. Gives the machine for the state, if the reinstall is left for the next apply.
    pub async fn stop(
        mut self,
        fleet: &Fleet,
        has_failed: bool,
    ) -> Result<Option<AllocatedMachine>> {
        let fleet = &fleet.detached(CLOSING_TIME);
        let mut now = match self.standing(fleet).await? {
            Standing::Changed(now) => now,
            // The next apply removes the record if the machine is still untouched by then.
            Standing::Untouched if self.is_in_doubt => return Ok(None),
            _ => return self.withdraw(fleet).await.map(|()| None),
        };
        // An erase takes longer than anybody waits here. The next apply allocates the machine then.
        if now.status == Releasing {
            self.wait_for_release(&fleet.at_most(CLOSING_TIME / 2), &mut now).await.ok();
        }
        // An action that has made it Ready has the last word, until a plan shows otherwise.
        if now.intervention.is_none() {
            self.take_back(fleet, &mut now).await.ok();
            self.hold_addresses(fleet, &mut now).await;
        }
        let note = |it: &mut Reinstall| {
            it.failed_in = has_failed.then(|| fleet.recovery().run());
            if now.has_agent {
                (it.deployment, it.is_imported) = (now.deployment, false);
                it.stage = if it.stage == Stage::Begun { Stage::Again } else { it.stage };
            }
        };
        self.record.update(fleet, note).await?;
        Ok(Some(self.with_addresses(&now)))
    }
}

impl Reinstalls<'_> {
    /// `None` if the machine is not Ready, and not the instance's either.
    pub(super) async fn allocate(self, work: &Reinstall) -> Result<Option<Arc<Machine>>> {
        let (fleet, agent_name) = (self.fleet, &work.agent_name);
        let _in_flight = fleet.allocations().announce(agent_name);
        let params = AllocateParams {
            agent_name: Some(agent_name.clone()),
            system_id: Some(work.system_id.clone()),
            ..AllocateParams::default()
        };
        match fleet.maas().machines().allocate(&fleet.shared.key, &params).await {
            Err(error) if error.is_conflict() => {
                fleet.allocations().held(&work.system_id, agent_name).await
            }
            allocated => {
                let machine = allocated?;
                fleet.tenancies().note_allocation(&machine);
                Ok(Some(fleet.machines().remember(machine)))
            }
        }
    }
}
