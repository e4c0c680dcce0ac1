//! The arguments of a filesystem, which partitions, RAIDs and logical volumes have.

use crate::prelude::*;
use layout::storage::{Holder, SWAP, WantedFilesystem};
use plugin::model::Key;

pub const TYPES: [&str; 8] = ["ext2", "ext4", "xfs", "fat32", "vfat", SWAP, "btrfs", "zfsroot"];

/// From `fs_type`, `mount_point` and `mount_options`.
pub fn wanted(arguments: [&Option<Text>; 3]) -> WantedFilesystem {
    let [fs_type, mount_point, mount_options] =
        arguments.map(|it| it.as_deref().map(str::to_owned));
    WantedFilesystem { fs_type, label: None, mount_point, mount_options }
}

/// What `holder` holds, for the state. Being a member counts as no filesystem, so that a RAID gives
/// its partitions no diff. MAAS has one mount point for all swap, so swap that is in use keeps the
/// one that was `declared`.
pub fn shown(holder: Option<Holder>, declared: Option<&Text>) -> WantedFilesystem {
    let held = holder.and_then(Holder::filesystem).cloned().unwrap_or_default();
    let is_swap_in_use = held.fs_type == SWAP && !held.mount_point.is_empty();
    let declared = declared.filter(|at| is_swap_in_use && !at.is_empty());
    WantedFilesystem {
        fs_type: Some(held.fs_type),
        label: Some(held.label),
        mount_point: Some(declared.map_or(held.mount_point, Text::to_string)),
        mount_options: Some(held.mount_options),
    }
}

/// Each of these arguments needs the one before it.
pub fn validate<R>(
    config: &Draft<R>,
    [fs_type, mount_point, mount_options]: [Key<R, Text>; 3],
) -> Result<()> {
    needs(config, mount_point, fs_type)?;
    needs(config, mount_options, mount_point)?;
    let is_path = config.get(mount_point).is_none_or(|at| at.is_empty() || at.starts_with('/'));
    if !is_path && config.get(fs_type).is_some_and(|fs_type| &*fs_type != SWAP) {
        let detail = "Expected an absolute path, such as \"/srv\". Only swap takes \"none\".";
        return Err(Diagnostic::error("Invalid mount_point", detail).at_first_of(["mount_point"]));
    }
    Ok(())
}

pub fn needs<R>(config: &Draft<R>, key: Key<R, Text>, other: Key<R, Text>) -> Result<()> {
    let is_blank =
        |key: Key<R, Text>| config.is_known(key) && config.get(key).is_none_or(|it| it.is_empty());
    if config.is_known(key) && !is_blank(key) && is_blank(other) {
        let (name, other) = (key.name(), other.name());
        let detail = format!("`{name}` needs `{other}` too.");
        return Err(Diagnostic::error(format!("Invalid {name}"), detail).at_first_of([name]));
    }
    Ok(())
}
