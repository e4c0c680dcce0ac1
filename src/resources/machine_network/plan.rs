//! Plans the computed attributes, and warns of what the apply would meet.
//!
//! The apply plans again, and Terraform stops it if a value that was known has changed. So values
//! come from the machine as it was before the run wrote to it, and `removes` is never unknown.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::{Aspect, EditKind, Hardware, Manager, Request};
use layout::network::declared::{Declared, FaultKind, Forecast, Pin};

use super::shown::{Shown, memo};
use super::{MachineNetwork, held, inherited};
use crate::prelude::*;
use crate::shared::interfaces::Host;
use crate::shared::managers::manage;
use crate::shared::network_layout::Built;
use crate::shared::pins::{listed, pin};

type Planned = Plan<MachineNetwork>;

pub async fn adjust(cx: &Context, plan: &mut Planned) -> Result<()> {
    if cx.is_applying() {
        cx.wait_for_company().await;
    }
    let name = plan.planned.get(MachineNetwork::MACHINE);
    if !plan.is_successor() {
        manage(cx, name.clone(), Aspect::Network, Manager::Whole).await?;
    }
    if let Some(prior) = &plan.prior {
        cx.interfaces().note_pins(&prior.id.get()?, prior.pins());
    }
    if let Some(prior) = plan.prior.as_ref().filter(|_| name.is_none()) {
        memo(cx, &prior.id.get()?).write(&Shown::OnlyTheDestroy);
    }
    if !plan.acts() || plan.replaces() {
        return Ok(());
    }
    plan.recompute(MachineNetwork::NETPLAN);
    pin(cx, plan, ("interfaces", MachineNetwork::MACHINE), nics).await?;
    let machine = match name {
        Some(name) => held::machine(cx, &name).await?,
        None => None,
    };
    let Some(machine) = machine else {
        without_machine(plan);
        return Ok(());
    };
    if plan.prior.is_none() {
        // An unknown id would replace an instance that refers to it.
        plan.set(MachineNetwork::ID, Id(machine.system_id.clone()));
    }
    let unfinished = cx.interfaces().unfinished(&machine.system_id).await?;
    let mut earlier = unfinished.map(|work| work.pins).unwrap_or_default();
    let pins = match &plan.prior {
        Some(prior) => prior.pins(),
        None => inherited::pins(cx, &machine.system_id),
    };
    earlier.extend(pins.clone());

    let declared = MachineNetwork::places().declared(&plan.config);
    let survey =
        fleet::survey(cx.lists(), &cx.interfaces().as_planned(&machine), &declared).await?;
    let picks = declared.pick(&survey.nics, &earlier);
    let forecast = declared.forecast(&survey, &picks);
    let removes = removes(cx, plan, &machine, &forecast);
    // Values that are not known yet may leave nothing to update, and the state then stays as it is.
    if plan.prior.is_none() || !removes.is_empty() {
        plan.set(MachineNetwork::REMOVES, removes);
    }
    computed(plan, forecast);
    if plan.prior.is_none() && MachineNetwork::places().is_known(&plan.config) {
        inherited::promise(plan, &declared, &picks, &pins);
    }
    preview(cx, plan, &machine, &declared, &earlier).await
}

/// The addresses that go, and that the plan does not show otherwise.
fn removes(
    cx: &Context,
    plan: &Planned,
    machine: &api::Machine,
    forecast: &Forecast,
) -> Vec<String> {
    let memo = memo(cx, &machine.system_id);
    let last = memo.read::<Shown>();
    let shown = match (&plan.prior, &last) {
        (Some(prior), _) => prior.addresses(),
        (None, Some(Shown::OnlyTheDestroy)) => cx.interfaces().handover(&machine.system_id).held,
        (None, _) => BTreeSet::new(),
    };
    let lost = &forecast.lost - &shown;
    let removes = Vec::from_iter(lost.iter().map(ToString::to_string));
    let (name, list) = (&machine.hostname, removes.join(", "));
    let cause = match last {
        _ if lost.is_empty() => None,
        _ if cx.interfaces().is_taken_over(&machine.system_id) => Some(format!(
            "This apply has taken {name} over, so its plan may not have shown that the machine loses \
             {list}."
        )),
        Some(Shown::Removes(earlier)) if !lost.is_subset(&earlier) => {
            Some(format!("{name} loses {list}, which is more than the last plan showed."))
        }
        _ => None,
    };
    if let Some(cause) = cause {
        let detail = format!("{cause} If Terraform stops at `removes`, plan again.");
        cx.warn(Diagnostic::warning("The machine has other addresses", detail));
    }
    memo.write(&Shown::Removes(lost));
    removes
}

