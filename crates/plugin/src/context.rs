//! What one call into a resource, data source or action can reach.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::engine::{Digests, Replacement};
use super::ownership::{Ledger, Relation, Undoing};
use super::schema::Schema;
use super::{Diagnostic, Object, Result};

/// A configured connection to the remote system.
pub trait Backend: Sized + Send + Sync + 'static {
    /// The remote system's name in messages.
    const SYSTEM: &'static str;

    /// The provider's own name, for its folder in the user's cache directory.
    const PROGRAM: &'static str;
    /// How the names of the provider's own crates start. No other crate's events are logged.
    const LOGGED_CRATES: &'static [&'static str];
    /// What the attributes that are marked `pins` name.
    const TARGET: &'static str;

    /// The same connection, giving up at `deadline` or when `cancel` fires.
    fn within(&self, deadline: Instant, cancel: CancellationToken) -> Self;

    /// Ids of other objects that this run has read, which are stored with the call's object.
    fn prefetch_hints(&self) -> Vec<String> {
        Vec::new()
    }

    /// Takes an object's stored hints before its refresh. They are likely to be read next.
    fn queue_prefetch(&self, _hints: &[String]) {}

    /// Tells one server from another. It is stored with each object.
    fn origin(&self) -> String;

    /// Whether a create may take over an object that already has its natural key.
    fn adopts_existing(&self) -> bool;

    /// Warnings about what killed runs have left behind. Asked once in a run, and writes nothing.
    fn leftovers(&self) -> impl Future<Output = Result<Vec<Diagnostic>>> + Send;

    /// Finishes what killed runs have left half done, before each change. Gives warnings; an error
    /// stops the change.
    fn recover(&self) -> impl Future<Output = Result<Vec<Diagnostic>>> + Send;

    /// Takes over a killed run's create with these arguments, and says whether there was one.
    fn resume_create(&self, arguments: &str) -> impl Future<Output = Result<bool>> + Send;

    /// Records that this call is about to create an object in several steps.
    fn begin_create(&self, arguments: &str) -> impl Future<Output = Result<()>> + Send;

    /// Ends that record. `is_settled` is false if the create leaves a half-made object in no state.
    fn end_create(&self, is_settled: bool) -> impl Future<Output = Result<()>> + Send;

    /// Called once, when every call of the run has ended.
    fn end(&self) -> impl Future<Output = ()> + Send;

    /// What generated configuration calls this `noun`, if not as the reference spells it.
    fn name_for(_noun: &str, _target: &crate::ResolvedRef) -> Option<String> {
        None
    }

    /// The id of the `noun` that `spelling` names, if any. `object` holds the reference, and may
    /// narrow the search.
    fn resolve(
        &self,
        noun: &str,
        spelling: &str,
        object: &Object,
    ) -> impl Future<Output = Result<Option<String>>> + Send;

    /// The target that `reference` names, as it was before this run changed it.
    fn target(&self, reference: &str) -> impl Future<Output = Result<Option<TargetState>>> + Send;

    /// Rewrites another provider's state where its shape differs from that of the type `kind`. The
    /// engine then drops unknown attributes, fills in missing ones and converts numbers and strings.
    fn reshape_foreign(_kind: &str, _state: &mut serde_json::Value) {}

    /// Corrects the values of another provider's state, once it has the shape of `schema`.
    fn convert_foreign(_schema: &Schema, state: Object) -> Object {
        state
    }

    /// Enters what a state without a ledger says. The ledger has the resource's own object already.
    fn fill_ledger(earlier: &Earlier, ledger: &mut Ledger) -> Result<()>;

    /// The names of the notes that begin with `prefix`. Notes are small files that every later run
    /// can read, on any computer.
    fn list_notes(&self, prefix: &str) -> impl Future<Output = Result<Vec<String>>> + Send;

    fn read_note(&self, name: &str) -> impl Future<Output = Result<Option<Vec<u8>>>> + Send;

    fn write_note(&self, name: &str, content: Vec<u8>) -> impl Future<Output = Result<()>> + Send;

    fn delete_note(&self, name: &str) -> impl Future<Output = Result<()>> + Send;
}

/// What must stay the same between a plan and its apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetState {
    pub id: String,
    /// Who uses it and for what, such as `deployed by admin`.
    pub user: Option<String>,
    /// Whether that is somebody other than the provider's own user, and not by this run's doing.
    #[serde(skip)]
    pub is_anothers: bool,
}

impl std::fmt::Display for TargetState {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}, {}", self.id, self.user.as_deref().unwrap_or("not in use"))
    }
}

