//! The per-machine lock, which is the only way to write to a machine. Its tags have a shorter
//! lock of their own: see [`Tags`](crate::Tags).

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::reads::slot::Slot;
use crate::{Error, Fleet, Result, window};
use maas::{
    Interface, InterfaceWriter, Machine, MachineParams, MachineWriter, PowerParameters, Status,
    SystemId, WriteKey,
};

/// Terraform plans a change again just before it applies it. What was read for that, after the last
/// write, is not worth reading twice.
pub(crate) const RECENT: Duration = Duration::from_secs(2);

/// The right to write to one machine. Other writers in this process wait until it is dropped.
pub struct MachineGuard {
    pub(crate) access: Access,
    taken: Instant,
    _held: OwnedMutexGuard<()>,
}

/// Reads and writes one machine, and invalidates its cache after each write. Its holder has the lock.
#[derive(Clone)]
pub(crate) struct Access {
    pub fleet: Fleet,
    pub slot: Arc<Slot>,
}

/// A machine's writer. Dropping it outdates what was read of the machine.
pub struct Writing<'a> {
    writer: MachineWriter,
    slot: &'a Slot,
    only_interfaces: bool,
}

/// A [`Writing`] with the key that its interfaces need.
pub(crate) struct InterfaceWriting<'a>(Writing<'a>, &'a WriteKey);

impl InterfaceWriting<'_> {
    pub fn interfaces(&self) -> InterfaceWriter<'_> {
        self.0.interfaces(self.1)
    }
}

/// Gives the right to write to a machine.
#[derive(Clone, Copy)]
pub struct Locks<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Locks<'_> {
    /// Waits for this process's other writers and for any run's edit window. A window that a dead
    /// run left open is closed first.
    pub async fn take(self, system_id: &SystemId) -> Result<MachineGuard> {
        let slot = self.fleet.machines().slot(system_id);
        loop {
            let guard = self.hold(&slot).await?;
            if slot.state().window.is_none() {
                window::wait_or_recover(&guard.access).await?;
                return Ok(guard);
            }
            drop(guard);
            self.fleet.windows().wait_until_closed(&slot).await?;
        }
    }

    /// Takes the lock, whether or not a window is open.
    pub(crate) async fn hold(self, slot: &Arc<Slot>) -> Result<MachineGuard> {
        let what = || format!("another change to machine {}", slot.system_id);
        let held = self.fleet.wait(what, slot.writing.clone().lock_owned()).await?;
        let access = Access { fleet: self.fleet.clone(), slot: slot.clone() };
        Ok(MachineGuard { access, taken: Instant::now(), _held: held })
    }
}

impl MachineGuard {
    pub fn system_id(&self) -> &SystemId {
        &self.access.slot.system_id
    }

    /// The machine, from a read begun after the lock was taken and after the last write.
    pub async fn find(&self) -> Result<Option<Arc<Machine>>> {
        self.access.fleet.machines().read(&self.access.slot, Some(self.taken)).await
    }

    /// Like [`find`](Self::find), but it is an error if the machine is gone.
    pub async fn machine(&self) -> Result<Arc<Machine>> {
        self.find().await?.ok_or_else(|| Error::gone(self.system_id()))
    }

    /// The BMC settings, as fresh as [`machine`](Self::machine).
    pub async fn power_parameters(&self) -> Result<PowerParameters> {
        self.access.fleet.bmcs().read(&self.access.slot, Some(self.taken)).await
    }

    /// Like [`machine`](Self::machine), but the read may have begun moments before the lock was
    /// taken. Not for a guard that keeps a machine in use from harm.
    pub async fn recent_machine(&self) -> Result<Arc<Machine>> {
        let (Access { fleet, slot }, since) = (&self.access, self.taken.checked_sub(RECENT));
        fleet.machines().read(slot, since).await?.ok_or_else(|| Error::gone(self.system_id()))
    }

    /// The interfaces, as fresh as [`recent_machine`](Self::recent_machine) at a fifth of the cost.
    pub async fn interfaces(&self) -> Result<Vec<Interface>> {
        self.access
            .fleet
            .machines()
            .read_interfaces(&self.access.slot, self.taken.checked_sub(RECENT))
            .await
    }

    /// Updates the machine and keeps the reply, which saves the next read.
    pub async fn update(&self, params: &MachineParams) -> Result<Arc<Machine>> {
        let sets_power = params.power_type.is_some() || params.power_parameters.is_some();
        if sets_power
            && self.access.fleet.settings().edit_deployed_machines
            && self.machine().await?.status == Status::Deployed
        {
            // A BMC that arrives while another run opens a window would power-cycle the host.
            return window::excluding_others(&self.access, self.access.update(params)).await;
        }
        self.access.update(params).await
    }

    /// For every other write. Use it within one statement: `guard.writer().lock().await?`.
    pub fn writer(&self) -> Writing<'_> {
        self.access.writer()
    }

    /// For the executor in `interfaces` alone. It spares the machine's status from being read again.
    pub(crate) fn interface_writer(&self) -> InterfaceWriting<'_> {
        let mut writing = self.access.writer();
        writing.only_interfaces = true;
        InterfaceWriting(writing, &self.access.fleet.shared.key)
    }

    /// Goes on with a new deadline and without the cancellation, to undo what was done so far.
    pub fn detach(&mut self, time: Duration) {
        self.access.fleet = self.access.fleet.detached(time);
    }
}

impl Access {
    pub fn writer(&self) -> Writing<'_> {
        let last_read = self.slot.state().machine.last().cloned().flatten();
        if let Some(machine) = &last_read {
            self.fleet.tenancies().note(machine);
            self.fleet.interfaces().note_before(machine);
        }
        let writer = self.fleet.client.machine_writer(&self.fleet.shared.key, &self.slot.system_id);
        Writing { writer, slot: &self.slot, only_interfaces: false }
    }

    pub async fn update(&self, params: &MachineParams) -> Result<Arc<Machine>> {
        // A change of tags that overlapped this request could be missing from the reply that is kept.
        let _tags = self.fleet.turn(&self.slot.tagging).await?;
        let reply = self.writer().update(params).await;
        self.keep(reply)
    }

    /// Keeps the reply to a write that shows the machine as the write left it.
    pub fn keep(&self, reply: maas::Result<Machine>) -> Result<Arc<Machine>> {
        Ok(self.fleet.machines().remember(reply?))
    }

    pub async fn reread(&self) -> Result<Arc<Machine>> {
        self.fleet.machines().reread(&self.slot).await
    }
}

impl Deref for Writing<'_> {
    type Target = MachineWriter;

    fn deref(&self) -> &MachineWriter {
        &self.writer
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        if self.only_interfaces {
            self.slot.state().interfaces_written = Some(Instant::now());
        } else {
            self.slot.invalidate();
        }
    }
}
