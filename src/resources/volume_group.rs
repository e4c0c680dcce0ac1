use crate::prelude::*;
use crate::shared::storage::ids::{self, Number, Sort};
use crate::shared::storage::lifecycle::{self, ObservedStorage, Stored, shared_calls};
use crate::shared::storage::listing;
use crate::shared::storage::members::{self, Members};
use fleet::storage::{Observed, Request};
use layout::storage::{Layout, Object, Refusal, Wanted, WantedGroup, sizes};
use plugin::model::Key;

/// An LVM volume group on a machine's disks, partitions or RAIDs.
///
/// Members change in place, by id, name or `path`. A number that may be the id of
/// another sort of object is refused. If one gives way to a partition or a RAID that the
/// same apply makes, the group is replaced. Destroy is refused while it has logical volumes. Every
/// change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "volume_group", subcategory = "Storage", reads = ObservedStorage<View>, waits)]
pub struct VolumeGroup {
    /// `volume-group/` and MAAS's number for it. A state that has the bare number keeps that.
    #[tf(identity, from = ids::prefixed::<to::VolumeGroup>(Sort::Group, it.id))]
    id: Computed<Ref<to::VolumeGroup>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The group's name, such as `vg0`.
    #[tf(update, key, names = to::VolumeGroup, from = it.own.name)]
    name: Text,
    /// Whole disks, or the `block_device_id` of a `maas_raid`. The boot disk can join only through
    /// a partition. `[]` removes them.
    #[tf(update, from = it.own.members.block_devices)]
    block_devices: Option<Members>,
    /// Partitions. `[]` removes them.
    #[tf(update, from = it.own.members.partitions)]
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
    members: members::Shown,
    gigabytes: i64,
    uuid: String,
}

impl VolumeGroup {
    fn lists(&self) -> [&Option<Members>; 2] {
        [&self.block_devices, &self.partitions]
    }
}

impl Stored for VolumeGroup {
    type Id = VolumeGroupId;
    type View = View;
    const NOUN: &'static str = "volume group";
    const MACHINE_KEY: Key<Self, Ref<to::Machine>> = Self::MACHINE;

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<VolumeGroupId> {
        ids::parse(Sort::Group, &self.id)
    }

    fn numbers(&self) -> Vec<Number> {
        Vec::from_iter(ids::number(Sort::Group, &self.id))
    }

    fn locate(&self, layout: &Layout) -> Result<Option<VolumeGroupId>> {
        Ok(layout.groups.iter().find(|group| group.name == *self.name).map(|group| group.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<VolumeGroupId>, Refusal> {
        Ok(layout.find_group(ids::bare(Sort::Group, text))?.map(|group| group.id))
    }

    fn view(layout: &Layout, id: VolumeGroupId, _: Option<&Self>) -> Option<View> {
        let group = layout.group(id)?;
        Some(View {
            name: group.name.clone(),
            members: members::Shown::of(layout, &group.seats),
            gigabytes: sizes::gigabytes(group.size),
            uuid: group.uuid.clone(),
        })
    }

    fn request(
        &self,
        _: &Context,
        _: &Layout,
        id: Option<VolumeGroupId>,
        _: Option<&Self>,
    ) -> Result<Request> {
        let group =
            WantedGroup { id, name: self.name.to_string(), members: members::wanted(self.lists()) };
        Ok(Request::parts(Wanted { groups: vec![group], ..Wanted::default() }, []))
    }

    fn removal(&self, _: &Context, _: &Observed) -> Result<Request> {
        Ok(Request::parts(Wanted::default(), [Object::Group(self.object_id()?)]))
    }
}

impl Lifecycle<Maas> for VolumeGroup {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if members::count(config, [Self::BLOCK_DEVICES, Self::PARTITIONS]) == Some(0) {
            let detail = "List at least one member in `block_devices` or `partitions`.";
            return Err(Diagnostic::error("The volume group is empty", detail));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        members::plan(cx, plan, [Self::BLOCK_DEVICES, Self::PARTITIONS], Self::lists).await
    }

    /// By its number, since `id` has two spellings.
    fn object(&self) -> Option<String> {
        Some(format!("volume_group {}", self.object_id().ok()?))
    }

    shared_calls!(exclusive);
}

impl Listed<Maas> for VolumeGroup {
    type Filter = listing::Selection;

    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Self::Remote)>> {
        let pick =
            |layout: &Layout| layout.groups.iter().map(|it| (it.id, it.name.clone())).collect();
        listing::objects::<Self>(cx, selection, |it| !it.volume_groups.is_empty(), pick).await
    }
}
