//! RAIDs, volume groups and bcaches, which share the name "array" here.

use super::{Planner, Result};
use crate::storage::{
    Member, Object, Raid, Refusal, Step, Volume, Wanted, WantedBcache, WantedGroup, WantedRaid,
    WantedVolume, name_in_path, sizes,
};

enum Array<'a> {
    Raid(&'a WantedRaid),
    Group(&'a WantedGroup, Vec<&'a WantedVolume>),
    Bcache(&'a WantedBcache),
}

impl Array<'_> {
    fn declaration(&self) -> (&str, Vec<&Member>) {
        match self {
            Self::Raid(raid) => (&raid.name, raid.members.values().flatten().collect()),
            Self::Group(group, _) => (&group.name, group.members.values().flatten().collect()),
            Self::Bcache(bcache) => (&bcache.name, vec![&bcache.backing, &bcache.cache]),
        }
    }

    fn provides(&self, device: &str) -> bool {
        match self {
            Self::Raid(_) | Self::Bcache(_) => self.declaration().0 == device,
            Self::Group(group, volumes) => {
                volumes.iter().any(|it| format!("{}-{}", group.name, it.name) == device)
            }
        }
    }

    fn stands_on(&self, other: &Self) -> bool {
        self.declaration().1.into_iter().any(|member| match member {
            Member::Named(device) | Member::Partition { disk: device, .. } => {
                other.provides(name_in_path(device))
            }
        })
    }
}

impl Planner {
    /// Makes each array right after those that it stands on.
    pub(super) fn arrays(&mut self, wanted: &Wanted) -> Result<()> {
        let volumes_in = |name: &str| wanted.volumes.iter().filter(|it| it.group == name).collect();
        let groups = wanted.groups.iter().map(|group| Array::Group(group, volumes_in(&group.name)));
        let mut waiting: Vec<_> = wanted.raids.iter().map(Array::Raid).chain(groups).collect();
        waiting.extend(wanted.bcaches.iter().map(Array::Bcache));
        while !waiting.is_empty() {
            let is_ready = |array: &Array| !waiting.iter().any(|other| array.stands_on(other));
            let Some(next) = waiting.iter().position(is_ready) else {
                let arrays = waiting.iter().map(|it| it.declaration().0.to_owned()).collect();
                return Err(Refusal::Circle { arrays });
            };
            match waiting.remove(next) {
                Array::Raid(raid) => self.raid(raid)?,
                Array::Group(group, volumes) => self.group(group, &volumes)?,
                Array::Bcache(bcache) => self.bcache(bcache)?,
            }
        }
        let is_alone =
            |volume: &&WantedVolume| wanted.groups.iter().all(|it| it.name != volume.group);
        wanted.volumes.iter().filter(is_alone).try_for_each(|it| self.volume_in_held_group(it))
    }

    fn raid(&mut self, want: &WantedRaid) -> Result<()> {
        let suitable =
            self.layout().raids.iter().filter(|it| !self.is_whole || it.level == want.level);
        let suitable: Vec<_> = suitable.map(|it| Object::Raid(it.id)).collect();
        let (found, goal) =
            self.seat(want.id.map(Object::Raid), &want.name, &want.members, &suitable)?;
        // Clearing the way can remove the RAID itself, if a member that leaves stood on what went.
        let held = |planner: &Self| -> Option<Raid> {
            planner.layout().raids.iter().find(|it| Some(Object::Raid(it.id)) == found).cloned()
        };
        self.free_name(&want.name, held(self).and_then(|raid| raid.device))?;

        let name = || want.name.clone();
        let id = if let Some(raid) = held(self) {
            self.settle(Object::Raid(raid.id));
            if let Some(device) = raid.device {
                let [active, spares] =
                    [&goal.active, &goal.spares].map(|it| self.layout().sizes(it));
                self.prepare_device(device, sizes::of_raid(raid.level, &active, &spares))?;
            }
            let mut stages = raid.seats.stages(&goal);
            if stages.is_empty() && raid.name != want.name {
                stages.push(goal);
            }
            for stage in stages {
                let (active, spares) = (self.handles(&stage.active), self.handles(&stage.spares));
                self.take(Step::UpdateRaid { id: raid.id, name: name(), active, spares })?;
            }
            raid.id
        } else {
            let (active, spares) = (self.handles(&goal.active), self.handles(&goal.spares));
            self.make(Step::CreateRaid { name: name(), level: want.level, active, spares })?
        };
        let device = self.layout().raid(id).and_then(|raid| raid.device).ok_or(Refusal::Gone)?;
        self.filesystem(Volume::Device(device), &want.filesystem)
    }

    fn group(&mut self, want: &WantedGroup, volumes: &[&WantedVolume]) -> Result<()> {
        let all: Vec<_> = self.layout().groups.iter().map(|it| Object::Group(it.id)).collect();
        let (found, goal) =
            self.seat(want.id.map(Object::Group), &want.name, &want.members, &all)?;
        let held =
            self.layout().groups.iter().find(|it| Some(Object::Group(it.id)) == found).cloned();
        self.free_group_name(&want.name, held.as_ref().map(|group| group.id))?;

        let (name, members) = (want.name.clone(), self.handles(&goal.active));
        let Some(held) = held else {
            let id = self.make(Step::CreateGroup { name, members })?;
            return self.volumes(id, volumes, None);
        };
        self.settle(Object::Group(held.id));
        let update = (held.seats != goal || held.name != name).then(|| {
            let size = sizes::of_group(&self.layout().sizes(&goal.active));
            (Step::UpdateGroup { id: held.id, name, members }, size)
        });
        self.volumes(held.id, volumes, update)
    }
}
