//! Composes a VM once, whatever happens to the reply or to the run.
//!
//! MAAS keeps hostnames unique, and has no other mark for a request. So every VM gets its name before
//! it is asked for, and a record keeps that name for the next run.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use maas::{ComposeParams, Machine, VmHostId};
use serde::{Deserialize, Serialize};

use super::Vms;
use crate::{Error, Fleet, Left, Life, Record, Result, Topic, Work};

/// After this long, a request that a killed run sent can no longer take effect.
const IN_FLIGHT: Duration = Duration::from_secs(15 * 60);
/// How long a create that has ended may take to say so in its record.
const CLOSING_TIME: Duration = Duration::from_secs(10);
/// Commissioning measures a VM's memory in whole blocks. In MiB.
const MEMORY_SLACK: u64 = 256;

#[derive(Clone, Serialize, Deserialize)]
struct Composition {
    host: VmHostId,
    hostname: String,
    began: SystemTime,
    /// The create has returned, so the VM is in a state unless Terraform lost that.
    is_returned: bool,
}

impl Work for Composition {
    const KIND: &'static str = "compose";
}

impl Composition {
    fn is_for(&self, machine: &Machine) -> bool {
        machine.hostname == self.hostname && machine.vm_host() == Some(self.host)
    }

    async fn vm(&self, fleet: &Fleet) -> Result<Option<Arc<Machine>>> {
        let named = fleet.lookup().machine_by_hostname(&self.hostname).await?;
        Ok(named.filter(|machine| self.is_for(machine)))
    }
}

pub enum ComposeError {
    Fleet(Error),
    /// Another machine has the hostname.
    NameTaken(Arc<Machine>),
    /// A killed run composed this VM for the same arguments, and a state may have it.
    Doubtful(Arc<Machine>),
}

impl<E: Into<Error>> From<E> for ComposeError {
    fn from(error: E) -> Self {
        Self::Fleet(error.into())
    }
}

/// Whether MAAS measures the cores and the memory that were asked for.
pub fn has_size(machine: &Machine, cores: Option<i64>, memory: Option<i64>) -> bool {
    cores.is_none_or(|cores| cores == machine.cpu_count)
        && memory.is_none_or(|memory| memory.abs_diff(machine.memory) <= MEMORY_SLACK)
}

/// A VM that is in no state yet. Dropping this leaves it for the next apply.
pub struct PendingVm {
    pub machine: Arc<Machine>,
    record: Record<Composition>,
}

impl PendingVm {
    /// The VM is about to go into the state, so no other create may take it any more. Fails if one
    /// has, and the VM must then stay out of the state.
    pub async fn hand_to_state(mut self, fleet: &Fleet) -> Result<()> {
        if (fleet.settings().cli_is_gone)() {
            return Ok(());
        }
        match self.record.update(&fleet.detached(CLOSING_TIME), |it| it.is_returned = true).await {
            Ok(()) => self.record.finish_with_state().await,
            Err(error @ Error::Maas(maas::Error::Superseded)) => Err(error),
            Err(error) => {
                // The VM's first refresh removes the record.
                tracing::warn!("cannot close the record of {}: {error}", self.machine.hostname);
                Ok(())
            }
        }
    }
}

impl Vms<'_> {
    /// Whether a run that may be dead has begun to compose a VM for the arguments of `topic`.
    pub fn was_begun(self, topic: &Topic) -> bool {
        self.fleet.recovery().has_record::<Composition>(topic)
    }

    /// Composes a VM, or takes the one that a killed run composed for the arguments of `topic`.
    pub async fn compose(
        self,
        topic: Topic,
        host: VmHostId,
        mut params: ComposeParams,
    ) -> Result<PendingVm, ComposeError> {
        let fleet = self.fleet;
        let resumed = self.resume(&topic, host).await?;
        let hostname = (resumed.as_ref().map(|it| it.hostname.clone()).or(params.hostname))
            .unwrap_or_else(|| format!("vm-{:08x}", fastrand::u32(..)));
        if let Some(machine) = fleet.lookup().machine_by_hostname(&hostname).await? {
            let cores = params.cores.filter(|_| params.pinned_cores.is_empty());
            match resumed {
                Some(record)
                    if record.is_for(&machine) && has_size(&machine, cores, params.memory) =>
                {
                    return Ok(PendingVm { machine, record });
                }
                Some(record) => record.finish().await?,
                None => {}
            }
            return Err(ComposeError::NameTaken(machine));
        }
        params.hostname = Some(hostname.clone());
        let work = Composition { host, hostname, began: fleet.client.now(), is_returned: false };
        let record = match resumed {
            Some(mut record) => record.update(fleet, |it| *it = work).await.map(|()| record)?,
            None => fleet.recovery().begin(topic, work).await?,
        };
        let turn = self.turn(host).await?;
        let composed = fleet.client.vm_hosts().compose(host, &params).await;
        drop(turn);
        match composed {
            Ok(system_id) => {
                let machine = fleet.machines().fresh(&system_id).await?;
                Ok(PendingVm { machine: machine.ok_or_else(|| Error::gone(&system_id))?, record })
            }
            Err(error) => {
                if !may_have_composed(&error) {
                    record.finish().await?;
                }
                Err(error.into())
            }
        }
    }

    async fn resume(
        self,
        topic: &Topic,
        host: VmHostId,
    ) -> Result<Option<Record<Composition>>, ComposeError> {
        let recovery = self.fleet.recovery();
        let is_open = |it: &Composition| it.host == host && !it.is_returned;
        if let Some(record) = recovery.resume(Some(topic), is_open).await? {
            return Ok(Some(record));
        }
        for left in recovery.abandoned::<Composition>(Some(topic)).await? {
            if left.work.is_returned
                && let Some(vm) = left.work.vm(self.fleet).await?
            {
                return Err(ComposeError::Doubtful(vm));
            }
        }
        Ok(None)
    }

    /// Drops the record of a VM that is in a state, by a create or by an import.
    pub async fn drop_record(self, vm: &Machine) -> Result<()> {
        for left in self.fleet.recovery().left::<Composition>(None).await? {
            if left.life != Life::Alive && left.work.is_for(vm) {
                self.fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }

    /// The VMs that killed runs have left outside the state.
    pub async fn abandoned(self) -> Result<Vec<Arc<Machine>>> {
        let mut vms = Vec::new();
        for Left { work, .. } in self.fleet.recovery().left_by_the_dead::<Composition>().await? {
            // A refresh in this very plan is likely to find a returned one in the state.
            if !work.is_returned {
                vms.extend(work.vm(self.fleet).await?);
            }
        }
        Ok(vms)
    }

    /// Drops the records of dead runs that have no VM, and can no longer get one.
    pub async fn tidy(self) -> Result<()> {
        for left in self.fleet.recovery().left_by_the_dead::<Composition>().await? {
            let age = self.fleet.client.now().duration_since(left.work.began).unwrap_or_default();
            if age > IN_FLIGHT && left.work.vm(self.fleet).await?.is_none() {
                self.fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }
}

/// A hypervisor goes on after MAAS has stopped waiting for it, and refuses a name that an earlier
/// copy of the request is taking.
fn may_have_composed(error: &maas::Error) -> bool {
    match error {
        maas::Error::VmHostFailed { reason } => {
            reason.contains("timed out") || reason.contains("already exists")
        }
        other => other.is_unclear(),
    }
}
