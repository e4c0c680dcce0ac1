//! What a machine's configuration must satisfy, and what its plan shows.

use super::swaps::{self, Swaps};
use super::{COMMISSIONING_OWED, Machine, identity, nics, secrets};
use crate::prelude::*;
use crate::shared::foresight;
use crate::shared::interfaces::{Host, swap};
use crate::shared::machines::{
    announce_names, commissioning_warning, fqdn_in, naming, require_unlocked,
};
use fleet::EditKind;
use fleet::commissioning;
use plugin::model::Attr as _;
use plugin::{Fate, Value};

pub fn validate(config: &Draft<Machine>) -> Result<()> {
    if config.get(Machine::COMMISSION) == Some(true) && config.get(Machine::DEPLOYED) == Some(true)
    {
        let advice = "Commissioning would restart a running host. Set `commission` or `deployed`.";
        return Err(Diagnostic::error("Invalid commission", advice).at(Machine::COMMISSION));
    }
    if config.get(Machine::COMMISSION) == Some(true) && !config.is_set(Machine::POWER_TYPE) {
        let advice = "Commissioning needs `power_type`. If a maas_power sets it, set `commission` \
                      there instead.";
        return Err(Diagnostic::error("Invalid commission", advice).at(Machine::COMMISSION));
    }
    if let Some((name, domain)) = config.get(Machine::HOSTNAME).zip(config.get(Machine::DOMAIN))
        && let Some((_, rest)) = name.split_once('.')
        && rest != domain.spelling()
        && domain.spelling().parse::<DomainId>().is_err()
    {
        let advice = format!("The hostname is in {rest:?}. Give a short name, or no `domain`.");
        return Err(Diagnostic::error("Two different domains", advice).at(Machine::DOMAIN));
    }
    swaps::validate(config)?;
    secrets::validate(config)
}

pub async fn adjust(cx: &Context, plan: &mut Plan<Machine>) -> Result<()> {
    // Kept as it was, it would leave a password in the state for good.
    plan.set(Machine::POWER_PARAMETERS, Value::Null);
    swap::plan_to_keep(cx, plan.config.get(Machine::PXE_MAC_ADDRESS))
        .at(Machine::PXE_MAC_ADDRESS)?;
    if plan.prior.is_none() {
        cx.wait_for_company().await;
        adjust_create(plan);
        return check_create(cx, plan).await;
    }
    warn_of_unused(cx, plan);
    secrets::plan(cx, plan).await?;
    let swaps = Swaps::in_plan(cx, plan).await?;
    if !plan.acts() && swaps.all.is_empty() {
        return Ok(());
    }
    identity::plan(cx, plan, &swaps).await?;
    if plan.replaces() {
        // Its instance is planned later, so only the apply can tell whether it is still in use.
        return Ok(());
    }
    adjust_names(plan);
    plan_new_domain(cx, plan).await?;
    announce_new_names(cx, plan);
    swaps.plan(cx, plan).await?;
    let nic_edit = nic_edit(cx, plan, &swaps);
    let changes_nics = nic_edit.is_some();
    if changes_nics {
        plan.recompute(Machine::NETWORK_INTERFACES);
        plan.recompute(Machine::PXE_MAC_ADDRESS);
    }
    let owes_commissioning = plan.is_resumed() && cx.recall::<bool>(COMMISSIONING_OWED).is_some();
    if owes_commissioning {
        recompute_hardware(plan);
    }
    let Some(Id(id)) = plan.planned.get(Machine::ID) else { return Ok(()) };
    let hostname = plan.config.get(Machine::HOSTNAME).filter(|_| plan.has(Machine::HOSTNAME));
    let domain = plan.config.get(Machine::DOMAIN).filter(|_| plan.has(Machine::DOMAIN));
    naming::claim(cx, (&id, fleet::Namer::Record), hostname.as_deref(), domain).await?;
    // Apply reports a failed read. A plan only loses its warnings by it.
    let Ok(Some(machine)) = cx.machines().get(&id).await else { return Ok(()) };
    if let Some(wanted) =
        plan.config.get(Machine::ARCHITECTURE).filter(|_| plan.has(Machine::ARCHITECTURE))
    {
        identity::check_architecture(cx, &wanted, &machine)?;
    }
    let goes_on = plan.config.get(Machine::COMMISSION) != Some(false);
    if owes_commissioning && goes_on && commissioning::is_due(machine.status) {
        cx.warn(commissioning_warning(&machine));
    }
    if let Some(kind) = nic_edit {
        Host::from(&*machine).warn_of_window(cx, kind).await?;
    } else if changes_record(plan) {
        warn_if_refused(cx, require_unlocked(&machine));
    }
    Ok(())
}

