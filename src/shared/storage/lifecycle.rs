//! The lifecycle that the storage types share. A type only says what it wants and what it shows.

use std::borrow::Cow;
use std::sync::Arc;

use super::access;
use super::ids::Number;
use super::refusals::{check_ready, failed, on_machine, require_shown_filesystems};
use crate::official_state::confirm_gone;
use crate::prelude::*;
use crate::shared::foresight;
use crate::shared::managers::claim;
use fleet::storage::{Detail, Failure, Observed, Outcome, Request};
use fleet::{Aspect, Manager};
use layout::storage::{self, Layout, Refusal, Step, Volume};
use plugin::model::{Key, Observe};

/// An object in a machine's storage.
pub struct ObservedStorage<T> {
    pub machine: Arc<api::Machine>,
    pub id: u64,
    pub own: T,
}

pub trait Stored: Lifecycle<Maas> + Observe<Remote = ObservedStorage<Self::View>> {
    type Id: Copy + From<u64> + Into<u64> + Send + Sync;
    type View: Default + Send + Sync;
    const NOUN: &'static str;
    const MACHINE_KEY: Key<Self, Ref<to::Machine>>;
    /// How much `locate`, `named` and `view` look at.
    const DETAIL: Detail = Detail::Arrays;
    const HAS_FILESYSTEMS: bool = false;

    fn machine(&self) -> &Ref<to::Machine>;
    fn object_id(&self) -> Result<Self::Id>;
    /// The ids that its state shows as bare numbers.
    fn numbers(&self) -> Vec<Number>;
    /// The object that has this resource's natural key.
    fn locate(&self, layout: &Layout) -> Result<Option<Self::Id>>;
    /// The object that the second part of an import id names.
    fn named(layout: &Layout, text: &str) -> Result<Option<Self::Id>, Refusal>;
    /// The object for the state, given what the state or the configuration said `before`.
    fn view(layout: &Layout, id: Self::Id, before: Option<&Self>) -> Option<Self::View>;
    /// What makes the object `id`, or else a new one, into this configuration.
    fn request(
        &self,
        cx: &Context,
        layout: &Layout,
        id: Option<Self::Id>,
        prior: Option<&Self>,
    ) -> Result<Request>;
    /// What a destroy of this state asks for.
    fn removal(&self, cx: &Context, observed: &Observed) -> Result<Request>;

    /// Keeps in `view` the sizes that the state had `before` in another unit.
    fn keep_units(_: &Context, _view: &mut Self::View, _before: Option<&Self>) {}
    /// Enters in the ledger what a create or an update did besides making its own object.
    fn record(_: &Context, _: &Outcome) {}
    /// Points at the block of a partition.
    fn at_partition(error: Diagnostic, _index: usize) -> Diagnostic {
        error
    }
}

/// Implements the calls of [`Lifecycle`] that are the same for every [`Stored`] type. With
/// `exclusive`, a create that finds its object there already is a conflict.
macro_rules! shared_calls {
    (exclusive) => {
        async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Self::Remote>>> {
            Ok(lifecycle::find(cx, want).await?.map(Existing::Conflict))
        }

        shared_calls!();
    };
    () => {
        async fn create(cx: &Context, want: &Self) -> Result<Self::Remote> {
            lifecycle::write(cx, want, None).await
        }

        async fn read(cx: &Context, prior: &Self) -> Result<Option<Self::Remote>> {
            lifecycle::read(cx, prior).await
        }

        async fn update(cx: &Context, change: &Change<Self>) -> Result<Self::Remote> {
            lifecycle::write(cx, &change.want, Some(&change.prior)).await
        }

        async fn delete(cx: &Context, prior: &Self) -> Result<()> {
            lifecycle::delete(cx, prior).await
        }

        async fn import(cx: &Context, id: &str) -> Result<Self::Remote> {
            lifecycle::import::<Self>(cx, id).await
        }
    };
}
pub(crate) use shared_calls;

/// The storage, with the filesystems of the object's `state` in place of any that MAAS hides.
fn assuming<'a, R: Stored>(
    cx: &Context,
    observed: &'a Observed,
    state: Option<&R>,
) -> Cow<'a, Observed> {
    observed.assuming(|layout| {
        let id = state?.object_id().ok()?;
        let Request { wanted, scope } = state?.request(cx, layout, Some(id), state).ok()?;
        Some(layout.with_filesystems_of(&wanted, &scope))
    })
}

/// The object as the state is to show it. Only a `state` can count in another unit.
fn shown<R: Stored>(
    cx: &Context,
    observed: &Observed,
    id: R::Id,
    before: Option<&R>,
    state: Option<&R>,
) -> Option<R::Remote> {
    let mut own = R::view(&assuming(cx, observed, state).layout, id, before)?;
    R::keep_units(cx, &mut own, state);
    Some(ObservedStorage { machine: observed.machine.clone(), id: id.into(), own })
}

