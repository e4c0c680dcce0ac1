//! One cached list for each kind of object, read again after each write but a create.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use maas::{Editable, Listable, Named, Written};
use tokio::time::Instant;

use crate::{Fleet, Result, locked, only};

/// A [`Slot`] for each type that has been listed.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

/// A refresh reads this many objects of a kind one by one, before it takes the list to be cheaper.
const FEW: usize = 4;

struct Slot<T> {
    /// Whoever holds it is reading the list, so that others wait and do not repeat the request.
    listed: tokio::sync::Mutex<Option<Listed<T>>>,
    refreshed: AtomicUsize,
    has_failed: AtomicBool,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        let (listed, refreshed, has_failed) = Default::default();
        Self { listed, refreshed, has_failed }
    }
}

struct Listed<T> {
    began: Instant,
    /// How many of the client's writes it shows.
    writes: usize,
    items: Arc<[T]>,
}

impl<T: Listable> Listed<T> {
    /// Takes in the writes that followed, and says whether that worked.
    fn catch_up(&mut self, writes: &[Written]) -> bool {
        let (changed_by, mut items) = (T::changed_by(), None);
        for write in writes.iter().filter(|it| changed_by.contains(&it.collection.as_str())) {
            let Some(made) = &write.made else { return false };
            if !T::take_in(items.get_or_insert_with(|| self.items.to_vec()), &**made) {
                return false;
            }
        }
        self.items = items.map_or_else(|| self.items.clone(), Into::into);
        self.writes += writes.len();
        true
    }
}

impl Cache {
    fn slot<T: Listable>(&self) -> Arc<Slot<T>> {
        let mut slots = locked(&self.0);
        let slot = slots.entry(TypeId::of::<T>()).or_insert_with(|| Arc::<Slot<T>>::default());
        slot.clone().downcast().unwrap_or_default()
    }
}

/// Cached lists, and lookups in them. A create through the client adds to its list, any other write
/// outdates the lists that it can change, and a write by another provider alias outdates them all.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub(crate) fleet: &'a Fleet,
    pub(crate) since: Option<Instant>,
}

impl Lists<'_> {
    /// The same, from reads that begin after this call: for a guard before a write.
    pub fn fresh(self) -> Self {
        Self { since: Some(Instant::now()), ..self }
    }

    pub async fn all<T: Listable>(self) -> Result<Arc<[T]>> {
        let (client, shared) = (&self.fleet.client, &self.fleet.shared);
        // Writes that end while this waits for its turn are not the caller's concern.
        let needed = client.write_count();
        let since = self.since.max(shared.writes.aliases.last_write());
        let slot = shared.lists.slot::<T>();
        let mut held = self.fleet.turn(&slot.listed).await?;
        if let Some(listed) = held.as_mut().filter(|old| Some(old.began) > since) {
            let mut missed = client.writes_since(listed.writes);
            missed.truncate(needed.saturating_sub(listed.writes));
            if listed.catch_up(&missed) {
                return Ok(listed.items.clone());
            }
        }
        let (began, writes) = (Instant::now(), client.write_count());
        let items: Arc<[T]> = T::list(client).await?.into();
        *held = Some(Listed { began, writes, items: items.clone() });
        Ok(items)
    }

    /// For a refresh: the list, once the run has come to more than a few objects of the kind. With
    /// `None`, or if the list lacks the object, the caller asks for that alone.
    ///
    /// `size` is how many MAAS may have. A long list waits until the refresh has shown a share of it.
    pub async fn for_many<T: Listable>(self, size: usize) -> Option<Arc<[T]>> {
        let slot = self.fleet.shared.lists.slot::<T>();
        let few = if size > 1000 { size / 10 } else { FEW };
        let is_many = slot.refreshed.fetch_add(1, Relaxed) >= few;
        if !is_many || slot.has_failed.load(Relaxed) || self.fleet.has_written() {
            return None;
        }
        self.all().await.inspect_err(|_| slot.has_failed.store(true, Relaxed)).ok()
    }

    /// Refreshes one object, out of [`for_many`](Self::for_many) or else by `ask`.
    pub async fn refresh<T: Listable, E>(
        self,
        is_it: impl Fn(&T) -> bool,
        ask: impl Future<Output = Result<Option<T>, E>>,
    ) -> Result<Option<T>, E> {
        match self.for_many::<T>(0).await.and_then(|all| all.iter().find(|it| is_it(it)).cloned()) {
            None => ask.await,
            listed => Ok(listed),
        }
    }

    /// The one object with this id or name. `None` does not prove that there is none.
    pub async fn named<T: Named>(self, reference: &str) -> Result<Option<T>> {
        let all = self.all::<T>().await?;
        only(
            T::NOUN,
            reference,
            all.iter().filter(|it| it.is_called(reference)).cloned(),
            T::describe,
        )
    }

    /// `None` only if the object is gone. The list may be old, so MAAS is asked about one that it lacks.
    pub async fn find<T: Editable>(self, address: &T::Address) -> Result<Option<T>> {
        match self.all::<T>().await?.iter().find(|it| it.is_at(address)) {
            Some(listed) => Ok(Some(listed.clone())),
            None => Ok(T::find(&self.fleet.client, address).await?),
        }
    }
}
