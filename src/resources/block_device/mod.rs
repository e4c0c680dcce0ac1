mod ledger;
mod listing;
mod plan;
mod size;
mod view;

use crate::official_state::keep_gibibytes;
use crate::prelude::*;
use crate::shared::storage::filesystem;
use crate::shared::storage::ids::{self, Number, Sort};
use crate::shared::storage::lifecycle::{self, ObservedStorage, Stored, shared_calls};
use crate::shared::storage::refusals::refused;
use fleet::storage::{Detail, Observed, Outcome, Request};
use layout::storage::{
    Layout, RecordedDisk, Refusal, Size, Wanted, WantedDisk, WantedFilesystem, WantedPartition,
};
use plugin::model::{Attr, Key};
use size::DiskSize;
use view::View;

/// A disk of a machine, and its partitions.
///
/// It takes over the disk with this serial number or `id_path`, else the one with this name, and
/// adds one to MAAS's inventory if there is none. On a disk that it did not add, the size, block
/// size, model, serial number and `id_path` are checked and never written. A change that means
/// another disk replaces the resource: another serial number, another `id_path` if there is no
/// serial number, or the name of another disk if there is neither.
///
/// Declared partitions replace what is on the disk, including the flat or LVM layout that
/// commissioning leaves, and the plan lists what goes. Destroy removes the partitions that it made,
/// puts back the name, the tags and the earlier boot disk, and deletes only a disk that it added.
/// Every change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "block_device", subcategory = "Storage", reads = ObservedStorage<View>, waits)]
#[tf(parts(partitions, is_boot_device))]
pub struct BlockDevice {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<BlockDeviceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The disk's name, such as `sda`.
    #[tf(update, key, from = it.own.name)]
    name: Text,
    /// Size in GB (10^9 bytes), to the nearest one. Unset or 0, it is as MAAS measured it. It is
    /// needed only to add a disk.
    #[tf(update, range = 0..=1_000_000_000, from = it.own.gigabytes)]
    size_gigabytes: Option<DiskSize>,
    /// Size of a block in bytes. A disk that is added without it gets 512.
    #[tf(update, range = 512..=1_073_741_824, from = it.own.block_size)]
    block_size: Option<i64>,
    /// The model. With `serial`, it is how the installer finds the disk.
    #[tf(update, from = it.own.model)]
    model: Option<Text>,
    /// The serial number.
    #[tf(update, from = it.own.serial)]
    serial: Option<Text>,
    /// A path that is the same at every boot, for a disk without model and serial number.
    #[tf(update, from = it.own.id_path)]
    id_path: Option<Text>,
    /// `true` makes it the disk that the machine boots from. A machine always has one, so `false`
    /// only stops asking for that: set `true` on another disk to move it.
    #[tf(update, from = it.own.is_boot)]
    is_boot_device: Option<bool>,
    /// All the tags of the disk. Do not use `maas_block_device_tag` as well.
    #[tf(update, from = it.own.tags)]
    tags: Option<Set<Text>>,
    /// All the partitions, in order. Without any they are unmanaged, and not in the state.
    #[tf(update, block, from = it.own.partitions())]
    partitions: Vec<Partition>,
    /// The path under `/dev/disk/by-dname`.
    #[tf(follows(name), from = it.own.path)]
    path: Computed<String>,
    /// Empty for a physical disk.
    #[tf(from = it.own.uuid)]
    uuid: Computed<String>,
}

