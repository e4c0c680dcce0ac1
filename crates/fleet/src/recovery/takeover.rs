//! Finding the work that other runs have left, and making it this run's.

use std::collections::BTreeMap;

use tokio::time::Instant;

use super::lives::LEASE_READ_INTERVAL;
use super::names::Name;
use super::record::{self, Record};
use super::{Life, Topic, Work, released};
use crate::{Error, Recovery, Result, locked};

/// Work that this run does not hold.
pub struct Left<T> {
    pub work: T,
    pub life: Life,
    pub topic: Topic,
    /// Never empty. There are several while a run takes it over, or if it was killed doing so.
    copies: Vec<Name>,
}

impl Recovery<'_> {
    /// The records of a kind, as of the last listing. It waits for no run, and writes nothing.
    pub async fn left<T: Work>(self, topic: Option<&Topic>) -> Result<Vec<Left<T>>> {
        let mut since = None;
        'listing: loop {
            self.list_records(since).await?;
            let (mut groups, mut all) = (BTreeMap::<String, Vec<Name>>::new(), Vec::new());
            for name in self.names::<T>(topic) {
                groups.entry(name.id.clone()).or_default().push(name);
            }
            for copies in groups.into_values() {
                let mut life = Life::Dead;
                for name in &copies {
                    life = life.max(self.life_of(&name.run).await?);
                }
                let Some(first) = copies.first() else { continue };
                let Some(work) = self.read_record(first, false).await? else {
                    // It was finished, or has another name now.
                    locked(&self.store().index).records.remove(first);
                    since = Some(Instant::now());
                    continue 'listing;
                };
                all.push(Left { work, life, topic: first.topic.clone(), copies });
            }
            return Ok(all);
        }
    }

    /// Like [`left`](Self::left), from reads that begin after this call.
    pub(crate) async fn left_now<T: Work>(self, topic: Option<&Topic>) -> Result<Vec<Left<T>>> {
        self.list_records(Some(Instant::now())).await?;
        self.store().lives.forget_the_dead();
        self.fleet.turn(&self.store().contents).await?.retain(|name, _| name.kind != T::KIND);
        self.left(topic).await
    }

    /// The records of the runs that are known to be dead already.
    pub async fn left_by_the_dead<T: Work>(self) -> Result<Vec<Left<T>>> {
        let mut left = self.left(None).await?;
        left.retain(|it| it.life == Life::Dead);
        Ok(left)
    }

    /// The records of dead runs. For a run that has just gone silent, it waits to find out.
    pub async fn abandoned<T: Work>(self, topic: Option<&Topic>) -> Result<Vec<Left<T>>> {
        loop {
            let mut left = self.left(topic).await?;
            if left.iter().all(|it| it.life != Life::Unknown) {
                left.retain(|it| it.life == Life::Dead);
                return Ok(left);
            }
            let what = || format!("a silent run's lease to end, to finish its {}", T::KIND);
            tracing::info!("waiting for {}", what());
            let since = Instant::now();
            self.fleet.wait(what, tokio::time::sleep(LEASE_READ_INTERVAL)).await?;
            self.list_records(Some(since)).await?;
        }
    }

    /// Takes over one abandoned record that `is_wanted`.
    pub async fn resume<T: Work>(
        self,
        topic: Option<&Topic>,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<Option<Record<T>>> {
        for left in self.abandoned(topic).await? {
            if is_wanted(&left.work)
                && let Some(record) = self.take_over(&left).await?
            {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// `None` if its run is not dead, or another was quicker.
    pub async fn take_over<T: Work>(self, left: &Left<T>) -> Result<Option<Record<T>>> {
        let (store, Some(first)) = (self.store(), left.copies.first()) else { return Ok(None) };
        // Two calls of this process would give their copies the same name.
        if left.life != Life::Dead || !locked(&store.index).taken.insert(first.id.clone()) {
            return Ok(None);
        }
        let own = Name { run: store.lease.run.clone(), ..first.clone() };
        let claim = Box::pin(self.claim_copies(&own, &left.copies));
        let taken = store.lease.hold(self.fleet, &own, claim).await;
        let Ok(Some(work)) = taken else {
            store.lease.let_go(&own);
            locked(&store.index).taken.remove(&own.id);
            taken?;
            return self.list_records(Some(Instant::now())).await.map(|()| None);
        };
        let record = Record::new(self.fleet, own, work);
        self.forget_copies(&left.copies).await?;
        Ok(Some(record))
    }

    /// Files have no compare-and-swap, but only one DELETE of a file succeeds. The copy under this
    /// run's name comes first, so that there is a record at every moment.
    async fn claim_copies<T: Work>(self, own: &Name, copies: &[Name]) -> Result<Option<T>> {
        let Some(first) = copies.first() else { return Ok(None) };
        let Some(work) = self.read_record::<T>(first, true).await? else { return Ok(None) };
        // An interruption from here on would leave a copy that looks like a second piece of work.
        let fleet = self.fleet.detached(super::TIDY_TIME);
        let (files, others) = (fleet.client.files(), copies.iter().filter(|name| *name != own));
        if others.clone().next().is_some() {
            files.put(&own.to_string(), record::encode(&work)).await?;
        }
        for (index, name) in others.enumerate() {
            let is_ours = fleet.recovery().is_still_dead(&name.run).await?
                && fleet.recovery().claim_copy(name).await?;
            if index == 0 && !is_ours {
                files.delete(&own.to_string()).await?;
                return Ok(None);
            }
        }
        Ok(Some(work))
    }

    async fn claim_copy(self, name: &Name) -> Result<bool> {
        if let Some(file) = self.released_file(name) {
            return Ok(file.remove());
        }
        let files = self.fleet.client.files();
        if let Some(is_ours) = files.claim(&name.to_string()).await? {
            return Ok(is_ours);
        }
        // The reply was lost. Any other run that may have won has its own copy.
        let (own, all) = (&self.store().lease.run, files.list(super::PREFIX).await?);
        let mut names = all.iter().filter_map(|file| Name::parse(file));
        Ok(!names.any(|other| other.id == name.id && other.run != *own))
    }

    /// Removes a record whose work has turned out to need nothing more.
    pub async fn discard<T>(self, left: &Left<T>) -> Result<()> {
        for name in &left.copies {
            match self.released_file(name) {
                Some(file) => drop(file.remove()),
                None => self.fleet.client.files().delete(&name.to_string()).await?,
            }
        }
        self.forget_copies(&left.copies).await
    }

    async fn forget_copies(self, copies: &[Name]) -> Result<()> {
        let store = self.store();
        locked(&store.index).records.retain(|name| !copies.contains(name));
        store.contents.lock().await.retain(|name, _| !copies.contains(name));
        let is_other = |name: &&Name| name.run != store.lease.run && name.run != released::RUN;
        for name in copies.iter().filter(is_other) {
            self.tidy_lease(&name.run).await?;
        }
        Ok(())
    }

    fn released_file(self, name: &Name) -> Option<released::File> {
        locked(&self.store().index).released.get(name).cloned()
    }

    /// `None` if it is gone.
    async fn read_record<T: Work>(self, name: &Name, fresh: bool) -> Result<Option<T>> {
        let work = match self.released_file(name) {
            Some(file) => file.read(self.fleet, name),
            None => self.read_file(name, fresh).await,
        };
        if let Err(error @ Error::UnreadableRecord { .. }) = &work {
            locked(&self.store().index).unreadable = Some(error.clone());
        }
        work
    }

    async fn read_file<T: Work>(self, name: &Name, fresh: bool) -> Result<Option<T>> {
        let mut contents = self.fleet.wait(|| "MAAS".into(), self.store().contents.lock()).await?;
        if fresh || !contents.contains_key(name) {
            contents.remove(name);
            let bytes = self.fleet.client.files().find(&name.to_string()).await?;
            contents.extend(bytes.map(|bytes| (name.clone(), bytes)));
        }
        contents.get(name).map(|bytes| record::decode(name, bytes)).transpose()
    }
}