/// Tells the resources that refer to this one which ids it gives out.
fn note_numbers<R: Stored>(cx: &Context, remote: &R::Remote) -> Result<()> {
    cx.storage().note_numbers(R::decode(&R::observe(remote))?.numbers());
    Ok(())
}

/// The object of the state, or else the one that a create would take over.
fn existing<R: Stored>(layout: &Layout, want: &R, prior: Option<&R>) -> Result<Option<R::Id>> {
    prior.map_or_else(|| want.locate(layout), |prior| prior.object_id().map(Some))
}

fn request<R: Stored>(
    cx: &Context,
    observed: &Observed,
    want: &R,
    prior: Option<&R>,
) -> Result<Request> {
    let request = existing(&observed.layout, want, prior).and_then(|id| {
        id.map(|id| still_there(R::view(&observed.layout, id, None))).transpose()?;
        want.request(cx, &observed.layout, id, prior)
    });
    request.map_err(on_machine(&observed.machine))
}

/// Warns of what the apply would refuse or take away. Gives the storage, if it can be seen yet.
pub async fn plan<R: Stored>(cx: &Context, plan: &Plan<R>) -> Result<Option<Observed>> {
    let prior = plan.prior.as_ref();
    cx.storage().note_numbers(prior.map(R::numbers).unwrap_or_default());
    if let Some(system_id) = prior.filter(|_| !plan.acts()).and_then(|it| it.machine().id()) {
        claim(cx, &SystemId::new(system_id), Aspect::Storage, Manager::Part)?;
    }
    let Some(machine) = plan.planned.get(R::MACHINE_KEY).filter(|_| plan.acts()) else {
        return Ok(None);
    };
    let Some(mut observed) = access::observe(cx, &machine, Detail::Arrays).await? else {
        return Ok(None);
    };
    claim(cx, &observed.machine.system_id, Aspect::Storage, Manager::Part)?;
    if prior.is_none() {
        cx.storage().discount_leaving(&mut observed.layout);
    }
    if check_ready(&observed.machine).is_err()
        && foresight::may_be_released(cx, &observed.machine).await?
    {
        return Ok(Some(observed));
    }
    let follows_another = !cx.is_first_about(format!("storage of {}", observed.machine.system_id));
    let Some(want) = plan.config.whole().filter(|_| !plan.replaces()) else {
        // A takeover mostly has nothing to write.
        if prior.is_some() || !cx.settings().adopt_existing {
            warn_if_refused(cx, check_ready(&observed.machine));
        }
        return Ok(Some(observed));
    };
    let assumed = assuming(cx, &observed, prior);
    let steps = match assumed.plan(request(cx, &assumed, &want, prior)) {
        // The name or the room that is lacking is mostly held by a resource that this plan changes too.
        Err(Failure::Refused(_, refusal)) if matches!(*refusal, Refusal::Rejected(_)) => None,
        Err(failure) if follows_another && another_may_lift(&failure) => None,
        steps => warn_if_refused(cx, steps.map_err(failed::<R>)),
    };
    let mut steps = steps.unwrap_or_default();
    steps.retain(|step| !undoes_commissioning(&observed.layout, step));
    let losses = storage::losses(&observed.layout, &steps, prior.is_none());
    if !losses.is_empty() {
        let (hostname, losses) = (&observed.machine.hostname, losses.join("\n  - "));
        warn_of_loss(cx, format!("On {hostname}, the apply:\n  - {losses}"));
    }
    Ok(Some(observed))
}

/// Whether it is about what other resources make, name, grow or mount, and not about hardware.
fn another_may_lift(failure: &Failure<Diagnostic>) -> bool {
    use Refusal::*;
    match failure {
        Failure::Request(_) => true,
        Failure::Refused(_, refusal) => matches!(
            **refusal,
            UnknownMember { .. }
                | UnknownGroup { .. }
                | GroupNameTaken { .. }
                | VolumeDoesNotFit { .. }
                | BootDiskAsMember { .. }
                | MountPointTaken { .. }
        ),
        Failure::Failed(_) | Failure::NotReady(_) => false,
    }
}

/// A partition that commissioning has made is nobody's work, and so no loss.
fn undoes_commissioning(layout: &Layout, step: &Step) -> bool {
    let volume = match step {
        Step::DeletePartition(id) => Volume::Partition(*id),
        Step::Unmount(volume @ Volume::Partition(_)) => *volume,
        _ => return false,
    };
    layout.holder(volume).is_some_and(|it| it.is_default_mount())
}

/// Whether the layout holds only the partitions that commissioning makes.
pub fn is_nobodys(layout: &Layout) -> bool {
    let mut partitions = layout.devices.iter().flat_map(|device| &device.partitions);
    layout.is_as_commissioned() && partitions.all(|it| it.contents.filesystem.is_some())
}

pub fn warn_of_loss(cx: &Context, what: String) {
    let note = "These are MAAS's records. The disks change at the next deployment.";
    cx.warn(Diagnostic::warning("This replaces part of the storage layout", what).note(note));
}

fn no_machine<R: Stored>(want: &R) -> Diagnostic {
    want.machine().missing().at_first_of(["machine"])
}

