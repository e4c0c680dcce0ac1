//! What one call into a resource, data source or action can reach.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Diagnostic, Object, Result};

/// A configured connection to the remote system.
pub trait Backend: Sized + Send + Sync + 'static {
    /// The remote system's name in messages.
    const SYSTEM: &'static str;

    /// The same connection, giving up at `deadline` or when `cancel` fires.
    fn within(&self, deadline: Instant, cancel: CancellationToken) -> Self;

    /// Ids of other objects that this run has read, which are stored with the call's object.
    fn companions(&self) -> Vec<String> {
        Vec::new()
    }

    /// Takes an object's stored companions before its refresh. They are likely to be read next.
    fn expect(&self, _companions: &[String]) {}

    /// Tells one server from another. It is stored with each object.
    fn origin(&self) -> String;

    /// Whether a create may take over an object that already has its natural key.
    fn adopts_existing(&self) -> bool;

    /// Warnings about what killed runs have left behind. Asked once in a run, and writes nothing.
    fn leftovers(&self) -> impl Future<Output = Result<Vec<Diagnostic>>> + Send;

    /// Finishes what killed runs have left half done, before each change.
    fn recover(&self) -> impl Future<Output = Result<()>> + Send;

    /// The id of the `noun` that `spelling` names, if any. `object` holds the reference, and may
    /// narrow the search.
    fn resolve(
        &self,
        noun: &str,
        spelling: &str,
        object: &Object,
    ) -> impl Future<Output = Result<Option<String>>> + Send;
}

/// One plan or apply, from the moment the provider is configured.
pub(super) struct Run<B> {
    pub backend: B,
    pub cancel: CancellationToken,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl<B> Run<B> {
    pub fn new(backend: B, cancel: CancellationToken) -> Self {
        Self { backend, cancel, shared: Mutex::default() }
    }

    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut all = lock(&self.shared);
        let found = all.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        found.clone().downcast().unwrap_or_default()
    }
}

/// What a call leaves for the engine besides its result.
#[derive(Default)]
pub(super) struct Notes {
    pub warnings: Vec<Diagnostic>,
    pub private: BTreeMap<String, serde_json::Value>,
    pub checkpoint: Option<Object>,
    pub pending: Option<String>,
}

/// The backend, scoped to one call's deadline and cancellation, and the call's side channels.
pub struct Context<B> {
    backend: B,
    deadline: Instant,
    run: Arc<Run<B>>,
    notes: Mutex<Notes>,
    pub(super) progress: Option<UnboundedSender<String>>,
}

impl<B: Backend> Context<B> {
    pub(super) fn new(run: Arc<Run<B>>, timeout: Duration) -> Self {
        let deadline = Instant::now() + timeout;
        let backend = run.backend.within(deadline, run.cancel.clone());
        Self { backend, deadline, run, notes: Mutex::default(), progress: None }
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        lock(&self.notes)
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether the user has interrupted the run.
    pub fn is_cancelled(&self) -> bool {
        self.run.cancel.is_cancelled()
    }

    /// The one `T` that all calls of this plan or apply share.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.run.shared()
    }

    /// Shows `diagnostic` as a warning, whatever the call's result.
    pub fn warn(&self, diagnostic: impl Into<Diagnostic>) {
        self.notes().warnings.push(diagnostic.into().into_warning());
    }

    /// Logs a step, and during an action prints it too.
    pub fn progress(&self, message: impl Into<String>) {
        let message = message.into();
        tracing::info!("{message}");
        if let Some(progress) = &self.progress {
            // The CLI may have stopped listening, which must not stop the action.
            let _ = progress.send(message);
        }
    }

    /// Says, from `read` or `find`, that work is left even if no argument differs. The engine then
    /// plans and calls `update`. The resource must be `resumable`. If `read` then finds the object
    /// gone it stays in the state, for `plan` to replace or for `delete`.
    pub fn set_pending(&self, work: impl Into<String>) {
        self.notes().pending = Some(work.into());
    }

    /// Withdraws the checkpoint, once a failed create has undone its work.
    pub fn drop_checkpoint(&self) {
        self.notes().checkpoint = None;
    }

    /// A value that an earlier call kept in the resource's private state.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.notes().private.get(name)?).ok()
    }

    /// Keeps a value in the resource's private state, which is no place for secrets.
    pub fn remember(&self, name: &str, value: impl Serialize) {
        let private = &mut self.notes().private;
        match serde_json::to_value(value).unwrap_or_default() {
            serde_json::Value::Null => private.remove(name),
            value => private.insert(name.to_owned(), value),
        };
    }
}

impl<B> std::ops::Deref for Context<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.backend
    }
}

/// A panic becomes a diagnostic, and must not fail the calls that come after it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
