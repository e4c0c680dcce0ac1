use crate::prelude::*;
use crate::shared::storage::filesystem;
use crate::shared::storage::ids::{self, Number, Sort};
use crate::shared::storage::lifecycle::{self, ObservedStorage, Stored, shared_calls};
use crate::shared::storage::listing;
use crate::shared::storage::members::{self, Members};
use fleet::storage::{Observed, Request};
use layout::storage::{
    Device, Layout, Object, Refusal, Wanted, WantedFilesystem, WantedRaid, least_active, sizes,
};
use plugin::model::{Key, Referent};

/// A software RAID of a machine's disks or partitions.
///
/// Members change in place, by id, name or `path`. A number that may be the id of
/// another sort of object is refused. If one gives way to a partition that the same apply
/// makes, as when partitions are resized, the RAID is replaced. Destroy is refused while the RAID
/// has partitions or is in a volume group. Every change needs the machine to be Ready.
/// To reinstall a host with a resized RAID, name the RAID in the `replace_triggered_by` of its
/// `maas_instance`.
#[derive(Resource)]
#[tf(name = "raid", subcategory = "Storage", reads = ObservedStorage<View>, waits)]
pub struct Raid {
    /// `raid/` and MAAS's number for it. A state that has the bare number keeps that.
    #[tf(identity, from = ids::prefixed::<Raid>(Sort::Raid, it.id))]
    id: Computed<Ref<Raid>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The name of the RAID and of its block device, such as `md0`.
    #[tf(update, key, from = it.own.name)]
    name: Text,
    /// The RAID level.
    #[tf(replace, one_of = ["0", "1", "5", "6", "10"], from = it.own.level)]
    level: String,
    /// Whole disks that are active members. The boot disk can join only through a partition.
    #[tf(update, follows(spare_devices), from = it.own.members.block_devices)]
    block_devices: Option<Members>,
    /// Partitions that are active members.
    #[tf(update, follows(spare_partitions), from = it.own.members.partitions)]
    partitions: Option<Members>,
    /// Whole disks that are spares. `[]` removes them.
    #[tf(update, follows(block_devices), from = it.own.members.spare_devices)]
    spare_devices: Option<Members>,
    /// Partitions that are spares. `[]` removes them.
    #[tf(update, follows(partitions), from = it.own.members.spare_partitions)]
    spare_partitions: Option<Members>,
    /// The filesystem. Leave it out for a RAID in a volume group.
    #[tf(update, from = it.own.filesystem.fs_type)]
    #[tf(clearable, one_of = filesystem::TYPES)]
    fs_type: Option<Text>,
    /// Where it is mounted, or `none` to use swap. `""` unmounts it.
    #[tf(update, follows(fs_type), from = it.own.filesystem.mount_point)]
    mount_point: Option<Text>,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(update, follows(fs_type, mount_point), from = it.own.filesystem.mount_options)]
    mount_options: Option<Text>,
    /// Usable size in GB (10^9 bytes), to the nearest one.
    #[tf(from = it.own.gigabytes)]
    #[tf(follows(block_devices, partitions, spare_devices, spare_partitions))]
    size_gigabytes: Computed<i64>,
    /// The id of the block device that the RAID provides, for a volume group or another RAID.
    #[tf(from = it.own.device_id.map(Id))]
    block_device_id: Computed<Id<BlockDeviceId>>,
}

#[derive(Default)]
pub struct View {
    name: String,
    level: String,
    members: members::Shown,
    filesystem: WantedFilesystem,
    gigabytes: i64,
    device_id: Option<BlockDeviceId>,
}

impl Referent for Raid {
    const NOUN: &'static str = "RAID";
}

impl Raid {
    fn lists(&self) -> [&Option<Members>; 4] {
        [&self.block_devices, &self.partitions, &self.spare_devices, &self.spare_partitions]
    }
}

impl Stored for Raid {
    type Id = RaidId;
    type View = View;
    const NOUN: &'static str = "RAID";
    const MACHINE_KEY: Key<Self, Ref<to::Machine>> = Self::MACHINE;
    const HAS_FILESYSTEMS: bool = true;

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<RaidId> {
        ids::parse(Sort::Raid, &self.id)
    }

