//! What the resources of many machines share: lookups and batching, the poller, per-machine locks
//! and the edit window. Knows nothing of Terraform.

// Nearly every value here comes from MAAS, the CLI or a user, so none may cause a panic.
#![cfg_attr(
    not(test),
    warn(
        clippy::expect_used,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::unreachable,
        clippy::unwrap_used
    )
)]

mod aliases;
mod batch;
mod companions;
mod edit;
mod error;
mod guard;
mod handover;
mod hardware;
mod holdings;
mod links;
mod lookup;
mod machines;
mod network;
mod nodes;
mod outdated;
mod poller;
mod recovery;
mod recovery_dir;
mod slot;
mod tenancy;
mod window;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub use edit::{InterfaceEdit, Reach};
pub use error::{Error, Refusal, Result, label, only};
pub use guard::MachineGuard;
pub use hardware::{Hardware, KnownDisk};
pub use lookup::may_be_id;
pub use network::Network;
pub use nodes::Node;
pub use recovery::{
    DEFAULT_LEASE, Left, Life, Record, SavedPower, Topic, Work, released_allocation_topic,
    workspace,
};
pub use window::tag_name as window_tag;

use maas::{Client, WriteKey};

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
    /// Whether nothing more can reach the state.
    pub cli_is_gone: fn() -> bool,
}

/// One MAAS, as one call sees it: clones share everything but the deadline and the cancellation.
#[derive(Clone)]
pub struct Fleet {
    shared: Arc<Shared>,
    client: Client,
    deadline: Instant,
    cancel: CancellationToken,
    /// When the call began.
    began: Instant,
    /// The first machine that the call asked for, by its place among the companions.
    subject: Arc<OnceLock<usize>>,
    creating: recovery::Creating,
}

struct Shared {
    key: WriteKey,
    store: recovery::Store,
    settings: Settings,
    slots: slot::Slots,
    batches: machines::Batches,
    companions: companions::Companions,
    names: lookup::Names,
    lists: network::Lists,
    poller: poller::Poller,
    open_windows: Arc<Semaphore>,
    handovers: handover::Handovers,
    holdings: holdings::Holdings,
    tenancies: tenancy::Tenancies,
    user: OnceCell<maas::User>,
    writes: Arc<outdated::Writes>,
}

impl Fleet {
    /// Contacts nothing, and cannot until [`within`](Self::within) gives it a deadline.
    pub fn new(client: Client, key: WriteKey, settings: Settings) -> Self {
        let shared = Arc::new(Shared {
            key,
            store: recovery::Store::new(&client, &settings),
            settings,
            slots: slot::Slots::default(),
            batches: machines::Batches::default(),
            companions: companions::Companions::default(),
            names: lookup::Names::default(),
            lists: network::Lists::default(),
            poller: poller::Poller::default(),
            open_windows: Arc::new(Semaphore::new(window::MAX_OPEN)),
            handovers: handover::Handovers::default(),
            holdings: holdings::Holdings::default(),
            tenancies: tenancy::Tenancies::default(),
            user: OnceCell::new(),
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

    /// The user that the API key belongs to.
    pub async fn username(&self) -> Result<&str> {
        Ok(&self.user().await?.username)
    }

    pub async fn is_admin(&self) -> Result<bool> {
        Ok(self.user().await?.is_superuser)
    }

    async fn user(&self) -> Result<&maas::User> {
        Ok(self.shared.user.get_or_try_init(|| self.client.users().whoami()).await?)
    }

    /// The same fleet with a deadline at least `time` away.
    pub fn at_least(&self, time: Duration) -> Self {
        self.within(self.deadline.max(Instant::now() + time), self.cancel.clone())
    }

    /// The same fleet with a deadline at most `time` away.
    fn at_most(&self, time: Duration) -> Self {
        self.within(self.deadline.min(Instant::now() + time), self.cancel.clone())
    }

    fn with_priority(&self) -> Self {
        Self { client: self.client.urgent(), ..self.clone() }
    }

    /// Waits for `event` until the deadline or the cancellation. `what` follows "waiting for".
    async fn wait<T>(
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
}

/// No code here leaves shared state half changed when it panics, so poison means nothing.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
