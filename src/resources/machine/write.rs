//! Creates and updates a machine, with at most one of MAAS's costly machine writes.

use std::sync::Arc;

use super::swaps::Swaps;
use super::{COMMISSIONING_OWED, Machine, ObservedMachine, identity, nics, observed};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use crate::shared::machines::{guard, label, require_unlocked};
use crate::shared::tags;
use fleet::bmc::Stage;
use fleet::commissioning;
use fleet::{MachineGuard, Node};
use maas::Status;
use plugin::model::{Attr as _, Key};

const USUAL_ARCHITECTURE: &str = "amd64/generic";

pub async fn create(cx: &Context, want: &Machine) -> Result<ObservedMachine> {
    let (macs, bmc) = (want.macs(), want.bmc());
    want.require_nic()?;
    if let Some(bmc) = &bmc {
        let name = want.short_name().or(macs.first().map(String::as_str));
        let name = name.unwrap_or("a new machine");
        cx.bmcs().claim(name, &Bmc::default(), bmc).await.at(Machine::POWER_PARAMETERS)?;
    }
    let mut params = api::MachineParams {
        mac_addresses: Some(macs.clone()).filter(|macs| !macs.is_empty()),
        deployed: want.deployed.filter(|is_set| *is_set),
        is_dpu: want.is_dpu.filter(|is_set| *is_set),
        architecture: Some(want.architecture.as_deref().unwrap_or(USUAL_ARCHITECTURE).to_owned()),
        ..want.params(&api::Machine::default(), |_| true)
    };
    if let Some(bmc) = &bmc {
        params = bmc.add_to(params);
    }
    if want.commissions() || !want.tag_names().is_empty() {
        cx.begin_steps().await?;
    }
    let created = cx.maas().machines().create(&params).await;
    let mut machine = cx.machines().remember(created?);
    Machine::checkpoint(cx, &shown(want, machine.clone()));
    macs.iter().for_each(|mac| cx.enter(things::nic(mac), Relation::Made));
    cx.remember(COMMISSIONING_OWED, want.commissions().then_some(true));
    if want.deployed == Some(true) && machine.status != Status::Deployed {
        let detail = format!(
            "MAAS made {} {}. Only an administrator's API key can register a running host.",
            label(&machine),
            machine.status
        );
        return Err(Diagnostic::error("MAAS ignored deployed", detail).at(Machine::DEPLOYED));
    }
    // A create replaces a hostname that looks like an IP address, and defaults an empty kernel.
    let rest = want.params(&machine, |_| true);
    if rest != api::MachineParams::default() {
        machine = guard(cx, &machine.system_id).await?.update(&rest).await?;
    }
    if let Some(bmc) = &bmc {
        Bmc::cached(cx, &machine).await?.confirm(bmc).at(Machine::POWER_PARAMETERS)?;
    }
    finish(cx, want, machine, &[]).await
}

pub async fn update(cx: &Context, change: &Change<Machine>) -> Result<ObservedMachine> {
    if change.is_takeover() && cx.own_relation() == Relation::Made {
        let machine = still_there(cx.machines().get(&change.prior.id.get()?).await?)?;
        if machine.owner.is_some()
            && !commissioning::is_unfinished(&machine)
            && change.want.deployed != Some(true)
        {
            let detail = format!(
                "A killed run began to register {}, but it is {} by now. Nothing was changed. If it is \
             this resource's, import it:\n\n{}",
                label(&machine),
                machine.status,
                plugin::import_block("maas_machine", &machine.system_id),
            );
            return Err(Diagnostic::error("The object already exists", detail));
        }
        // A killed run registered it, with these NICs.
        change.want.macs().iter().for_each(|mac| cx.enter(things::nic(mac), Relation::Made));
        cx.remember(COMMISSIONING_OWED, change.want.commissions().then_some(true));
    }
    let outcome = try_update(cx, change).await;
    match outcome {
        // Saved as unfinished, a machine that was taken over is resumed like one that was made.
        Err(_) if change.is_takeover() && cx.is_cancelled() && is_owed(cx) => {
            let now = cx.detached(std::time::Duration::from_secs(10));
            let Ok(Some(machine)) = now.machines().get(&change.prior.id.get()?).await else {
                return outcome;
            };
            cx.set_pending("The create was interrupted.");
            Ok(shown(&change.want, machine))
        }
        outcome => outcome,
    }
}

