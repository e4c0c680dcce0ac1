//! Takes an instance through its reinstall, or through what is left of one.

use std::time::Duration;

use fleet::MachineGuard;
use fleet::allocations::{self, AllocatedMachine, Ownership, Wiring};
use fleet::reinstalls::{Job, Order, Planned, ReinstallError, Turn, action_obstacle};
use tokio::time::Instant;

use super::super::steps::{Provisioning, give_up_tags};
use super::super::stop::Stop;
use super::super::{Instance, erase, held, network, record, storage, wiring};
use super::checks::{Needs, explain, require_feasible};
use super::group::join_group;
use super::newcomers;
use super::params::{arguments, deploy_request, group, max_unavailable, readiness};
use super::shown::{Spared, unplanned_wipe};
use super::unfinished::{agent_name, catch_up, note_finished, note_unfinished};
use crate::prelude::*;
use crate::shared::machines::{self, label, originals, release};

/// After a longer wait in the queue, what was checked before it is checked again.
const RECENT: Duration = Duration::from_secs(2);

struct Attempt<'a> {
    /// Its deadline moves on by each wait for others.
    cx: Context,
    change: &'a Change<Instance>,
    turn: &'a Turn,
    /// The reinstall that has a record, if there is one.
    job: Option<Job>,
    /// Whether it was turned away for the sake of other members or of an action, which is no failure.
    is_turned_away: bool,
}

pub async fn update(
    cx: &Context,
    change: &Change<Instance>,
    planned: Planned,
) -> Result<AllocatedMachine> {
    let (id, began) = (change.prior.id.get()?, Instant::now());
    let (turn, job) = cx.reinstalls().take_turn(&id, group(&change.want)).await?;
    let cx = cx.extended(began.elapsed());
    let mut attempt = Attempt { cx, change, turn: &turn, job, is_turned_away: false };
    let error = match Box::pin(attempt.run(planned)).await {
        Ok(allocated) => return Ok(allocated),
        Err(error) => error,
    };
    let Attempt { cx, job, is_turned_away, .. } = attempt;
    let has_failed = !cx.is_cancelled();
    if has_failed && !is_turned_away {
        let hostname = change.prior.hostname.as_deref().unwrap_or_default();
        turn.stop_group(&format!("{hostname} ({id})"));
    }
    let Some(job) = job else { return Err(error) };
    match job.stop(&cx, has_failed).await {
        Ok(None) => return Err(error),
        Ok(Some(mut now)) => {
            now.tags_to_add = change.prior.tags_to_add.as_ref().map(|tags| tags.to_vec());
            originals::enter(&cx, &now.originals, &id)?;
            Instance::checkpoint(&cx, &now);
        }
        Err(cause) => cx.progress(format!("cannot note how the reinstall of {id} ended: {cause}")),
    }
    note_unfinished(&cx);
    Err(error
        .note("The instance keeps the machine, and the next apply goes on with its reinstall."))
}

