//! Tells one server from another. A machine is its NICs and its BMC, so an update must never give
//! its record another server's.

use super::Machine;
use crate::plugin::model::Attr as _;
use crate::prelude::*;
use crate::resources::machines::bmc::Bmc;
use crate::resources::machines::label;

/// How a configuration compares with a record. `None` where either says nothing.
struct Likeness {
    nics: Option<bool>,
    bmc: Option<bool>,
    name: Option<bool>,
}

impl Likeness {
    fn of(want: &Machine, macs: &[String], bmc: Option<&Bmc>, hostname: Option<&str>) -> Self {
        let wanted = want.macs();
        let says_both = !wanted.is_empty() && !macs.is_empty();
        Self {
            nics: says_both.then(|| wanted.iter().any(|mac| macs.contains(mac))),
            bmc: want.bmc().zip(bmc).and_then(|(wanted, held)| held.leads_where(&wanted)),
            name: want.short_name().zip(hostname).map(|(a, b)| a.eq_ignore_ascii_case(b)),
        }
    }

    /// New NICs alone are a repair, and so is a new BMC address alone. The name decides only where
    /// the configuration describes one of the two.
    fn is_another(&self) -> bool {
        match (self.nics, self.bmc) {
            (Some(false), Some(false)) => true,
            (Some(false), None) | (None, Some(false)) => self.name == Some(false),
            _ => false,
        }
    }
}

fn likeness(want: &Machine, prior: &Machine) -> Likeness {
    let macs = prior.network_interfaces.known().map(Set::plain).unwrap_or_default();
    Likeness::of(want, &macs, prior.bmc().as_ref(), prior.short_name())
}

/// Replaces the record of a server that has given way to a new one. It is an error if the new one
/// has a record already, since a replacement would delete both.
pub async fn plan(cx: &Context, plan: &mut Plan<Machine>) -> Result<()> {
    let keys = (Machine::PXE_MAC_ADDRESS, Machine::MAC_ADDRESSES, Machine::POWER_PARAMETERS);
    let is_changed = plan.has(keys.0) || plan.has(keys.1) || plan.has(keys.2);
    let Some(prior) = plan.prior.as_ref().filter(|_| is_changed) else { return Ok(()) };
    let Some(want) = plan.config.known_part() else { return Ok(()) };
    let (id, mut likeness) = (prior.id.get()?, likeness(&want, prior));
    // What is not known yet may prove the same. If it does not, the apply stops.
    let is_known = plan.config.is_known(keys.0) && plan.config.is_known(keys.1);
    if !is_known || likeness.nics == Some(true) {
        return Ok(());
    }
    if prior.power_parameters.is_none()
        && plan.has(keys.2)
        && let Some(machine) = cx.machine(&id).await?
    {
        // After an import, only MAAS knows the BMC.
        let held = Bmc::shared(cx, &machine).await?;
        likeness.bmc = want.bmc().and_then(|wanted| held.leads_where(&wanted));
    }
    for mac in want.macs() {
        if let Some(other) = cx.tenancy(&mac).await?.filter(|other| other.system_id != id) {
            return Err(has_a_record(prior, &other.system_id, &mac).at(keys.0));
        }
    }
    if let Some(wanted) = want.bmc().filter(|_| likeness.bmc == Some(false)) {
        for (other, parameters) in cx.maas().machines().all_power_parameters().await? {
            let held = Bmc { parameters, ..Bmc::default() };
            if other != id && held.leads_where(&wanted) == Some(true) {
                return Err(has_a_record(prior, &other, "this BMC").at(keys.2));
            }
        }
    }
    if likeness.is_another() && plan.config.is_known(keys.2) {
        plan.replace(keys.0);
        plan.replace(keys.1);
        plan.replace(keys.2);
    }
    Ok(())
}

fn has_a_record(prior: &Machine, other: &str, mark: &str) -> Diagnostic {
    let detail = format!(
        "This resource has the record of {}, but its configuration now describes machine {other}, \
         which has {mark}. If hosts have shifted in a `count`, use `for_each`, or add `moved` blocks \
         so that each resource keeps its machine. Nothing was changed.",
        prior.hostname.as_deref().unwrap_or_default(),
    );
    Diagnostic::error("This is another server", detail)
}

/// For a machine that has the configured hostname, and none of the configured NICs.
pub async fn check_namesake(cx: &Context, want: &Machine, machine: &api::Machine) -> Result<()> {
    let bmc = Bmc::shared(cx, machine).await?;
    let likeness = Likeness::of(want, &super::nics::addresses(machine), Some(&bmc), None);
    if likeness.bmc.or(likeness.nics) != Some(false) {
        return Ok(());
    }
    let detail = format!(
        "{} has this hostname, but other NICs or another BMC, so it is not taken over. Rename or \
         delete it in MAAS, or correct the configuration. Nothing was changed.",
        label(machine)
    );
    Err(Diagnostic::error("This is another server", detail).at(Machine::HOSTNAME))
}

/// MAAS measures the family, such as `arm64`, when a machine enlists or is commissioned.
pub fn check_architecture(cx: &Context, wanted: &str, machine: &api::Machine) -> Result<()> {
    let family = |architecture: &str| architecture.split('/').next().unwrap_or_default().to_owned();
    let is_measured = machine.cpu_count > 0 || cx.own_relation() != Relation::Made;
    if !is_measured
        || machine.architecture.is_empty()
        || family(wanted) == family(&machine.architecture)
    {
        return Ok(());
    }
    let detail = format!(
        "{} is {}, not {wanted}. Correct or remove `architecture`. Nothing was changed.",
        label(machine),
        machine.architecture
    );
    Err(Diagnostic::error("The machine has another architecture", detail).at(Machine::ARCHITECTURE))
}
