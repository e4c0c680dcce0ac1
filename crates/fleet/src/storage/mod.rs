//! Reads a machine's storage once for all its resources, and is the one path by which it is written.
//!
//! A caller says what it wants of the storage as it is under the machine's lock. The planner in
//! `layout::storage` gives the steps, and this module runs them.

mod convert;
mod default;
mod notes;
mod run;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use layout::storage::profile::Firmware;
use layout::storage::{self, Layout, Made, Object, Refusal, Scope, Step, Wanted};
use maas::{Machine, Status, SystemId, VolumeGroupId};

pub use notes::{Leaving, Number, Sort};

use self::convert::Arrays;
use crate::{Error, Fleet, MachineGuard, Result, locked};

/// How long the steps of one request may take. Ctrl-C lets them finish, or a disk would be left
/// with half its partitions.
const STEPS_TIME: Duration = Duration::from_secs(300);

/// A machine, and its storage as the planner sees it.
#[derive(Clone)]
pub struct Observed {
    pub machine: Arc<Machine>,
    pub layout: Layout,
}

/// How much of the storage to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Block devices and partitions, which come with the machine.
    Devices,
    /// RAIDs, volume groups and bcaches too, which cost a request each on a machine that has any.
    Arrays,
}

/// What a caller wants of a machine.
pub struct Request {
    pub wanted: Wanted,
    pub scope: Scope,
}

/// What the steps have led to. It is given after a failed step too, so that a ledger can be right.
pub struct Outcome {
    pub before: Observed,
    pub steps: Vec<Step>,
    pub made: Made,
    /// The storage as it was read back, if that was asked for, or why a step or that read failed.
    pub after: Result<Option<Observed>>,
}

/// Why nothing was written.
pub enum Failure<E> {
    /// The caller's own error.
    Request(E),
    Refused(Arc<Machine>, Box<Refusal>),
    NotReady(Arc<Machine>),
    Failed(Error),
}

#[derive(Default)]
pub(crate) struct State {
    /// Each machine's last layout. It is good for as long as the fleet hands out the same read.
    layouts: Mutex<HashMap<SystemId, Arc<tokio::sync::Mutex<Option<Observed>>>>>,
    notes: Mutex<notes::Notes>,
}

/// Reads the storage of machines.
#[derive(Clone, Copy)]
pub struct Storage<'a> {
    pub(crate) fleet: &'a Fleet,
}

/// MAAS takes a few storage changes in other states too, but ignores or later reverts most.
pub fn is_editable(machine: &Machine) -> bool {
    machine.status == Status::Ready
}

impl Request {
    pub fn nothing() -> Self {
        Self::parts(Wanted::default(), [])
    }

    pub fn parts(wanted: Wanted, owned: impl IntoIterator<Item = Object>) -> Self {
        Self { wanted, scope: Scope::Parts(owned.into_iter().collect()) }
    }
}

impl Observed {
    pub fn firmware(&self) -> Firmware {
        let Machine { bios_boot_method, architecture, .. } = &*self.machine;
        Firmware {
            is_uefi: bios_boot_method == "uefi",
            is_arm64: architecture.starts_with("arm64"),
        }
    }

    /// Whether the machine may have filesystems that MAAS does not show until it is Ready.
    pub fn hides_filesystems(&self) -> bool {
        use Status::*;
        let may_lack_copies = matches!(
            self.machine.status,
            Deployed
                | Releasing
                | FailedReleasing
                | DiskErasing
                | FailedDiskErasing
                | RescueMode
                | EnteringRescueMode
                | FailedEnteringRescueMode
                | ExitingRescueMode
                | FailedExitingRescueMode
                | Testing
                | FailedTesting
        );
        may_lack_copies && self.layout.lacks_filesystems()
    }

    /// If filesystems are hidden, the storage with those that `lend` expects there.
    pub fn assuming(&self, lend: impl FnOnce(&Layout) -> Option<Layout>) -> Cow<'_, Self> {
        match self.hides_filesystems().then(|| lend(&self.layout)).flatten() {
            Some(layout) => Cow::Owned(Self { machine: self.machine.clone(), layout }),
            None => Cow::Borrowed(self),
        }
    }

    /// The steps, if MAAS would take them now. The status is reported first, since it explains most
    /// other refusals.
    pub fn plan<E>(&self, request: Result<Request, E>) -> Result<Vec<Step>, Failure<E>> {
        let steps = request.map_err(Failure::Request).and_then(|Request { wanted, scope }| {
            storage::plan(&self.layout, &wanted, &scope)
                .map_err(|refusal| Failure::Refused(self.machine.clone(), Box::new(refusal)))
        });
        if is_editable(&self.machine) || steps.as_ref().is_ok_and(Vec::is_empty) {
            steps
        } else {
            Err(Failure::NotReady(self.machine.clone()))
        }
    }
}

