//! The subnets, VLANs and ranges that a new instance will find, once the rest of the plan is applied.

use std::time::Duration;

use fleet::{ComingSite, Span};
use layout::network::declared::{Declared, Survey};
use plugin::Fate;
use tokio::time::{Instant, sleep};

use super::super::Instance;
use crate::prelude::*;

/// How long a successor waits for a change of the site that Terraform runs side by side with it.
const CHANGE_TIME: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_secs(1);

fn subnet(id: &SubnetId) -> String {
    format!("subnet {id}")
}

fn vlan(id: &VlanId) -> String {
    format!("vlan {id}")
}

fn is_deleted(cx: &Context, object: &str) -> bool {
    cx.fate(object) == Some(Fate::Deleted)
}

/// Makes the survey that of the site as the plan so far leaves it.
pub fn foresee(cx: &Context, survey: &mut Survey, declared: &Declared) {
    // An apply has made those changes by now.
    if cx.is_applying() {
        return;
    }
    let site = &mut survey.layout.site;
    site.subnets.retain(|id, _| !is_deleted(cx, &subnet(id)));
    site.vlans.retain(|id, _| !is_deleted(cx, &vlan(id)));
    survey.subnets.retain(|_, id| site.subnets.contains_key(id));
    cx.coming().site().show(survey, declared);
}

/// The dynamic ranges that the plan so far leaves.
pub fn dynamic_ranges(cx: &Context, now: &[api::IpRange]) -> Vec<Span> {
    let coming = if cx.is_applying() { ComingSite::default() } else { cx.coming().site() };
    coming.dynamic(now.iter().filter(|it| !is_deleted(cx, &things::range(it.id))))
}

/// Lets Terraform plan the subnets and VLANs that the network uses, which it may change or delete.
/// One refusal fails the plan, so only the first instance waits for each.
pub async fn let_plan(cx: &Context, declared: &Declared) -> Result<()> {
    let survey = fleet::survey_site(cx.lists(), declared).await?;
    let (site, entries) = (&survey.layout.site, || declared.0.values());
    let has_address = |cidr: &ipnet::IpNet| {
        entries().flat_map(|it| &it.addresses).any(|(address, _)| cidr.contains(address))
    };
    let subnets = site.subnets.iter().filter(|(_, it)| has_address(&it.cidr)).map(|(id, _)| id);
    let is_named = |vid| entries().any(|it| it.id.or(it.vid) == Some(vid));
    let vlans = site.vlans.iter().filter(|(_, it)| is_named(it.vid)).map(|(id, _)| vlan(id));
    let mut used = Vec::from_iter(subnets.chain(survey.subnets.values()).map(subnet).chain(vlans));
    used.retain(|object| cx.is_first_about(format!("fate of {object}")));
    cx.turns_out(|| used.iter().all(|object| cx.fate(object).is_some())).await;
    Ok(())
}

/// Waits for what the plan counted on. Without `depends_on`, nothing else puts that first. If it does
/// not come, the create says what is missing.
pub async fn await_site(cx: &Context, want: &Instance) -> Result<()> {
    let Some(declared) = want.network.as_ref().map(|it| it.declared()) else { return Ok(()) };
    let addresses = Vec::from_iter(declared.0.values().flat_map(|it| &it.addresses).map(|it| it.0));
    let end = Instant::now() + CHANGE_TIME;
    while Instant::now() < end && !cx.is_cancelled() {
        let ranges = match addresses.is_empty() {
            true => Vec::new(),
            false => dynamic_ranges(cx, &cx.network().ranges().await?),
        };
        let is_free = !ranges.iter().any(|range| addresses.iter().any(|it| range.contains(*it)));
        if is_free && declared.check_site(&fleet::survey_site(cx.lists(), &declared).await?).is_ok()
        {
            break;
        }
        cx.progress("waiting for the subnets, VLANs and ranges of its network");
        sleep(LOOK_EVERY).await;
    }
    Ok(())
}
