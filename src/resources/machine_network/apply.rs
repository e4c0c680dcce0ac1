//! Builds the network, and puts back what it replaced.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::{Handover, Observed, Progress, Record, Unfinished, label};
use layout::network::declared::Declared;
use layout::network::{Layout, Rewiring, Snapshot};

use super::held::{self, GATEWAY_KEYS, Held};
use super::{MachineNetwork, inherited, shown};
use crate::prelude::*;
use crate::shared::interfaces::Host;
use crate::shared::network_layout::{Prepared, Seen, need_parts, put_back};

pub async fn build(cx: &Context, change: &Change<MachineNetwork>) -> Result<Held> {
    let (places, system_id) = (MachineNetwork::places(), change.prior.id.get()?);
    let mut known = change.prior.pins();
    if change.is_takeover() {
        known.extend(inherited::pins(cx, &system_id));
    }
    let found = still_there(cx.machines().get(&system_id).await?)?;
    need_parts(cx, &change.want.network().declared(), &found, &known).await?;

    let resumed = cx.interfaces().resume(&system_id).await?;
    let machine = still_there(cx.machines().get(&system_id).await?)?;
    let (host, handover) = (Host::from(&*machine), cx.interfaces().handover(&system_id));
    let mut earlier = resumed.as_ref().map(|work| work.pins.clone()).unwrap_or_default();
    earlier.extend(known.into_iter().chain(handover.pins));
    let declared = declared(cx, change, &machine);
    let prepared =
        Prepared::new(cx, &places, declared, &machine, &earlier, entered(cx, &system_id)?).await?;

    let mut shown = &handover.put_back | &handover.held;
    let removes = change.want.removes.known().into_iter().flatten();
    shown.extend(removes.filter_map(|address| address.parse::<IpAddr>().ok()));
    if !change.is_takeover() {
        shown.extend(change.prior.addresses());
    }
    require_shown(&machine, &shown, &prepared.survey.layout, &prepared.plan.result)?;

    // An imported resource has no entry, and never gets one.
    let so_far = entered(cx, &system_id)?.or(change.is_takeover().then(Rewiring::default));
    let so_far = so_far.map(|it| with_unfinished(it, resumed.as_ref(), &prepared.survey.layout));
    let is_resumed = resumed.is_some();
    let record = match prepared.plan.edit_kind() {
        None => resumed,
        Some(kind) => {
            // A refusal must leave no record behind.
            cx.windows().is_needed(&system_id, kind).await?;
            let mut rewiring = so_far.clone();
            rewiring.iter_mut().for_each(|it| prepared.enter(it));
            let work = (prepared.picks.pins.clone(), rewiring, None);
            Some(cx.interfaces().record(&system_id, resumed, work).await?)
        }
    };

    let ask = |now: &Observed| {
        let request = prepared.request(&places, now)?;
        if let Ok(plan) = cx.interfaces().plan(&now.layout, &request) {
            require_shown(&machine, &shown, &now.layout, &plan.result)?;
        }
        Ok(request)
    };
    let mut has_begun = is_resumed;
    let mut keep_ledger = |progress: Progress| {
        has_begun = true;
        if let (Progress::Planned(now, plan), Some(mut rewiring)) = (progress, so_far.clone()) {
            prepared.enter_edit(&mut rewiring, &now.layout, &plan.result);
            cx.forget(&things::network(&system_id));
            cx.borrow(things::network(&system_id), rewiring.before, rewiring.after);
        }
    };
    let outcome = cx.interfaces().reconcile_with_gateways(&host.node, &ask, &mut keep_ledger).await;
    host.warn_of_notices(cx);
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(failure) => {
            if let Some(record) = record.filter(|_| !has_begun) {
                // There is nothing to finish or to put back. A record that stays does no harm.
                record.finish().await.ok();
            }
            return Err(places.failure(&prepared.declared, failure));
        }
    };
    // The network is built, and must reach the state even after Ctrl-C.
    let fleet = cx.finishing();
    let built = still_there(fleet.machines().get(&system_id).await?)?;
    let netplan = fleet.interfaces().netplan(&built).await?;
    if let Some(record) = record {
        record.finish_with_state().await?;
    }

    shown::memo(cx, &system_id).discard();
    inherited::memo(cx, &system_id).discard();

    let gateways = prepared.declared.0.iter().filter(|(_, it)| it.default_gateway == Some(true));
    if change.is_takeover() || cx.recall::<Vec<String>>(GATEWAY_KEYS).is_some() {
        cx.remember(GATEWAY_KEYS, Vec::from_iter(gateways.map(|(key, _)| key)));
    }
    let (host, boot) = (host.after(&outcome), machine.boot_interface.as_ref().map(|nic| nic.id));
    let seen = Seen::of(outcome.interfaces, outcome.gateways, boot, &prepared.picks.pins);
    Ok(Held::new(cx, host, seen, netplan))
}

