//! Builds the network: on an allocated machine before its deployment, or on a running host.

use fleet::allocations::{AllocatedMachine, NetworkKeys, Ownership};
use fleet::{MachineGuard, Observed, Progress, Record, Unfinished};
use layout::network::Rewiring;

use super::super::Instance;
use super::super::steps::Provisioning;
use super::super::stop::Stop;
use super::{places, remember_keys};
use crate::prelude::*;
use crate::shared::interfaces::Host;
use crate::shared::machines::{label, originals};
use crate::shared::network_layout::{Network, Prepared, need_parts};

async fn prepare(
    cx: &Context,
    network: &Network,
    allocated: &AllocatedMachine,
) -> Result<Prepared> {
    let earlier = allocated.originals.network_keys.as_ref().map_or(&[][..], |keys| &keys.pins);
    let so_far = allocated.originals.network.clone();
    Prepared::new(cx, &places(), network.declared(), &allocated.machine, earlier, so_far).await
}

/// Refuses a network that the instance's machine cannot get. It writes nothing, and says whether the
/// machine has it already.
pub async fn check_held(
    cx: &Context,
    network: &Network,
    allocated: &AllocatedMachine,
) -> Result<bool> {
    Ok(prepare(cx, network, allocated).await?.plan.steps.is_empty())
}

/// Keeps this run's destroys off what the network takes over. Says whether one came first.
pub async fn need(cx: &Context, want: &Instance, allocated: &AllocatedMachine) -> Result<bool> {
    let Some(network) = &want.network else { return Ok(false) };
    let earlier = allocated.originals.network_keys.as_ref().map_or(&[][..], |keys| &keys.pins);
    need_parts(cx, &network.declared(), &allocated.machine, earlier).await
}

fn keys(prepared: &Prepared) -> NetworkKeys {
    let gateways = prepared.declared.0.iter().filter(|(_, it)| it.default_gateway == Some(true));
    let gateways = gateways.map(|(key, _)| key.clone()).collect();
    NetworkKeys { pins: prepared.picks.pins.clone(), gateways }
}

fn explain(
    prepared: &Prepared,
    machine: &api::Machine,
    failure: fleet::Failure<Diagnostic>,
) -> Diagnostic {
    let error = places().failure(&prepared.declared, failure);
    error.note(format!("The network of {} is not as configured.", label(machine)))
}

/// For a machine that is Allocated. The allocation's record has the way back before the first write.
pub async fn wire(work: &mut Provisioning<'_>, guard: &MachineGuard) -> Result<(), Stop> {
    let Some(network) = &work.want.network else { return Ok(()) };
    work.allocated.machine = guard.machine().await?;
    let prepared = prepare(work.cx, network, &work.allocated).await.map_err(Stop::by_cause)?;
    let originals = &mut work.allocated.originals;
    // An earlier attempt may have stopped halfway.
    originals.network.iter_mut().for_each(|it| it.stopped_at(&prepared.survey.layout));
    prepared.enter(originals.network.get_or_insert_default());
    originals.network_keys = Some(keys(&prepared));
    work.save().await?;
    let ask = |now: &Observed| prepared.request(&places(), now);
    let outcome = guard.reconcile_with_gateways(&ask, &mut |_| ()).await;
    let machine = &work.allocated.machine;
    outcome.map(drop).map_err(|failure| Stop::by_cause(explain(&prepared, machine, failure)))
}

/// Takes in the edit of the running host that a killed or failed run began, if there is one. Unless
/// the instance `has_network`, that may be another resource's edit, which it leaves alone.
pub async fn take_unfinished(
    cx: &Context,
    allocated: &mut AllocatedMachine,
    has_network: bool,
) -> Result<Option<Record<Unfinished>>> {
    let own = Some(allocated.signature());
    let is_wanted = |work: &Unfinished| has_network || work.instance == own;
    let Some(record) = cx.interfaces().resume_if(&allocated.machine.system_id, is_wanted).await?
    else {
        return Ok(None);
    };
    let originals = &mut allocated.originals;
    originals.network_keys.get_or_insert_default().pins.splice(..0, record.pins.clone());
    originals.network = record.rewiring.clone().or(originals.network.take());
    let now = Observed::of_machine(&allocated.machine).layout;
    originals.network.iter_mut().for_each(|it| it.stopped_at(&now));
    originals::enter(cx, originals, &allocated.machine.system_id)?;
    Ok(Some(record))
}