pub async fn find<R: Stored>(cx: &Context, want: &R) -> Result<Option<R::Remote>> {
    let observed =
        access::observe(cx, want.machine(), R::DETAIL).await?.ok_or_else(|| no_machine(want))?;
    let id = want.locate(&observed.layout).map_err(on_machine(&observed.machine))?;
    let found = id.and_then(|id| shown(cx, &observed, id, Some(want), None));
    found.iter().try_for_each(|found| note_numbers::<R>(cx, found))?;
    Ok(found)
}

/// Creates the object, or with a `prior` updates it.
pub async fn write<R: Stored>(cx: &Context, want: &R, prior: Option<&R>) -> Result<R::Remote> {
    let machine = prior.unwrap_or(want).machine();
    let mut guard = access::lock(cx, machine).await?.ok_or_else(|| no_machine(want))?;
    let ask = |observed: &Observed| match assuming(cx, observed, prior) {
        Cow::Borrowed(_) => request(cx, observed, want, prior),
        // Such a machine is not Ready, so a plan that succeeds has no steps.
        Cow::Owned(it) => {
            it.plan(request(cx, &it, want, prior)).map(|_| Request::nothing()).map_err(failed::<R>)
        }
    };
    let before_steps = async { if prior.is_none() { cx.begin_steps().await } else { Ok(()) } };
    let outcome = Box::pin(guard.reconcile_storage(ask, before_steps, Some(R::DETAIL))).await;
    let outcome = outcome.map_err(failed::<R>)?.ok_or_else(|| no_machine(want))?;

    R::record(cx, &outcome);
    let is_own = |object: &storage::Object| !matches!(object, storage::Object::Partition(_));
    let made = outcome.made.objects().find(is_own).map(storage::Object::number);
    if let Some(id) = made {
        let machine = outcome.before.machine.clone();
        R::checkpoint(cx, &ObservedStorage { machine, id, own: R::View::default() });
    }
    let after = still_there(outcome.after?)?;
    let after = assuming(cx, &after, prior);
    let id = made.map(R::Id::from).or(existing(&outcome.before.layout, want, prior)?);
    let written = still_there(id.and_then(|id| shown(cx, &after, id, Some(want), Some(want))))?;
    note_numbers::<R>(cx, &written)?;
    Ok(written)
}

pub async fn read<R: Stored>(cx: &Context, prior: &R) -> Result<Option<R::Remote>> {
    match access::observe(cx, prior.machine(), R::DETAIL).await? {
        Some(observed) => Ok(shown(cx, &observed, prior.object_id()?, Some(prior), Some(prior))),
        None => confirm_gone(prior.machine()).map(|()| None),
    }
}

pub async fn delete<R: Stored>(cx: &Context, prior: &R) -> Result<()> {
    let Some(mut guard) = access::lock(cx, prior.machine()).await? else { return Ok(()) };
    let ask =
        |observed: &Observed| prior.removal(cx, observed).map_err(on_machine(&observed.machine));
    let outcome = Box::pin(guard.reconcile_storage(ask, async { Ok(()) }, None)).await;
    outcome.map_err(failed::<R>)?.map(|outcome| outcome.after).transpose()?;
    Ok(())
}

/// Tags decide which machines an allocation gets, so a destroy that cannot put them back fails.
pub async fn can_put_back<R: Stored>(cx: &Context, now: &R, attribute: &str) -> Result<bool> {
    let Some(machine) = access::machine(cx, now.machine()).await? else { return Ok(false) };
    let is_ready = check_ready(&machine);
    if attribute == "tags" { is_ready.map(|()| true) } else { Ok(is_ready.is_ok()) }
}

pub async fn import<R: Stored>(cx: &Context, id: &str) -> Result<R::Remote> {
    let forms = format!("MACHINE:NAME or MACHINE/NAME, with the {}'s name or id", R::NOUN);
    let (machine, name) = access::split_import_id(id).ok_or_else(|| bad_import_id(id, &forms))?;
    let observed = cx.storage().of(to::Machine::imported(cx, machine).await?, R::DETAIL).await?;
    if R::HAS_FILESYSTEMS {
        require_shown_filesystems(&observed)?;
    }
    let mut layout = observed.layout.clone();
    if cx.imports_identity() {
        // An identity's id may be another object's name.
        let names = (layout.devices.iter_mut().map(|it| &mut it.name))
            .chain(layout.raids.iter_mut().map(|it| &mut it.name))
            .chain(layout.groups.iter_mut().map(|it| &mut it.name));
        names.filter(|name| name.parse::<u64>().is_ok()).for_each(String::clear);
    }
    let id = R::named(&layout, name).map_err(super::refusals::refused)?;
    id.and_then(|id| shown::<R>(cx, &observed, id, None, None)).ok_or_else(|| {
        let detail = format!("{} has no {} {name:?}.", observed.machine.hostname, R::NOUN);
        Diagnostic::error("Nothing to import", detail)
    })
}
