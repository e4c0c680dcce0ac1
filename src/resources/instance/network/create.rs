//! Holds the `network` of a new instance against MAAS and its machine, before anything is lost.
//!
//! Terraform destroys first, and gives the destroy no configuration. So only the plan can keep a
//! host from being released for a successor that cannot be built.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::Request;
use layout::network::declared::{Declared, Fault, Match, Survey};
use layout::network::{Layout, Rewiring};

use super::super::Instance;
use super::plan::warn_of_lost;
use super::{is_given, places, site};
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::network_layout::{Network, Prepared, refuse_clash};

const SPARED: &str = "A replacement would find that out only after its release. If this configuration \
                      mends it, as with another provider alias or by freeing an address, apply that \
                      part first, with `-target`.";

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
    let may_replace = is_replacement || machine.owner.is_some();
    let declared = places().declared(&plan.config);
    if may_replace {
        site::let_plan(cx, &declared).await?;
    }
    let verdict = || async {
        if may_replace {
            check_site(cx, &declared).await.map_err(|it| it.note(SPARED))?;
        }
        Box::pin(check_machine(cx, plan, &machine, is_replacement)).await
    };
    let lost = match verdict().await {
        Ok(lost) => lost,
        Err(_) => {
            let_rest_be_planned(cx).await;
            verdict().await?
        }
    };
    warn_of_lost(cx, &machine, &lost);
    Ok(())
}

/// Without `depends_on`, what mends a fault may be planned before the instance or after it.
async fn let_rest_be_planned(cx: &Context) {
    cx.turns_out(|| false).await;
}

/// Like [`plan_create`], while the machine is not known.
pub async fn plan_unnamed(cx: &Context, plan: &Plan<Instance>) -> Result<()> {
    // The create for a tainted instance looks like any other. But it comes after a refresh, and is
    // the only plan that follows that.
    let may_replace = || {
        let is_unplanned = |id: &SystemId| cx.fate(&things::instance(id)).is_none();
        plan.is_successor()
            || plan.config.is_known(Instance::ALLOCATE_PARAMS)
                && cx.interfaces().all_held().iter().any(is_unplanned)
    };
    if !is_given(plan) || !may_replace() {
        return Ok(());
    }
    let declared = places().declared(&plan.config);
    site::let_plan(cx, &declared).await?;
    if check_site(cx, &declared).await.is_ok() {
        return Ok(());
    }
    let_rest_be_planned(cx).await;
    if !may_replace() {
        return Ok(());
    }
    check_site(cx, &declared).await.map_err(|it| it.note(SPARED))
}

/// Refuses what no machine could be given, on the site as this plan leaves it.
pub(super) async fn check_site(cx: &Context, declared: &Declared) -> Result<()> {
    let verdict = |mut survey: Survey| {
        site::foresee(cx, &mut survey, declared);
        declared.check_site(&survey).map_err(|fault| places().bare_fault(declared, fault))
    };
    if verdict(fleet::survey_site(cx.lists(), declared).await?).is_ok() {
        return Ok(());
    }
    // Another tool may have made the subnet earlier in this run.
    verdict(fleet::survey_site(cx.lists().fresh(), declared).await?)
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
    site::foresee(cx, &mut survey, &declared);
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
            let dynamic = |now: &[api::IpRange]| site::dynamic_ranges(cx, now);
            if let Some(clash) = cx.interfaces().clash_with(machine, &steps, &dynamic).await? {
                return Err(refuse(refuse_clash(&places(), &declared, &picks, clash)));
            }
        }

        Err(fault) => return Err(refuse(places().bare_fault(&declared, fault))),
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

/// Whether the machine has the network, and not from an instance whose release takes it back.
pub async fn is_built(cx: &Context, network: &Network, machine: &api::Machine) -> bool {
    cx.interfaces().held(&machine.system_id).is_none_or(|it| it.before == it.after)
        && Prepared::new(cx, &places(), network.declared(), machine, &[], None)
            .await
            .is_ok_and(|it| it.plan.steps.is_empty())
}