/// A partition. Changing its size or `bootable` recreates it and all that come after it.
#[derive(Model)]
pub struct Partition {
    /// Assigned by MAAS. RAIDs and volume groups refer to it.
    id: Computed<NumericId<PartitionId>>,
    /// Size in GB (10^9 bytes), to the nearest one. The last partition takes the rest of the disk
    /// if that is a little less than this.
    #[tf(range = 0..=1_000_000_000)]
    size_gigabytes: i64,
    /// Whether it has the boot flag.
    bootable: Option<bool>,
    /// The filesystem. Leave it out for a member of a RAID or a volume group.
    #[tf(clearable, one_of = filesystem::TYPES)]
    fs_type: Option<Text>,
    /// The filesystem's label.
    label: Option<Text>,
    /// Where it is mounted, or `none` to use swap. `""` unmounts it.
    mount_point: Option<Text>,
    /// Comma-separated options for `/etc/fstab`.
    mount_options: Option<Text>,
    /// All the tags of the partition.
    tags: Option<Set<Text>>,
    /// The path under `/dev/disk/by-dname`.
    path: Computed<String>,
}

fn plain<T: Attr>(value: &Option<T>) -> Option<T::Plain> {
    value.as_ref().map(T::plain)
}

impl Partition {
    fn wanted(&self) -> WantedPartition {
        let unlabelled =
            filesystem::wanted([&self.fs_type, &self.mount_point, &self.mount_options]);
        WantedPartition {
            size: Size::Gigabytes(self.size_gigabytes),
            bootable: self.bootable,
            filesystem: WantedFilesystem { label: plain(&self.label), ..unlabelled },
            tags: plain(&self.tags),
        }
    }
}

impl BlockDevice {
    fn wanted(&self) -> WantedDisk {
        WantedDisk {
            name: self.name.to_string(),
            gigabytes: plain(&self.size_gigabytes).flatten(),
            block_size: self.block_size,
            model: plain(&self.model),
            serial: plain(&self.serial),
            id_path: plain(&self.id_path),
            is_boot: self.is_boot_device == Some(true),
            tags: plain(&self.tags),
            partitions: self.partitions.iter().map(Partition::wanted).collect(),
            ..WantedDisk::default()
        }
    }

    /// For a state.
    fn recorded(&self) -> RecordedDisk {
        RecordedDisk {
            serial: plain(&self.serial),
            id_path: plain(&self.id_path),
            gigabytes: plain(&self.size_gigabytes).flatten(),
            partitions: self
                .partitions
                .iter()
                .map(|it| (it.id.get().ok(), it.size_gigabytes))
                .collect(),
        }
    }

    fn partition_ids(&self) -> impl Iterator<Item = PartitionId> {
        self.partitions.iter().filter_map(|partition| partition.id.get().ok())
    }
}

impl Stored for BlockDevice {
    type Id = BlockDeviceId;
    type View = View;
    const NOUN: &'static str = "block device";
    const MACHINE_KEY: Key<Self, Ref<to::Machine>> = Self::MACHINE;
    const HAS_FILESYSTEMS: bool = true;
    const DETAIL: Detail = Detail::Devices;

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<BlockDeviceId> {
        self.id.get()
    }

    fn numbers(&self) -> Vec<Number> {
        let partitions = self.partition_ids().map(|id| (Sort::Partition, id.into()));
        partitions.chain(ids::of_device(&self.id)).collect()
    }

