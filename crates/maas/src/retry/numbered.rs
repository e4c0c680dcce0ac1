//! Creates of objects that MAAS numbers in order and lists only whole.
//!
//! After a lost reply, an object is ours only if it was not there just before the request. A list
//! before each create would show that, but makes a run quadratic. So a run lists once, and from then
//! on asks whether the id after the last one is still free.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::{Write, the_new_one};
use crate::decode::Payload;
use crate::transport::Path;
use crate::{Client, Result, locked};

/// If this many ids in a row are taken, somebody else is busy, and the list is cheaper.
const MOST_TAKEN: usize = 5;

/// For each type, the last id in use and when the request began that found the next one free.
#[derive(Default)]
pub(crate) struct LastIds(Mutex<HashMap<TypeId, Arc<Asking>>>);

/// Whoever holds it is asking, so that the creates that wait share the answer.
type Asking = tokio::sync::Mutex<Option<(Instant, u64)>>;

impl Client {
    /// Like [`create`](Self::create). `by_id` is the collection in which an id finds an object. It is
    /// `None` if `candidates` reads only a few objects anyway.
    pub(crate) async fn create_numbered<T: Payload + Clone + Send + Sync + 'static, F>(
        &self,
        write: Write,
        (number, by_id): (fn(&T) -> u64, Option<Path>),
        candidates: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        let candidates = &candidates;
        if let Some(by_id) = &by_id
            && let Some(last) = self.last_id(number, by_id).await
        {
            let effect = |client: Client| async move {
                let found =
                    the_new_one(candidates(client.clone()), |it| number(it) <= last).await?;
                // An id that is still free was skipped or deleted, and may have hidden older objects.
                let is_next = found.as_ref().is_none_or(|it| number(it) == last + 1);
                let is_new = is_next || client.is_in_use(by_id, last + 1).await?;
                Ok(found.filter(|_| is_new))
            };
            return self.make(write, effect).await;
        }
        let last = candidates(self.clone()).await?.iter().map(number).max();
        let effect = |client| the_new_one(candidates(client), |it| Some(number(it)) <= last);
        self.make(write, effect).await
    }

    /// An id whose successor was free at some moment after this call. `None` if only a list can tell.
    async fn last_id<T: 'static>(&self, number: fn(&T) -> u64, by_id: &Path) -> Option<u64> {
        let (asked, made) = (Instant::now(), || self.transport.writes.highest(number));
        let mut last = made()?;
        let asking = locked(&self.answers.last_ids.0).entry(TypeId::of::<T>()).or_default().clone();
        let mut answer = self.unless_stopped(asking.lock()).await.ok()?;
        match *answer {
            Some((began, shared)) if began > asked => return Some(shared),
            Some((_, earlier)) => last = last.max(earlier),
            None => {}
        }
        for _ in 0..MOST_TAKEN {
            let began = Instant::now();
            last = last.max(made()?);
            if !self.is_in_use(by_id, last + 1).await.ok()? {
                *answer = Some((began, last));
                return Some(last);
            }
            last += 1;
        }
        None
    }

    async fn is_in_use(&self, by_id: &Path, id: u64) -> Result<bool> {
        Ok(self.read_optional::<IgnoredAny>(by_id.clone().join(id).get()).await?.is_some())
    }
}
