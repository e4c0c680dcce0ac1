//! Formatting and mounting.

use std::collections::BTreeSet;

use super::{Planner, Result};
use crate::storage::{
    Conflict, Filesystem, Holder, NO_MOUNT_POINT, Refusal, SWAP, Step, Volume, WantedFilesystem,
};

/// A machine can have each mount point only once, so all mounts wait until the others are gone.
#[derive(Default)]
pub(super) struct Mounts {
    waiting: Vec<(Volume, Filesystem)>,
    claimed: BTreeSet<String>,
}

/// What it takes to give a block device or a partition the wanted filesystem.
pub(super) struct Change {
    goal: Filesystem,
    formats: bool,
    remounts: bool,
}

impl WantedFilesystem {
    /// For a first declaration, which inherits no filesystem and no mount from what it replaces.
    pub(super) fn or_none(&self) -> Self {
        let (fs_type, mount_point) = (or_empty(&self.fs_type), or_empty(&self.mount_point));
        Self { fs_type, mount_point, ..self.clone() }
    }

    /// With nothing left to inherit.
    fn complete(&self) -> Self {
        let (label, mount_options) = (or_empty(&self.label), or_empty(&self.mount_options));
        Self { label, mount_options, ..self.or_none() }
    }
}

fn or_empty(text: &Option<String>) -> Option<String> {
    Some(text.clone().unwrap_or_default())
}

impl Change {
    pub fn of(holder: Holder, want: &WantedFilesystem) -> Self {
        let old = holder.filesystem().cloned().unwrap_or_default();
        let goal = |wanted: &Option<String>, old: &String, stays: bool| {
            wanted.clone().or_else(|| stays.then(|| old.clone())).unwrap_or_default()
        };
        let fs_type = goal(&want.fs_type, &old.fs_type, true);
        let is_formatted = !fs_type.is_empty();
        let stays_mounted = is_formatted && (fs_type == SWAP) == (old.fs_type == SWAP);
        let at = goal(&want.mount_point, &old.mount_point, stays_mounted);
        // MAAS ignores the mount point of swap, so any that it has will do.
        let mount_point = match fs_type == SWAP && !at.is_empty() {
            true if stays_mounted && !old.mount_point.is_empty() => old.mount_point.clone(),
            true => NO_MOUNT_POINT.to_owned(),
            false => at,
        };
        let goal = Filesystem {
            label: goal(&want.label, &old.label, is_formatted),
            mount_point,
            mount_options: goal(&want.mount_options, &old.mount_options, stays_mounted),
            fs_type,
        };
        let formats = goal.fs_type != old.fs_type || goal.label != old.label;
        let remounts = formats
            || goal.mount_point != old.mount_point
            || !goal.mount_point.is_empty() && goal.mount_options != old.mount_options;
        Self { goal, formats, remounts }
    }

    pub fn is_empty(&self) -> bool {
        !self.formats && !self.remounts
    }
}

impl Planner {
    pub(super) fn filesystem(&mut self, volume: Volume, want: &WantedFilesystem) -> Result<()> {
        let want = if self.is_whole { &want.complete() } else { want };
        let holder = self.holder(volume)?;
        let was_mounted = !holder.mount_point().is_empty();
        let Change { goal, formats, remounts } = Change::of(holder, want);
        if !goal.fs_type.is_empty() {
            self.evict(volume, Conflict::Formatting)?;
        }
        if remounts && was_mounted {
            self.take(Step::Unmount(volume))?;
        }
        if formats && goal.fs_type.is_empty() {
            self.take(Step::Unformat(volume))?;
        } else if formats {
            let (fs_type, label) = (goal.fs_type.clone(), goal.label.clone());
            self.take(Step::Format { volume: self.handle(volume), fs_type, label })?;
        }
        if remounts || want.mount_point.is_some() {
            self.claim_mount_point(&goal.mount_point)?;
        }
        if remounts && !goal.mount_point.is_empty() {
            self.mounts.waiting.push((volume, goal));
        }
        Ok(())
    }

    fn claim_mount_point(&mut self, at: &str) -> Result<()> {
        if ["", NO_MOUNT_POINT].contains(&at) || self.mounts.claimed.insert(at.to_owned()) {
            return Ok(());
        }
        let at = at.to_owned();
        Err(if self.is_whole {
            Refusal::MountedTwice { at }
        } else {
            Refusal::MountPointKept { at }
        })
    }

    /// Of what still has a wanted mount point, only the default layout gives way: the resource that
    /// replaces that layout may well be applied later.
    pub(super) fn mount_all(&mut self) -> Result<()> {
        for (volume, goal) in std::mem::take(&mut self.mounts.waiting) {
            let Filesystem { mount_point: at, mount_options: options, .. } = goal;
            let has_it = |holder: &Holder| at != NO_MOUNT_POINT && holder.mount_point() == at;
            let holder = self.layout().holders().find(has_it);
            match holder {
                Some(holder) if holder.is_default_mount() => {
                    self.take(Step::Unmount(holder.volume))?
                }
                Some(holder) => {
                    return Err(Refusal::MountPointTaken { holder: holder.to_string() });
                }
                None => {}
            }
            self.take(Step::Mount { volume: self.handle(volume), at, options })?;
        }
        Ok(())
    }
}
