//! Plans a change of `network` on a machine that the instance keeps.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::{Aspect, EditKind, Manager, Request};
use layout::network::declared::{Declared, FaultKind, Forecast, Pin};

use super::super::Instance;
use super::create::{check_machine, check_site};
use super::{is_given, places, recall_keys};
use crate::prelude::*;
use crate::shared::interfaces::window_warning;
use crate::shared::machines::label;
use crate::shared::managers;

/// Refuses a plan in which another resource manages the machine's network too.
pub fn claim(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    if !is_given(plan) {
        return Ok(());
    }
    managers::claim(cx, system_id, Aspect::Network, Manager::Whole).at(Instance::NETWORK)
}

fn may_write(plan: &Plan<Instance>) -> bool {
    plan.has(Instance::NETWORK) || (plan.is_resumed() && plan.config.is_set(Instance::NETWORK))
}

pub fn adjust_offline(plan: &mut Plan<Instance>) {
    if may_write(plan) {
        plan.recompute(Instance::IP_ADDRESS);
        plan.recompute(Instance::IP_ADDRESSES);
    }
}

pub async fn adjust(cx: &Context, plan: &mut Plan<Instance>, prior: &Instance) -> Result<()> {
    if !may_write(plan) {
        return Ok(());
    }
    let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(()) };
    let unfinished = cx.interfaces().unfinished(&machine.system_id).await?;
    let mut earlier = unfinished.map(|work| work.pins).unwrap_or_default();
    earlier.extend(recall_keys(cx).unwrap_or_default().pins);
    let declared = places().declared(&plan.config);
    if !plan.config.is_known(Instance::NETWORK) {
        adjust_offline(plan);
    } else {
        // The apply plans again, and must give the same values after its own writes.
        let as_planned = cx.interfaces().as_planned(&machine);
        let survey = fleet::survey(cx.lists(), &as_planned, &declared).await?;
        let forecast = declared.forecast(&survey, &declared.pick(&survey.nics, &earlier));
        warn_of_loss(cx, prior, &machine, &forecast);
        recompute_addresses(plan, prior, &forecast);
    }
    // A deployment that is to come needs no edit window.
    if matches!(machine.status, api::Status::Allocated | api::Status::Deploying)
        || cx.reinstalls().planned(&machine.system_id).is_some_and(|it| it.wipes)
    {
        return Ok(());
    }
    preview(cx, plan, &machine, &declared, &earlier).await
}

/// Keeps each value that is sure to stay, since an unknown one would replace what depends on it.
fn recompute_addresses(plan: &mut Plan<Instance>, prior: &Instance, forecast: &Forecast) {
    let held = prior.ip_addresses.known().map_or(&[][..], |all| all);
    let is_held = |all: &BTreeSet<IpAddr>| all.iter().all(|it| held.contains(&it.to_string()));
    let all_stay = forecast.lost.is_empty()
        && forecast.interfaces.values().all(|it| it.addresses.as_ref().is_some_and(is_held));
    let primary_stays = match forecast.primary_address {
        Some(Some(address)) => prior.ip_address.known() == Some(&address.to_string()),
        Some(None) => all_stay,
        None => false,
    };
    if !all_stay {
        plan.recompute(Instance::IP_ADDRESSES);
    }
    if !primary_stays {
        plan.recompute(Instance::IP_ADDRESS);
    }
}

/// Names the addresses that go although the plan shows no entry of `addresses` going.
fn warn_of_loss(cx: &Context, prior: &Instance, machine: &api::Machine, forecast: &Forecast) {
    let entries = prior.network.iter().flat_map(|network| network.declared().0.into_values());
    let shown = BTreeSet::from_iter(entries.flat_map(|it| it.addresses).map(|(it, _)| it));
    warn_of_lost(cx, machine, &(&forecast.lost - &shown));
}

pub(super) fn warn_of_lost(cx: &Context, machine: &api::Machine, lost: &BTreeSet<IpAddr>) {
    let lost = Vec::from_iter(lost.iter().map(ToString::to_string));
    if !lost.is_empty() {
        let detail = format!(
            "This network takes {} from {}. Add to `addresses` what is to stay.",
            lost.join(", "),
            label(machine)
        );
        cx.warn(Diagnostic::warning("The machine loses addresses", detail).at(Instance::NETWORK));
    }
}

/// Warns of the edit window or its refusal, and of what a reinstall could not build either. Terraform
/// does not say whether it replaces the instance, so none of that can be an error.
async fn preview(
    cx: &Context,
    plan: &Plan<Instance>,
    machine: &api::Machine,
    declared: &Declared,
    earlier: &[Pin],
) -> Result<()> {
    let survey = fleet::survey(cx.lists(), machine, declared).await?;
    let wanted = declared.wanted_in_place(&survey, &declared.pick(&survey.nics, earlier));
    let kind = match wanted.map(|it| cx.interfaces().plan(&survey.layout, &Request::whole(it))) {
        _ if !plan.config.is_known(Instance::NETWORK) => Some(EditKind::NeedsWindow),
        Ok(Ok(steps)) => steps.edit_kind(),
        refused => {
            let anew = async {
                check_site(cx, declared).await?;
                Box::pin(check_machine(cx, plan, machine, true)).await
            };
            let may_work = warn_always_if_refused(cx, anew.await).is_some();
            // That is a subnet or a VLAN that this very plan makes.
            let is_early = refused.is_err_and(|fault| fault.kind == FaultKind::Misplaced);
            (may_work && is_early).then_some(EditKind::NeedsWindow)
        }
    };
    let Some(kind) = kind else { return Ok(()) };
    match cx.windows().is_needed(&machine.system_id, kind).await {
        Ok(true) => cx.warn(window_warning(&machine.hostname)),
        // A network that is not known yet may turn out to need no edit.
        Err(refusal @ fleet::Error::Refused { .. })
            if plan.config.is_known(Instance::NETWORK) && !cx.is_applying() =>
        {
            let outlook = "The apply fails if the plan updates this instance in place. If it replaces \
                           the instance, as with `-replace`, this does not matter.";
            cx.warn(Diagnostic::from(refusal).note(outlook).at(Instance::NETWORK));
        }
        _ => {}
    }
    Ok(())
}
