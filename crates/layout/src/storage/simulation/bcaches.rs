//! Bcaches and their cache sets.

use types::{BcacheId, CacheMode, CacheSetId};

use super::arrays::named;
use super::{Rejection, Result, Simulation, ensure, found};
use crate::storage::{Bcache, CacheSet, Object, Seats, Volume};

const BLOCK_SIZE: i64 = 512;

impl Simulation {
    pub(super) fn create_cache_set(&mut self, cache: Volume) -> Result<()> {
        let (id, seats) = (self.next_id(), Seats::of([cache]));
        self.reseat(&Seats::default(), &seats, "bcache-cache")?;
        self.layout.cache_sets.push(CacheSet { id, seats });
        self.made.add(Object::CacheSet(id));
        Ok(())
    }

    pub(super) fn delete_cache_set(&mut self, id: CacheSetId) -> Result<()> {
        if let Some(user) = self.layout.bcaches.iter().find(|it| it.cache_set == id) {
            return Err(Rejection::CacheInUse(user.name.clone()));
        }
        let seats = found(self.layout.cache_set(id))?.seats.clone();
        self.layout.cache_sets.retain(|set| set.id != id);
        self.reseat(&seats, &Seats::default(), "")
    }

    pub(super) fn create_bcache(
        &mut self,
        name: &str,
        mode: CacheMode,
        backing: Volume,
        cache_set: CacheSetId,
    ) -> Result<()> {
        found(self.layout.cache_set(cache_set))?;
        let is_logical =
            matches!(backing, Volume::Device(id) if self.layout.group_with(id).is_some());
        ensure(!is_logical, Rejection::BackedByVolume, self.holder(backing)?.name)?;
        let seats = Seats::of([backing]);
        self.reseat(&Seats::default(), &seats, "bcache-backing")?;
        let (id, device) = (self.next_id(), Some(self.add_device(false, BLOCK_SIZE)));
        self.layout.bcaches.push(Bcache { id, name: name.into(), mode, seats, cache_set, device });
        self.made.add_bcache(id, device);
        self.update_bcache(id, name, mode)
    }

    pub(super) fn update_bcache(
        &mut self,
        id: BcacheId,
        name: &str,
        mode: CacheMode,
    ) -> Result<()> {
        let bcache = found(self.layout.bcaches.iter_mut().find(|it| it.id == id))?;
        (bcache.name, bcache.mode) = (name.to_owned(), mode);
        let Bcache { device, seats, .. } = bcache.clone();
        let size = self.layout.sizes(&seats.active).iter().sum();
        self.update_device(found(device)?, &named(name, size))
    }

    pub(super) fn delete_bcache(&mut self, id: BcacheId) -> Result<()> {
        let Bcache { device, seats, .. } = found(self.layout.bcache(id))?.clone();
        self.layout.bcaches.retain(|it| it.id != id);
        self.reseat(&seats, &Seats::default(), "")?;
        device.map_or(Ok(()), |device| self.drop_device(device))
    }
}