/// Warns of a machine that will still be in use at its delete. Its interfaces then warn too.
pub async fn delete(cx: &Context, prior: &Machine) -> Result<()> {
    let id = prior.id.get()?;
    if !cx.own_relation().is_owned() {
        return Ok(());
    }
    let Ok(Some(machine)) = cx.machines().get(&id).await else { return Ok(()) };
    // A lock is left to the apply, since its resource mostly goes too.
    let verdict = prior.require_idle(&machine);
    if verdict.is_err() && foresight::stays_in_use(cx, &machine).await.is_ok_and(|it| it) {
        cx.note_fate(Fate::Kept);
        warn_always_if_refused(cx, verdict);
    }
    Ok(())
}

/// Without a connection, plans every change that only MAAS could rule out.
pub fn adjust_offline(plan: &mut Plan<Machine>) {
    plan.set(Machine::POWER_PARAMETERS, Value::Null);
    if plan.prior.is_none() {
        return adjust_create(plan);
    }
    if swaps::may_name_a_nic(plan) {
        swaps::ask_for(plan);
    }
    if secrets::are_set(&plan.config) {
        secrets::resend(plan);
    }
    adjust_names(plan);
    if plan.has(Machine::PXE_MAC_ADDRESS) || plan.has(Machine::MAC_ADDRESSES) {
        plan.recompute(Machine::NETWORK_INTERFACES);
        plan.recompute(Machine::PXE_MAC_ADDRESS);
    }
    if plan.is_resumed() {
        recompute_hardware(plan);
    }
}

/// Makes unknown what commissioning finds out.
fn recompute_hardware(plan: &mut Plan<Machine>) {
    plan.recompute(Machine::STATUS);
    plan.recompute(Machine::IP_ADDRESSES);
    plan.recompute(Machine::CPU_COUNT);
    plan.recompute(Machine::MEMORY);
    plan.recompute(Machine::NETWORK_INTERFACES);
    plan.recompute(Machine::PXE_MAC_ADDRESS);
    plan.recompute(Machine::BLOCK_DEVICES);
}

/// Refuses what MAAS would answer obscurely, or ignore. It must come before a replacement's destroy.
async fn check_create(cx: &Context, plan: &Plan<Machine>) -> Result<()> {
    let config = &plan.config;
    let is_known = config.is_known(Machine::PXE_MAC_ADDRESS)
        && config.is_known(Machine::MAC_ADDRESSES)
        && config.is_known(Machine::POWER_TYPE)
        && config.is_known(Machine::DEPLOYED);
    // A machine that is taken over by its hostname has its NICs already.
    let may_take_over =
        cx.settings().adopt_existing && config.is_set(Machine::HOSTNAME) && !plan.is_successor();
    if let Some(want) = config.known_part().filter(|_| is_known && !may_take_over) {
        want.require_nic()?;
        if cx.is_applying() {
            // The engine is about to ask for one of its names. All of them cost no more, and the
            // create that follows reports what they lead to.
            super::existing::look_for(cx, &want).await.ok();
        }
    }
    if config.get(Machine::IS_DPU) == Some(true) && !cx.capabilities().has(Feature::Dpus).await? {
        return Err(Feature::Dpus.unsupported()).at(Machine::IS_DPU);
    }
    Ok(())
}

fn adjust_create(plan: &mut Plan<Machine>) {
    plan.set(Machine::MAC_ADDRESSES, Value::Null);
    plan.set(Machine::TAGS, Value::Null);
    let config = &plan.config;
    if config.is_known(Machine::POWER_TYPE) && config.is_known(Machine::DEPLOYED) {
        let is_running = config.get(Machine::DEPLOYED) == Some(true);
        plan.set(Machine::COMMISSION, config.is_set(Machine::POWER_TYPE) && !is_running);
    }
}

fn announce_new_names(cx: &Context, plan: &Plan<Machine>) {
    let id = plan.prior.as_ref().and_then(|prior| prior.id.known());
    if let Some(id) = id.filter(|_| plan.has(Machine::HOSTNAME) || plan.has(Machine::DOMAIN)) {
        let name = plan.planned.get(Machine::HOSTNAME).map(|name| name.to_string());
        announce_names(cx, &id.0, [name, plan.planned.get(Machine::FQDN)]);
    }
}

