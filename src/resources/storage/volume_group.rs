use super::ids::{Number, Sort};
use super::layout::Layout;
use super::lifecycle::{self, Added, ObservedStorage, Stored, shared_calls};
use super::planner::REMOVE_IT_FIRST;
use super::planner::members::Seats;
use super::rules::{self, Member, Members};
use super::sizes;
use super::steps::Step;
use crate::prelude::*;

/// An LVM volume group on a machine's disks, partitions or RAIDs.
///
/// Members change in place, by id, name or `path`. A number that may be the id of
/// another sort of object is refused. If one gives way to a partition or a RAID that the
/// same apply makes, the group is replaced. Destroy is refused while it has logical volumes. Every
/// change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "volume_group", subcategory = "Storage", reads = ObservedStorage<View>)]
pub struct VolumeGroup {
    /// `volume-group/` and MAAS's number for it. A state that has the bare number keeps that.
    #[tf(identity, from = Sort::Group.id::<to::VolumeGroup>(it.id))]
    id: Computed<Ref<to::VolumeGroup>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The group's name, such as `vg0`.
    #[tf(update, key, names = to::VolumeGroup, from = it.own.name)]
    name: Text,
    /// Whole disks, or the `block_device_id` of a `maas_raid`. The boot disk can join only through
    /// a partition. `[]` removes them.
    #[tf(update, from = it.own.members[0])]
    block_devices: Option<Members>,
    /// Partitions. `[]` removes them.
    #[tf(update, from = it.own.members[1])]
    partitions: Option<Members>,
    /// Size in GB (10^9 bytes), to the nearest one.
    #[tf(follows(block_devices, partitions), from = it.own.gigabytes)]
    size_gigabytes: Computed<i64>,
    /// Assigned by MAAS.
    #[tf(from = it.own.uuid)]
    uuid: Computed<String>,
}

#[derive(Default)]
pub struct View {
    name: String,
    members: [Vec<Ref<Member>>; 4],
    gigabytes: i64,
    uuid: String,
}

impl Stored for VolumeGroup {
    type Id = VolumeGroupId;
    type View = View;
    const NOUN: &'static str = "volume group";

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<VolumeGroupId> {
        Sort::Group.parse(&self.id).map(VolumeGroupId)
    }

    fn numbers(&self) -> Vec<Number> {
        Vec::from_iter(Sort::Group.number(&self.id))
    }

    fn locate(&self, layout: &Layout) -> Result<Option<VolumeGroupId>> {
        Ok(layout.groups.iter().find(|group| group.name == *self.name).map(|group| group.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<VolumeGroupId>> {
        Ok(layout.find_group(text)?.map(|group| group.id))
    }

    fn view(layout: &Layout, id: VolumeGroupId, _: Option<&Self>) -> Option<View> {
        let group = layout.group(id)?;
        Some(View {
            name: group.name.clone(),
            members: Seats::held(&group.devices, &[]).references(layout),
            gigabytes: sizes::gigabytes(group.size),
            uuid: group.uuid.clone(),
        })
    }

    fn steps(
        &self,
        layout: &Layout,
        id: Option<VolumeGroupId>,
        _: Option<&Self>,
        _: Added,
    ) -> Result<Vec<Step>> {
        // MAAS allows two groups of one name, and the deployment then fails.
        if self.locate(layout)?.is_some_and(|other| Some(other) != id) {
            let detail = format!("The machine has another volume group {}.", self.name);
            return Err(Diagnostic::error("The name is taken", detail).at(Self::NAME));
        }
        let group = id.and_then(|id| layout.group(id));
        let held = group.map(|group| Seats::held(&group.devices, &[])).unwrap_or_default();
        let declared = [&self.block_devices, &self.partitions, &None, &None].map(rules::spellings);
        let goal = held.goal(layout, &declared)?;
        let (block_devices, partitions, name) =
            (goal.ids(0), goal.ids(1), Some(self.name.to_string()));
        let params = api::VolumeGroupParams { name, block_devices, partitions };
        Ok(match group {
            None => vec![Step::CreateGroup(params)],
            Some(group) if goal == held && group.name == *self.name => Vec::new(),
            Some(group) => vec![Step::UpdateGroup(group.id, params)],
        })
    }

    fn removal(&self, layout: &Layout, id: VolumeGroupId, _: Added) -> Result<Vec<Step>> {
        let group = still_there(layout.group(id))?;
        let volumes: Vec<_> = group.logical_volumes.iter().map(|it| it.name.as_str()).collect();
        if volumes.is_empty() {
            return Ok(vec![Step::DeleteGroup(id)]);
        }
        let detail =
            format!("{} is in use by {}. {REMOVE_IT_FIRST}", group.name, volumes.join(", "));
        Err(Diagnostic::error(STILL_IN_USE, detail))
    }
}

impl Lifecycle<Maas> for VolumeGroup {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if rules::count(config, [Self::BLOCK_DEVICES, Self::PARTITIONS]) == Some(0) {
            let detail = "List at least one member in `block_devices` or `partitions`.";
            return Err(Diagnostic::error("The volume group is empty", detail));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let layout = lifecycle::plan(cx, plan, Self::MACHINE).await?;
        let prior = plan.prior.as_ref().map(|it| [it.block_devices.clone(), it.partitions.clone()]);
        let keys = [Self::BLOCK_DEVICES, Self::PARTITIONS];
        super::pins::members(cx, plan, Self::MACHINE, &keys).await?;
        let lists = keys.into_iter().zip(prior.unwrap_or_default()).collect();
        rules::plan_members(cx, plan, layout, lists).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedStorage<View>>>> {
        Ok(lifecycle::find(cx, want).await?.map(Existing::Conflict))
    }

    /// By its number, since `id` has two spellings.
    fn object(&self) -> Option<String> {
        Some(format!("volume_group {}", self.object_id().ok()?))
    }

    shared_calls!();
}