/// A resource from a release without ledgers, or from another provider.
pub struct Earlier<'a> {
    /// The type's name, without the provider's prefix.
    pub kind: &'static str,
    pub state: &'a Object,
    /// What the type kept in private state.
    pub data: &'a BTreeMap<String, serde_json::Value>,
    pub is_imported: bool,
    pub is_borrowed: bool,
    /// Whether it may have private state that Terraform has not passed on.
    pub is_withheld: bool,
}

/// Tells one run from another. A later run has a greater one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunId(pub(super) u64);

impl RunId {
    const RANDOM_BITS: u32 = 20;

    fn new() -> Self {
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        Self(millis << Self::RANDOM_BITS | fastrand::u64(..1 << Self::RANDOM_BITS))
    }

    pub(super) fn age(self) -> Duration {
        let began = SystemTime::UNIX_EPOCH + Duration::from_millis(self.0 >> Self::RANDOM_BITS);
        began.elapsed().unwrap_or_default()
    }
}

/// One plan or apply, from the moment the provider is configured.
pub(super) struct Run<B> {
    pub backend: B,
    pub cancel: CancellationToken,
    /// Tells what this run planned from what an earlier one did.
    pub id: RunId,
    /// Whether this run is an apply that has begun, whose plans nobody reads.
    pub is_applying: AtomicBool,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl<B> Run<B> {
    pub fn new(backend: B, cancel: CancellationToken) -> Self {
        Self {
            backend,
            cancel,
            id: RunId::new(),
            is_applying: AtomicBool::new(false),
            shared: Mutex::default(),
        }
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
    /// The handle of an ephemeral resource that is being opened.
    pub opened: Option<String>,
    /// Work that is left for the next apply.
    pub pending: Option<String>,
    /// Whether a takeover is to call `update` even if no argument differs.
    pub needs_update: bool,
    /// The create's arguments as text, which identify its recovery record.
    pub arguments: String,
    pub ledger: Ledger,
    pub has_read_bequests: bool,
    inherited: BTreeSet<String>,
    /// The provider's switches that a destroy is planned with.
    pub switches: BTreeMap<String, bool>,
    /// The run that planned this destroy, whose drafts count.
    pub plan: Option<RunId>,
    /// What the type adds to `planned_for`. `None` is not known yet.
    pub pins: BTreeMap<&'static str, Option<String>>,
    pub plans_create: bool,
    pub plans_destroy: bool,
    pub imports_identity: bool,
    /// The name of the object that the create being planned replaces.
    pub replaced: Option<String>,
    /// The relation to the object that an update put in place of its own.
    pub successor: Option<Relation>,
    /// What the call is undoing, which other calls wait for until it ends.
    pub undoing: Vec<Undoing>,
    /// What the plan of a create tells the destroy of the object that it may replace.
    pub for_predecessor: Option<serde_json::Value>,
    /// In a destroy, the create that follows it.
    pub replacement: Option<Replacement>,
    /// In a create, its arguments.
    pub digests: Digests,
}

impl Notes {
    /// Enters each thing once, so that one which the call has since undone does not come back.
    pub fn inherit(&mut self, things: impl IntoIterator<Item = (String, Relation)>) {
        for (thing, relation) in things {
            if self.inherited.insert(thing.clone()) {
                self.ledger.inherit(thing, relation);
            }
        }
    }
}

/// The backend, scoped to one call's deadline and cancellation, and the call's side channels.
pub struct Context<B> {
    backend: B,
    deadline: Instant,
    run: Arc<Run<B>>,
    notes: Arc<Mutex<Notes>>,
    pub(super) progress: Option<UnboundedSender<String>>,
    /// The name of the resource's type.
    pub(super) kind: &'static str,
    pub(super) is_planning: bool,
}

impl<B: Backend> Context<B> {
    pub(super) fn new(run: Arc<Run<B>>, timeout: Duration) -> Self {
        let deadline = Instant::now() + timeout;
        let backend = run.backend.within(deadline, run.cancel.clone());
        Self {
            backend,
            deadline,
            run,
            notes: Arc::default(),
            progress: None,
            kind: "",
            is_planning: false,
        }
    }

    /// The same call with a later deadline, for a wait that does not count against its time limit.
    pub fn extended(&self, by: Duration) -> Self {
        self.until(self.deadline + by, self.run.cancel.clone())
    }

    /// The same call for reads after its write, which must reach the state even after an interruption.
    pub fn finishing(&self) -> Self {
        self.until(Instant::now() + Duration::from_secs(60), CancellationToken::new())
    }

    fn until(&self, deadline: Instant, cancel: CancellationToken) -> Self {
        Self {
            backend: self.backend.within(deadline, cancel),
            deadline,
            run: self.run.clone(),
            notes: self.notes.clone(),
            progress: self.progress.clone(),
            ..*self
        }
    }

    /// For clean-up, which an interruption must not stop.
    pub(super) fn uninterrupted(run: Arc<Run<B>>, timeout: Duration) -> Self {
        let cx = Self::new(run, timeout);
        Self { backend: cx.run.backend.within(cx.deadline, CancellationToken::new()), ..cx }
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        lock(&self.notes)
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(super) fn run_id(&self) -> RunId {
        self.run.id
    }

    /// Whether the run has begun to apply. Terraform then plans each change again, for itself.
    pub fn is_applying(&self) -> bool {
        self.run.is_applying.load(Ordering::Relaxed)
    }

    pub(super) fn begin_applying(&self) {
        self.run.is_applying.store(true, Ordering::Relaxed);
    }

    /// Whether this call is part of a plan, and so must change nothing.
    pub fn is_planning(&self) -> bool {
        self.is_planning
    }

    /// Whether this call plans a create.
    pub fn plans_create(&self) -> bool {
        self.notes().plans_create
    }

    /// Whether this call plans a destroy.
    pub fn plans_destroy(&self) -> bool {
        self.notes().plans_destroy
    }

    /// Whether this call imports by an identity, whose parts are ids and so need not be told from names.
    pub fn imports_identity(&self) -> bool {
        self.notes().imports_identity
    }

    /// If this call plans the new half of a replacement, the old object's name in ledgers. The call
    /// before it has planned an update, since Terraform does not say that it will replace.
    pub fn replaced_object(&self) -> Option<String> {
        self.notes().replaced.clone()
    }

    /// Adds a fact about the target to `planned_for`, so that the apply stops if it has changed.
    /// The plan made during the apply must give the same keys, and the same fact unless this one is
    /// `None`. So take it from the target as it was before the run changed it.
    pub fn pin(&self, key: &'static str, fact: Option<String>) {
        self.notes().pins.insert(key, fact);
    }

    /// Says that an update has moved the resource to an object that it did not just make.
    pub fn move_to(&self, relation: Relation) {
        self.notes().successor = Some(relation);
    }

    /// Waits for another call of this run, until the deadline or an interruption.
    pub(super) async fn in_time<T>(&self, event: impl Future<Output = T>) -> Result<T> {
        let waited = self.run.cancel.run_until_cancelled(event);
        let summary = match tokio::time::timeout_at(self.deadline, waited).await {
            Ok(Some(outcome)) => return Ok(outcome),
            Ok(None) => "Interrupted",
            Err(_) => "Timed out",
        };
        let detail = "This was waiting for another resource to be destroyed. Apply again.";
        Err(Diagnostic::error(summary, detail).passing(true))
    }

    /// Whether the user has interrupted the run.
    pub fn is_cancelled(&self) -> bool {
        self.run.cancel.is_cancelled()
    }

    /// The one `T` that all calls of this plan or apply share. A provider keeps its own run state in
    /// its backend.
    pub(crate) fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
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

    /// Says, from `find`, that the object needs `update` even if no argument differs.
    pub fn ask_for_update(&self) {
        self.notes().needs_update = true;
    }

    /// Says that this create takes several writes. After a kill among them, the next create with the
    /// same arguments finishes the object by `update`, and owns it.
    pub async fn begin_steps(&self) -> Result<()> {
        let arguments = self.notes().arguments.clone();
        self.backend.begin_create(&arguments).await
    }

    /// Says that work is left for the next apply, even if no argument differs. The engine then
    /// plans and calls `update`. The resource must be `resumable`. If `read` then finds the object
    /// gone it stays in the state, for `plan` to replace or for `delete`.
    pub fn set_pending(&self, work: impl Into<String>) {
        self.notes().pending = Some(work.into());
    }

    /// Says that the provider's argument `name` decides what the destroy of this resource does, or
    /// that of one which it replaces. A saved plan does not keep the environment.
    pub fn plan_with(&self, name: &str, is_on: bool) {
        self.notes().switches.insert(name.to_owned(), is_on);
    }

    /// During a destroy, what its plan gave to [`plan_with`](Self::plan_with), if that can be told.
    pub fn planned_with(&self, name: &str) -> Option<bool> {
        self.notes().switches.get(name).copied()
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
