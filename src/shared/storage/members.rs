//! The arguments that list the members of a RAID or a volume group.
//!
//! Both types give their lists in the order of [`List::ALL`]. A volume group has only the first two.

use super::ids::{self, Role, Sort};
use super::lifecycle::{self, Stored};
use crate::prelude::*;
use crate::shared::pins::{listed, pin};
use fleet::storage::is_editable;
use fleet::{Hardware, KnownDisk};
use layout::storage::{self, Layout, List, Seats, name_in_path};
use plugin::model::{Key, Referent};

/// A block device or a partition in a RAID or a volume group.
pub struct Member;

impl Referent for Member {
    const NOUN: &'static str = "block device or partition";

    fn fold(name: &str) -> String {
        name_in_path(name).to_owned()
    }
}

pub type Members = Set<Ref<Member>>;

/// The lists for the state, where a member is known by its name too.
#[derive(Default)]
pub struct Shown {
    pub block_devices: Vec<Ref<Member>>,
    pub partitions: Vec<Ref<Member>>,
    pub spare_devices: Vec<Ref<Member>>,
    pub spare_partitions: Vec<Ref<Member>>,
}

impl Shown {
    pub fn of(layout: &Layout, seats: &Seats) -> Self {
        let reference =
            |it: storage::Volume| Ref::to(it.number(), layout.holder(it).map(|it| it.name));
        let [block_devices, partitions, spare_devices, spare_partitions] =
            List::ALL.map(|list| seats.list(list).map(reference).collect());
        Self { block_devices, partitions, spare_devices, spare_partitions }
    }
}

pub fn wanted<const N: usize>(lists: [&Option<Members>; N]) -> storage::Members {
    let named =
        |all: &Members| all.iter().map(|it| storage::Member::Named(it.spelling())).collect();
    List::ALL
        .into_iter()
        .zip(lists)
        .filter_map(|(list, all)| Some((list, named(all.as_ref()?))))
        .collect()
}

/// How many members these arguments list, if that is known.
pub fn count<R>(config: &Draft<R>, keys: [Key<R, Members>; 2]) -> Option<usize> {
    keys.into_iter().map(|key| Some(config.items(key)?.len())).sum()
}

/// The whole plan of a RAID or a volume group. `lists` gives the values of `keys` in a state.
pub async fn plan<R: Stored, const N: usize>(
    cx: &Context,
    plan: &mut Plan<R>,
    keys: [Key<R, Members>; N],
    lists: fn(&R) -> [&Option<Members>; N],
) -> Result<()> {
    let observed = lifecycle::plan(cx, plan).await?;
    pin_disks(cx, plan, &keys).await?;
    let Some(observed) = observed else { return Ok(()) };
    let prior = plan.prior.as_ref().map_or([&None; N], lists).map(Clone::clone);
    for ((key, prior), list) in keys.into_iter().zip(&prior).zip(List::ALL) {
        let held = || prior.iter().flat_map(|all| all.iter());
        let known = known_spellings(plan, key);
        let sort = if list.has_partitions() { Sort::Partition } else { Sort::Device };
        for new in known.iter().filter(|text| held().all(|it| it.key() != **text)) {
            ids::check(cx, &observed, Role::Member(sort), new).at(key)?;
        }
        // A member that gives way to one not yet made is how a resized partition shows here. MAAS
        // deletes no partition while it is a member, so the RAID or the group must go first.
        let leaves =
            |it: &Ref<Member>| !known.contains(&it.spelling()) && !known.contains(&it.key());
        // On a running host a replacement may set off a reinstall, so there it takes more than a guess.
        let remade = cx.storage().remade(&observed.machine.system_id);
        let is_remade = |it: &Ref<Member>| {
            remade.iter().any(|(of, id)| *of == sort && id.to_string() == it.key())
        };
        let must_go =
            |it: &Ref<Member>| leaves(it) && (is_editable(&observed.machine) || is_remade(it));
        if !plan.config.is_known(key) && held().any(must_go) {
            plan.replace(key);
        }
    }
    Ok(())
}

fn known_spellings<R>(plan: &Plan<R>, key: Key<R, Members>) -> Vec<String> {
    plan.config.items(key).into_iter().flatten().flatten().map(|it| it.spelling()).collect()
}

/// Ties a saved plan to the disk behind each member that is given by its name or path.
async fn pin_disks<R: Stored>(
    cx: &Context,
    plan: &Plan<R>,
    keys: &[Key<R, Members>],
) -> Result<()> {
    let is_known = keys.iter().all(|key| plan.config.is_known(*key));
    let members: Vec<_> = keys.iter().flat_map(|key| known_spellings(plan, *key)).collect();
    let fact = |hardware: &Hardware| {
        let behind = |member: &String| {
            let name = name_in_path(member);
            let of_partition = name.rsplit_once("-part").map(|(disk, _)| disk);
            let is_it = |it: &&KnownDisk| it.name == name || Some(&*it.name) == of_partition;
            Some(format!("{name} = {}", hardware.disks.iter().find(is_it)?.identity()))
        };
        is_known.then(|| listed(members.iter().filter_map(behind)))
    };
    pin(cx, plan, ("disks", R::MACHINE_KEY), fact).await
}
