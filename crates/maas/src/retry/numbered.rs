//! Creates of objects that MAAS numbers in order and lists only whole.
//!
//! After a lost reply, an object is ours only if it was not there just before the request. A list
//! before each create would show that, but makes a run quadratic. So a run lists for its first
//! create, and for the others asks about one object.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::{Write, the_new_one};
use crate::decode::Payload;
use crate::transport::Path;
use crate::{Client, Result, locked};

/// An id that MAAS skipped looks free, and hides the objects after it. So a search starts only from
/// a create as recent as this.
const JUST_NOW: Duration = Duration::from_secs(2);
/// If this many ids in a row are taken, somebody else is busy, and the list is cheaper.
const MOST_TAKEN: usize = 5;

/// How a create learns which objects are older than its request.
pub(crate) enum Older {
    /// From its candidates, which are few or were listed anyway.
    Listed,
    /// From the only object that could pass for the new one, which would be here.
    At(Path),
    /// From the first id that is still free in this collection.
    BeforeFreeId(Path),
}

/// For each type, the last id in use and when the request began that found the next one free.
#[derive(Default)]
pub(crate) struct LastIds(Mutex<HashMap<TypeId, Arc<Asking>>>);

/// Whoever holds it is asking, so that the creates that wait share the answer.
type Asking = tokio::sync::Mutex<Option<(Instant, u64)>>;

impl Client {
    /// Like [`create`](Self::create). Cached lists take the new object in, and so stay good.
    pub(crate) async fn create_numbered<T: Payload + Clone + Send + Sync + 'static, F>(
        &self,
        write: Write,
        (number, older): (fn(&T) -> u64, Older),
        candidates: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        let has_made_one = self.transport.writes.highest(Duration::MAX, number).is_some();
        let known = match older {
            Older::At(path) if has_made_one => {
                self.read_optional::<T>(path.get()).await.ok().map(|it| it.as_ref().map(number))
            }
            Older::BeforeFreeId(collection) => self.last_id(number, &collection).await.map(Some),
            _ => None,
        };
        let last = match known {
            Some(last) => last,
            None => candidates(self.clone()).await?.iter().map(number).max(),
        };
        let effect = |client| the_new_one(candidates(client), |it| Some(number(it)) <= last);
        self.make(write, effect).await
    }

    /// An id whose successor was free at some moment after this call. `None` if only a list can tell.
    async fn last_id<T: 'static>(&self, number: fn(&T) -> u64, collection: &Path) -> Option<u64> {
        let (asked, made) = (Instant::now(), || self.transport.writes.highest(JUST_NOW, number));
        let mut last = made()?;
        let asking = locked(&self.answers.last_ids.0).entry(TypeId::of::<T>()).or_default().clone();
        let mut answer = self.unless_stopped(asking.lock()).await.ok()?;
        match *answer {
            Some((began, shared)) if began > asked => return Some(shared.max(last)),
            Some((_, earlier)) => last = last.max(earlier),
            None => {}
        }
        for _ in 0..MOST_TAKEN {
            let began = Instant::now();
            last = last.max(made().unwrap_or_default());
            let next = collection.clone().join(last + 1).get();
            if self.read_optional::<IgnoredAny>(next).await.ok()?.is_none() {
                *answer = Some((began, last));
                return Some(last);
            }
            last += 1;
        }
        None
    }
}