async fn try_update(cx: &Context, change: &Change<Machine>) -> Result<ObservedMachine> {
    let Change { prior, want, .. } = change;
    let id = prior.id.get()?;
    if let Some(wanted) = want.architecture.as_ref().filter(|_| change.has(Machine::ARCHITECTURE)) {
        identity::check_architecture(cx, wanted, &*still_there(cx.machines().get(&id).await?)?)?;
    }
    let may_move = change.has(Machine::POWER_TYPE)
        || change.has(Machine::POWER_PARAMETERS)
        || change.has(Machine::POWER_PASSWORD_WO)
        || change.is_takeover();
    if let Some(wanted) = want.bmc().filter(|_| may_move) {
        let held = Bmc::cached(cx, &*still_there(cx.machines().get(&id).await?)?).await?;
        cx.bmcs().claim(&id, &held, &wanted).await.at(Machine::POWER_PARAMETERS)?;
    }
    let mut swaps = Swaps::default();
    if change.has(Machine::REPLACED_MAC_ADDRESSES) {
        let node = still_there(cx.machines().node(&id).await?)?;
        swaps = Swaps::between(cx, prior, want, &cx.machines().interfaces(&node).await?);
        swaps.apply(cx, &node).await.map_err(|error| {
            match change.has(Machine::PXE_MAC_ADDRESS) {
                true => error.at(Machine::PXE_MAC_ADDRESS),
                false => error,
            }
        })?;
    }
    if change.has(Machine::PXE_MAC_ADDRESS) || change.has(Machine::MAC_ADDRESSES) {
        // First, since most power types need a NIC, and a refusal must come before any write.
        let mut kept = want.macs();
        kept.extend(
            prior.pxe_mac_address.iter().filter(|_| want.pxe_mac_address.is_none()).map(Mac::plain),
        );
        kept.extend(
            prior
                .mac_addresses
                .iter()
                .filter(|_| want.mac_addresses.is_none())
                .flat_map(Set::plain),
        );
        let node = still_there(cx.machines().node(&id).await?)?;
        // Under `ignore_changes`, `mac_addresses` still has the old ones.
        let wanted = Vec::from_iter(want.macs().into_iter().filter(|mac| !swaps.retires(mac)));
        nics::converge(cx, &node, &wanted, &nics::dropped(cx, prior.macs(), &kept)).await.map_err(
            |error| match change.has(Machine::MAC_ADDRESSES) {
                true => error.at(Machine::MAC_ADDRESSES),
                false => error.at(Machine::PXE_MAC_ADDRESS),
            },
        )?;
    }
    let mut guard = guard(cx, &id).await?;
    bmc::undo_trials(cx, &guard).await?;
    let mut machine = guard.machine().await?;
    let params = want.params(&machine, |name| change.has(Key::<_, ()>::new(name)));
    if let Some((held, wanted)) = power_change(cx, &guard, &machine, change).await? {
        let written = cx.bmcs().write(&mut guard, &machine, (&held, &wanted), params).await;
        let (updated, held) = written.map_err(|error| match error.stage {
            Stage::Unconfirmed => bmc::explain(error).at_first_of(["power_parameters"]),
            _ => bmc::explain(error),
        })?;
        observed::remember_configured(cx, want, &held);
        machine = updated;
    } else if params != api::MachineParams::default() {
        require_unlocked(&machine)?;
        machine = guard.update(&params).await?;
    }
    drop(guard);
    let untagged = if change.has(Machine::TAGS) { prior.tag_names() } else { Vec::new() };
    finish(cx, want, machine, &untagged).await
}