/// An imported interface may have the gateway of only one of its address families, which the state
/// shows as none. That stays unless the plan shows a change.
fn declared(cx: &Context, change: &Change<MachineNetwork>, machine: &api::Machine) -> Declared {
    let mut declared = change.want.network().declared();
    if cx.holds(&things::network(&machine.system_id)) {
        return declared;
    }
    let now = Observed::of_machine(machine).layout;
    for (key, prior) in change.prior.network().declared().0 {
        let has_one = now.named(&key).is_some_and(|it| it.links.iter().any(|link| link.is_gateway));
        if let Some(entry) = declared.0.get_mut(&key).filter(|_| has_one) {
            entry.default_gateway.take_if(|is| !*is && prior.default_gateway == Some(false));
        }
    }
    declared
}

fn require_shown(
    machine: &api::Machine,
    shown: &BTreeSet<IpAddr>,
    old: &Layout,
    new: &Layout,
) -> Result<()> {
    let unshown = Vec::from_iter((&Prepared::lost(old, new) - shown).iter().map(IpAddr::to_string));
    if unshown.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "This would take {} from {}, which the plan did not show. Nothing was changed. Plan again, \
         and add to `addresses` what is to stay.",
        unshown.join(", "),
        label(machine)
    );
    Err(Diagnostic::error("Addresses would be lost", detail).at(MachineNetwork::MACHINE))
}

/// What the ledger has to put back.
fn entered(cx: &Context, system_id: &SystemId) -> Result<Option<Rewiring>> {
    let entry = cx.borrowed::<Snapshot>(&things::network(system_id))?.pop();
    Ok(entry.map(|(_, before, after)| Rewiring { before, after }))
}

/// Takes in the edit that a killed or failed run began.
fn with_unfinished(own: Rewiring, record: Option<&Record<Unfinished>>, now: &Layout) -> Rewiring {
    let Some(record) = record else { return own };
    let mut rewiring = record.rewiring.clone().unwrap_or(own);
    rewiring.stopped_at(now);
    rewiring
}

pub async fn leave(cx: &Context, prior: &MachineNetwork) -> Result<()> {
    let Some(machine) = held::machine(cx, &prior.machine).await? else { return Ok(()) };
    let system_id = &machine.system_id;
    let resumed = cx.interfaces().resume(system_id).await?;
    // Taking the lock also closes an edit window that a dead run left open.
    let guard = cx.locks().take(system_id).await?;
    let mut handover =
        Handover { pins: prior.pins(), held: prior.addresses(), ..Handover::default() };
    let rewiring = entered(cx, system_id)?.filter(|it| it.before != it.after || resumed.is_some());
    if let Some(rewiring) = rewiring
        && let Some(machine) = guard.find().await?
        && matches!(machine.status, api::Status::New | api::Status::Ready)
    {
        let now = Observed::of_machine(&machine).layout;
        let rewiring = with_unfinished(rewiring, resumed.as_ref(), &now);
        let restored = Observed::from(put_back(&guard, &rewiring).await?.interfaces).layout;
        handover.put_back = Prepared::lost(&restored, &now);
        let is_back = |address: &IpAddr| restored.links().any(|it| it.1.address == Some(*address));
        for address in rewiring.removed_addresses().iter().filter(|it| !is_back(it)) {
            let detail = format!(
                "{} had {address} before this resource. That address or its subnet has since been \
                 given to something else, or removed.",
                label(&machine)
            );
            cx.warn(Diagnostic::warning("An address was not put back", detail));
        }
    }
    cx.interfaces().hand_over(system_id, handover);
    inherited::memo(cx, system_id).discard();
    match resumed {
        Some(record) => Ok(record.finish().await?),
        None => Ok(()),
    }
}
