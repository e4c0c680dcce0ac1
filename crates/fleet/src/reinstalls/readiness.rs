//! When a reinstalled host counts as up again.

use std::time::Duration;

use maas::Machine;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::{ENDLESS, ReinstallError};
use crate::{Fleet, Result, label};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const BETWEEN_TRIES: Duration = Duration::from_secs(1);

/// A stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Readiness {
    pub port: Option<u16>,
    pub host: Option<String>,
    /// The machine's own address, in place of `host`.
    pub address: Option<String>,
    pub pause: Duration,
}

impl Readiness {
    /// Waits for the port within the time limit, and then for the pause outside it.
    pub(super) async fn wait(
        &self,
        fleet: &Fleet,
        machine: &Machine,
    ) -> Result<(), ReinstallError> {
        if let Some(port) = self.port {
            self.wait_for_port(fleet, machine, port).await?;
        }
        Ok(fleet.at_least(ENDLESS).wait(String::new, sleep(self.pause)).await?)
    }

    async fn wait_for_port(
        &self,
        fleet: &Fleet,
        machine: &Machine,
        port: u16,
    ) -> Result<(), ReinstallError> {
        let own = self.address.as_ref().filter(|it| machine.ip_addresses.contains(it));
        let host = self.host.as_ref().or(own).or(machine.ip_addresses.first());
        let host = host.unwrap_or(&machine.fqdn).as_str();
        let (target, mut cause) = (format!("{host}, port {port}"), "no answer".to_owned());
        tracing::info!("waiting for {} to accept a connection on {target}", label(machine));
        let tries = async {
            loop {
                match timeout(CONNECT_TIME, TcpStream::connect((host, port))).await {
                    Ok(Ok(_)) => return,
                    Ok(Err(error)) => cause = error.to_string(),
                    Err(_) => cause = "no answer".to_owned(),
                }
                sleep(BETWEEN_TRIES).await;
            }
        };
        match fleet.wait(String::new, tries).await {
            Err(error) if error.is_timed_out() => {
                Err(ReinstallError::NotReady { machine: label(machine), target, cause })
            }
            outcome => Ok(outcome?),
        }
    }
}
