//! Holds the `network` of a new instance against MAAS and its machine, before anything is lost.
//!
//! Terraform destroys first, and gives the destroy no configuration. So only the plan can keep a
//! host from being released for a successor that cannot be built.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::{Request, SiteChange};
use layout::network::declared::{Declared, Fault, FaultKind, Match, Survey};
use layout::network::{Layout, Rewiring, Site};

use super::super::Instance;
use super::plan::warn_of_lost;
use super::{is_given, places};
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::network_layout::{Network, Prepared, refuse_clash};

const SPARED: &str = "A replacement would find that out only after its release. If this plan mends \
                      it, apply that part first, with `-target`.";

/// Refuses what would fail a replacement. Any other create finds out before it has cost anything.
pub async fn plan_create(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    if !is_given(plan) {
        return Ok(());
    }
    // The apply reports a machine that cannot be had.
    let Ok(Some(machine)) = cx.machines().get(system_id).await else { return Ok(()) };
    let is_replacement =
        cx.interfaces().held(system_id).is_some() || plan.replaces() || plan.is_successor();
    // Without a refresh, only its machine's owner gives a tainted instance away.
    if is_replacement || machine.owner.is_some() {
        check_site(cx, &places().declared(&plan.config)).await.map_err(|it| it.note(SPARED))?;
    }
    let lost = check_machine(cx, plan, &machine, is_replacement).await?;
    warn_of_lost(cx, &machine, &lost);
    Ok(())
}

/// Like [`plan_create`], while the machine is not known.
pub async fn plan_unnamed(cx: &Context, plan: &Plan<Instance>) -> Result<()> {
    // The create for a tainted instance looks like any other, but comes after its refresh.
    let may_be_tainted =
        plan.config.is_known(Instance::ALLOCATE_PARAMS) && cx.interfaces().holds_any();
    if !is_given(plan) || !(plan.is_successor() || may_be_tainted) {
        return Ok(());
    }
    check_site(cx, &places().declared(&plan.config)).await.map_err(|it| it.note(SPARED))
}

/// Refuses what no machine could be given, unless this plan changes the site so that one might.
pub(super) async fn check_site(cx: &Context, declared: &Declared) -> Result<()> {
    let verdict = |survey: Survey| match declared.check_site(&survey) {
        Err(fault) if !may_be_mended(cx, &survey.layout.site, declared, &fault) => {
            Err(places().fault(declared, fault))
        }
        _ => Ok(()),
    };
    if verdict(fleet::survey_site(cx.lists(), declared).await?).is_ok() {
        return Ok(());
    }
    // Another tool may have made the subnet earlier in this run.
    verdict(fleet::survey_site(cx.lists().fresh(), declared).await?)
}

/// Whether this plan changes the site, and every address then has a subnet.
fn may_be_mended(cx: &Context, site: &Site, declared: &Declared, fault: &Fault) -> bool {
    let changes = cx.interfaces().site_changes();
    let has_subnet = |address: &IpAddr| {
        site.subnets.values().any(|subnet| subnet.cidr.contains(address))
            || changes.iter().any(|change| match change {
                SiteChange::Subnet(cidr) => cidr.is_none_or(|it| it.contains(address)),
                SiteChange::VlanOrFabric => false,
            })
    };
    let mut addresses = declared.0.values().flat_map(|entry| &entry.addresses);
    fault.kind == FaultKind::Misplaced
        && !changes.is_empty()
        && addresses.all(|(address, _)| has_subnet(address))
}

/// Holds the network against the machine as a release leaves it. Gives the addresses that it takes.
pub(super) async fn check_machine(
    cx: &Context,
    plan: &Plan<Instance>,
    machine: &api::Machine,
    is_replacement: bool,
) -> Result<BTreeSet<IpAddr>> {
    // Commissioning finds the NICs and their traits.
    if fleet::commissioning::is_unfinished(machine) {
        return Ok(BTreeSet::new());
    }
    let declared = places().declared(&plan.config);
    let mut survey = fleet::survey(cx.lists(), machine, &declared).await?;
    let present = static_addresses(&survey.layout);
    let is_foreseen = match cx.interfaces().held(&machine.system_id) {
        Some(rewiring) => put_back(cx, &mut survey, &rewiring),
        None => machine.status == api::Status::Ready,
    };
    let picks = declared.pick(&survey.nics, &[]);
    let on_machine = |error: Diagnostic| error.note(format!("This is on {}.", label(machine)));
    if let Some(fault) = picks.faults.iter().find(|it| is_certain(&declared, it, is_foreseen)) {
        let error = on_machine(places().fault(&declared, fault.clone()));
        if is_replacement {
            return Err(error);
        }
        warn_always_if_refused::<()>(cx, Err(error));
    }
    if !is_foreseen || !picks.faults.is_empty() || !plan.config.is_known(Instance::NETWORK) {
        return Ok(BTreeSet::new());
    }
    let lost = &declared.forecast(&survey, &picks).lost & &present;
    if !is_replacement {
        return Ok(lost);
    }
    let refuse = |error| on_machine(error).note(SPARED);
    match declared.wanted(&survey, &picks) {
        Ok(wanted) => {
            let steps = cx.interfaces().plan(&survey.layout, &Request::whole(wanted));
            let steps = steps.map_err(|why| refuse(places().refusal(&declared, why)))?;
            if let Some(clash) = cx.interfaces().clash(machine, &steps).await? {
                return Err(refuse(refuse_clash(&places(), &declared, &picks, clash)));
            }
        }
        Err(fault) if may_be_mended(cx, &survey.layout.site, &declared, &fault) => {}
        Err(fault) => return Err(refuse(places().fault(&declared, fault))),
    }
    Ok(lost)
}

/// A release may give NICs other names and tags, which matters unless the result `is_foreseen`.
fn is_certain(declared: &Declared, fault: &Fault, is_foreseen: bool) -> bool {
    let is_by_hardware =
        |it: &Match| it.name.is_none() && it.tags.is_empty() && *it != Match::default();
    let entry = declared.0.get(&fault.key);
    entry.is_some_and(|it| !it.is_partial && (is_foreseen || is_by_hardware(&it.matches)))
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
    Prepared::new(cx, &places(), network.declared(), machine, &[], None).await.map(drop)
}