/// The power settings that MAAS holds and those to send, if the update is to send any.
async fn power_change(
    cx: &Context,
    guard: &MachineGuard,
    machine: &api::Machine,
    change: &Change<Machine>,
) -> Result<Option<(Bmc, Bmc)>> {
    let overrides_account = change.has(Machine::POWER_TYPE)
        || change.has(Machine::POWER_PARAMETERS)
        || change.has(Machine::POWER_PASSWORD_WO_VERSION)
        || change.is_takeover();
    let is_due = overrides_account || change.has(Machine::POWER_PASSWORD_WO);
    let Some(wanted) = change.want.bmc().filter(|_| is_due) else { return Ok(None) };
    let held = Bmc::held(guard, machine).await?;
    if held.lacks(&wanted).is_empty() {
        if change.want.power_password_wo.is_some() {
            observed::remember_configured(cx, &change.want, &held);
        }
        return Ok(None);
    }
    let is_kept = !overrides_account && observed::is_rewritten(cx, &change.prior, &held);
    Ok((!is_kept).then_some((held, wanted)))
}

fn is_owed(cx: &Context) -> bool {
    cx.recall::<bool>(COMMISSIONING_OWED).is_some()
}

/// Tags the machine, takes off those of `old_tags` that are no longer wanted, and commissions it
/// if that is owed.
async fn finish(
    cx: &Context,
    want: &Machine,
    mut machine: Arc<api::Machine>,
    old_tags: &[String],
) -> Result<ObservedMachine> {
    let (id, wanted) = (machine.system_id.clone(), want.tag_names());
    cx.need(wanted.iter().flat_map(|name| tags::things_of(name, &id))).await?;
    for name in wanted.iter().filter(|name| !machine.tag_names.contains(name)) {
        cx.tags().add(&id, name, "").await.at(Machine::TAGS)?;
        cx.enter(things::machine_tag(name, &id), Relation::Made);
    }
    for name in old_tags.iter().filter(|name| !wanted.contains(name)) {
        for thing in cx.give_up([things::machine_tag(name, &id)]).await? {
            cx.tags().remove(&id, name).await.at(Machine::TAGS)?;
            cx.forget(&thing);
            crate::shared::tags::untagged(cx, name, std::slice::from_ref(&id)).await?;
        }
    }
    if is_owed(cx) && want.commissions() {
        commission(cx, want, &id).await?;
    }
    cx.remember(COMMISSIONING_OWED, None::<bool>);
    machine = cx.machines().get(&id).await?.unwrap_or(machine);
    Ok(shown(want, machine))
}

async fn commission(cx: &Context, want: &Machine, system_id: &SystemId) -> Result<()> {
    let params = api::CommissionParams {
        skip_bmc_config: want.skip_bmc_config,
        commissioning_scripts: want.commissioning_scripts.clone(),
        testing_scripts: want.testing_scripts.clone(),
        script_parameters: want.script_parameters.clone(),
        ..Default::default()
    };
    let guard = guard(cx, system_id).await?;
    let machine = cx.commissioning().complete(&guard, params, &|step| cx.progress(step)).await?;
    drop(guard);
    let held = Bmc::cached(cx, &machine).await?;
    if want.bmc().is_some_and(|bmc| !held.lacks(&bmc).is_empty()) {
        observed::remember_rewritten(cx, &held);
    }
    let (wanted, found) = (want.macs(), nics::addresses(&machine));
    if let Some(mac) = wanted.iter().find(|mac| !found.contains(mac)) {
        let detail = format!(
            "Commissioning found no NIC {mac} in {}. MAAS has it again, as configured, but check \
             the address.",
            label(&machine)
        );
        cx.warn(Diagnostic::warning("A configured NIC was not found", detail));
        nics::converge(cx, &Node::from(&*machine), &wanted, &[]).await?;
    }
    Ok(())
}

fn shown(want: &Machine, machine: Arc<api::Machine>) -> ObservedMachine {
    let mut observed = ObservedMachine::against(want, machine, false);
    observed.commission = Some(want.commissions());
    observed
}
