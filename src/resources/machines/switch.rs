//! Switches a host on or off, and waits until its BMC agrees.

use std::time::Duration;

use super::label;
use crate::fleet::MachineGuard;
use crate::prelude::*;

pub const ON: &str = "on";
pub const OFF: &str = "off";
pub const STOP_MODES: [&str; 2] = ["hard", "soft"];

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// Asks the BMC. A BMC that cannot be reached is an error, unlike one whose driver cannot ask.
pub async fn query(cx: &Context, machine: &api::Machine) -> api::Result<String> {
    match cx.maas().machines().query_power_state(&machine.system_id).await {
        Ok(state) if state == "error" => {
            Err(api::Error::BmcUnreachable { reason: "it reports a power error".to_owned() })
        }
        // The client has ridden out passing faults, so this is how MAAS reports a BMC that refuses
        // it or stays silent. A 503 can also mean that no rack controller is connected.
        Err(api::Error::Server { status, reason })
            if matches!(status, 500 | 504) || (status == 503 && is_about_power(&reason)) =>
        {
            let reason = format!("HTTP {status}, {reason}");
            Err(api::Error::BmcUnreachable { reason })
        }
        answer => answer,
    }
}

fn is_about_power(reason: &str) -> bool {
    let reason = reason.to_lowercase();
    ["power", "bmc", "ipmi", "redfish", "password"].iter().any(|word| reason.contains(word))
}

pub async fn on(cx: &Context, guard: &MachineGuard, machine: &api::Machine) -> Result<()> {
    cx.progress(format!("{}: powering on", label(machine)));
    guard.writer().power_on().await?;
    wait_until(cx, machine, ON).await
}

pub async fn off(
    cx: &Context,
    guard: &MachineGuard,
    machine: &api::Machine,
    stop_mode: &str,
) -> Result<()> {
    cx.progress(format!("{}: powering off ({stop_mode})", label(machine)));
    guard.writer().power_off(Some(stop_mode)).await?;
    wait_until(cx, machine, OFF).await
}

async fn wait_until(cx: &Context, machine: &api::Machine, wanted: &str) -> Result<()> {
    let (name, mut pause) = (label(machine), FIRST_PAUSE);
    let outcome = loop {
        match query(cx, machine).await {
            // A driver that cannot ask never says anything else.
            Ok(state) if state == wanted || state == "unknown" => break Ok(state),
            Ok(_) => tokio::time::sleep(pause).await,
            Err(error) => break Err(error),
        }
        pause = (pause * 2).min(LONGEST_PAUSE);
    };
    cx.forget_machine(&machine.system_id);
    let state = outcome.map_err(|error| {
        let sent = format!("MAAS was told to power {name} {wanted}, but has not seen it {wanted}.");
        Diagnostic::from(error).note(sent)
    })?;
    cx.progress(format!("{name}: power is {state}"));
    Ok(())
}
