//! Keeps a log of writes, so that a cache can tell whether it is stale, or add what was made.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use reqwest::Method;
use tokio::time::Instant;

use super::Request;

type Watcher = Box<dyn Fn(&str, bool) + Send + Sync>;

/// A write that has ended, in any way.
#[derive(Clone)]
pub struct Written {
    /// The first segment of its path.
    pub collection: String,
    /// The new object, if making that is all that it did.
    pub made: Option<Arc<dyn Any + Send + Sync>>,
    began: Instant,
    ended: Instant,
}

#[derive(Default)]
pub struct WriteLog {
    entries: Mutex<Vec<Written>>,
    under_way: AtomicUsize,
    pub watcher: OnceLock<Watcher>,
}

/// Logs its write when dropped, so one that is abandoned halfway is logged too.
pub struct Logging<'a> {
    log: &'a WriteLog,
    request: &'a Request,
    began: Instant,
    pub made: Option<Arc<dyn Any + Send + Sync>>,
}

impl WriteLog {
    pub fn begin<'a>(&'a self, request: &'a Request) -> Logging<'a> {
        self.under_way.fetch_add(1, Relaxed);
        Logging { log: self, request, began: Instant::now(), made: None }
    }

    pub fn count(&self) -> usize {
        self.lock().len()
    }

    pub fn since(&self, count: usize) -> Vec<Written> {
        self.lock().get(count..).unwrap_or_default().to_vec()
    }

    /// How many writes are under way, or have ended within `time`.
    pub fn activity(&self, time: Duration) -> usize {
        let ended = self.lock().iter().rev().take_while(|it| it.ended.elapsed() < time).count();
        ended + self.under_way.load(Relaxed)
    }

    /// The highest `number` among the objects of this type that were made within `time`.
    pub fn highest<T: 'static>(&self, time: Duration, number: fn(&T) -> u64) -> Option<u64> {
        let entries = self.lock();
        let recent = entries.iter().rev().take_while(|it| it.ended.elapsed() < time);
        // A reply may be slow, so only the start shows that the object is recent.
        let recent = recent.filter(|it| it.began.elapsed() < time);
        recent.filter_map(|it| it.made.as_ref()?.downcast_ref().map(number)).max()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Written>> {
        crate::locked(&self.entries)
    }
}

impl Drop for Logging<'_> {
    fn drop(&mut self) {
        self.log.under_way.fetch_sub(1, Relaxed);
        let (collection, made) = (self.request.collection(), self.made.take());
        // No cache holds stored files.
        if collection == "files" {
            return;
        }
        let written = Written {
            collection: collection.to_owned(),
            made,
            began: self.began,
            ended: Instant::now(),
        };
        self.log.lock().push(written);
        if let Some(watcher) = self.log.watcher.get() {
            watcher(collection, self.request.method == Method::POST);
        }
    }
}
