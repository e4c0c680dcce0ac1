//! Lets the calls that need the same list begin together.
//!
//! Terraform rewrites its whole state after each resource, one at a time. With a large state its
//! workers therefore arrive one by one, and each would pay for a list alone. Waiting for the others
//! costs little time, since Terraform is busy.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::{Fleet, locked};

/// A run of fewer calls has little to save, and tells too little of Terraform's pace.
const LONG_RUN: usize = 50;
/// A longer pause between two calls is more likely another provider's work than Terraform's.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Terraform's pace is never steady enough for less.
const LEAST_PATIENCE: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// After a wait that nobody joined, this many calls do not wait. The run may be one long chain.
const SKIPPED_AFTER_LONE_WAIT: usize = 20;

#[derive(Default)]
pub(crate) struct Workers {
    pace: Mutex<Pace>,
    leaving: Notify,
}

#[derive(Default)]
struct Pace {
    begun: usize,
    busy: usize,
    /// The most that were busy at once, which is all that a provider learns of `-parallelism`.
    most: usize,
    /// When a call last began or ended.
    changed: Option<Instant>,
    /// The longest that Terraform has lately taken to send another call.
    pause: Duration,
    waiting: usize,
    to_skip: usize,
}

/// Counts as one of Terraform's workers until it is dropped.
pub struct Call(Arc<Workers>);

impl Pace {
    fn begin(&mut self, now: Instant) {
        let pause = now - self.changed.replace(now).unwrap_or(now);
        if pause < LONGEST_PAUSE {
            self.pause = pause.max(self.pause * 15 / 16);
        }
        (self.begun, self.busy) = (self.begun + 1, self.busy + 1);
        self.most = self.most.max(self.busy);
    }

    fn end(&mut self, now: Instant) {
        (self.busy, self.changed) = (self.busy - 1, Some(now));
    }

    fn expects_more(&self, now: Instant) -> bool {
        let patience = LEAST_PATIENCE.max(2 * self.pause);
        self.busy < self.most && self.changed.is_some_and(|at| now < at + patience)
    }

    /// Says whether the call is to wait.
    fn join(&mut self) -> bool {
        let joins = self.begun >= LONG_RUN && self.to_skip == 0;
        self.to_skip = self.to_skip.saturating_sub(1);
        self.waiting += usize::from(joins);
        joins
    }

    fn leave_together(&mut self) {
        // If every other worker was busy, the call has lost nothing by being alone.
        if std::mem::take(&mut self.waiting) == 1 && self.busy < self.most {
            self.to_skip = SKIPPED_AFTER_LONE_WAIT;
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        locked(&self.0.pace).end(Instant::now());
    }
}

impl Fleet {
    pub fn begin_call(&self) -> Call {
        locked(&self.shared.workers.pace).begin(Instant::now());
        Call(self.shared.workers.clone())
    }

    /// In a long run, waits until Terraform's other workers are in calls too. Use it only before a
    /// call's first check, since it would make what that has read older.
    pub async fn wait_for_company(&self) {
        let Workers { pace, leaving } = &*self.shared.workers;
        let mut others_leave = std::pin::pin!(leaving.notified());
        // A refresh reads ahead instead.
        if self.prefetch().only_refreshes() || !locked(pace).join() {
            return;
        }
        let end = Instant::now() + LONGEST_WAIT.min(self.time_left() / 10);
        while Instant::now() < end
            && !self.cancel.is_cancelled()
            && locked(pace).expects_more(Instant::now())
        {
            if timeout(LOOK_EVERY, &mut others_leave).await.is_ok() {
                return;
            }
        }
        locked(pace).leave_together();
        leaving.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_worker_is_expected_back_at_the_pace_of_the_others() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        (0..3).for_each(|_| pace.begin(at(0)));
        (0..3).for_each(|_| pace.end(at(100)));
        pace.begin(at(400));
        assert!(pace.expects_more(at(900)));
        assert!(!pace.expects_more(at(1100)), "it has no more work");
        pace.begin(at(5000));
        assert!(!pace.expects_more(at(5700)), "another provider's work sets no pace");
        pace.begin(at(5100));
        assert!(!pace.expects_more(at(5101)), "all are here");
    }

    #[test]
    fn a_chain_waits_once_in_twenty_calls() {
        let mut pace = Pace { begun: LONG_RUN, busy: 1, most: 10, ..Pace::default() };
        let waits = (0..42).filter(|_| pace.join().then(|| pace.leave_together()).is_some());
        assert_eq!(waits.count(), 2);
    }
}
