//! The cap on requests in flight.

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

pub struct Slots {
    all: Semaphore,
    bmc: Semaphore,
    /// Ordinary requests queue here, so at most one of them waits ahead of an urgent one.
    turnstile: Mutex<()>,
}

/// The right to have one request in flight.
#[derive(Default)]
pub struct Slot<'a> {
    _permits: [Option<SemaphorePermit<'a>>; 2],
}

impl Slots {
    pub fn new(count: usize) -> Self {
        let count = count.min(Semaphore::MAX_PERMITS);
        let bmc = (count - count.div_ceil(4)).max(1);
        Self { all: Semaphore::new(count), bmc: Semaphore::new(bmc), turnstile: Mutex::new(()) }
    }

    pub async fn acquire(&self, waits_for_bmc: bool, urgent: bool) -> Slot<'_> {
        let bmc = if waits_for_bmc && !urgent { self.bmc.acquire().await.ok() } else { None };
        let _turn = if urgent { None } else { Some(self.turnstile.lock().await) };
        Slot { _permits: [bmc, self.all.acquire().await.ok()] }
    }
}
