//! Gives an edit of interfaces its turn at a node, and a shared window if the host is running.

use std::time::Duration;

use crate::error::label;
use crate::window::{self, OpenWindow};
use crate::{EditKind, Error, Fleet, MachineGuard, Node, Refusal, Result};
use maas::{Machine, Status, SystemId};

/// How long an edit may take once it has begun to write, and how much longer for each further step.
const EDIT_TIME: Duration = Duration::from_secs(120);
const STEP_TIME: Duration = Duration::from_secs(20);

/// One resource's turn at the interfaces of a machine or a device.
pub(crate) struct InterfaceEdit {
    guard: MachineGuard,
    is_device: bool,
    window: Option<OpenWindow>,
}

/// Opens and closes the edit windows of running hosts.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Windows<'_> {
    /// Whether an edit would open a window, or why it would be refused. Writes nothing.
    pub async fn is_needed(self, system_id: &SystemId, kind: EditKind) -> Result<bool> {
        match self.fleet.machines().head(&self.fleet.machines().slot(system_id)).await? {
            Some(machine) if !self.is_left_open(&machine) => {
                self.check_editable(&machine, kind).await
            }
            _ => Ok(false),
        }
    }

    /// Whether the machine has a window that another run, live or dead, has not closed. Its status,
    /// owner, OS and power settings are then not its own. Taking its lock settles that.
    pub fn is_left_open(self, machine: &Machine) -> bool {
        self.fleet.machines().slot(&machine.system_id).before_window().is_none()
            && window::is_left(self.fleet, machine)
    }

    /// Like [`is_left_open`](Self::is_left_open), for a node.
    pub async fn is_left_open_on_node(self, node: &Node) -> Result<bool> {
        if node.is_device {
            return Ok(false);
        }
        let machine =
            self.fleet.machines().head(&self.fleet.machines().slot(&node.system_id)).await?;
        Ok(machine.is_some_and(|machine| self.is_left_open(&machine)))
    }

    /// Whether an interrupted edit was about to create `object`, which is then the caller's.
    pub async fn take_orphan(self, node: &Node, object: &str) -> Result<bool> {
        if self.is_left_open_on_node(node).await? {
            // This only recovers. It must not wait for a sibling's window, which its edit can share.
            self.begin_edit(node).await?.window.inspect(OpenWindow::touch);
        }
        Ok(self.fleet.machines().slot(&node.system_id).state().orphans.remove(object))
    }

    /// What closing the machine's windows could not put back, each said once.
    pub fn take_notices(self, system_id: &SystemId) -> Vec<String> {
        std::mem::take(&mut self.fleet.machines().slot(system_id).state().notices)
    }

    /// Takes the node's lock, and joins this process's window on it if one is open.
    pub(crate) async fn begin_edit(self, node: &Node) -> Result<InterfaceEdit> {
        let slot = self.fleet.machines().slot(&node.system_id);
        let guard = self.fleet.locks().hold(&slot).await?;
        if self.is_left_open_on_node(node).await? {
            window::wait_or_recover(&guard.access).await?;
        }
        let window = slot.state().window.clone();
        Ok(InterfaceEdit { guard, is_device: node.is_device, window })
    }

    /// Whether the edit needs a window; an error if it cannot be made at all.
    pub(crate) async fn check_editable(self, machine: &Machine, kind: EditKind) -> Result<bool> {
        let refuse = |reason| Err(Error::Refused { machine: label(machine), reason });
        match machine.status {
            _ if machine.locked => return refuse(Refusal::Locked),
            Status::Deployed => {}
            Status::New
            | Status::Ready
            | Status::Allocated
            | Status::Broken
            | Status::FailedTesting => return Ok(false),
            status => return refuse(Refusal::Status(status)),
        }
        if !self.fleet.settings().edit_deployed_machines {
            return refuse(Refusal::NotEnabled);
        }
        if let Some(owner) = &machine.owner
            && owner != self.fleet.capabilities().username().await?
        {
            return refuse(Refusal::OtherOwner(owner.clone()));
        }
        match &machine.pod {
            _ if kind == EditKind::Direct => Ok(false),
            _ if machine.is_ephemeral() => refuse(Refusal::Ephemeral),
            Some(pod) => refuse(Refusal::Composed(pod.name.clone())),
            None if machine.power_type == "nova"
                && self.fleet.capabilities().has(maas::Feature::NoNovaDriver).await? =>
            {
                refuse(Refusal::DriverRemoved(machine.power_type.clone()))
            }
            None => Ok(true),
        }
    }
}

impl InterfaceEdit {
    pub fn guard(&self) -> &MachineGuard {
        &self.guard
    }

    /// Makes the machine take writes of this kind, opening a window if it must. Call it only when
    /// there is something to write. Opening may wait for another run, which may edit meanwhile.
    ///
    /// From here on the edit is not interrupted: a few short calls are better finished than cut.
    pub async fn open(&mut self, kind: EditKind) -> Result<()> {
        if !self.is_device && self.window.is_none() && self.may_need_window(kind).await {
            self.window = window::open(&self.guard.access, kind).await?;
        }
        if self.guard.access.fleet.cancel.is_cancelled() {
            return Err(maas::Error::Cancelled.into());
        }
        self.guard.detach(EDIT_TIME);
        Ok(())
    }

    /// Starts the edit's time anew, with enough of it for this many steps.
    pub fn allow_time_for(&mut self, steps: usize) {
        let further = u32::try_from(steps.saturating_sub(1)).unwrap_or(u32::MAX);
        self.guard.detach(EDIT_TIME + STEP_TIME * further);
    }

    /// Records in the open window, if there is one, that `object` is about to be created. If the run
    /// dies, [`Windows::take_orphan`] tells the next one.
    pub async fn record_creating(&self, object: &str) -> Result<()> {
        match &self.window {
            Some(window) => window.record_creating(&self.guard.access.fleet, object).await,
            None => Ok(()),
        }
    }

    /// An earlier read is enough to go ahead without a window, since MAAS checks the status again.
    /// Anything else is decided on a new read.
    async fn may_need_window(&self, kind: EditKind) -> bool {
        let access = &self.guard.access;
        match access.fleet.machines().head(&access.slot).await {
            Ok(Some(machine)) => {
                access.fleet.windows().check_editable(&machine, kind).await != Ok(false)
            }
            _ => true,
        }
    }

    /// Gives up the lock. If a window is open, waits until it is closed, whatever the deadline.
    pub async fn finish(self, succeeded: bool) -> Result<()> {
        let Self { guard, window, .. } = self;
        let Some(window) = window else {
            if !succeeded {
                // The status that the edit went by may be the reason.
                guard.access.slot.invalidate();
            }
            return Ok(());
        };
        window.touch();
        drop(guard);
        window.closed().await
    }
}
