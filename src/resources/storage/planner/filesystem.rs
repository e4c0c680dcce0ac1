//! Formatting and mounting, for partitions, RAIDs and logical volumes.

use crate::prelude::*;
use crate::resources::storage::layout::{Holder, Layout};
use crate::resources::storage::steps::{Step, Target};

pub const SWAP: &str = "swap";
/// The mount point that MAAS gives all swap, whatever it was sent.
const NOWHERE: &str = "none";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filesystem {
    pub fs_type: Option<String>,
    pub label: Option<String>,
    pub mount_point: Option<String>,
    pub mount_options: Option<String>,
}

impl Filesystem {
    pub fn declared(
        fs_type: &Option<Text>,
        mount_point: &Option<Text>,
        mount_options: &Option<Text>,
    ) -> Self {
        let [fs_type, mount_point, mount_options] =
            [fs_type, mount_point, mount_options].map(|text| text.as_deref().map(str::to_owned));
        Self { fs_type, label: None, mount_point, mount_options }
    }

    /// What `holder` holds. Being a member counts as no filesystem, so that a RAID gives its
    /// partitions no diff. Swap that is in use keeps the mount point as `declared`.
    pub fn shown(holder: Option<Holder>, declared: Option<&Self>) -> Self {
        let held = holder.filter(|holder| !holder.is_member()).and_then(|it| it.filesystem);
        let api::Filesystem { fstype, label, mut mount_point, mount_options } =
            held.cloned().unwrap_or_default();
        let spelling = declared.and_then(|it| it.mount_point.clone()).filter(|it| !it.is_empty());
        if let Some(spelling) = spelling.filter(|_| fstype == SWAP && !mount_point.is_empty()) {
            mount_point = spelling;
        }
        let [fs_type, label, mount_point, mount_options] =
            [fstype, label, mount_point, mount_options].map(Some);
        Self { fs_type, label, mount_point, mount_options }
    }

    /// For a first declaration, which inherits no filesystem and no mount from what it replaces.
    pub fn or_cleared(&self) -> Self {
        let cleared = |text: &Option<String>| Some(text.clone().unwrap_or_default());
        Self {
            fs_type: cleared(&self.fs_type),
            mount_point: cleared(&self.mount_point),
            ..self.clone()
        }
    }

    /// The steps for `held`, or else for what the step before them makes.
    pub fn steps(&self, held: Option<Holder>) -> Result<Vec<Step>> {
        let now = Self::shown(held, Some(self));
        let [old_type, old_label, old_at, old_options] =
            [now.fs_type, now.label, now.mount_point, now.mount_options]
                .map(Option::unwrap_or_default);
        let fs_type = self.fs_type.clone().unwrap_or(old_type.clone());
        if let Some(member) = held.filter(|it| it.is_member() && !fs_type.is_empty()) {
            return Err(member.in_use("It cannot have a filesystem as well. Remove `fs_type`."));
        }
        let goal = |wanted: &Option<String>, old: &String, stays: bool| {
            wanted.clone().or_else(|| stays.then(|| old.clone())).unwrap_or_default()
        };
        let is_formatted = !fs_type.is_empty();
        let stays_mounted = is_formatted && (fs_type == SWAP) == (old_type == SWAP);
        let label = goal(&self.label, &old_label, is_formatted);
        let at = goal(&self.mount_point, &old_at, stays_mounted);
        let options = goal(&self.mount_options, &old_options, stays_mounted);
        let formats = fs_type != old_type || label != old_label;
        let mounts = formats || at != old_at || !at.is_empty() && options != old_options;

        let volume = held.map(|holder| holder.volume);
        let target = volume.map_or(Target::New, Target::Held);
        let mut steps = Vec::new();
        steps.extend(volume.filter(|_| mounts && !old_at.is_empty()).map(Step::Unmount));
        let at = if fs_type == SWAP && !at.is_empty() { NOWHERE.to_owned() } else { at };
        match (formats, is_formatted) {
            (true, true) => steps.push(Step::Format { target, fs_type, label }),
            (true, false) => steps.extend(volume.map(Step::Unformat)),
            (false, _) => {}
        }
        if mounts && !at.is_empty() {
            steps.push(Step::Mount { target, at, options });
        }
        Ok(steps)
    }
}

/// Frees each mount point before `steps` use it, since a machine can have it only once. Only the
/// default layout gives way: the resource that replaces that may well be applied later.
pub fn with_free_mount_points(layout: &Layout, mut steps: Vec<Step>) -> Result<Vec<Step>> {
    let mut wanted: Vec<String> = Vec::new();
    for step in &steps {
        match step {
            // Validation cannot see a mount point that a reformatted partition keeps undeclared.
            Step::Mount { at, .. } if wanted.contains(at) => {
                let detail = format!(
                    "Another partition stays mounted at {at}. Set its `mount_point = \"\"`."
                );
                let error = Diagnostic::error("The mount point is taken", detail);
                return Err(error.at_first_of(["partitions"]));
            }
            Step::Mount { at, .. } if at != NOWHERE => wanted.push(at.clone()),
            _ => {}
        }
    }
    let in_the_way: Vec<Holder> = (layout.holders())
        .filter(|holder| holder.filesystem.is_some_and(|it| wanted.contains(&it.mount_point)))
        .filter(|holder| steps.iter().all(|step| step.clears() != Some(holder.volume)))
        .collect();
    for holder in in_the_way {
        if !holder.is_default_mount() {
            let detail = format!("{holder} has this mount point. Unmount that first.");
            let error = Diagnostic::error("The mount point is taken", detail);
            return Err(error.at_first_of(["mount_point", "partitions"]));
        }
        steps.push(Step::Unmount(holder.volume));
    }
    steps.sort_by_key(|step| !matches!(step, Step::Unmount(_)));
    Ok(steps)
}
