//! The one planner, for both scopes.
//!
//! It works upwards from the disks, and makes each wanted object right before anything is built on
//! it. That object is then settled. Whatever is in its way is removed first, with all that stands
//! on it, if the scope owns it and it is not settled. If it is wanted too, it is built again when
//! its turn comes. Each step is simulated as it is chosen, so the whole plan has been checked by
//! the time that anybody runs it.

mod arrays;
mod bcaches;
mod disks;
mod filesystems;
mod members;
mod partitions;
mod removal;
mod volumes;

use std::collections::BTreeSet;

use types::BlockDeviceId;

use super::simulation::Simulation;
use super::{Device, Handle, Holder, Layout, Object, Refusal, Scope, Step, Volume, Wanted};

type Result<T> = std::result::Result<T, Refusal>;

/// The steps from `observed` to `wanted`. Whatever is as wanted, with all that it stands on, stays.
///
/// In [`Scope::Whole`] only a layout that cannot be built on these disks is refused, whatever is on
/// them now. [`Scope::Parts`] also refuses when something that it does not own has a member, a mount
/// point, a name or room that is needed, or stands on something that must go.
pub fn plan(observed: &Layout, wanted: &Wanted, scope: &Scope) -> Result<Vec<Step>> {
    let is_owned = |object: &Object| match scope {
        Scope::Whole => !matches!(object, Object::Disk(_)),
        Scope::Parts(owned) => owned.contains(object),
    };
    let mut planner = Planner {
        is_whole: *scope == Scope::Whole,

        simulation: Simulation::new(observed),
        ..Planner::default()
    };
    if planner.is_whole && observed.has_strays() {
        planner.take(Step::Blank)?;
    }
    planner.unsettled = planner.layout().objects().filter(is_owned).collect();
    planner.disks(&wanted.disks)?;
    planner.arrays(wanted)?;
    planner.remove_unwanted()?;
    planner.mount_all()?;
    Ok(planner.steps)
}

#[derive(Default)]
struct Planner {
    is_whole: bool,
    /// What the scope owns and nothing wanted has claimed so far. Only these may be removed.
    unsettled: BTreeSet<Object>,
    /// The disks that are still to give up their names.
    to_rename: BTreeSet<BlockDeviceId>,
    mounts: filesystems::Mounts,
    simulation: Simulation,
    steps: Vec<Step>,
}

impl Planner {
    /// The storage after the steps so far.
    fn layout(&self) -> &Layout {
        &self.simulation.layout
    }

    fn device(&self, id: BlockDeviceId) -> Result<&Device> {
        self.layout().device(id).ok_or(Refusal::Gone)
    }

    fn holder(&self, volume: Volume) -> Result<Holder<'_>> {
        self.layout().holder(volume).ok_or(Refusal::Gone)
    }

    fn handle(&self, volume: Volume) -> Handle<Volume> {
        self.simulation.made.volume_handle(volume)
    }

    fn handles(&self, volumes: &BTreeSet<Volume>) -> Vec<Handle<Volume>> {
        volumes.iter().map(|volume| self.handle(*volume)).collect()
    }

    fn take(&mut self, step: Step) -> Result<()> {
        self.simulation.take(&step)?;
        self.steps.push(step);
        Ok(())
    }

    /// Takes a step that makes an object, and gives that object's id in the simulation.
    fn make<Id: From<u64>>(&mut self, step: Step) -> Result<Id> {
        self.take(step)?;
        let object = self.simulation.made.objects().last().ok_or(Refusal::Gone)?;
        Ok(object.number().into())
    }

    fn settle(&mut self, object: Object) {
        self.unsettled.remove(&object);
    }

    /// Makes `wanted` all the tags of `volume`.
    fn tags(&mut self, volume: Volume, wanted: Option<&[String]>) -> Result<()> {
        let Some(wanted) = wanted else { return Ok(()) };
        let held = self.holder(volume)?.contents.tags.clone();
        for tag in wanted.iter().filter(|tag| !held.contains(tag)) {
            self.take(Step::AddTag(self.handle(volume), tag.clone()))?;
        }
        for tag in held.into_iter().filter(|tag| !wanted.contains(tag)) {
            self.take(Step::RemoveTag(volume, tag))?;
        }
        Ok(())
    }
}