/// For a plan that cannot see the machine.
pub fn without_machine(plan: &mut Planned) {
    if plan.prior.is_none() {
        plan.set(MachineNetwork::REMOVES, Vec::<String>::new());
    }
    if plan.acts() {
        plan.recompute(MachineNetwork::NETPLAN);
        plan.recompute(MachineNetwork::INTERFACES);
        plan.recompute(MachineNetwork::IP_ADDRESS);
    }
}

/// The NIC behind each name, which is what the matches of a saved plan were resolved against.
fn nics(hardware: &Hardware) -> Option<String> {
    let nics = hardware.interfaces.iter().filter(|(_, mark)| api::parse_mac(mark).is_some());
    Some(listed(nics.map(|(name, mac)| format!("{name} = {mac}"))))
}

impl MachineNetwork {
    /// The addresses in the state, whose loss a plan shows as a change.
    pub(super) fn addresses(&self) -> BTreeSet<IpAddr> {
        let all = self.interfaces.known().into_iter().flat_map(|all| all.values());
        all.flat_map(|built| &built.addresses).filter_map(|it| it.parse().ok()).collect()
    }
}

/// Keeps each value of `interfaces` and `ip_address` that is sure to stay.
fn computed(plan: &mut Planned, forecast: Forecast) {
    if !MachineNetwork::places().has_known_keys(&plan.config) {
        plan.recompute(MachineNetwork::INTERFACES);
        plan.recompute(MachineNetwork::IP_ADDRESS);
        return;
    }
    plan.set_keys(MachineNetwork::INTERFACES, forecast.interfaces.keys().cloned());
    for (key, outlook) in forecast.interfaces {
        let place = || MachineNetwork::INTERFACES.key(&key);
        let Some(prior) = plan.planned.get(place()) else { continue };
        if outlook.id != Some(prior.id.0) {
            plan.recompute(place().field(Built::ID));
        }
        if outlook.mac != Some(prior.mac_address) {
            plan.recompute(place().field(Built::MAC_ADDRESS));
        }
        if outlook.vlan.map(|vlan| vlan.map_or(0, Into::into)) != Some(prior.vlan) {
            plan.recompute(place().field(Built::VLAN));
        }
        let addresses = outlook.addresses.map(|all| all.iter().map(ToString::to_string).collect());
        if addresses != Some(prior.addresses) {
            plan.recompute(place().field(Built::ADDRESSES));
        }
    }
    let primary = forecast.primary_address.map(|it| it.map(|address| address.to_string()));
    if primary != Some(plan.planned.get(MachineNetwork::IP_ADDRESS)) {
        plan.recompute(MachineNetwork::IP_ADDRESS);
    }
}

/// Warns of the edit window, and of a refusal that no other resource is likely to lift.
async fn preview(
    cx: &Context,
    plan: &Planned,
    machine: &api::Machine,
    declared: &Declared,
    earlier: &[Pin],
) -> Result<()> {
    let (places, host) = (MachineNetwork::places(), Host::from(machine));
    let survey = fleet::survey(cx.lists(), machine, declared).await?;
    // Commissioning finds the NICs and their traits.
    let has_all_nics = !matches!(machine.status, api::Status::New | api::Status::Commissioning);
    let wanted = declared.wanted_in_place(&survey, &declared.pick(&survey.nics, earlier));
    let verdict = match wanted {
        _ if !places.is_known(&plan.config) => Ok(Some(EditKind::NeedsWindow)),
        Ok(wanted) => match cx.interfaces().plan(&survey.layout, &Request::whole(wanted)) {
            Ok(steps) => Ok(steps.edit_kind()),
            Err(why) => Err(places.refusal(declared, why)),
        },
        Err(fault) => match fault.kind {
            // Mostly a subnet or a VLAN that this very plan makes.
            FaultKind::Misplaced => Ok(Some(EditKind::NeedsWindow)),
            FaultKind::Unmatched if !has_all_nics => Ok(Some(EditKind::NeedsWindow)),
            _ => Err(places.fault(declared, fault)),
        },
    };
    // The destroy before a successor's create changes what that meets.
    let verdict = verdict.or_else(|error| if plan.is_successor() { Ok(None) } else { Err(error) });
    match warn_always_if_refused(cx, verdict).flatten() {
        Some(kind) => host.warn_of_window(cx, kind).await,
        None => Ok(()),
    }
}