    fn locate(&self, layout: &Layout) -> Result<Option<BlockDeviceId>> {
        Ok(self.wanted().locate(layout).map_err(refused)?.map(|device| device.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<BlockDeviceId>, Refusal> {
        Ok(layout.find_device(text)?.map(|device| device.id))
    }

    fn view(layout: &Layout, id: BlockDeviceId, before: Option<&Self>) -> Option<View> {
        Some(View::of(layout, layout.device(id)?, before))
    }

    fn request(
        &self,
        cx: &Context,
        _: &Layout,
        id: Option<BlockDeviceId>,
        prior: Option<&Self>,
    ) -> Result<Request> {
        let disk = WantedDisk {
            id,
            recorded: prior.map(Self::recorded).unwrap_or_default(),
            ..self.wanted()
        };
        let added = id.and_then(|id| ledger::added_disk(cx, id));
        Ok(Request::parts(Wanted { disks: vec![disk], ..Wanted::default() }, added))
    }

    fn removal(&self, cx: &Context, observed: &Observed) -> Result<Request> {
        let disks = Vec::from_iter(ledger::earlier_boot_disk(cx, observed)?);
        let mut own = Vec::new();
        if let Some(device) = observed.layout.device(self.object_id()?) {
            self.recorded().check_is_still(device).map_err(refused)?;
            own = ledger::made(cx, device);
        }
        Ok(Request::parts(Wanted { disks, ..Wanted::default() }, own))
    }

    fn keep_units(cx: &Context, view: &mut View, before: Option<&Self>) {
        let recorded = before.map(Self::recorded).unwrap_or_default();
        let disk = view.gigabytes.as_mut().map(|shown| (shown, view.bytes)).zip(recorded.gigabytes);
        let partitions = view.partitions.iter_mut().map(|it| (&mut it.gigabytes, it.held.size));
        let partitions = partitions.zip(recorded.partitions.iter().map(|(_, size)| *size));
        keep_gibibytes(cx, disk.into_iter().chain(partitions));
    }

    fn record(cx: &Context, outcome: &Outcome) {
        ledger::record(cx, outcome);
    }

    fn at_partition(error: Diagnostic, index: usize) -> Diagnostic {
        error.at(Self::PARTITIONS.index(index))
    }
}

impl Lifecycle<Maas> for BlockDevice {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let mut mounted: Vec<String> = Vec::new();
        let mut check = |block: &Draft<Partition>| {
            let keys = [Partition::FS_TYPE, Partition::MOUNT_POINT, Partition::MOUNT_OPTIONS];
            filesystem::validate(block, keys)?;
            filesystem::needs(block, Partition::LABEL, Partition::FS_TYPE)?;
            match block.get(Partition::MOUNT_POINT).filter(|at| at.starts_with('/')) {
                Some(at) if mounted.contains(&at.to_string()) => {
                    let detail = format!("Two partitions are mounted at {at}.");
                    return Err(Diagnostic::error("Invalid mount_point", detail));
                }
                at => mounted.extend(plain(&at)),
            }
            Ok(())
        };
        for (index, block) in config.blocks(Self::PARTITIONS).iter().enumerate() {
            check(block).at(Self::PARTITIONS.index(index))?;
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        if plan.acts() {
            Self::plan_replacement(cx, plan).await?;
            Self::plan_partitions(plan);
            Self::note_resized(cx, plan);
            Self::pin_disk(cx, plan).await?;
        }
        let may_lose = match lifecycle::plan(cx, plan).await? {
            Some(seen) => plan.config.whole().is_none() && !lifecycle::is_nobodys(&seen.layout),
            // A machine that this plan registers has no layout but that of its commissioning.
            None => !cx.plans_new("machine") || cx.settings().adopt_existing,
        };
        if may_lose {
            Self::warn_of_unseen_loss(cx, plan);
        }
        Ok(())
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        if plan.acts() {
            Self::plan_partitions(plan);
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedStorage<View>>>> {
        let Some(mut found) = lifecycle::find(cx, want).await? else { return Ok(None) };
        // Partitions that only look like the declared ones are for the planner to judge.
        let held = std::mem::take(&mut found.own.partitions);
        if !want.partitions.is_empty() && !cx.is_planning() {
            cx.need(held.iter().map(|it| it.held.id).map(things::partition)).await?;
        }
        Ok(Some(Existing::UseAndKeep(found)))
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        if ledger::has_work(cx)? { lifecycle::delete(cx, prior).await } else { Ok(()) }
    }

    async fn can_put_back(cx: &Context, now: &Self, attribute: &str) -> Result<bool> {
        lifecycle::can_put_back(cx, now, attribute).await
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn needs(&self) -> Vec<String> {
        let booting = self.machine.id().filter(|_| self.is_boot_device == Some(true));
        self.partition_ids().map(things::partition).chain(booting.map(things::boot_disk)).collect()
    }

    shared_calls!();
}