/// Plans the FQDN as a known value where it can, so that what depends on it is not replaced.
fn adjust_names(plan: &mut Plan<Machine>) {
    if !plan.has(Machine::HOSTNAME) && !plan.has(Machine::DOMAIN) {
        return;
    }
    let fqdn = plan.planned.get(Machine::FQDN).unwrap_or_default();
    let (_, old_domain) = fqdn.split_once('.').unwrap_or_default();
    let name = plan.planned.get(Machine::HOSTNAME).map(|name| name.to_string());
    match name.as_deref().map(|name| name.split_once('.').unwrap_or((name, old_domain))) {
        Some((host, domain)) if domain == old_domain && !plan.has(Machine::DOMAIN) => {
            plan.set(Machine::FQDN, format!("{host}.{domain}"));
        }
        _ => {
            plan.recompute(Machine::FQDN);
            plan.recompute(Machine::DOMAIN);
        }
    }
}

/// Plans the FQDN that [`adjust_names`] left unknown, if the configuration names the new domain.
async fn plan_new_domain(cx: &Context, plan: &mut Plan<Machine>) -> Result<()> {
    let name =
        plan.planned.get(Machine::HOSTNAME).filter(|_| plan.planned.is_unknown(Machine::FQDN));
    let Some(name) = name.map(|it| it.to_string()) else { return Ok(()) };
    let (host, domain) = match (name.split_once('.'), plan.config.get(Machine::DOMAIN)) {
        (Some((host, domain)), _) => (host, domain.to_owned()),
        (None, Some(domain)) => (name.as_str(), domain.spelling()),
        (None, None) => return Ok(()),
    };
    if let Some(fqdn) = fqdn_in(cx, host, &domain).await? {
        plan.set(Machine::FQDN, fqdn);
    }
    Ok(())
}

/// How far the update's edit of the NICs goes, if there is one.
fn nic_edit(cx: &Context, plan: &Plan<Machine>, swaps: &Swaps) -> Option<EditKind> {
    let (prior, planned) = (plan.prior.as_ref()?, &plan.planned);
    if !plan.config.is_known(Machine::PXE_MAC_ADDRESS) || !planned.is_known(Machine::MAC_ADDRESSES)
    {
        return Some(EditKind::NeedsWindow);
    }
    let mut wanted = planned.get(Machine::MAC_ADDRESSES).map_or(Vec::new(), |macs| macs.plain());
    let boot = plan.config.get(Machine::PXE_MAC_ADDRESS).or(prior.pxe_mac_address.clone());
    wanted.extend(boot.map(|mac| mac.plain()));
    let held = prior.network_interfaces.known().map_or(&[][..], |macs| macs);
    let mut changing = nics::dropped(cx, prior.macs(), &wanted);
    changing.extend(wanted.into_iter().filter(|mac| !held.contains(mac)));
    if (plan.has(Machine::PXE_MAC_ADDRESS) || plan.has(Machine::MAC_ADDRESSES))
        && !swaps.cover(&changing)
    {
        return Some(EditKind::NeedsWindow);
    }
    (!swaps.all.is_empty()).then_some(EditKind::Direct)
}

/// Whether the update writes to the machine. Arguments that are only recorded after an import do
/// not count, since a lock does not stop those.
fn changes_record(plan: &Plan<Machine>) -> bool {
    let had_parameters = plan.prior.as_ref().is_some_and(|prior| prior.power_parameters.is_some());
    [Machine::ZONE, Machine::POOL, Machine::DESCRIPTION, Machine::MIN_HWE_KERNEL]
        .into_iter()
        .any(|key| plan.has(key))
        || plan.has(Machine::HOSTNAME)
        || plan.has(Machine::DOMAIN)
        || plan.has(Machine::ARCHITECTURE)
        || plan.has(Machine::POWER_TYPE)
        || (plan.has(Machine::POWER_PARAMETERS) && had_parameters)
}

/// Says so when an argument changes that only a create acts on.
fn warn_of_unused(cx: &Context, plan: &Plan<Machine>) {
    let Some(prior) = plan.prior.as_ref().filter(|_| !plan.is_resumed()) else { return };
    let config = &plan.config;
    // Without `commission` in the state, the machine was imported, and these are only recorded.
    let is_changed = prior.commission.is_some()
        && (config.get(Machine::COMMISSIONING_SCRIPTS) != prior.commissioning_scripts
            || config.get(Machine::TESTING_SCRIPTS) != prior.testing_scripts
            || config.get(Machine::SCRIPT_PARAMETERS) != prior.script_parameters
            || (plan.has(Machine::COMMISSION) && prior.commission == Some(false)));
    if is_changed {
        let detail = "`commission` and the scripts count only when the machine is created, so this \
                      change only goes into the state. Use the maas_commission action to \
                      commission the machine now.";
        cx.warn(Diagnostic::warning("The machine is not commissioned again", detail));
    }
}
