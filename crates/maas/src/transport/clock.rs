//! MAAS's own time, by which computers whose clocks differ can agree.

use std::sync::Mutex;
use std::time::SystemTime;

use tokio::time::Instant;

/// A moment on this computer's clock, and the time that MAAS's had reached by then.
#[derive(Default)]
pub struct Clock(Mutex<Option<(Instant, SystemTime)>>);

impl Clock {
    /// Takes in a reply's `Date`. Each is old by the time it is read, so the latest one is best.
    pub fn observe(&self, date: SystemTime) {
        let mut best = crate::locked(&self.0);
        if best.is_none_or(|(seen, shown)| date > shown + seen.elapsed()) {
            *best = Some((Instant::now(), date));
        }
    }

    pub fn now(&self) -> SystemTime {
        let best = *crate::locked(&self.0);
        best.map_or_else(SystemTime::now, |(seen, shown)| shown + seen.elapsed())
    }
}
