//! Reads and changes a VM host, and finds out whether MAAS can use it, which no write's reply says.

use std::time::Duration;

use maas::{Named as _, PowerParameters, VmHost, VmHostParams};
use tokio::time::{Instant, sleep};

use super::Vms;
use crate::{Error, Result};

/// How long a host that does not answer is tried, since it may be starting.
const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long MAAS gets to learn a host's size before it is asked to look again.
const LEARNING_TIME: Duration = Duration::from_secs(30);
const UNDO_TIME: Duration = Duration::from_secs(150);
/// MAAS's words for a host that answers, and does not let it in. Virsh has none of its own.
const REFUSALS: [&str; 3] = ["not trusted", "authentication failed", "Invalid PEM"];

/// A VM host with its address and credentials.
#[derive(Clone)]
pub struct ConnectedHost {
    pub host: VmHost,
    /// `None` if the key is not an administrator's.
    pub connection: Option<PowerParameters>,
}

impl ConnectedHost {
    /// One of MAAS's parameters, unless it is empty.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.connection.as_ref()?.text(key).map(str::trim).filter(|text| !text.is_empty())
    }
}

impl Vms<'_> {
    pub async fn with_connection(self, host: VmHost) -> Result<ConnectedHost> {
        let connection = match self.fleet.capabilities().is_admin().await? {
            true => Some(self.fleet.client.vm_hosts().connection(host.id).await?),
            false => None,
        };
        Ok(ConnectedHost { host, connection })
    }

    /// Returns once MAAS can compose on the host, of which `host` is a recent reply.
    pub async fn wait_until_usable(self, mut host: VmHost) -> Result<VmHost> {
        if !host.was_reached() {
            host = self.reach(&host).await?;
        }
        let (hosts, mut asked, mut pause) =
            (self.fleet.client.vm_hosts(), Instant::now(), FIRST_PAUSE);
        while !host.can_compose() {
            let what = || format!("MAAS to learn the size of VM host {}", host.describe());
            self.fleet.wait(what, sleep(pause)).await?;
            pause = LONGEST_PAUSE.min(pause * 2);
            host = match hosts.find(host.id).await? {
                Some(now) if now.can_compose() || asked.elapsed() < LEARNING_TIME => now,
                _ => {
                    asked = Instant::now();
                    self.reach(&host).await?
                }
            };
        }
        Ok(host)
    }

    async fn reach(self, host: &VmHost) -> Result<VmHost> {
        // It gives up before the deadline, so that the error is MAAS's cause and not a timeout.
        let end = (Instant::now() + PATIENCE).min(self.fleet.deadline - FIRST_PAUSE);
        let mut pause = FIRST_PAUSE;
        loop {
            let reason = match self.fleet.client.vm_hosts().refresh(host.id).await {
                Err(maas::Error::VmHostFailed { reason }) => reason,
                outcome => return Ok(outcome?),
            };
            if REFUSALS.iter().any(|words| reason.contains(words)) || Instant::now() + pause > end {
                return Err(Error::VmHostUnusable { host: host.name.clone(), reason });
            }
            self.fleet.wait(|| format!("VM host {}", host.describe()), sleep(pause)).await?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Sends `params`, less the settings that the host has already. If MAAS cannot reach it with
    /// new ones, the earlier ones are put back, since its VMs' power depends on them.
    pub async fn change(self, held: &ConnectedHost, mut params: VmHostParams) -> Result<VmHost> {
        let sent = &mut params.connection.0;
        // MAAS forgets a trust password once it has used it, so by itself that changes nothing.
        let trust_password = sent.remove("password");
        sent.retain(|key, value| value.as_str() != Some(held.setting(key).unwrap_or_default()));
        let earlier = sent.keys().map(|key| (key, held.setting(key).unwrap_or_default()));
        let earlier: PowerParameters = earlier.collect();
        let reconnects = !sent.is_empty();
        if reconnects || !held.host.was_reached() {
            sent.extend(trust_password.map(|password| ("password".to_owned(), password)));
        }
        if params == VmHostParams::default() {
            return Ok(held.host.clone());
        }
        let host = self.fleet.client.vm_hosts().update(&held.host, &params).await?;
        if !reconnects {
            return Ok(host);
        }
        let reached = self.reach(&host).await;
        if reached.is_err() {
            let undo = VmHostParams { connection: earlier, ..VmHostParams::default() };
            self.fleet.detached(UNDO_TIME).client.vm_hosts().update(&host, &undo).await?;
        }
        reached
    }
}
