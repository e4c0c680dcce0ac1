//! The lifecycle that the storage types share. A type only says which steps it needs.

use std::sync::Arc;

use super::access::{self, Editor, check_ready};
use super::ids::{self, Number, Sort};
use super::layout::{Holder, Layout};
use super::planner::filesystem::with_free_mount_points;
use super::replacement::after_destroys;
use super::steps::{Made, Step};
use crate::official_state::confirm_gone;
use crate::prelude::*;
use plugin::model::{Key, Observe};

/// An object in a machine's storage.
pub struct ObservedStorage<T> {
    pub machine: Arc<api::Machine>,
    pub id: u64,
    pub own: T,
}

/// What the ledger says that a resource made.
#[cfg_attr(test, derive(Default))]
pub struct Added {
    /// Its own object.
    pub disk: bool,
    pub partitions: Vec<PartitionId>,
}

pub fn added(cx: &Context) -> Added {
    let partitions = cx.owned(&things::partition(""));
    let partitions = partitions.iter().filter_map(|id| id.parse().ok()).collect();
    Added { disk: cx.own_relation().is_owned(), partitions }
}

/// The boot disk before and after the resource moved it.
pub fn moved_boot(cx: &Context) -> Result<Option<(BlockDeviceId, BlockDeviceId)>> {
    Ok(cx.borrowed(&things::boot_disk(""))?.pop().map(|(_, before, after)| (before, after)))
}

/// Gives the machine its earlier boot disk, unless that has become a member, which cannot boot.
fn boot_as_before(cx: &Context, layout: &Layout) -> Result<Option<Step>> {
    let is_possible = |(before, after): &(BlockDeviceId, BlockDeviceId)| {
        before != after
            && layout.is_boot_disk(*after)
            && layout.device(*before).is_some_and(|disk| !Holder::device(disk).is_member())
            && check_ready(&layout.machine).is_ok()
    };
    Ok(moved_boot(cx)?.filter(is_possible).map(|(before, _)| Step::SetBootDisk(Some(before))))
}

/// The partitions that a state shows, by their names in ledgers.
pub fn partitions<R: Stored>(state: &R) -> Vec<String> {
    partition_ids(state).into_iter().map(things::partition).collect()
}

fn partition_ids<R: Stored>(state: &R) -> Vec<PartitionId> {
    let numbers = state.numbers().into_iter();
    numbers.filter(|(sort, _)| *sort == Sort::Partition).map(|(_, id)| id.into()).collect()
}

pub trait Stored: Lifecycle<Maas> + Observe<Remote = ObservedStorage<Self::View>> {
    type Id: Copy + From<u64> + Into<u64> + Send + Sync;
    type View: Default + Send + Sync;
    /// Whether `view` looks at RAIDs or volume groups, which cost a request each.
    const SEES_GROUPS: bool = true;
    const NOUN: &'static str;

    fn machine(&self) -> &Ref<to::Machine>;
    fn object_id(&self) -> Result<Self::Id>;
    /// The ids that its state shows as bare numbers.
    fn numbers(&self) -> Vec<Number>;
    /// The object that has this resource's natural key.
    fn locate(&self, layout: &Layout) -> Result<Option<Self::Id>>;
    /// The object that the second part of an import id names.
    fn named(layout: &Layout, text: &str) -> Result<Option<Self::Id>>;
    /// The object for the state, given what the state or the configuration said `before`.
    fn view(layout: &Layout, id: Self::Id, before: Option<&Self>) -> Option<Self::View>;
    /// Keeps in `view` the sizes that the state had `before` in another unit.
    fn keep_units(_: &Context, _: &mut ObservedStorage<Self::View>, _before: Option<&Self>) {}
    /// From the object `id`, or from nothing, to this configuration.
    fn steps(
        &self,
        layout: &Layout,
        id: Option<Self::Id>,
        prior: Option<&Self>,
        added: Added,
    ) -> Result<Vec<Step>>;

