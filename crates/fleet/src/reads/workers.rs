//! Tells a read whether more calls are about to need the same.
//!
//! Terraform rewrites its whole state after each resource, one at a time. With a large state its
//! workers therefore arrive one by one, and each would pay a list's fixed cost alone. Waiting for the
//! others costs no time, since Terraform is busy, and makes no read older.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{Fleet, locked};

/// A run of fewer calls has little to save, and tells too little of Terraform's pace.
const LONG_RUN: usize = 50;
/// A longer pause between two calls is more likely another provider's work than Terraform's.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Workers {
    begun: usize,
    busy: usize,
    /// The most that were busy at once, which is all that a provider learns of `-parallelism`.
    most: usize,
    /// When a call last began or ended.
    changed: Option<Instant>,
    /// The longest that Terraform has lately taken to send another call.
    pause: Duration,
}

/// Counts as one of Terraform's workers until it is dropped.
pub struct Call(Arc<Mutex<Workers>>);

impl Workers {
    fn begin(&mut self, now: Instant) {
        let pause = now - self.changed.replace(now).unwrap_or(now);
        self.pause = pause.clamp(self.pause * 15 / 16, LONGEST_PAUSE);
        (self.begun, self.busy) = (self.begun + 1, self.busy + 1);
        self.most = self.most.max(self.busy);
    }

    fn end(&mut self, now: Instant) {
        (self.busy, self.changed) = (self.busy - 1, Some(now));
    }

    fn expects_more(&self, now: Instant) -> bool {
        self.busy < self.most && self.changed.is_some_and(|at| now < at + 2 * self.pause)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        locked(&self.0).end(Instant::now());
    }
}

impl Fleet {
    pub fn begin_call(&self) -> Call {
        locked(&self.shared.workers).begin(Instant::now());
        Call(self.shared.workers.clone())
    }

    /// In a long run, holds back a read until the calls that could share it have had time to ask.
    pub(crate) async fn wait_for_company(&self) {
        let workers = &self.shared.workers;
        // A refresh reads ahead instead.
        if locked(workers).begun < LONG_RUN
            || self.client.is_urgent()
            || self.prefetch().only_refreshes()
        {
            return;
        }
        let end = Instant::now() + LONGEST_WAIT.min(self.time_left() / 10);
        while Instant::now() < end
            && !self.cancel.is_cancelled()
            && (self.client.can_wait() || locked(workers).expects_more(Instant::now()))
        {
            sleep(LOOK_EVERY).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_worker_is_expected_back_at_the_pace_of_the_others() {
        let (mut workers, start) = (Workers::default(), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        (0..3).for_each(|_| workers.begin(at(0)));
        (0..3).for_each(|_| workers.end(at(100)));
        workers.begin(at(400));
        assert!(workers.expects_more(at(900)));
        assert!(!workers.expects_more(at(1100)), "it has no more work");
        workers.begin(at(700));
        workers.begin(at(1000));
        assert!(!workers.expects_more(at(1001)), "all are here");
    }
}
