//! What a resource implements, and the views of a plan and a change that it is given.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::builtin::KEEP_ON_DESTROY;
use super::model::{Attr, Draft, Key, Observe, Path, Writes};
use super::{Backend, Context, Object, Result, ToValue, Value};

/// The calls that a resource type implements. The engine does everything else.
///
/// Each call gives back what the remote system now holds. The engine checks that against the plan,
/// and keeps the user's spelling wherever the meaning is the same.
pub trait Lifecycle<B: Backend>: Observe {
    /// Checks what follows from the configuration alone, once each value has passed its own checks.
    fn validate(_config: &Draft<Self>) -> Result<()> {
        Ok(())
    }

    /// Adjusts a create or an update, or warns about it. It runs for an unchanged resource too,
    /// and again during apply, when it must give every known value as it did before.
    fn plan(_cx: &Context<B>, _plan: &mut Plan<Self>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Takes the place of [`plan`](Self::plan) while the provider block has unknown values. That is
    /// called during the apply, so this must leave unknown whatever it may then change.
    fn plan_offline(_plan: &mut Plan<Self>) {}

    /// Warns about a destroy. Not called if there is nothing to delete.
    fn plan_delete(_cx: &Context<B>, _prior: &Self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Looks for an object with the natural key of `want`, before it is created. A plan may call it
    /// too: see [`Context::is_planning`].
    fn find(
        _cx: &Context<B>,
        _want: &Self,
    ) -> impl Future<Output = Result<Option<Existing<Self::Remote>>>> + Send {
        async { Ok(None) }
    }

    fn create(cx: &Context<B>, want: &Self) -> impl Future<Output = Result<Self::Remote>> + Send;

    /// Gives `None` only if the remote system itself says that the object is gone.
    fn read(
        cx: &Context<B>,
        prior: &Self,
    ) -> impl Future<Output = Result<Option<Self::Remote>>> + Send;

    /// Called only if an argument differs in meaning, or work is pending.
    fn update(
        cx: &Context<B>,
        change: &Change<Self>,
    ) -> impl Future<Output = Result<Self::Remote>> + Send;

    /// Destroys a resource that owns its object.
    fn delete(cx: &Context<B>, prior: &Self) -> impl Future<Output = Result<()>> + Send;

    /// Destroys a resource whose object stays: removes the parts that it owns. The engine then puts
    /// back the fields that it changed, through `update`.
    fn leave(_cx: &Context<B>, _prior: &Self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Whether a destroy can change this field of the object `now` without harm to anything else.
    fn can_put_back(
        _cx: &Context<B>,
        _now: &Self,
        _attribute: &str,
    ) -> impl Future<Output = Result<bool>> + Send {
        async { Ok(true) }
    }

    /// Whether the object is built in, or is hardware, so that no import or takeover gives it away.
    fn is_permanent(&self) -> bool {
        false
    }

    /// The object's name in ledgers, if another type knows it by other than this type's name and id.
    fn object(&self) -> Option<String> {
        None
    }

    /// The things beside its own object that the resource relies on, by their names in ledgers.
    fn needs(&self) -> Vec<String> {
        Vec::new()
    }

    /// Finds the object to import. It must accept the identity's parts joined by `:`, `id` last.
    fn import(cx: &Context<B>, id: &str) -> impl Future<Output = Result<Self::Remote>> + Send;

    /// Records the object as it is now, so that it is in the state even if a later step fails.
    fn checkpoint(cx: &Context<B>, remote: &Self::Remote) {
        cx.notes().checkpoint = Some(Self::observe(remote));
    }
}

/// An object that a create found in its place. The engine takes it over with `update`.
#[derive(Clone)]
pub enum Existing<R> {
    /// Somebody's object, taken over only if the provider adopts existing objects.
    Conflict(R),
    /// Nobody's object, such as a machine that has enlisted itself. The resource is given it.
    Unclaimed(R),
    /// An object that the resource is there to configure, and that destroy leaves.
    UseAndKeep(R),
    /// An object that counts as made by the resource, such as one that an interrupted run made.
    Adopt(R),
}

impl<R> Existing<R> {
    pub fn object(&self) -> &R {
        let (Self::Conflict(it) | Self::Unclaimed(it) | Self::UseAndKeep(it) | Self::Adopt(it)) =
            self;
        it
    }

    pub fn map<S>(self, map: impl FnOnce(R) -> S) -> Existing<S> {
        match self {
            Self::Conflict(remote) => Existing::Conflict(map(remote)),
            Self::Unclaimed(remote) => Existing::Unclaimed(map(remote)),
            Self::UseAndKeep(remote) => Existing::UseAndKeep(map(remote)),
            Self::Adopt(remote) => Existing::Adopt(map(remote)),
        }
    }
}

/// An update in place.
pub struct Change<R> {
    /// The state before, or the object being taken over.
    pub prior: R,
    /// The configuration, with defaults and write-only values. Unset arguments are `None`.
    pub want: R,
    pub(super) edit: Edit,
}

/// Which arguments an update changes, and why else it runs.
#[derive(Clone, Default)]
pub(super) struct Edit {
    pub changed: BTreeSet<&'static str>,
    /// Arguments that only go into the state, since they cannot be read back after an import.
    pub recorded: BTreeSet<&'static str>,
    /// The reference whose unchanged name now leads to another object.
    pub moved_name: Option<&'static str>,
    pub is_importing: bool,
    /// See [`Plan::is_successor`].
    pub is_successor: bool,
    pub is_takeover: bool,
    pub is_resumed: bool,
    /// See [`Plan::expect_parts`].
    pub enters_parts: bool,
}

impl<R> Change<R> {
    /// Whether the argument is set, and differs in meaning from the prior value.
    pub fn has<T>(&self, key: Key<R, T>) -> bool {
        self.edit.changed.contains(key.name())
    }

    /// Whether this is a create that found the object in place.
    pub fn is_takeover(&self) -> bool {
        self.edit.is_takeover
    }

    /// Whether work was left pending, by an interrupted apply or by [`Context::set_pending`].
    pub fn is_resumed(&self) -> bool {
        self.edit.is_resumed
    }

    /// The request with only the arguments that changed.
    pub fn params(&self) -> R::Params
    where
        R: Writes,
    {
        self.want.params_where(&|name| self.edit.changed.contains(name))
    }
}

/// A create or an update, as the engine has planned it so far.
pub struct Plan<R> {
    /// `None` for a create.
    pub prior: Option<R>,
    pub config: Draft<R>,
    /// The configuration without its defaults.
    pub written: Draft<R>,
    pub planned: Draft<R>,
    pub(super) before: Object,
    pub(super) edit: Edit,
    pub(super) replace: BTreeSet<&'static str>,
}

impl<R> Plan<R> {
    /// Whether the argument differs in meaning. On create, whether it is set.
    pub fn has<T>(&self, key: Key<R, T>) -> bool {
        self.edit.changed.contains(key.name())
    }

    /// Whether apply will call `create` or `update`.
    pub fn acts(&self) -> bool {
        self.prior.is_none() || self.edit.is_resumed || !self.edit.changed.is_empty()
    }

    pub fn is_resumed(&self) -> bool {
        self.edit.is_resumed
    }

    /// Whether the argument is new since an import and cannot be read back, so that the state only
    /// records it.
    pub fn is_recorded<T>(&self, key: Key<R, T>) -> bool {
        self.edit.recorded.contains(key.name())
    }

    /// Drops the warning that the argument is only recorded, since the type checks or sends it.
    pub fn account_for<T>(&mut self, key: Key<R, T>) {
        self.edit.recorded.remove(key.name());
    }

    /// Whether this is the create of a replacement, for which `plan` has just been called with the
    /// prior state. A tainted object gets no such call.
    pub fn is_successor(&self) -> bool {
        self.edit.is_successor
    }

    /// Whether this very plan imports the object.
    pub fn is_importing(&self) -> bool {
        self.edit.is_importing
    }

    /// Counts a write-only argument, or a block that is not read, as changed, here and in [`Change::has`]. Terraform plans the
    /// update only if it sees a difference, so [`recompute`](Self::recompute) something too.
    pub fn resend<T>(&mut self, key: Key<R, T>) {
        self.edit.changed.insert(key.name());
    }

    /// Plans the argument as it was, for a spelling that only the resource can tell is the same.
    pub fn keep<T>(&mut self, key: Key<R, T>) {
        self.edit.changed.remove(key.name());
        self.planned.0.set(key.name(), self.before.get(key.name()).clone());
    }

    /// Says that this update may enter things in the ledger, though no `parts` argument changes.
    pub fn expect_parts(&mut self) {
        self.edit.enters_parts = true;
    }

    /// Whether `keep_on_destroy` is on, so that a replacement only forgets the old object.
    pub fn keeps_on_destroy(&self) -> bool {
        *self.config.0.get(KEEP_ON_DESTROY) == Value::Bool(true)
    }

    pub fn replaces(&self) -> bool {
        !self.replace.is_empty()
    }

    pub fn is_replaced_by<T>(&self, key: Key<R, T>) -> bool {
        self.replace.contains(key.name())
    }

    /// Makes the change of this attribute replace the resource.
    pub fn replace<T>(&mut self, key: Key<R, T>) {
        self.replace.insert(key.name());
    }

    /// Replaces the resource if the name in `reference` has passed to another object, which is
    /// otherwise refused. Terraform needs a value that changes, so `id` becomes unknown.
    pub fn follow_name<T, I>(&mut self, reference: Key<R, T>, id: Key<R, I>) {
        if self.edit.moved_name.take_if(|name| *name == reference.name()).is_some() {
            self.planned.0.set(id.name(), Value::Unknown);
            self.replace(id);
        }
    }

    /// Lets this attribute change in place after all.
    pub fn spare<T>(&mut self, key: Key<R, T>) {
        self.replace.remove(key.name());
    }

    /// Leaves an attribute, or one entry or field in it, to be read after apply. The rest keeps its
    /// value. Does nothing if the attribute is configured.
    pub fn recompute<T>(&mut self, place: impl Into<Path<R, T>>) {
        self.put(&place.into(), Value::Unknown);
    }

    /// Plans the value of an attribute, or of one entry or field in it, unless it is configured.
    pub fn set<T: Attr>(&mut self, place: impl Into<Path<R, T>>, value: impl ToValue) {
        self.put(&place.into(), value.to_value());
    }

    /// Plans a computed map with exactly these keys. An entry that is new is unknown.
    pub fn set_keys<T>(
        &mut self,
        map: Key<R, BTreeMap<String, T>>,
        keys: impl IntoIterator<Item = String>,
    ) {
        let planned = self.planned.0.get(map.name()).object();
        let entry = |key: String| {
            let kept = planned.and_then(|planned| planned.0.get(&key)).cloned();
            (key, kept.unwrap_or(Value::Unknown))
        };
        self.put(&map.into(), Value::Map(keys.into_iter().map(entry).collect()));
    }

    /// Plans the attribute `name` of the block at `index` in a list, unless it is configured.
    pub fn set_in<N>(&mut self, key: Key<R, Vec<N>>, index: usize, name: &str, value: Value) {
        let configured = self.config.0.get(key.name()).items().get(index).and_then(Value::object);
        if configured.is_some_and(|block| block.get(name).is_null())
            && let Some(Value::List(blocks)) = self.planned.0.0.get_mut(key.name())
            && let Some(Value::Map(block)) = blocks.get_mut(index)
        {
            block.set(name, value);
        }
    }

    fn put<T>(&mut self, place: &Path<R, T>, value: Value) {
        if !self.written.is_set(place.root()) {
            place.set(&mut self.planned.0, value);
        }
    }
}
