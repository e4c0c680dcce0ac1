//! Tells one server from another. A machine is its NICs and its BMC, so an update must never give
//! its record another server's.

use super::Machine;
use super::swaps::Swaps;
use crate::prelude::*;
use crate::shared::machines::bmc::Bmc;
use crate::shared::machines::label;
use plugin::model::{Attr as _, Key};

/// The engine's attribute, which the model does not have.
const KEEP_ON_DESTROY: Key<Machine, bool> = Key::new("keep_on_destroy");

/// The arguments that say which server is meant.
const IDENTIFYING: [Key<Machine, ()>; 9] = [
    Key::new(Machine::HOSTNAME.name()),
    Key::new(Machine::PXE_MAC_ADDRESS.name()),
    Key::new(Machine::MAC_ADDRESSES.name()),
    Key::new(Machine::KNOWN_MAC_ADDRESSES.name()),
    Key::new(Machine::REPLACED_MAC_ADDRESSES.name()),
    Key::new(Machine::POWER_TYPE.name()),
    Key::new(Machine::POWER_PARAMETERS.name()),
    Key::new(Machine::POWER_PARAMETERS_WO.name()),
    Key::new(Machine::KNOWN_BMC_ADDRESS.name()),
];

/// How a configuration compares with a record. `None` where either says nothing.
struct Likeness {
    nics: Option<bool>,
    bmc: Option<bool>,
    name: Option<bool>,
}

impl Likeness {
    fn of(want: &Machine, macs: &[String], bmc: &Bmc, hostname: Option<&str>) -> Self {
        let wanted = identifying_macs(want);
        let says_both = !wanted.is_empty() && !macs.is_empty();
        let by_address = || bmc.has_address(want.known_bmc_address.as_deref()?);
        Self {
            nics: says_both.then(|| wanted.iter().any(|mac| macs.contains(mac))),
            bmc: want.bmc().and_then(|wanted| bmc.leads_where(&wanted)).or_else(by_address),
            name: want.short_name().zip(hostname).map(|(a, b)| a.eq_ignore_ascii_case(b)),
        }
    }

    /// The name decides only where the configuration describes one of the other two.
    fn is_another(&self) -> bool {
        match (self.nics, self.bmc) {
            (Some(false), Some(false)) => true,
            (Some(false), None) | (None, Some(false)) => self.name == Some(false),
            _ => false,
        }
    }
}

pub fn identifying_macs(want: &Machine) -> Vec<String> {
    match &want.known_mac_addresses {
        Some(known) => want.pxe_mac_address.iter().chain(known).map(Mac::plain).collect(),
        None => want.macs(),
    }
}

