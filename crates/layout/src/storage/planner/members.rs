//! Which RAID or volume group a declaration means, and the members that it is to have.

use super::{Planner, Result};
use crate::storage::observed::pick;
use crate::storage::{
    Conflict, Holder, List, Member, Members, Object, Refusal, Seats, Volume, name_in_path,
};

impl Planner {
    /// Gives the RAID or volume group to change in place, if there is one, and its members to be,
    /// each free to join. `could_be` says which of those that exist are of the right sort.
    pub(super) fn seat(
        &mut self,
        id: Option<Object>,
        name: &str,
        members: &Members,
        could_be: &[Object],
    ) -> Result<(Option<Object>, Seats)> {
        let mut goal = self.listed(members)?;
        let candidates = || {
            let is_available = |array| !self.is_whole || self.unsettled.contains(&array);
            self.layout().arrays().filter(move |it| could_be.contains(&it.0) && is_available(it.0))
        };
        let by_id = candidates().find(|(array, ..)| Some(*array) == id);
        let by_name = candidates().find(|(_, own, _)| *own == name);
        let found = match id {
            // One that has just these members is only renamed.
            _ if self.is_whole => by_id.or(candidates().find(|it| *it.2 == goal)).or(by_name),
            Some(_) => Some(by_id.ok_or(Refusal::Gone)?),
            None => by_name,
        };
        let held = found.map(|(.., seats)| seats.clone()).unwrap_or_default();
        let found = found.map(|(array, ..)| array);

        for list in List::ALL {
            let joining: Vec<_> = goal.list(list).filter(|it| !held.contains(*it)).collect();
            joining.into_iter().try_for_each(|volume| self.admit(list, volume))?;
            if !self.is_whole && !members.contains_key(&list) {
                let staying: Vec<_> = held.list(list).filter(|it| !goal.contains(*it)).collect();
                staying.into_iter().for_each(|volume| goal.add(list, volume));
            }
        }
        Ok((found, goal))
    }

    fn listed(&self, members: &Members) -> Result<Seats> {
        let mut seats = Seats::default();
        for (&list, members) in members {
            for member in members {
                let volume = self.resolve(list, member)?;
                if seats.contains(volume) {
                    return Err(Refusal::RepeatedMember { list, member: member.clone() });
                }
                seats.add(list, volume);
            }
        }
        Ok(seats)
    }

    pub(super) fn resolve(&self, list: List, member: &Member) -> Result<Volume> {
        let is_of_sort = |it: &Holder| it.volume.is_partition() == list.has_partitions();
        let all: Vec<_> = self.layout().holders().filter(is_of_sort).collect();
        let found = match member {
            Member::Named(text) => pick(list.noun(), name_in_path(text), &all, |it| {
                (it.volume.number(), vec![it.name])
            })
            .map_err(|refusal| refusal.about(list.attribute()))?
            .copied(),
            Member::Partition { disk, index } => {
                let disk = self.layout().devices.iter().find(|it| it.name == *disk);
                disk.and_then(|it| Some(it.partitions.get(*index)?.holder())).filter(is_of_sort)
            }
        };
        found.map(|holder| holder.volume).ok_or_else(|| {
            let known = all.iter().map(|it| format!("{} (id {})", it.name, it.volume.number()));
            Refusal::UnknownMember { list, member: member.clone(), known: known.collect() }
        })
    }

    /// Makes `volume` free to become a member.
    pub(super) fn admit(&mut self, list: List, volume: Volume) -> Result<()> {
        if let Volume::Device(id) = volume {
            let device = self.device(id)?;
            // MAAS would partition it, and in a RAID every other whole disk as well.
            if self.layout().boot_disk == Some(id) {
                return Err(Refusal::BootDiskAsMember { list, disk: device.name.clone() });
            }
            if !device.partitions.is_empty() {
                return Err(Refusal::in_use(device.holder(), Conflict::JoiningWhole(list)));
            }
        }
        self.evict(volume, Conflict::Joining(list))?;
        match self.holder(volume)? {
            holder if holder.is_empty() => Ok(()),
            holder => Err(Refusal::in_use(holder, Conflict::Joining(list))),
        }
    }
}
