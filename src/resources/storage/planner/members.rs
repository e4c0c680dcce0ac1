//! The members of RAIDs and volume groups.

use crate::prelude::*;
use crate::resources::storage::layout::{Holder, Layout, name_in_path, pick};
use plugin::model::Referent;

/// The four arguments that list members, in the order in which [`Seat::list`] counts them.
const LISTS: [&str; 4] = ["block_devices", "partitions", "spare_devices", "spare_partitions"];

/// The ids or names in each of those arguments.
pub type Declared = [Option<Vec<String>>; 4];

/// One member's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    pub is_spare: bool,
    pub is_partition: bool,
    pub id: u64,
}

impl Seat {
    fn list(&self) -> usize {
        usize::from(self.is_partition) + 2 * usize::from(self.is_spare)
    }

    fn is_of(&self, other: &Self) -> bool {
        (self.is_partition, self.id) == (other.is_partition, other.id)
    }

    fn holder<'a>(&self, layout: &'a Layout) -> Option<Holder<'a>> {
        layout.holders().find(|it| (it.is_partition(), it.id()) == (self.is_partition, self.id))
    }
}

/// All the members, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seats(pub Vec<Seat>);

impl FromIterator<Seat> for Seats {
    fn from_iter<I: IntoIterator<Item = Seat>>(seats: I) -> Self {
        Self(std::collections::BTreeSet::from_iter(seats).into_iter().collect())
    }
}

impl Seats {
    pub fn held(active: &[api::Member], spare: &[api::Member]) -> Self {
        let all = active.iter().map(|it| (it, false)).chain(spare.iter().map(|it| (it, true)));
        all.map(|(member, is_spare)| match *member {
            api::Member::Device(id) => Seat { is_spare, is_partition: false, id: id.into() },
            api::Member::Partition(id) => Seat { is_spare, is_partition: true, id: id.into() },
        })
        .collect()
    }

    /// The ids in each list, for a request.
    pub fn ids<K: From<u64>>(&self, list: usize) -> Option<Vec<K>> {
        Some(self.in_list(list).map(|seat| seat.id.into()).collect())
    }

    /// Each list for the state, where a member is known by its name too.
    pub fn references<K: Referent>(&self, layout: &Layout) -> [Vec<Ref<K>>; 4] {
        let reference = |seat: &Seat| Ref::to(seat.id, seat.holder(layout).map(|it| it.name));
        std::array::from_fn(|list| self.in_list(list).map(reference).collect())
    }

    fn in_list(&self, list: usize) -> impl Iterator<Item = &Seat> {
        self.0.iter().filter(move |seat| seat.list() == list)
    }

    /// The members once `declared` is applied. An unset list keeps those that no other one claims.
    pub fn goal(&self, layout: &Layout, declared: &Declared) -> Result<Self> {
        let mut goal: Vec<Seat> = Vec::new();
        for ((list, names), attribute) in declared.iter().enumerate().zip(LISTS) {
            for name in names.iter().flatten() {
                let seat = self.seat(layout, list, name).map_err(|e| e.at_first_of([attribute]))?;
                if goal.iter().any(|other| other.is_of(&seat)) {
                    let detail = format!("{name:?} is among the members twice. List it once.");
                    return Err(
                        Diagnostic::error("Repeated member", detail).at_first_of([attribute])
                    );
                }
                goal.push(seat);
            }
        }
        let stays = |seat: &&Seat| {
            declared.get(seat.list()).is_some_and(Option::is_none)
                && !goal.iter().any(|other| other.is_of(seat))
        };
        Ok(self.0.iter().filter(stays).chain(&goal).copied().collect())
    }

    fn seat(&self, layout: &Layout, list: usize, name: &str) -> Result<Seat> {
        let (is_partition, is_spare) = (list % 2 == 1, list >= 2);
        let noun = if is_partition { "partition" } else { "block device" };
        let all: Vec<_> = layout.holders().filter(|it| it.is_partition() == is_partition).collect();
        let Some(holder) = pick(noun, name_in_path(name), &all, |it| (it.id(), vec![it.name]))?
        else {
            let known: Vec<_> =
                all.iter().map(|it| format!("{} (id {})", it.name, it.id())).collect();
            let detail = format!("There is no {noun} {name:?}. It has: [{}].", known.join(", "));
            return Err(Diagnostic::error(format!("Unknown {noun}"), detail));
        };
        let seat = Seat { is_spare, is_partition, id: holder.id() };
        let whole = layout.device(seat.id.into()).filter(|_| !is_partition);
        if self.0.iter().any(|own| own.is_of(&seat)) {
            Ok(seat)
        } else if whole.is_some_and(|disk| layout.is_boot_disk(disk.id)) {
            // MAAS would partition it, and in a RAID every other whole disk as well.
            let detail = format!(
                "{} is the boot disk, which needs a partition table. Declare a partition on it, \
                 and list that.",
                holder.name
            );
            Err(Diagnostic::error("The boot disk cannot be a member", detail))
        } else if whole.is_some_and(|disk| !disk.partitions.is_empty()) {
            Err(holder.in_use("List its partitions instead."))
        } else if holder.filesystem.is_some() {
            Err(holder.in_use(
                "A member must hold nothing else. Take it out of there, or set its `fs_type = \"\"`.",
            ))
        } else {
            Ok(seat)
        }
    }

    /// The members after each update of a RAID on the way to `goal`. MAAS checks the number of
    /// active members after every single removal, and takes no new role for a present member.
    pub fn stages(&self, goal: &Self) -> Vec<Self> {
        let active = |of: &Self| of.0.iter().copied().filter(|it| !it.is_spare).collect::<Vec<_>>();
        let (old, new) = (active(self), active(goal));
        let spares = self.0.iter().filter(|it| it.is_spare && goal.0.contains(it));
        let with =
            |active: &[Seat]| active.iter().copied().chain(spares.clone().copied()).collect();
        let all = [&old[..], &new[..]].concat();
        let mut stages = vec![self.clone(), with(&old), with(&all), with(&new), goal.clone()];
        stages.dedup();
        stages.split_off(1)
    }
}
