//! Counts writes, so that a cache can tell when it is stale.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use reqwest::Method;

use super::Request;

type Watcher = Box<dyn Fn(&str, bool) + Send + Sync>;

#[derive(Default)]
pub struct WriteCounts {
    counts: Mutex<HashMap<String, u64>>,
    pub watcher: OnceLock<Watcher>,
}

/// Counts its write when dropped, so one that is abandoned halfway counts too.
pub struct Counted<'a> {
    counts: &'a WriteCounts,
    request: &'a Request,
}

impl WriteCounts {
    pub fn count(&self, collection: &str) -> u64 {
        self.lock().get(collection).copied().unwrap_or_default()
    }

    pub fn begin<'a>(&'a self, request: &'a Request) -> Counted<'a> {
        Counted { counts: self, request }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, u64>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let collection = self.request.collection();
        *self.counts.lock().entry(collection.to_owned()).or_default() += 1;
        if let Some(watcher) = self.counts.watcher.get() {
            watcher(collection, self.request.method == Method::POST);
        }
    }
}