/// Replaces the record of a server that has given way to a new one. It is an error if the new one
/// has a record already, since a replacement would delete both.
pub async fn plan(cx: &Context, plan: &mut Plan<Machine>, swaps: &Swaps) -> Result<()> {
    let is_changed = swaps.is_named
        || IDENTIFYING.iter().any(|key| plan.has(*key))
        || plan.has(Machine::POWER_PASSWORD_WO);
    let Some(prior) = plan.prior.as_ref().filter(|_| is_changed) else { return Ok(()) };
    // What is not known yet may prove the same. The apply plans again, and stops if it does not.
    let is_known = IDENTIFYING.iter().all(|key| plan.config.is_known(*key));
    let Some(want) = plan.config.known_part().filter(|_| is_known) else { return Ok(()) };
    let macs = prior.network_interfaces.known().map(Set::plain).unwrap_or_default();
    let mut held = prior.bmc().unwrap_or_default();
    let mut likeness = Likeness::of(&want, &macs, &held, prior.short_name());
    if likeness.nics == Some(true) && !swaps.is_named {
        return Ok(());
    }
    // The state lacks a BMC that is write-only, imported or set by a maas_power.
    if (likeness.bmc.is_none() || want.power_parameters_wo.is_some())
        && (want.power_type.is_some() || want.known_bmc_address.is_some())
        && let Some(machine) = cx.machines().get(&prior.id.get()?).await?
    {
        held = Bmc::cached(cx, &machine).await?;
        likeness.bmc = Likeness::of(&want, &macs, &held, None).bmc.or(likeness.bmc);
    }
    refuse_other_records(cx, prior, &want, &held, &likeness).await?;
    if swaps.is_same_server || likeness.nics == Some(true) {
        return Ok(());
    }
    let name = prior.hostname.as_deref().unwrap_or_default();
    let repair = repair_advice(prior, &want);
    if swaps.is_named && likeness.is_another() {
        let detail = format!(
            "It names a NIC of {name}, but none of its entries leads to the NIC that is now \
             configured. {repair} If it is another server, remove the entries for {name}. Nothing \
             was changed."
        );
        let error = Diagnostic::error("Invalid replaced_mac_addresses", detail);
        return Err(error.at(Machine::REPLACED_MAC_ADDRESSES));
    }
    if !likeness.is_another() {
        let is_unproven = likeness.nics == Some(false) && likeness.bmc.is_none();
        if !(is_unproven && plan.has(Machine::PXE_MAC_ADDRESS)) {
            return Ok(());
        }
        let detail = format!(
            "The configuration keeps none of the NICs of {name}, and does not show that its BMC \
             stays. If only a NIC was swapped, set `known_bmc_address`, or list a NIC that stays in \
             `mac_addresses`. {repair} If it is another server, run `terraform taint` on this \
             resource. Nothing was changed."
        );
        let error = Diagnostic::error("This may be another server", detail);
        return Err(error.at(Machine::PXE_MAC_ADDRESS));
    }
    let obstacle = if plan.config.get(KEEP_ON_DESTROY) == Some(true) && likeness.name == Some(true)
    {
        "`keep_on_destroy` would leave the old record in MAAS under that name. Rename or delete it \
         there, or first apply `keep_on_destroy = false`."
    } else if !cx.machines().has_refreshed() {
        // An apply plans again without a refresh, and that plan cannot add a replacement.
        "The plan could not show that, since it lacked these values or did not refresh. Plan again."
    } else {
        let is_running = prior.status.known().is_some_and(|status| status == "Deployed");
        if is_running && likeness.name == Some(true) {
            let detail = format!(
                "{name} gets new NICs and a new BMC, so its record is replaced, and with it an \
                 instance on it. {repair}"
            );
            cx.warn(Diagnostic::warning("A running host is taken for another server", detail));
        }
        for key in IDENTIFYING {
            if plan.has(key) {
                plan.replace(key);
            }
        }
        return Ok(());
    };
    let detail = format!(
        "The configuration of {name} now describes other hardware, which needs a new record. \
         {obstacle} {repair} Nothing was changed."
    );
    Err(Diagnostic::error("This is another server", detail))
}

fn repair_advice(prior: &Machine, want: &Machine) -> String {
    let [old, new] = [(prior, "OLD"), (want, "NEW")]
        .map(|(it, unset)| it.pxe_mac_address.as_deref().unwrap_or(unset).to_owned());
    format!(
        "If it is the same server, as after a new motherboard, set \
         `replaced_mac_addresses = {{ {old:?} = {new:?} }}`."
    )
}

/// For a configuration that swaps NICs of the record, keeps none of them, or names none.
async fn refuse_other_records(
    cx: &Context,
    prior: &Machine,
    want: &Machine,
    held: &Bmc,
    likeness: &Likeness,
) -> Result<()> {
    let id = prior.id.get()?;
    for mac in identifying_macs(want) {
        if let Some(other) = cx.tenancies().get(&mac).await?.filter(|other| other.system_id != id) {
            return Err(has_a_record(prior, &other.system_id, &mac).at(Machine::PXE_MAC_ADDRESS));
        }
    }
    if let Some(wanted) = want.bmc().filter(|_| likeness.bmc == Some(false))
        && let Some(other) = cx.bmcs().holder(&id, held, &wanted).await?
    {
        return Err(has_a_record(prior, &other, "this BMC").at(Machine::POWER_PARAMETERS));
    }
    let is_renamed = likeness.name == Some(false) && likeness.bmc != Some(true);
    if let Some(name) = want.short_name().filter(|_| is_renamed)
        && let Some(other) = cx.tenancies().get(name).await?.filter(|other| other.system_id != id)
    {
        return Err(has_a_record(prior, &other.system_id, "this hostname").at(Machine::HOSTNAME));
    }
    Ok(())
}

fn has_a_record(prior: &Machine, other: &str, mark: &str) -> Diagnostic {
    let detail = format!(
        "This resource has the record of {}, but its configuration now describes machine {other}, \
         which has {mark}. If hosts have shifted in a `count`, use `for_each`, or add `moved` blocks \
         so that each resource keeps its machine. If that machine is this very server, which has \
         enlisted itself after a repair, delete its record in MAAS. Nothing was changed.",
        prior.hostname.as_deref().unwrap_or_default(),
    );
    Diagnostic::error("This is another server", detail)
}

/// For a machine that has the configured hostname, and none of the configured NICs.
pub async fn check_namesake(cx: &Context, want: &Machine, machine: &api::Machine) -> Result<()> {
    let bmc = Bmc::cached(cx, machine).await?;
    let likeness = Likeness::of(want, &super::nics::addresses(machine), &bmc, None);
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
    let family = api::arch_family;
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