impl Storage<'_> {
    /// The storage that goes with this read of the machine.
    pub async fn of(self, machine: Arc<Machine>, detail: Detail) -> Result<Observed> {
        let devices = convert::layout(&machine, &Arrays::default());
        if detail == Detail::Devices {
            return Ok(Observed { layout: devices, machine });
        }
        let layouts = &self.fleet.shared.storage.layouts;
        let slot = locked(layouts).entry(machine.system_id.clone()).or_default().clone();
        let mut last = self.fleet.turn(&slot).await?;
        if let Some(last) = last.as_ref().filter(|last| Arc::ptr_eq(&last.machine, &machine)) {
            return Ok(last.clone());
        }
        let maas = self.fleet.maas().storage(&machine.system_id);
        let raids = if machine.raids.is_empty() { Vec::new() } else { maas.raids().await? };
        let has_groups = !machine.volume_groups.is_empty();
        let groups = if has_groups { maas.volume_groups().await? } else { Vec::new() };
        let has = |fs_type: &str| {
            devices.holders().flat_map(|it| &it.contents.filesystem).any(|it| it.fs_type == fs_type)
        };
        let bcaches = if has("bcache-backing") { maas.bcaches().await? } else { Vec::new() };
        let cache_sets = if has("bcache-cache") { maas.cache_sets().await? } else { Vec::new() };
        let layout = convert::layout(&machine, &Arrays { raids, groups, bcaches, cache_sets });
        Ok(last.insert(Observed { machine, layout }).clone())
    }

    /// The volume group with this id or name, from a new read.
    pub async fn group_id(self, system_id: &SystemId, text: &str) -> Result<Option<VolumeGroupId>> {
        let groups = self.fleet.maas().storage(system_id).volume_groups().await?;
        let matches = groups.iter().filter(|it| it.id.to_string() == text || it.name == text);
        crate::only("volume group", text, matches.map(|it| it.id), |id| format!("id {id}"))
    }
}

impl MachineGuard {
    /// Reads the storage under the lock, makes it as `ask` requests, and reads back as much as
    /// `read_back` says. `None` if the machine is gone.
    ///
    /// `before_steps` is awaited only if there are several steps, which a killed run could leave
    /// half done.
    pub async fn reconcile_storage<E>(
        &mut self,
        ask: impl FnOnce(&Observed) -> Result<Request, E>,
        before_steps: impl Future<Output = Result<(), E>>,
        read_back: Option<Detail>,
    ) -> Result<Option<Outcome>, Failure<E>> {
        let Some(machine) = self.find().await.map_err(Failure::Failed)? else { return Ok(None) };
        let before = self.access.fleet.storage().of(machine, Detail::Arrays).await;
        let before = before.map_err(Failure::Failed)?;
        let steps = before.plan(ask(&before))?;
        if steps.len() > 1 {
            before_steps.await.map_err(Failure::Request)?;
        }
        let mut made = Made::default();
        let after = Box::pin(async {
            self.run_storage_steps(&before.layout, &steps, &mut made).await?;
            let Some(detail) = read_back else { return Ok(None) };
            // The steps have detached the guard, so what they did reaches the state even after Ctrl-C.
            self.access.fleet.storage().of(self.machine().await?, detail).await.map(Some)
        })
        .await;
        Ok(Some(Outcome { before, steps, made, after }))
    }

    async fn run_storage_steps(
        &mut self,
        before: &Layout,
        steps: &[Step],
        made: &mut Made,
    ) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        if self.access.fleet.cancel.is_cancelled() {
            return Err(maas::Error::Cancelled.into());
        }
        self.detach(STEPS_TIME);
        let writer = self.access.writer();
        run::run(writer.storage(&self.access.fleet.shared.key), before, steps, made).await
    }
}
