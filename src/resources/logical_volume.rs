use crate::prelude::*;
use crate::shared::storage::filesystem;
use crate::shared::storage::ids::{self, Number, Role, Sort};
use crate::shared::storage::lifecycle::{self, ObservedStorage, Stored, shared_calls};
use crate::shared::storage::listing;
use crate::shared::storage::refusals::refused;
use fleet::storage::{Observed, Request};
use layout::storage::{
    Group, Layout, Object, Refusal, Size, Wanted, WantedFilesystem, WantedVolume, sizes,
};
use plugin::model::Key;

/// An LVM logical volume, and its filesystem. Every change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "logical_volume", subcategory = "Storage", reads = ObservedStorage<View>, waits)]
pub struct LogicalVolume {
    /// The id of its block device.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<BlockDeviceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The volume group, by id or name.
    #[tf(replace, key, from = it.own.group)]
    volume_group: Ref<to::VolumeGroup>,
    /// The volume's name, without the group's. MAAS wants it unique on the whole machine.
    #[tf(update, key, from = it.own.name)]
    name: Text,
    /// Size in GB (10^9 bytes), to the nearest one. The volume takes the rest of the group if that
    /// is a little less than this.
    #[tf(update, range = 0..=1_000_000_000, from = it.own.gigabytes)]
    size_gigabytes: i64,
    /// The filesystem.
    #[tf(update, from = it.own.filesystem.fs_type)]
    #[tf(clearable, one_of = filesystem::TYPES)]
    fs_type: Option<Text>,
    /// Where it is mounted, or `none` to use swap. `""` unmounts it.
    #[tf(update, follows(fs_type), from = it.own.filesystem.mount_point)]
    mount_point: Option<Text>,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(update, follows(fs_type, mount_point), from = it.own.filesystem.mount_options)]
    mount_options: Option<Text>,
}

#[derive(Default)]
pub struct View {
    group: Option<Ref<to::VolumeGroup>>,
    name: String,
    gigabytes: i64,
    filesystem: WantedFilesystem,
}

impl LogicalVolume {
    fn group<'a>(&self, layout: &'a Layout) -> Result<Option<&'a Group>> {
        layout.find_group(ids::bare(Sort::Group, &self.volume_group.key())).map_err(refused)
    }
}

impl Stored for LogicalVolume {
    type Id = BlockDeviceId;
    type View = View;
    const NOUN: &'static str = "logical volume";
    const MACHINE_KEY: Key<Self, Ref<to::Machine>> = Self::MACHINE;
    const HAS_FILESYSTEMS: bool = true;

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<BlockDeviceId> {
        self.id.get()
    }

    fn numbers(&self) -> Vec<Number> {
        Vec::from_iter(ids::of_device(&self.id))
    }

    fn locate(&self, layout: &Layout) -> Result<Option<BlockDeviceId>> {
        Ok(self.group(layout)?.and_then(|group| Some(layout.volume_named(group, &self.name)?.id)))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<BlockDeviceId>, Refusal> {
        Ok(layout.find_device(&text.replacen(['/', ':'], "-", 1))?.map(|device| device.id))
    }

    fn view(layout: &Layout, id: BlockDeviceId, before: Option<&Self>) -> Option<View> {
        let (group, volume) = (layout.group_with(id)?, layout.device(id)?);
        let declared = before.and_then(|it| it.mount_point.as_ref());
        Some(View {
            group: Some(Ref::to(group.id, [&group.name])),
            name: group.short_name(&volume.name).to_owned(),
            gigabytes: sizes::gigabytes(volume.size),
            filesystem: filesystem::shown(Some(volume.holder()), declared),
        })
    }

    fn request(
        &self,
        _: &Context,
        layout: &Layout,
        id: Option<BlockDeviceId>,
        _: Option<&Self>,
    ) -> Result<Request> {
        if id.is_none() && self.group(layout)?.is_none() {
            return Err(self.volume_group.missing().at(Self::VOLUME_GROUP));
        }
        let volume = WantedVolume {
            id,
            group: ids::bare(Sort::Group, &self.volume_group.key()).to_owned(),
            name: self.name.to_string(),
            size: Size::Gigabytes(self.size_gigabytes),
            filesystem: filesystem::wanted([&self.fs_type, &self.mount_point, &self.mount_options]),
        };
        Ok(Request::parts(Wanted { volumes: vec![volume], ..Wanted::default() }, []))
    }

    fn removal(&self, _: &Context, _: &Observed) -> Result<Request> {
        Ok(Request::parts(Wanted::default(), [Object::LogicalVolume(self.object_id()?)]))
    }
}

impl Lifecycle<Maas> for LogicalVolume {
    fn validate(config: &Draft<Self>) -> Result<()> {
        filesystem::validate(config, [Self::FS_TYPE, Self::MOUNT_POINT, Self::MOUNT_OPTIONS])
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let observed = lifecycle::plan(cx, plan).await?;
        let new = plan.config.get(Self::VOLUME_GROUP).filter(|_| plan.has(Self::VOLUME_GROUP));
        let Some((observed, group)) = observed.zip(new) else { return Ok(()) };
        ids::check(cx, &observed, Role::Group, &group.spelling()).at(Self::VOLUME_GROUP)
    }

    shared_calls!(exclusive);
}

impl Listed<Maas> for LogicalVolume {
    type Filter = listing::Selection;

    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Self::Remote)>> {
        let pick = |layout: &Layout| {
            let volumes = layout.devices.iter().filter(|it| layout.group_with(it.id).is_some());
            volumes.map(|it| (it.id, it.name.clone())).collect()
        };
        listing::objects::<Self>(cx, selection, |it| !it.volume_groups.is_empty(), pick).await
    }
}