/// For a machine that is past its deployment. It takes the machine's lock itself, and opens an edit
/// window if the host is running.
pub async fn edit(
    cx: &Context,
    change: &Change<Instance>,
    allocated: &mut AllocatedMachine,
) -> Result<()> {
    let (network, system_id) = (&change.want.network, allocated.machine.system_id.clone());
    if network.is_none() && allocated.originals.network_keys.is_none() {
        return Ok(());
    }
    if need(cx, &change.want, allocated).await? {
        still_there(allocated.refresh(cx).await?.then_some(()))?;
    }
    let mut record = take_unfinished(cx, allocated, true).await?;
    if let Some(network) = network {
        let prepared = prepare(cx, network, allocated).await?;
        if let Some(kind) = prepared.plan.edit_kind() {
            require_editable(&change.prior, allocated, &prepared)?;
            // A refusal must leave no record behind.
            cx.windows().is_needed(&system_id, kind).await.map_err(refused)?;
            let mut rewiring = allocated.originals.network.clone().unwrap_or_default();
            prepared.enter(&mut rewiring);
            let work = (prepared.picks.pins.clone(), Some(rewiring), Some(allocated.signature()));
            record = Some(cx.interfaces().record(&system_id, record, work).await?);
        }
        allocated.originals.network_keys = Some(keys(&prepared));
        remember_keys(cx, allocated);
        if prepared.plan.edit_kind().is_some() {
            write(cx, &prepared, allocated).await?;
        }
    }
    match record {
        Some(record) => Ok(record.finish_with_state().await?),
        None => Ok(()),
    }
}

async fn write(cx: &Context, prepared: &Prepared, allocated: &mut AllocatedMachine) -> Result<()> {
    let (host, so_far) = (Host::from(&*allocated.machine), allocated.originals.network.clone());
    let ask = |now: &Observed| prepared.request(&places(), now);
    let mut keep_ledger = |progress: Progress| {
        if let Progress::Planned(now, plan) = progress {
            let mut rewiring: Rewiring = so_far.clone().unwrap_or_default();
            prepared.enter_edit(&mut rewiring, &now.layout, &plan.result);
            allocated.originals.network = Some(rewiring);
        }
    };
    let outcome = cx.interfaces().reconcile_with_gateways(&host.node, &ask, &mut keep_ledger).await;
    originals::enter(cx, &allocated.originals, &host.node.system_id)?;
    host.warn_of_notices(cx);
    outcome.map_err(|failure| explain(prepared, &allocated.machine, failure))?;
    still_there(allocated.refresh(cx).await?.then_some(()))
}

/// Why MAAS's records of the running host cannot be changed, and the other way to get the network.
fn refused(error: fleet::Error) -> Diagnostic {
    let is_refusal = matches!(error, fleet::Error::Refused { .. });
    let error = Diagnostic::from(error).at(Instance::NETWORK);
    match is_refusal {
        true => error.note("To reinstall the machine with this network, apply with `-replace`, or change the `trigger` of `reinstall`."),
        false => error,
    }
}

fn require_editable(
    prior: &Instance,
    allocated: &AllocatedMachine,
    prepared: &Prepared,
) -> Result<()> {
    let name = label(&allocated.machine);
    if allocated.ownership != Ownership::Ours {
        let detail = format!(
            "MAAS no longer shows that this instance deployed {name}, so its network was not changed."
        );
        return Err(Diagnostic::error("The machine may no longer be this instance's", detail));
    }
    let lost = Prepared::lost(&prepared.survey.layout, &prepared.plan.result);
    let mut unshown = Vec::from_iter(lost.iter().map(ToString::to_string));
    unshown.retain(|it| prior.ip_addresses.known().is_none_or(|shown| !shown.contains(it)));
    if unshown.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "This would take {} from {name}, which the plan did not show. Nothing was changed. Plan \
         again, and add to `addresses` what is to stay.",
        unshown.join(", ")
    );
    Err(Diagnostic::error("Addresses would be lost", detail))
}
