//! Remembers the machines whose last deployment failed, which a released machine no longer shows.
//!
//! Each has a file in MAAS, so that every computer knows. It holds the id of the machine's last
//! event. This only guides a choice, so nothing fails if MAAS does not store or give one.

use std::collections::BTreeSet;
use std::sync::Mutex;

use maas::{EventId, MachineFilter, Status, SystemId};
use tokio::sync::OnceCell;

use super::Allocations;
use crate::{Result, locked};

const PREFIX: &str = "terraform-failed-deployment-";
/// How far back to look for a later deployment that succeeded.
const EVENTS: usize = 200;

#[derive(Default)]
pub(super) struct Failures {
    /// Those that are Ready, or may become so during this run.
    machines: Mutex<BTreeSet<SystemId>>,
    read: OnceCell<()>,
}

fn file(system_id: &SystemId) -> String {
    format!("{PREFIX}{system_id}")
}

impl<'a> Allocations<'a> {
    fn failures(self) -> &'a Failures {
        &self.fleet.shared.allocations.failures
    }

    /// Has later allocations prefer other machines, until this one is deployed again.
    pub async fn note_failure(self, system_id: &SystemId) {
        locked(&self.failures().machines).insert(system_id.clone());
        let (maas, name) = (self.fleet.maas(), file(system_id));
        let noted = async {
            let last = maas.events().latest(system_id, 1).await?.pop().unwrap_or_default();
            maas.files().put(&name, last.id.to_string().into_bytes()).await
        };
        if let Err(error) = noted.await {
            tracing::warn!("cannot note that the deployment of {system_id} failed: {error}");
        }
    }

    pub(crate) async fn note_success(self, system_id: &SystemId) {
        let had_failed = locked(&self.failures().machines).remove(system_id);
        if had_failed && let Err(error) = self.fleet.maas().files().delete(&file(system_id)).await {
            tracing::warn!("cannot note that the deployment of {system_id} succeeded: {error}");
        }
    }

    /// The machines to pass over. While there are none, this costs a run one request.
    pub(super) async fn failed_machines(self) -> Result<BTreeSet<SystemId>> {
        let read = self.failures().read.get_or_try_init(|| self.read_failures());
        if let Err(error) = self.fleet.wait(|| "MAAS".into(), read).await? {
            tracing::warn!("cannot tell which deployments have failed: {error}");
        }
        Ok(locked(&self.failures().machines).clone())
    }

    async fn read_failures(self) -> Result<()> {
        let files = self.fleet.maas().files();
        let names = files.list(PREFIX).await?;
        let id = Vec::from_iter(
            names.iter().filter_map(|it| it.strip_prefix(PREFIX).map(SystemId::new)),
        );
        if id.is_empty() {
            return Ok(());
        }
        let filter = MachineFilter { id, ..MachineFilter::default() };
        let listed = self.fleet.machines().list_each(&filter).await?;
        for system_id in filter.id {
            let machine = listed.iter().find(|it| it.summary.system_id == system_id);
            let status =
                machine.map(|it| it.whole.as_ref().map(|it| it.status).unwrap_or_default());
            let has_failed = match status {
                Some(Status::Broken | Status::FailedDeployment) => continue,
                None | Some(Status::Deployed) => false,
                Some(_) => !self.was_deployed_since(&system_id).await?,
            };
            if has_failed {
                locked(&self.failures().machines).insert(system_id);
            } else {
                files.delete(&file(&system_id)).await?;
            }
        }
        Ok(())
    }

    async fn was_deployed_since(self, system_id: &SystemId) -> Result<bool> {
        let maas = self.fleet.maas();
        let note = maas.files().find(&file(system_id)).await?.unwrap_or_default();
        let failure: EventId = serde_json::from_slice(&note).unwrap_or_default();
        let events = maas.events().latest(system_id, EVENTS).await?;
        Ok(events.iter().any(|event| event.id > failure && event.r#type == "Deployed"))
    }
}
