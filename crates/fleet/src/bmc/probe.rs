//! Asks a BMC for the power state, and finds out why if that fails.
//!
//! MAAS logs in several times for each query, and BMCs lock an account after a few failures. So a
//! query that the BMC has failed is never repeated.

use std::time::Duration;

use tokio::time::Instant;

use maas::{PowerState, SystemId};

use super::{BmcError, Bmcs};
use crate::{Fleet, label};

const QUERY_FAILED: &str = "Failed to query node's BMC";
const EVENTS_READ: usize = 20;
const EVENT_PAUSE: Duration = Duration::from_secs(3);

/// How MAAS and its drivers say that nothing answered.
#[rustfmt::skip]
const SILENCE: [&str; 10] = [
    "access the bmc", "bmc task queue", "communication timeout", "connection refused",
    "connection timeout", "dns lookup failed", "no route to host", "timed out", "unreachable",
    "user timeout",
];
/// A message with one of these is about the login, so the BMC has answered even if it timed out.
const LOGIN: [&str; 2] = ["authenticat", "password"];

impl Bmcs<'_> {
    /// Gives `on`, `off`, or `unknown` if the driver cannot ask.
    pub async fn probe(self, machine: &maas::Machine) -> Result<PowerState, BmcError> {
        let (id, maas) = (&machine.system_id, self.fleet.maas());
        let newest = maas.events().latest(id, 1).await?.first().map(|event| event.id);
        let began = Instant::now();
        let (reply, is_cut_short) = match maas.machines().query_power_state(id).await {
            Ok(PowerState::Error) => (None, false),
            Ok(state) => return Ok(state),
            Err(maas::Error::BmcUnreachable { reason }) if reason.contains("BMC") => {
                (Some(reason), false)
            }
            Err(maas::Error::BmcUnreachable { .. }) => (None, true),
            Err(maas::Error::Server { status: 500.., reason }) => (Some(reason), false),
            Err(error) => return Err(error.into()),
        };
        // MAAS stops waiting after a minute, but its rack controller goes on and then logs the cause.
        let patience = if is_cut_short { began.elapsed() } else { Duration::ZERO };
        let logged = logged_cause(self.fleet, id, newest, patience).await?;
        let cause = match logged.or(reply) {
            Some(cause) => cause,
            None if is_cut_short => "the query timed out".to_owned(),
            None => "it reports a power error".to_owned(),
        };
        let is_silent = is_silence(&cause);
        // A driver's message can quote the URL or the command that it tried.
        let secrets = maas.machines().power_parameters(id).await?;
        let cause = secrets.redact(cause.trim().trim_end_matches('.'));
        let stopped = if is_silent { stopped_rack(self.fleet).await? } else { None };
        let machine = label(machine);
        Err(match stopped {
            Some(rack) => BmcError::RackDown { machine, cause, rack },
            None if is_silent => BmcError::Silent { machine, cause },
            None => BmcError::Unusable { machine, cause },
        })
    }
}

fn is_silence(cause: &str) -> bool {
    let cause = cause.to_lowercase();
    let says = |words: &&str| cause.contains(words);
    SILENCE.iter().any(says) && !LOGIN.iter().any(says)
}

/// Why a query failed, if an event after `newest` says so within `patience`.
async fn logged_cause(
    fleet: &Fleet,
    system_id: &SystemId,
    newest: Option<maas::EventId>,
    patience: Duration,
) -> maas::Result<Option<String>> {
    let end = Instant::now() + patience;
    loop {
        let events = fleet.maas().events().latest(system_id, EVENTS_READ).await?;
        let new = events.into_iter().filter(|it| Some(it.id) > newest && it.r#type == QUERY_FAILED);
        // One rack controller's refused login outweighs another's silence.
        let cause = new.map(|event| event.description).min_by_key(|cause| is_silence(cause));
        if cause.is_some() || Instant::now() >= end {
            return Ok(cause);
        }
        tokio::time::sleep_until(end.min(Instant::now() + EVENT_PAUSE)).await;
    }
}

/// A rack controller that is down. It may be the only one that reaches the BMC.
async fn stopped_rack(fleet: &Fleet) -> maas::Result<Option<String>> {
    let is_down =
        |it: &maas::Service| ["rackd", "agent"].contains(&&*it.name) && it.status == "dead";
    let racks = fleet.maas().rack_controllers().list().await?;
    Ok(racks.into_iter().find(|rack| rack.service_set.iter().any(is_down)).map(|it| it.hostname))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_login_is_not_silence() {
        for silent in [
            "No rack controllers can access the BMC of node node-0401",
            // From 3.5 on, when no rack controller has found a route to it.
            "Error determining BMC task queue for machine patsb4",
            "Connection timed out while performing power action.",
            "Connection was refused by other side: 111: Connection refused.",
            "No route to host: 113: No route to host.",
        ] {
            assert!(is_silence(silent), "{silent}");
        }
        for answered in [
            "Incorrect password.  Check BMC configuration and try again.",
            "Authentication timeout.  Check BMC configuration and try again.",
            "Redfish request failed with response status code: 401.",
            "Device busy while performing power action.",
            "ExitError: exit status 1",
            "Unable to connect to any rack controller; no connections available.",
        ] {
            assert!(!is_silence(answered), "{answered}");
        }
    }
}
