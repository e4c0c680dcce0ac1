//! Holds the `network` of a new instance against the machine that it names, before anything is lost.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::Request;
use layout::network::declared::{Declared, Fault, FaultKind, Match, Survey};
use layout::network::{Layout, Rewiring, Site};

use super::super::Instance;
use super::places;
use super::plan::warn_of_lost;
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::network_layout::{Network, Prepared};

/// Refuses a match that fails if the machine is released first, and warns of the rest.
pub async fn plan_create(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    if !plan.config.is_set(Instance::NETWORK) || plan.config.is_unknown(Instance::NETWORK) {
        return Ok(());
    }
    // The apply reports a machine that cannot be had.
    let Ok(Some(machine)) = cx.machines().get(system_id).await else { return Ok(()) };
    // Commissioning finds the NICs and their traits.
    if fleet::commissioning::is_unfinished(&machine) {
        return Ok(());
    }
    let declared = places().declared(&plan.config);
    let mut survey = fleet::survey(cx.lists(), &machine, &declared).await?;
    let (rewiring, present) = (cx.interfaces().held(system_id), static_addresses(&survey.layout));
    let is_replacement = rewiring.is_some() || plan.replaces() || plan.is_successor();
    let is_foreseen = match rewiring {
        Some(rewiring) => put_back(cx, &mut survey, &rewiring),
        None => machine.status == api::Status::Ready,
    };
    let picks = declared.pick(&survey.nics, &[]);
    let on_machine = |error: Diagnostic| error.note(format!("This is on {}.", label(&machine)));
    if let Some(fault) = picks.faults.iter().find(|it| is_certain(&declared, it, is_foreseen)) {
        let error = on_machine(places().fault(&declared, fault.clone()));
        if is_replacement {
            return Err(error);
        }
        warn_always_if_refused::<()>(cx, Err(error));
    }
    if !is_foreseen || !picks.faults.is_empty() || !plan.config.is_known(Instance::NETWORK) {
        return Ok(());
    }
    warn_of_lost(cx, &machine, &(&declared.forecast(&survey, &picks).lost & &present));
    // Any other create finds out the rest before it has cost anything.
    if !is_replacement {
        return Ok(());
    }
    let site = &survey.layout.site;
    let refusal = match declared.wanted(&survey, &picks) {
        Ok(wanted) => {
            let steps = cx.interfaces().plan(&survey.layout, &Request::whole(wanted));
            steps.err().map(|why| places().refusal(&declared, why))
        }
        Err(fault) if fault.kind != FaultKind::Misplaced => {
            return Err(on_machine(places().fault(&declared, fault)));
        }
        Err(_) if has_subnets_coming(cx, site, &declared) => None,
        Err(fault) => Some(places().fault(&declared, fault)),
    };
    if let Some(refusal) = refusal {
        let name = label(&machine);
        cx.warn(refusal.note(format!(
            "Unless that changes first, {name} is released and then not deployed again."
        )));
    }
    Ok(())
}

/// A release may give NICs other names and tags, which matters unless the result `is_foreseen`.
fn is_certain(declared: &Declared, fault: &Fault, is_foreseen: bool) -> bool {
    let is_by_hardware =
        |it: &Match| it.name.is_none() && it.tags.is_empty() && *it != Match::default();
    let entry = declared.0.get(&fault.key);
    entry.is_some_and(|it| !it.is_partial && (is_foreseen || is_by_hardware(&it.matches)))
}

/// Whether this plan makes subnets, and with those every address has one.
pub(super) fn has_subnets_coming(cx: &Context, site: &Site, declared: &Declared) -> bool {
    let coming = cx.interfaces().coming_subnets();
    let all = || site.subnets.values().map(|subnet| &subnet.cidr).chain(&coming);
    let mut addresses = declared.0.values().flat_map(|entry| &entry.addresses);
    !coming.is_empty() && addresses.all(|(it, _)| all().any(|cidr| cidr.contains(it)))
}

fn static_addresses(layout: &Layout) -> BTreeSet<IpAddr> {
    let links = layout.links().filter(|(_, link)| link.mode == LinkMode::Static);
    links.filter_map(|(_, link)| link.address).collect()
}

/// Makes the survey that of the released machine. Says whether that could be worked out.
fn put_back(cx: &Context, survey: &mut Survey, rewiring: &Rewiring) -> bool {
    let (mut wanted, owned) = rewiring.undo(&survey.layout);
    wanted.site = survey.layout.site.clone();
    let Ok(undone) = cx.interfaces().plan(&survey.layout, &Request::parts(wanted, owned)) else {
        return false;
    };
    survey.layout = undone.result;
    survey.nics.retain_mut(|nic| {
        let Some(restored) = survey.layout.get(nic.id) else { return false };
        (nic.name, nic.mac) = (restored.name.clone(), restored.mac.clone());
        nic.tags = restored.tags.to_vec();
        true
    });
    true
}

/// For a machine that is Ready. It writes nothing.
pub async fn check(cx: &Context, network: &Network, machine: &api::Machine) -> Result<()> {
    Prepared::new(cx, &places(), network.declared(), machine, &[]).await.map(drop)
}
