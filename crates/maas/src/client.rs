//! The handle that every call starts from.

use std::sync::Arc;
use std::time::SystemTime;

use futures_util::future::BoxFuture;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::capabilities::Answers;
use super::transport::Transport;
use super::{Config, Error, Result};

/// A connection to one MAAS. Clones share connections and the cap on requests in flight.
#[derive(Clone)]
pub struct Client {
    pub(super) transport: Arc<Transport>,
    pub(super) answers: Arc<Answers>,
    pub(super) deadline: Option<Instant>,
    pub(super) cancel: CancellationToken,
    pub(super) urgent: bool,
    /// Its reads use the slot of a write that waits for them.
    pub(super) has_slot: bool,
    pub(super) is_gated: bool,
}

/// A condition that is checked just before each write is sent, such as that the run still holds its
/// lease.
pub trait Gate: Send + Sync {
    fn is_open(&self) -> bool;

    /// Tries to open it. Its own writes go through [`Client::ungated`].
    fn open<'a>(&'a self, client: &'a Client) -> BoxFuture<'a, Result<()>>;
}

/// The right to write to machines. [`Client::new`] makes the only one.
#[derive(Debug)]
pub struct WriteKey(());

impl Client {
    /// Checks the settings. Contacts nothing.
    pub fn new(config: Config) -> Result<(Self, WriteKey)> {
        let transport = Arc::new(Transport::new(&config)?);
        let cancel = CancellationToken::new();
        Ok((
            Self {
                transport,
                answers: Arc::default(),
                deadline: None,
                cancel,
                urgent: false,
                has_slot: false,
                is_gated: true,
            },
            WriteKey(()),
        ))
    }

    /// The normalised URL: it ends in `/MAAS` and has no credentials.
    pub fn url(&self) -> &str {
        self.transport.url()
    }

    /// The same connection with this deadline and cancellation in place of any earlier ones.
    ///
    /// Either one stops reads and retries at once, and no new write is sent. A write in flight
    /// gets a bounded grace to finish or to show its effect, so do not drop its future.
    pub fn within(&self, deadline: Instant, cancel: CancellationToken) -> Self {
        Self { deadline: Some(deadline), cancel, ..self.clone() }
    }

    /// The same connection, with requests that go ahead of those waiting for a slot.
    pub fn urgent(&self) -> Self {
        Self { urgent: true, ..self.clone() }
    }

    /// How many writes have ended, in any way and through any clone. Those to stored files do not count.
    pub fn write_count(&self) -> usize {
        self.transport.writes.count()
    }

    /// Whether a read of this client loses little by waiting, because several writes keep MAAS busy.
    pub fn can_wait(&self) -> bool {
        !self.urgent && self.transport.writes.activity(std::time::Duration::from_millis(80)) >= 3
    }

    /// The writes that have ended since [`write_count`](Self::write_count) gave `count`.
    pub fn writes_since(&self, count: usize) -> Vec<crate::Written> {
        self.transport.writes.since(count)
    }

    /// Calls `watcher` whenever a write ends, with its first path segment and whether it was a
    /// POST. A connection has one watcher: the first.
    pub fn after_each_write(&self, watcher: impl Fn(&str, bool) + Send + Sync + 'static) {
        self.transport.writes.watcher.get_or_init(|| Box::new(watcher));
    }

    /// The time by MAAS's clock, up to a second behind.
    pub fn now(&self) -> SystemTime {
        self.transport.clock.now()
    }

    /// Sets the gate of this connection, which has one: the first.
    pub fn guard_writes(&self, gate: Arc<dyn Gate>) {
        self.transport.gate.get_or_init(|| gate);
    }

    /// The same connection, with writes that need not pass the gate.
    pub fn ungated(&self) -> Self {
        Self { is_gated: false, ..self.clone() }
    }

    /// Returns once a write could be sent.
    pub async fn pass_gate(&self) -> Result<()> {
        while let Some(gate) = self.closed_gate() {
            gate.open(self).await?;
        }
        Ok(())
    }

    pub(super) fn closed_gate(&self) -> Option<&Arc<dyn Gate>> {
        self.transport.gate.get().filter(|gate| self.is_gated && !gate.is_open())
    }

    /// Why no request may start any more, if so.
    pub(super) fn stop_reason(&self) -> Option<Error> {
        if self.cancel.is_cancelled() {
            return Some(Error::Cancelled);
        }
        let late = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        late.then_some(Error::TimedOut { last: None })
    }

    /// Completes on cancellation or at the deadline.
    pub(super) async fn stopped(&self) -> Error {
        let expiry = async {
            match self.deadline {
                Some(deadline) => tokio::time::sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Error::Cancelled,
            () = expiry => Error::TimedOut { last: None },
        }
    }

    /// Runs `work`, unless this client is stopped first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let done = tokio::select! {
            biased;
            error = self.stopped() => return Err(error),
            done = work => done,
        };
        Ok(done)
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("url", &self.url()).finish_non_exhaustive()
    }
}