    fn removal(&self, layout: &Layout, id: Self::Id, added: Added) -> Result<Vec<Step>>;
}

/// Implements the calls of [`Lifecycle`] that are the same for every [`Stored`] type.
macro_rules! shared_calls {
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
pub(super) use shared_calls;

fn seen<R: Stored>(
    cx: &Context,
    layout: &Layout,
    id: R::Id,
    before: Option<&R>,
) -> Option<R::Remote> {
    let mut seen = ObservedStorage {
        machine: layout.machine.clone(),
        id: id.into(),
        own: R::view(layout, id, before)?,
    };
    R::keep_units(cx, &mut seen, before);
    Some(seen)
}

async fn visible<R: Stored>(cx: &Context, machine: Arc<api::Machine>) -> Result<Layout> {
    if R::SEES_GROUPS {
        access::with_groups(cx, machine).await
    } else {
        Ok(Layout { machine, ..Layout::default() })
    }
}

/// Names the machine in a refusal of the planner, which speaks only of disks.
pub fn on_machine(layout: &Layout) -> impl Fn(Diagnostic) -> Diagnostic {
    |error| error.note(format!("Machine: {}.", layout.machine.hostname))
}

fn steps_to<R: Stored>(
    cx: &Context,
    layout: &Layout,
    want: &R,
    prior: Option<&R>,
) -> Result<Vec<Step>> {
    let planned = || {
        let id = match prior {
            Some(prior) => Some(prior.object_id()?),
            None => want.locate(layout)?,
        };
        id.map(|id| still_there(R::view(layout, id, None))).transpose()?;

        with_free_mount_points(layout, want.steps(layout, id, prior, added(cx))?)
    };
    planned().map_err(on_machine(layout))
}

fn removal<R: Stored>(cx: &Context, layout: &Layout, prior: &R) -> Result<Vec<Step>> {
    let id = prior.object_id()?;
    match R::view(layout, id, None) {
        Some(_) => prior.removal(layout, id, added(cx)).map_err(on_machine(layout)),
        None => Ok(Vec::new()),
    }
}

/// The steps, if MAAS would take them. The status comes first, since it explains most refusals.
fn allowed(layout: &Layout, steps: Result<Vec<Step>>) -> Result<Vec<Step>> {
    if !steps.as_ref().is_ok_and(Vec::is_empty) {
        check_ready(&layout.machine)?;
    }
    steps
}

/// Warns of what the apply would refuse or take away. Gives the storage, if it can be seen yet.
pub async fn plan<R: Stored>(
    cx: &Context,
    plan: &Plan<R>,
    machine: Key<R, Ref<to::Machine>>,
) -> Result<Option<Layout>> {
    ids::note(cx, &plan.prior.as_ref().map(R::numbers).unwrap_or_default()).await;
    let Some(machine) = plan.planned.get(machine).filter(|_| plan.acts()) else { return Ok(None) };
    let Some(layout) = access::layout(cx, &machine).await? else { return Ok(None) };
    let layout = if plan.prior.is_none() { after_destroys(cx, layout).await } else { layout };
    let Some(want) = plan.config.whole().filter(|_| !plan.replaces()) else {
        warn_if_refused(cx, check_ready(&layout.machine));
        return Ok(Some(layout));
    };
    let steps =
        warn_if_refused(cx, allowed(&layout, steps_to(cx, &layout, &want, plan.prior.as_ref())));
    let losses = steps.iter().flatten().filter_map(|it| it.loss(&layout, plan.prior.is_none()));
    let losses: Vec<_> = losses.map(|loss| format!("\n  - {loss}")).collect();
    if !losses.is_empty() {
        let hostname = &layout.machine.hostname;
        warn_of_loss(cx, format!("On {hostname}, the apply:{}", losses.concat()));
    }
    Ok(Some(layout))
}

pub fn warn_of_loss(cx: &Context, what: String) {
    let note = "These are MAAS's records. The disks change at the next deployment.";
    cx.warn(Diagnostic::warning("This replaces part of the storage layout", what).note(note));
}

fn no_machine<R: Stored>(want: &R) -> Diagnostic {
    want.machine().missing().at_first_of(["machine"])
}

pub async fn find<R: Stored>(cx: &Context, want: &R) -> Result<Option<R::Remote>> {
    let machine = access::machine(cx, want.machine()).await?.ok_or_else(|| no_machine(want))?;
    let layout = visible::<R>(cx, machine).await?;
    let id = want.locate(&layout).map_err(on_machine(&layout))?;
    let Some(id) = id else { return Ok(None) };
    let own = R::view(&layout, id, Some(want));
    let Some(mut found) =
        own.map(|own| ObservedStorage { machine: layout.machine.clone(), id: id.into(), own })
    else {
        return Ok(None);
    };
    // `want` is a configuration, and only a state can count in another unit.
    R::keep_units(cx, &mut found, None);
    ids::note(cx, &R::decode(&R::observe(&found))?.numbers()).await;
    Ok(Some(found))
}

/// Creates the object, or with a `prior` updates it.
pub async fn write<R: Stored>(cx: &Context, want: &R, prior: Option<&R>) -> Result<R::Remote> {
    let machine = prior.unwrap_or(want).machine();
    let mut editor = Editor::open(cx, machine).await?.ok_or_else(|| no_machine(want))?;
    let layout = editor.layout.clone();
    let steps = allowed(&layout, steps_to(cx, &layout, want, prior))?;
    if prior.is_none() && steps.len() > 1 {
        cx.begin_steps().await?;
    }
    let mut made = Made::default();
    let outcome = editor.run(cx, &steps, &mut made).await;
    made.partitions.iter().for_each(|id| cx.enter(things::partition(id), Relation::Made));
    for step in &steps {
        if let (Step::SetBootDisk(id), Some(before)) = (step, &layout.machine.boot_disk)
            && let Some(id) = id.or(made.id.map(BlockDeviceId))
        {
            cx.borrow(things::boot_disk(&layout.machine.system_id), before.id, id);
        }
    }
    if let Some(id) = made.id {
        R::checkpoint(
            cx,
            &ObservedStorage { machine: layout.machine.clone(), id, own: R::View::default() },
        );
    }
    outcome?;
    let id = match prior {
        Some(prior) => Some(prior.object_id()?),
        None => made.id.map(R::Id::from).or(want.locate(&layout)?),
    };
    let layout = visible::<R>(cx, editor.machine().await?).await?;
    let written = still_there(id.and_then(|id| seen(cx, &layout, id, Some(want))))?;
    let state = R::decode(&R::observe(&written))?;
    ids::note(cx, &state.numbers()).await;
    for step in &steps {
        if let Step::DeletePartition { id, .. } = step {
            cx.forget(&things::partition(id));
        }
    }
    Ok(written)
}

pub async fn read<R: Stored>(cx: &Context, prior: &R) -> Result<Option<R::Remote>> {
    let Some(machine) = access::machine(cx, prior.machine()).await? else {
        return confirm_gone(prior.machine()).map(|()| None);
    };

    Ok(seen(cx, &visible::<R>(cx, machine).await?, prior.object_id()?, Some(prior)))
}

pub async fn delete<R: Stored>(cx: &Context, prior: &R) -> Result<()> {
    let Some(mut editor) = Editor::open(cx, prior.machine()).await? else { return Ok(()) };
    let mut steps = Vec::from_iter(boot_as_before(cx, &editor.layout)?);
    steps.extend(allowed(&editor.layout, removal(cx, &editor.layout, prior))?);
    editor.run(cx, &steps, &mut Made::default()).await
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
    let layout = visible::<R>(cx, to::Machine::get(cx, machine).await?).await?;
    R::named(&layout, name)?.and_then(|id| seen::<R>(cx, &layout, id, None)).ok_or_else(|| {
        let detail = format!("{} has no {} {name:?}.", layout.machine.hostname, R::NOUN);
        Diagnostic::error("Nothing to import", detail)
    })
}
