//! The rules for arguments that several storage types have.

use super::ids::{self, Role, Sort};
use super::layout::{Layout, name_in_path};
use super::planner::filesystem::SWAP;
use crate::prelude::*;
use plugin::model::{Key, Referent};

pub const FS_TYPES: [&str; 8] = ["ext2", "ext4", "xfs", "fat32", "vfat", SWAP, "btrfs", "zfsroot"];

/// A block device or a partition in a RAID or a volume group.
pub struct Member;

impl Referent for Member {
    const NOUN: &'static str = "block device or partition";

    fn fold(name: &str) -> String {
        name_in_path(name).to_owned()
    }
}

pub type Members = Set<Ref<Member>>;

pub fn spellings(members: &Option<Members>) -> Option<Vec<String>> {
    members.as_ref().map(|all| all.iter().map(Ref::spelling).collect())
}

/// How many members these arguments list, if that is known.
pub fn count<R>(config: &Draft<R>, keys: [Key<R, Members>; 2]) -> Option<usize> {
    keys.into_iter().map(|key| Some(config.items(key)?.len())).sum()
}

/// Plans the arguments that list members, each given with its prior value. They alternate between
/// block devices and partitions.
pub async fn plan_members<R>(
    cx: &Context,
    plan: &mut Plan<R>,
    layout: Option<Layout>,
    lists: Vec<(Key<R, Members>, Option<Members>)>,
) -> Result<()> {
    let Some(layout) = layout else { return Ok(()) };
    for ((key, prior), sort) in
        lists.iter().zip([Sort::Device, Sort::Partition].into_iter().cycle())
    {
        let held: Vec<_> = prior.iter().flat_map(|all| all.iter().map(Ref::key)).collect();
        let listed = plan.config.items(*key).into_iter().flatten().flatten();
        let new: Vec<_> = listed.map(|it| it.spelling()).filter(|it| !held.contains(it)).collect();
        for text in new {
            ids::check(cx, &layout, Role::Member(sort), &text).await.at(*key)?;
        }
    }
    if layout.machine.status == api::Status::Ready {
        rebuild_on_new_members(plan, lists);
    }
    Ok(())
}

/// Replaces a RAID or a volume group that trades a member for one not yet made. That is how a
/// resized partition shows here, and MAAS deletes no partition while it is a member.
fn rebuild_on_new_members<R>(plan: &mut Plan<R>, lists: Vec<(Key<R, Members>, Option<Members>)>) {
    for (key, prior) in lists {
        let listed = plan.config.items(key).into_iter().flatten().flatten();
        let known: Vec<_> = listed.map(|member| member.spelling()).collect();
        let leaves =
            |it: &Ref<Member>| !known.contains(&it.spelling()) && !known.contains(&it.key());
        if !plan.config.is_known(key) && prior.is_some_and(|all| all.iter().any(leaves)) {
            plan.replace(key);
        }
    }
}

/// The arguments of a filesystem, each of which needs the one before it.
pub fn validate_filesystem<R>(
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
