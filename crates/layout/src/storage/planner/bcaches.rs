//! Bcaches. One that gets another backing device or another cache is built anew.

use types::CacheSetId;

use super::{Planner, Result};
use crate::storage::{Bcache, Member, Object, Refusal, Step, Volume, WantedBcache};

impl Planner {
    pub(super) fn bcache(&mut self, want: &WantedBcache) -> Result<()> {
        let set = self.cache_set(&want.cache)?;
        let list = want.backing.list(false);
        let backing = self.resolve(list, &want.backing)?;
        let is_it = |it: &&Bcache| {
            it.cache_set == set
                && it.seats.contains(backing)
                && self.unsettled.contains(&Object::Bcache(it.id))
        };
        let (name, mode) = (want.name.clone(), want.mode);
        let id = if let Some(held) = self.layout().bcaches.iter().find(is_it).cloned() {
            self.settle(Object::Bcache(held.id));
            self.free_name(&name, held.device)?;
            if let Some(device) = held.device {
                self.prepare_device(device, self.device(device)?.size)?;
            }
            if held.name != name || held.mode != mode {
                self.take(Step::UpdateBcache { id: held.id, name, mode })?;
            }
            held.id
        } else {
            self.admit(list, backing)?;
            self.free_name(&name, None)?;
            let cache_set = self.simulation.made.cache_set_handle(set);
            self.make(Step::CreateBcache { name, mode, backing: self.handle(backing), cache_set })?
        };
        let device = self.layout().bcache(id).and_then(|it| it.device).ok_or(Refusal::Gone)?;
        self.filesystem(Volume::Device(device), &want.filesystem)
    }

    /// The set on `cache`, which is made if there is none.
    fn cache_set(&mut self, cache: &Member) -> Result<CacheSetId> {
        let list = cache.list(false);
        let volume = self.resolve(list, cache)?;
        let held = self.layout().cache_sets.iter().find(|it| it.seats.contains(volume));
        if let Some(id) = held.map(|set| set.id) {
            self.settle(Object::CacheSet(id));
            return Ok(id);
        }
        self.admit(list, volume)?;
        self.make(Step::CreateCacheSet(self.handle(volume)))
    }
}
