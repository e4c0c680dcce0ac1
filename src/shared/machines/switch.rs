//! Switches a host on or off, and waits until its BMC agrees. Also says when that must not be done.

use std::time::Duration;

use super::{bmc, label};
use crate::prelude::*;
use fleet::MachineGuard;

pub const STOP_MODES: [&str; 2] = ["hard", "soft"];

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// MAAS accepts a soft stop for every driver, and all but IPMI's then cut the power.
pub fn require_stop_mode(power_type: &str, stop_mode: &str) -> Result<()> {
    if stop_mode != "soft" || power_type == "ipmi" {
        return Ok(());
    }
    let advice = format!(
        "MAAS can ask the OS to shut down only through IPMI. Its {power_type} driver would cut the \
         power. Shut the host down yourself, or set `stop_mode = \"hard\"`."
    );
    Err(Diagnostic::error("No soft stop for this power type", advice))
}

/// Why a Deployed machine, once off, would not come back as it was, if there is a reason.
pub async fn no_way_back(cx: &Context, machine: &api::Machine) -> Result<Option<&'static str>> {
    let mut links = machine.interface_set.iter().flat_map(|interface| &interface.links);
    let has_network = links.clone().any(|link| link.mode != LinkMode::LinkUp);
    let has_family = links.any(|link| link.subnet.is_some() || link.mode == LinkMode::Dhcp);
    let boot_vlan = machine.boot_interface.as_ref().and_then(|nic| nic.vlan.as_ref());
    // MAAS 3.4 takes the start of a machine without disks for a deployment to memory.
    let is_undeployable =
        machine.blockdevice_set.is_empty() && (!has_network || machine.distro_series.is_empty());
    Ok(if machine.owner.is_none() {
        Some("MAAS powers on no machine without an owner")
    } else if machine.is_ephemeral() {
        Some("it runs from memory, and MAAS would boot it afresh without its user data")
    } else if !has_family && boot_vlan.is_some_and(|vlan| vlan.dhcp_on) {
        Some("MAAS powers on a machine on one of its DHCP VLANs only if it has a link to a subnet")
    } else if is_undeployable && !cx.capabilities().has(Feature::PowerOnWithoutOs).await? {
        Some("this MAAS powers on only a machine for which it has an OS and a link on record")
    } else {
        None
    })
}

/// Asks the BMC. A BMC that cannot be reached is an error, unlike one whose driver cannot ask.
pub async fn query(cx: &Context, machine: &api::Machine) -> Result<PowerState> {
    bmc::probe(cx, machine).await.map_err(|unanswered| unanswered.about(machine))
}

pub async fn on(cx: &Context, guard: &MachineGuard, machine: &api::Machine) -> Result<()> {
    cx.progress(format!("{}: powering on", label(machine)));
    guard.writer().power_on().await?;
    wait_until(cx, machine, PowerState::On).await
}

pub async fn off(
    cx: &Context,
    guard: &MachineGuard,
    machine: &api::Machine,
    stop_mode: &str,
) -> Result<()> {
    require_stop_mode(&machine.power_type, stop_mode)?;
    cx.progress(format!("{}: powering off ({stop_mode})", label(machine)));
    guard.writer().power_off(Some(stop_mode)).await?;
    wait_until(cx, machine, PowerState::Off).await
}

async fn wait_until(cx: &Context, machine: &api::Machine, wanted: PowerState) -> Result<()> {
    let (name, mut pause) = (label(machine), FIRST_PAUSE);
    let outcome = loop {
        match query(cx, machine).await {
            // A driver that cannot ask never says anything else.
            Ok(state) if state == wanted || state == PowerState::Unknown => break Ok(state),
            Ok(_) => tokio::time::sleep(pause).await,
            Err(error) => break Err(error),
        }
        pause = (pause * 2).min(LONGEST_PAUSE);
    };
    cx.machines().forget(&machine.system_id);
    let state = outcome.map_err(|error| {
        error.note(format!("MAAS was told to power {name} {wanted}, but has not seen it {wanted}."))
    })?;
    cx.progress(format!("{name}: power is {state}"));
    Ok(())
}