    fn numbers(&self) -> Vec<Number> {
        ids::of_device(&self.block_device_id)
            .into_iter()
            .chain(ids::number(Sort::Raid, &self.id))
            .collect()
    }

    fn locate(&self, layout: &Layout) -> Result<Option<RaidId>> {
        Ok(layout.raids.iter().find(|raid| raid.name == *self.name).map(|raid| raid.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<RaidId>, Refusal> {
        Ok(layout.find_raid(ids::bare(Sort::Raid, text))?.map(|raid| raid.id))
    }

    fn view(layout: &Layout, id: RaidId, before: Option<&Self>) -> Option<View> {
        let raid = layout.raid(id)?;
        let device = raid.device.and_then(|id| layout.device(id)).map(Device::holder);
        Some(View {
            name: raid.name.clone(),
            level: raid.level.to_string(),
            members: members::Shown::of(layout, &raid.seats),
            filesystem: filesystem::shown(device, before.and_then(|it| it.mount_point.as_ref())),
            gigabytes: sizes::gigabytes(raid.size),
            device_id: raid.device,
        })
    }

    fn request(
        &self,
        _: &Context,
        _: &Layout,
        id: Option<RaidId>,
        _: Option<&Self>,
    ) -> Result<Request> {
        let raid = WantedRaid {
            id,
            name: self.name.to_string(),
            level: self.level.parse().map_err(Diagnostic::bug)?,
            members: members::wanted(self.lists()),
            filesystem: filesystem::wanted([&self.fs_type, &self.mount_point, &self.mount_options]),
        };
        Ok(Request::parts(Wanted { raids: vec![raid], ..Wanted::default() }, []))
    }

    fn removal(&self, _: &Context, _: &Observed) -> Result<Request> {
        Ok(Request::parts(Wanted::default(), [Object::Raid(self.object_id()?)]))
    }
}

impl Lifecycle<Maas> for Raid {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let Some(level) = config.get(Self::LEVEL) else { return Ok(()) };
        let least = least_active(level.parse().unwrap_or_default());
        let active = members::count(config, [Self::BLOCK_DEVICES, Self::PARTITIONS]);
        let spares = members::count(config, [Self::SPARE_DEVICES, Self::SPARE_PARTITIONS]);
        let fault = if active.is_some_and(|count| count < least) {
            format!(
                "RAID {level} needs at least {least} members in `block_devices` and `partitions`."
            )
        } else if level == "0" && spares.is_some_and(|count| count > 0) {
            "RAID 0 cannot have spares.".to_owned()
        } else {
            let keys = [Self::FS_TYPE, Self::MOUNT_POINT, Self::MOUNT_OPTIONS];
            return filesystem::validate(config, keys);
        };
        Err(Diagnostic::error("The members do not suit the level", fault).at(Self::LEVEL))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let keys =
            [Self::BLOCK_DEVICES, Self::PARTITIONS, Self::SPARE_DEVICES, Self::SPARE_PARTITIONS];
        members::plan(cx, plan, keys, Self::lists).await?;
        if let Some(prior) = plan.prior.as_ref().filter(|_| plan.replaces())
            && let Some(system_id) = prior.machine.id()
        {
            cx.storage()
                .note_remade(&SystemId::new(system_id), ids::of_device(&prior.block_device_id));
        }
        Ok(())
    }

    /// By its number, since `id` has two spellings.
    fn object(&self) -> Option<String> {
        Some(format!("raid {}", self.object_id().ok()?))
    }

    shared_calls!(exclusive);
}

impl Listed<Maas> for Raid {
    type Filter = listing::Selection;

    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Self::Remote)>> {
        let pick =
            |layout: &Layout| layout.raids.iter().map(|it| (it.id, it.name.clone())).collect();
        listing::objects::<Self>(cx, selection, |it| !it.raids.is_empty(), pick).await
    }
}
