//! One cached list for each kind of object, read once between writes.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use maas::{Editable, Listable, Named};
use tokio::time::Instant;

use crate::{Fleet, Result, locked, only};

/// A [`Slot`] for each type that has been listed.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

/// Whoever holds its lock is reading the list, so that others wait and do not repeat the request.
type Slot<T> = tokio::sync::Mutex<Option<Listed<T>>>;

struct Listed<T> {
    began: Instant,
    writes: u64,
    items: Arc<[T]>,
}

impl Cache {
    fn slot<T: Listable>(&self) -> Arc<Slot<T>> {
        let mut slots = locked(&self.0);
        let slot = slots.entry(TypeId::of::<T>()).or_insert_with(|| Arc::<Slot<T>>::default());
        slot.clone().downcast().unwrap_or_default()
    }
}

/// Cached lists, and lookups in them. A write through the client outdates the lists that it can
/// change, and a write by another provider alias outdates them all.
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
        let writes = || T::changed_by().into_iter().map(|at| client.write_count(at)).sum();
        // Writes that end while this waits for its turn are not the caller's concern.
        let needed: u64 = writes();
        let since = self.since.max(shared.writes.aliases.last_write());
        let slot = shared.lists.slot::<T>();
        let mut held = self.fleet.turn(&slot).await?;
        let is_good = |old: &&Listed<T>| old.writes >= needed && Some(old.began) > since;
        if let Some(listed) = held.as_ref().filter(is_good) {
            return Ok(listed.items.clone());
        }
        let (began, writes) = (Instant::now(), writes());
        let items: Arc<[T]> = T::list(client).await?.into();
        *held = Some(Listed { began, writes, items: items.clone() });
        Ok(items)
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