impl Attempt<'_> {
    async fn run(&mut self, planned: Planned) -> Result<AllocatedMachine> {
        let (change, want) = (self.change, &self.change.want);
        let spared = Spared::take(&self.cx);
        let mut held = self.read().await?;
        let work =
            catch_up(&self.cx, &change.prior, &mut held, self.job.as_deref().cloned()).await?;
        if let Some(stale) = self.job.take_if(|job| work.as_ref().is_none_or(|it| it.id != job.id))
        {
            stale.withdraw(&self.cx).await?;
        }
        if let Some(obstacle) = action_obstacle(&held, self.job.is_some()) {
            self.is_turned_away = true;
            // It has not tried, so its record stays as it is.
            self.job = None;
            if held.ownership != Ownership::Taken {
                // It is down, which the others must count.
                self.join(&held).await?;
            }
            return Err(explain(ReinstallError::Refused {
                machine: label(&held.machine),
                obstacle,
            }));
        }
        if work.is_none() && matches!(held.ownership, Ownership::Released | Ownership::Taken) {
            return Err(no_longer_held());
        }
        let arguments = arguments(&self.cx, want);
        let is_spared = spared.is_some_and(|it| it.covers(&self.cx, work.as_ref(), &arguments));
        let provided = work.filter(|it| it.provides(&self.cx, &held, &arguments));
        if provided.is_none() && (is_spared || !planned.wipes) {
            return Err(unplanned_wipe(&held));
        }
        give_up_tags(&self.cx, change).await?;
        if let Some(tags) = &want.tags_to_add {
            held.tags_to_add = Some(tags.to_vec());
        }
        let knows_members = self.join(&held).await?;
        if !knows_members && provided.is_none() && self.job.is_none() {
            self.is_turned_away = true;
            return Err(newcomers::unknown_members());
        }
        // Marking a machine broken and fixed has cleared the agent name of one that is not wiped.
        let had_agent = provided.is_none() || held.has_agent;
        let needs = match provided {
            Some(_) => None,
            None => Some(Box::pin(self.begin(&mut held, planned)).await?),
        };

        let cx = &self.cx;
        network::need(cx, want, &held).await?;
        let mut guard = machines::guard(cx, &held.machine.system_id).await?;
        if let Some(job) = &mut self.job {
            job.refresh(cx, &mut held).await.map_err(explain)?;
            match needs {
                Some(needs) => {
                    let order = Order {
                        arguments: &arguments,
                        params: &deploy_request(want),
                        group: group(want),
                        readiness: readiness(want),
                        relinks: needs.relinks,
                        rewires: needs.rewires,
                        lays_out: needs.lays_out,
                        may_link: want.network.is_none(),
                    };
                    job.prepare(cx, &held.machine, order).await?;
                }
                None => job.go_on(cx, group(want), readiness(want)).await?,
            }
        }
        let job = self.job.as_mut();
        let mut steps = Provisioning { cx, want, allocated: held, pending: None, job };
        // A name that is taken is refused here, while the host still runs.
        steps.rename_and_tag(&guard).await?;
        if let Some(needs) = needs {
            Box::pin(steps.install_anew(&mut guard, needs)).await?;
        }
        if steps.job.is_some() {
            steps.wait(had_agent).await?;
        }
        drop(guard);
        let mut held = steps.allocated;
        Box::pin(network::edit(cx, change, &mut held)).await.at(Instance::NETWORK)?;
        join_group(cx, want, &held).await?;
        let id = self.finish(&held).await?.or(provided.map(|it| it.id));
        require_addresses(want, &held.machine)?;
        note_finished(&self.cx, &id.unwrap_or_default());
        Ok(held)
    }

    /// Joins the group, and says whether all who join it in this apply are known.
    async fn join(&self, held: &AllocatedMachine) -> Result<bool> {
        let (cx, want, id) = (&self.cx, &self.change.want, &held.machine.system_id);
        let is_known = group(want).is_none()
            || newcomers::expect(cx, id)
            || group(&self.change.prior) == group(want)
            || cx.reinstalls().is_in(id, held.agent_name.as_ref(), group(want)).await?;
        join_group(cx, want, held).await.map(|()| is_known)
    }

    async fn read(&self) -> Result<AllocatedMachine> {
        let held = held::read(&self.cx, &self.change.prior, true).await?;
        let is_secure = record::secure(&self.cx, &self.change.prior).await?;
        held.filter(|_| is_secure).ok_or_else(no_longer_held)
    }

    /// Checks what can be checked, and waits until the group can spare the machine.
    async fn begin(&mut self, held: &mut AllocatedMachine, planned: Planned) -> Result<Needs> {
        let (change, is_begun) = (self.change, self.job.is_some());
        let work = (planned.relinks || self.job.as_ref().is_some_and(|it| it.relinks), is_begun);
        let spare =
            |error: Diagnostic| if is_begun { error } else { error.note("It was not released.") };
        let needs =
            Box::pin(require_feasible(&self.cx, change, held, work)).await.map_err(spare)?;
        if is_begun {
            return Ok(needs);
        }
        let (arguments, began) = (arguments(&self.cx, &change.want), Instant::now());
        let terms = (&arguments, max_unavailable(&change.want));
        let job = self.turn.begin(&self.cx, held, agent_name(&change.prior)?, terms).await;
        self.is_turned_away = job.is_err();
        let job = self.job.insert(job.map_err(explain)?);
        self.cx = self.cx.extended(began.elapsed());
        if began.elapsed() < RECENT {
            return Ok(needs);
        }
        job.refresh(&self.cx, held).await.map_err(explain)?;
        Box::pin(require_feasible(&self.cx, change, held, work)).await.map_err(spare)
    }

    /// Gives the reinstall's id, unless an earlier call has finished it.
    async fn finish(&mut self, held: &AllocatedMachine) -> Result<Option<String>> {
        let Some(job) = &mut self.job else { return Ok(None) };
        let (id, address) = (job.id.clone(), network::primary_address(held));
        job.finish(&self.cx, &held.machine, address).await.map_err(explain)?;
        note_unfinished(&self.cx);
        if let Some(job) = self.job.take() {
            job.close().await?;
        }
        Ok(Some(id))
    }
}

