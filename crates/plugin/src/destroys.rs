//! Lets one destroy wait for the others of its run.
//!
//! Terraform destroys side by side what the configuration does not order. So an object can be in
//! use by another that is on its way out at that very moment.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::{Backend, Context, Result};

/// Long enough for Terraform to start the destroys that have just become possible.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Destroys {
    running: AtomicUsize,
    waiting: AtomicUsize,
    succeeded: AtomicUsize,
}

impl Destroys {
    pub async fn count(self: Arc<Self>, destroy: impl Future<Output = Result<()>>) -> Result<()> {
        self.running.fetch_add(1, SeqCst);
        let outcome = destroy.await;
        self.succeeded.fetch_add(outcome.is_ok().into(), SeqCst);
        self.running.fetch_sub(1, SeqCst);
        outcome
    }
}

impl<B: Backend> Context<B> {
    /// Runs a destroy's `guard`, and if that refuses, again after other destroys have succeeded.
    pub async fn once_free<F: Future<Output = Result<()>>>(
        &self,
        guard: impl Fn() -> F,
    ) -> Result<()> {
        let destroys = self.shared::<Destroys>();
        let may_wait =
            || !self.is_cancelled() && tokio::time::Instant::now() + PAUSE * 10 < self.deadline();
        loop {
            let before = destroys.succeeded.load(SeqCst);
            let Err(refusal) = guard().await else { return Ok(()) };
            destroys.waiting.fetch_add(1, SeqCst);
            while may_wait() {
                tokio::time::sleep(PAUSE).await;
                if destroys.running.load(SeqCst) <= destroys.waiting.load(SeqCst) {
                    break;
                }
            }
            destroys.waiting.fetch_sub(1, SeqCst);
            if destroys.succeeded.load(SeqCst) == before || !may_wait() {
                return Err(refusal);
            }
        }
    }
}
