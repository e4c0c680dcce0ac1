use super::ids::{self, Number, Role, Sort};
use super::layout::{Holder, Layout};
use super::lifecycle::{self, Added, ObservedStorage, Stored, shared_calls};
use super::planner::REMOVE_IT_FIRST;
use super::planner::filesystem::Filesystem;
use super::steps::Step;
use super::{rules, sizes};
use crate::prelude::*;

/// An LVM logical volume, and its filesystem. Every change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "logical_volume", subcategory = "Storage", reads = ObservedStorage<View>)]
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
    #[tf(clearable, one_of = rules::FS_TYPES)]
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
    filesystem: Filesystem,
}

fn held(layout: &Layout, id: BlockDeviceId) -> Option<(&api::VolumeGroup, &api::BlockDevice)> {
    let mut groups = layout.groups.iter();
    groups.find_map(|group| Some((group, group.logical_volumes.iter().find(|it| it.id == id)?)))
}

/// MAAS shows a volume as `<group>-<volume>`.
fn short_name<'a>(group: &api::VolumeGroup, volume: &'a api::BlockDevice) -> &'a str {
    volume.name.strip_prefix(&format!("{}-", group.name)).unwrap_or(&volume.name)
}

impl LogicalVolume {
    fn filesystem(&self) -> Filesystem {
        Filesystem::declared(&self.fs_type, &self.mount_point, &self.mount_options)
    }

    /// The bytes to ask for, out of the `free` ones of `group`.
    fn size(&self, group: &api::VolumeGroup, free: i64) -> Result<i64> {
        let size = sizes::aligned(sizes::bytes(self.size_gigabytes)).min(free);
        if size > 0 && sizes::gigabytes(size) == self.size_gigabytes {
            return Ok(size);
        }
        let detail = format!(
            "Volume group {} has room for a volume of 1 to {} GB, not of {} GB.",
            group.name,
            sizes::gigabytes(free),
            self.size_gigabytes,
        );
        Err(Diagnostic::error("The volume does not fit", detail).at(Self::SIZE_GIGABYTES))
    }
}

impl Stored for LogicalVolume {
    type Id = BlockDeviceId;
    type View = View;
    const NOUN: &'static str = "logical volume";

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<BlockDeviceId> {
        self.id.get()
    }

    fn numbers(&self) -> Vec<Number> {
        Vec::from_iter(self.id.known().map(|id| (Sort::Device, id.0.into())))
    }

    fn locate(&self, layout: &Layout) -> Result<Option<BlockDeviceId>> {
        let group = layout.find_group(&self.volume_group.key()).at(Self::VOLUME_GROUP)?;
        Ok(group.and_then(|group| {
            let mut volumes = group.logical_volumes.iter();
            Some(volumes.find(|volume| short_name(group, volume) == &*self.name)?.id)
        }))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<BlockDeviceId>> {
        Ok(layout.find_device(&text.replacen(['/', ':'], "-", 1))?.map(|device| device.id))
    }

    fn view(layout: &Layout, id: BlockDeviceId, before: Option<&Self>) -> Option<View> {
        let (group, volume) = held(layout, id)?;
        let declared = before.map(Self::filesystem);
        Some(View {
            group: Some(Ref::to(group.id, [&group.name])),
            name: short_name(group, volume).to_owned(),
            gigabytes: sizes::gigabytes(volume.size),
            filesystem: Filesystem::shown(Some(Holder::device(volume)), declared.as_ref()),
        })
    }

    fn steps(
        &self,
        layout: &Layout,
        id: Option<BlockDeviceId>,
        _: Option<&Self>,
        _: Added,
    ) -> Result<Vec<Step>> {
        let (name, held) = (Some(self.name.to_string()), id.and_then(|id| held(layout, id)));
        let mut steps = Vec::new();
        if let Some((group, volume)) = held {
            let resizes = sizes::gigabytes(volume.size) != self.size_gigabytes;
            let size = resizes.then(|| self.size(group, group.available_size + volume.size));
            let change =
                api::BlockDeviceParams { name, size: size.transpose()?, ..Default::default() };
            if resizes || short_name(group, volume) != &*self.name {
                steps.push(Step::UpdateDevice(volume.id, change));
            }
        } else {
            let group = layout.find_group(&self.volume_group.key())?;
            let group = group.ok_or_else(|| self.volume_group.missing()).at(Self::VOLUME_GROUP)?;
            let size = Some(self.size(group, group.available_size)?);
            steps.push(Step::CreateVolume(group.id, api::LogicalVolumeParams { name, size }));
        }
        let holder = held.map(|(_, volume)| Holder::device(volume));
        steps.extend(self.filesystem().steps(holder).at(Self::FS_TYPE)?);
        Ok(steps)
    }

    fn removal(&self, layout: &Layout, id: BlockDeviceId, _: Added) -> Result<Vec<Step>> {
        let (group, volume) = still_there(held(layout, id))?;
        match Some(Holder::device(volume)).filter(Holder::is_member) {
            Some(member) => Err(member.in_use(REMOVE_IT_FIRST)),
            None => Ok(vec![Step::DeleteVolume { group_id: group.id, id }]),
        }
    }
}

impl Lifecycle<Maas> for LogicalVolume {
    fn validate(config: &Draft<Self>) -> Result<()> {
        rules::validate_filesystem(config, [Self::FS_TYPE, Self::MOUNT_POINT, Self::MOUNT_OPTIONS])
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let layout = lifecycle::plan(cx, plan, Self::MACHINE).await?;
        let new = plan.config.get(Self::VOLUME_GROUP).filter(|_| plan.has(Self::VOLUME_GROUP));
        let Some((layout, group)) = layout.zip(new) else { return Ok(()) };
        ids::check(cx, &layout, Role::Group, &group.spelling()).await.at(Self::VOLUME_GROUP)
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedStorage<View>>>> {
        Ok(lifecycle::find(cx, want).await?.map(Existing::Conflict))
    }

    shared_calls!();
}