impl Provisioning<'_> {
    /// From the release to the start of the deployment.
    async fn install_anew(&mut self, guard: &mut MachineGuard, needs: Needs) -> Result<()> {
        let (cx, want) = (self.cx, self.want);
        let Some(job) = &mut self.job else { return Ok(()) };
        cx.progress(format!("releasing {} to reinstall it", label(&self.allocated.machine)));
        // The disks of a machine that is Allocated were erased on its way there.
        let request = match self.allocated.status {
            api::Status::Allocated => api::ReleaseParams::default(),
            _ => erase::request(cx, want.release_params.as_ref()),
        };
        job.release(cx, guard, &mut self.allocated, (request, needs.lays_out))
            .await
            .map_err(explain)?;
        if let Some(layout) =
            want.storage.as_ref().filter(|_| self.allocated.status == api::Status::Ready)
        {
            Box::pin(storage::write(cx, guard, layout)).await.at(Instance::STORAGE)?;
        }
        job.take_back(cx, &mut self.allocated).await.map_err(explain)?;
        storage::require_in_place(cx, want, &self.allocated.machine).await.at(Instance::STORAGE)?;
        if needs.rewires {
            Box::pin(network::wire(self, guard))
                .await
                .map_err(|stop| stop.at(Instance::NETWORK))?;
        }
        if needs.relinks && want.network.is_none() {
            self.relink(guard).await.map_err(|stop| stop.at(Instance::NETWORK_INTERFACES))?;
        }
        if let Some(job) = &mut self.job {
            job.pin(cx, guard, &mut self.allocated).await.map_err(explain)?;
        }
        self.save().await?;
        Ok(self.start(guard).await?)
    }

    /// Puts back the links that `network_interfaces` no longer asks for, and sets the new ones.
    async fn relink(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = guard.machine().await?;
        let wanted = wiring::wanted(self.cx, &self.want.network_interfaces, &machine).await?;
        let (kept, stale): (Vec<_>, Vec<_>) = (self.allocated.originals.interfaces.iter().cloned())
            .partition(|(id, swap)| wanted.get(id) == Some(&swap.given));
        let undone = stale.iter().filter_map(|(id, swap)| {
            let nic = machine.interface_set.iter().find(|nic| nic.id == *id)?;
            Some((nic, Wiring::of(&machine, nic).undone(swap)))
        });
        let undone = Vec::from_iter(undone);
        let outcome = allocations::apply_wirings(guard, &machine, &undone).await;
        outcome.map_err(|failure| Stop::by_cause(release::explain_wiring(failure)))?;
        self.allocated.originals.interfaces = kept;
        self.allocated.machine = guard.machine().await?;
        self.wire(guard).await
    }
}

fn no_longer_held() -> Diagnostic {
    let detail = "It was released or has changed hands. It was not reinstalled. Plan again.";
    Diagnostic::error("The machine is no longer this instance's", detail)
}

/// Fails unless the machine has each address that the plan has shown to stay.
fn require_addresses(want: &Instance, machine: &api::Machine) -> Result<()> {
    let mut lost = want.ip_addresses.known().map(|all| all.to_vec()).unwrap_or_default();
    lost.retain(|address| !machine.ip_addresses.contains(address));
    if lost.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "{} is Deployed, but without {}. It has {}. The next apply records that, and reinstalls nothing.",
        label(machine),
        lost.join(", "),
        machine.ip_addresses.join(", ")
    );
    Err(Diagnostic::error("The machine has lost an address", detail))
}
