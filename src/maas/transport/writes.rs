//! Counts writes, so that a cache can tell when it is stale.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct WriteCounts(Mutex<HashMap<String, u64>>);

/// Counts its write when dropped, so one that is abandoned halfway counts too.
pub struct Counted<'a> {
    counts: &'a WriteCounts,
    collection: &'a str,
}

impl WriteCounts {
    pub fn count(&self, collection: &str) -> u64 {
        self.lock().get(collection).copied().unwrap_or_default()
    }

    pub fn begin<'a>(&'a self, collection: &'a str) -> Counted<'a> {
        Counted { counts: self, collection }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        *self.counts.lock().entry(self.collection.to_owned()).or_default() += 1;
    }
}
