//! What a saved plan of storage is held against: which disks it names, and what it may wipe.

use super::layout::name_in_path;
use super::planner::disk::Disk;
use super::rules::Members;
use crate::prelude::*;
use crate::shared::pins::{listed, pin};
use fleet::{Hardware, KnownDisk};
use plugin::model::Key;

/// The disk with the `id` that a state has, or else each that `wanted` could mean.
pub fn disk(
    hardware: &Hardware,
    id: Option<BlockDeviceId>,
    wanted: &Disk,
    may_wipe: bool,
) -> String {
    let is = |mark: &Option<String>, held: &String| !held.is_empty() && mark.as_ref() == Some(held);
    let is_meant = |it: &&KnownDisk| match id {
        Some(id) => it.id == id,
        None => {
            it.name == wanted.name
                || is(&wanted.serial, &it.serial)
                || is(&wanted.id_path, &it.id_path)
        }
    };
    // An update checks the serial number against the state, with a clearer error than a pin gives.
    let describe = |it: &KnownDisk| {
        let disk = id.map_or_else(|| it.identity(), |id| format!("id {id}"));
        if may_wipe { format!("{disk}: {}", it.contents) } else { disk }
    };
    listed(hardware.disks.iter().filter(is_meant).map(describe))
}

/// Pins the disk behind each member that is given by its name or path.
pub async fn members<R>(
    cx: &Context,
    plan: &Plan<R>,
    machine: Key<R, Ref<to::Machine>>,
    lists: &[Key<R, Members>],
) -> Result<()> {
    let is_known = lists.iter().all(|key| plan.config.is_known(*key));
    let members = lists.iter().filter_map(|key| plan.config.items(*key)).flatten().flatten();
    let names: Vec<String> = members.map(|it| name_in_path(&it.spelling()).to_owned()).collect();
    let fact = |hardware: &Hardware| {
        let behind = |name: &String| {
            let of_partition = name.rsplit_once("-part").map(|(disk, _)| disk);
            let is_it = |it: &&KnownDisk| it.name == *name || Some(&*it.name) == of_partition;
            Some(format!("{name} = {}", hardware.disks.iter().find(is_it)?.identity()))
        };
        is_known.then(|| listed(names.iter().filter_map(behind)))
    };
    pin(cx, plan, ("disks", machine), fact).await
}
