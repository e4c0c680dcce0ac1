//! When to try again, and when to give up.

use std::time::Duration;

use tokio::time::Instant;

use crate::transport::{Fate, Fault};
use crate::{Client, Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
/// How long to try a server that has never answered as MAAS.
const FIRST_CONTACT: Duration = Duration::from_secs(2);
/// How long to try a gateway that has only ever said that its server is down.
const FIRST_CONTACT_BY_GATEWAY: Duration = Duration::from_secs(20);
/// How long to ride out an outage when the caller set no deadline.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(60);
/// Some conflicts and most 500s are permanent, so they get a few more attempts and no more.
const MAX_REPEATS: u32 = 3;

/// The pauses of one call.
pub struct Backoff {
    first_fault: Option<Instant>,
    start: Instant,
    pause: Duration,
    repeats: u32,
}

impl Backoff {
    pub fn new() -> Self {
        Self { first_fault: None, start: Instant::now(), pause: FIRST_PAUSE, repeats: 0 }
    }

    /// The next pause: doubled each time, and jittered so that callers drift apart.
    pub fn next_pause(&mut self) -> Duration {
        let pause = self.pause.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        pause
    }

    /// Waits before another attempt, or gives the error to end with.
    pub async fn after(&mut self, client: &Client, fault: Fault) -> Result<()> {
        if !self.allows(client, &fault) {
            return Err(fault.error);
        }
        let asked = fault.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
        let pause = tokio::time::sleep(asked + self.next_pause());
        client.unless_stopped(pause).await.map_err(|stop| stop.after(fault.error))
    }

    fn allows(&mut self, client: &Client, fault: &Fault) -> bool {
        let is_first = self.first_fault.is_none();
        let failing_for = self.first_fault.get_or_insert_with(Instant::now).elapsed();
        match fault.fate {
            Fate::Final => false,
            Fate::Busy | Fate::Failed => {
                self.repeats += 1;
                self.repeats <= MAX_REPEATS
            }
            _ if client.transport.known_maas() => {
                client.deadline.is_some() || failing_for < DEFAULT_PATIENCE
            }
            _ if matches!(fault.error, Error::Server { .. }) => {
                failing_for < FIRST_CONTACT_BY_GATEWAY
            }
            // A first attempt that was cut short deserves a second, however long it was queued.
            Fate::Lost if is_first => true,
            Fate::Lost | Fate::NotSent => self.start.elapsed() < FIRST_CONTACT,
        }
    }
}

impl Error {
    /// Adds the fault that was being ridden out to a timeout.
    pub(super) fn after(self, last: Error) -> Self {
        match self {
            Self::TimedOut { last: None } => Self::TimedOut { last: Some(Box::new(last)) },
            other => other,
        }
    }
}
