//! The handle that each call gets: a connection, a deadline, and what the whole run shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use maas::{Client, WriteKey};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::reads::{
    lists, lookup, machines, outdated, poller, prefetch, queries, slot, tenancy, workers,
};
use crate::{
    Error, Result, Topic, allocations, bmc, dns, interfaces, network, recovery, tags, window,
};

/// The longest that a batch may take before its members ask by themselves.
const BATCH_TIME: Duration = Duration::from_secs(120);

/// The provider's arguments that concern machines.
#[derive(Clone, Debug)]
pub struct Settings {
    pub edit_deployed_machines: bool,
    pub adopt_existing: bool,
    pub erase_on_release: bool,
    /// `None` for the user's state directory.
    pub recovery_dir: Option<PathBuf>,
    pub recovery_scope: Topic,
    pub lease: Duration,
    /// Whether Terraform has ended, so that no result can reach the state any more.
    pub cli_is_gone: fn() -> bool,
}

/// One MAAS, as one call sees it: clones share everything but the deadline and the cancellation.
#[derive(Clone)]
pub struct Fleet {
    pub(crate) shared: Arc<Shared>,
    pub(crate) client: Client,
    pub(crate) deadline: Instant,
    pub(crate) cancel: CancellationToken,
    /// When the call began.
    pub(crate) began: Instant,
    pub(crate) subject: Arc<prefetch::Subject>,
    pub(crate) creating: recovery::Creating,
}

/// What each service keeps for the whole run.
pub(crate) struct Shared {
    pub(crate) key: WriteKey,
    pub(crate) store: recovery::Store,
    pub(crate) settings: Settings,
    pub(crate) slots: slot::Slots,
    pub(crate) machine_batch: machines::Batch,
    pub(crate) bmcs: bmc::State,
    pub(crate) queries: queries::Answers,
    pub(crate) has_refreshed: AtomicBool,
    pub(crate) prefetch: prefetch::Queue,
    pub(crate) names: lookup::Names,
    pub(crate) lists: lists::Cache,
    pub(crate) network: network::State,
    pub(crate) tags: tags::State,
    pub(crate) poller: poller::Waiters,
    pub(crate) open_windows: Arc<Semaphore>,
    pub(crate) link_claims: interfaces::Claims,
    pub(crate) network_notes: interfaces::Notes,
    pub(crate) managers: crate::managers::Firsts,
    pub(crate) given_names: crate::managers::Names,
    pub(crate) images: crate::images::State,
    pub(crate) dns: dns::State,
    pub(crate) allocations: allocations::State,
    pub(crate) storage: crate::storage::State,
    pub(crate) reinstalls: crate::reinstalls::State,
    pub(crate) tenancies: tenancy::Noted,
    pub(crate) vms: crate::vms::State,
    pub(crate) workers: Arc<workers::Workers>,
    pub(crate) writes: Arc<outdated::Writes>,
}

impl Fleet {
    /// Contacts nothing, and cannot until [`for_call`](Self::for_call) gives it a deadline.
    pub fn new(client: Client, key: WriteKey, settings: Settings) -> Self {
        let shared = Arc::new(Shared {
            key,
            store: recovery::Store::new(&client, &settings),
            settings,
            slots: slot::Slots::default(),
            machine_batch: Default::default(),
            bmcs: bmc::State::default(),
            queries: queries::Answers::default(),
            has_refreshed: AtomicBool::new(false),
            prefetch: prefetch::Queue::default(),
            names: lookup::Names::default(),
            lists: lists::Cache::default(),
            network: network::State::default(),
            tags: tags::State::default(),
            poller: poller::Waiters::default(),
            open_windows: Arc::new(Semaphore::new(window::MAX_OPEN)),
            link_claims: interfaces::Claims::default(),
            network_notes: interfaces::Notes::default(),
            managers: Default::default(),
            given_names: Default::default(),
            images: Default::default(),
            dns: dns::State::default(),
            allocations: allocations::State::default(),
            storage: Default::default(),
            reinstalls: Default::default(),
            tenancies: tenancy::Noted::default(),
            vms: Default::default(),
            workers: Arc::default(),
            writes: outdated::Writes::watch(&client),
        });
        let (deadline, cancel) = (Instant::now(), CancellationToken::new());
        let client = client.within(deadline, cancel.clone());
        let (subject, creating) = Default::default();
        Self { shared, client, deadline, cancel, began: deadline, subject, creating }
    }

    /// The same fleet for another call, with that call's deadline and cancellation.
    pub fn for_call(&self, deadline: Instant, cancel: CancellationToken) -> Self {
        let (subject, creating) = Default::default();
        Self { began: Instant::now(), subject, creating, ..self.within(deadline, cancel) }
    }

    /// The same fleet, with this deadline and cancellation in place of any earlier ones.
    pub fn within(&self, deadline: Instant, cancel: CancellationToken) -> Self {
        let client = self.client.within(deadline, cancel.clone());
        Self {
            shared: self.shared.clone(),
            client,
            deadline,
            cancel,
            began: self.began,
            subject: self.subject.clone(),
            creating: self.creating.clone(),
        }
    }

    /// The same fleet for work that must go on after a timeout or an interruption, such as an undo.
    pub fn detached(&self, time: Duration) -> Self {
        self.within(Instant::now() + time, CancellationToken::new())
    }

    pub fn maas(&self) -> &Client {
        &self.client
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The same fleet with a deadline at least `time` away.
    pub fn at_least(&self, time: Duration) -> Self {
        self.within(self.deadline.max(Instant::now() + time), self.cancel.clone())
    }

    /// The same fleet with a deadline at most `time` away.
    pub(crate) fn at_most(&self, time: Duration) -> Self {
        self.within(self.deadline.min(Instant::now() + time), self.cancel.clone())
    }

    /// Whether this process or another alias has written to MAAS, which none does during a plan.
    pub(crate) fn has_written(&self) -> bool {
        self.client.write_count() > 0 || self.shared.writes.aliases.last_write().is_some()
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(crate) fn with_priority(&self) -> Self {
        Self { client: self.client.urgent(), ..self.clone() }
    }

    /// Waits for `event` until the deadline or the cancellation. `what` follows "waiting for".
    pub(crate) async fn wait<T>(
        &self,
        what: impl FnOnce() -> String,
        event: impl Future<Output = T>,
    ) -> Result<T> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(maas::Error::Cancelled.into()),
            () = tokio::time::sleep_until(self.deadline) => Err(Error::TimedOut { what: what() }),
            done = event => Ok(done),
        }
    }

    /// The client for a batched read. It gets half of the time, so that after a failure each member
    /// can still ask by itself and get its own error.
    pub(crate) fn batch_client(&self) -> Client {
        self.at_most(BATCH_TIME.min(self.time_left() / 2)).client
    }

    /// Takes a lock that another call may hold while it waits for MAAS, within the deadline.
    pub(crate) async fn turn<'a, T>(
        &self,
        asking: &'a tokio::sync::Mutex<T>,
    ) -> Result<tokio::sync::MutexGuard<'a, T>> {
        self.wait(|| "MAAS".into(), asking.lock()).await
    }
}
