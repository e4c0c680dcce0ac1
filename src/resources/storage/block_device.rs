use super::ids::{Number, Sort};
use super::layout::Layout;
use super::lifecycle::{self, Added, ObservedStorage, Stored, shared_calls};
use super::planner::disk::{Disk, Part};
use super::planner::filesystem::Filesystem;
use super::replacement::Leaving;
use super::sizes::DiskSize;
use super::steps::Step;
use super::{access, pins, rules};
use crate::prelude::*;
use crate::shared::pins::pin;
use fleet::Hardware;
use plugin::model::{Attr, Model as _};
use plugin::{Object, ToValue, Value};

/// The name, in the private state, of the sizes in bytes that the state counts in GiB. It is absent
/// until the first refresh of a state from canonical/maas, which may have come by way of 0.1.0.
const GIBIBYTES: &str = "gibibytes";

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
#[tf(name = "block_device", subcategory = "Storage", reads = ObservedStorage<View>)]
#[tf(parts(partitions, is_boot_device))]
pub struct BlockDevice {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<BlockDeviceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The disk's name, such as `sda`.
    #[tf(update, key, from = it.own.disk.name)]
    name: Text,
    /// Size in GB (10^9 bytes), to the nearest one. Unset or 0, it is as MAAS measured it. It is
    /// needed only to add a disk.
    #[tf(update, range = 0..=1_000_000_000, from = it.own.disk.gigabytes)]
    size_gigabytes: Option<DiskSize>,
    /// Size of a block in bytes. A disk that is added without it gets 512.
    #[tf(update, range = 512..=1_073_741_824, from = it.own.disk.block_size)]
    block_size: Option<i64>,
    /// The model. With `serial`, it is how the installer finds the disk.
    #[tf(update, from = it.own.disk.model)]
    model: Option<Text>,
    /// The serial number.
    #[tf(update, from = it.own.disk.serial)]
    serial: Option<Text>,
    /// A path that is the same at every boot, for a disk without model and serial number.
    #[tf(update, from = it.own.disk.id_path)]
    id_path: Option<Text>,
    /// `true` makes it the disk that the machine boots from. A machine always has one, so `false`
    /// only stops asking for that: set `true` on another disk to move it.
    #[tf(update, from = it.own.disk.is_boot)]
    is_boot_device: Option<bool>,
    /// All the tags of the disk. Do not use `maas_block_device_tag` as well.
    #[tf(update, from = it.own.disk.tags)]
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
    #[tf(clearable, one_of = rules::FS_TYPES)]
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

#[derive(Default)]
pub struct View {
    disk: Disk,
    path: String,
    uuid: String,
}

impl View {
    fn partitions(&self) -> Value {
        let block = |Part { id, path, gigabytes, bootable, filesystem, tags }: &Part| {
            Value::Map(Object::from_iter([
                (Partition::ID.name(), id.map(NumericId).to_value()),
                (Partition::PATH.name(), path.to_value()),
                (Partition::SIZE_GIGABYTES.name(), gigabytes.to_value()),
                (Partition::BOOTABLE.name(), bootable.to_value()),
                (Partition::FS_TYPE.name(), filesystem.fs_type.to_value()),
                (Partition::LABEL.name(), filesystem.label.to_value()),
                (Partition::MOUNT_POINT.name(), filesystem.mount_point.to_value()),
                (Partition::MOUNT_OPTIONS.name(), filesystem.mount_options.to_value()),
                (Partition::TAGS.name(), tags.to_value()),
            ]))
        };
        Value::List(self.disk.partitions.iter().map(block).collect())
    }
}

fn plain<T: Attr>(value: &Option<T>) -> Option<T::Plain> {
    value.as_ref().map(T::plain)
}

impl Partition {
    fn part(&self) -> Part {
        let unlabelled =
            Filesystem::declared(&self.fs_type, &self.mount_point, &self.mount_options);
        Part {
            id: self.id.get().ok(),
            path: None,
            gigabytes: self.size_gigabytes,
            bootable: self.bootable,
            filesystem: Filesystem { label: plain(&self.label), ..unlabelled },
            tags: plain(&self.tags),
        }
    }

    /// Whether the partition can become `config` without being recreated.
    fn survives(&self, config: &Draft<Self>) -> bool {
        config.get(Self::SIZE_GIGABYTES) == Some(self.size_gigabytes)
            && (!config.is_set(Self::BOOTABLE) || config.get(Self::BOOTABLE) == self.bootable)
    }
}

impl BlockDevice {
    fn disk(&self) -> Disk {
        Disk {
            name: self.name.to_string(),
            gigabytes: plain(&self.size_gigabytes).flatten(),
            block_size: self.block_size,
            model: plain(&self.model),
            serial: plain(&self.serial),
            id_path: plain(&self.id_path),
            is_boot: self.is_boot_device,
            tags: plain(&self.tags),
            partitions: self.partitions.iter().map(Partition::part).collect(),
        }
    }

    /// Replaces the resource if the configuration now means another disk than the state's.
    async fn plan_replacement(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let marks = [Self::NAME, Self::SERIAL, Self::ID_PATH];
        let changed: Vec<_> = marks.into_iter().filter(|key| plan.has(*key)).collect();
        // An unknown may prove to be the same. If it does not, the apply stops.
        let is_known = marks.into_iter().all(|key| plan.config.is_known(key));
        let is_open = is_known && !changed.is_empty() && !plan.replaces();
        let Some(prior) = plan.prior.as_ref().filter(|_| is_open) else { return Ok(()) };
        let Some(mut layout) = access::layout(cx, &prior.machine).await? else { return Ok(()) };
        let [name, serial, id_path] = marks.map(|key| plain(&plan.config.get(key)));
        let wanted = Disk { name: name.unwrap_or_default(), serial, id_path, ..Disk::default() };
        let device_id = prior.id.get()?;
        if !layout.device(device_id).is_some_and(|held| wanted.is_other_than(&layout, held)) {
            return Ok(());
        }
        let Added { disk, partitions } = lifecycle::added(cx);
        let leaving = Leaving { device_id, is_whole: disk, partitions };
        leaving.take_from(&mut layout);
        // A replacement destroys first, so a typo must not get that far.
        match plan.config.whole() {
            Some(want) => want.disk().check_creatable(&layout),
            None => wanted.locate(&layout).map(drop),
        }
        .map_err(lifecycle::on_machine(&layout))?;
        leaving.announce(cx).await;
        changed.into_iter().for_each(|key| plan.replace(key));
        Ok(())
    }

    /// Ties the plan to the disk, and to what declared partitions would replace on it.
    async fn pin_disk(cx: &Context, plan: &Plan<Self>) -> Result<()> {
        let (config, marks) = (&plan.config, [Self::NAME, Self::SERIAL, Self::ID_PATH]);
        let id = plan.prior.as_ref().map(|prior| prior.id.get()).transpose()?;
        let is_named = id.is_some() || marks.into_iter().all(|key| config.is_known(key));
        let may_wipe = !config.blocks(Self::PARTITIONS).is_empty();
        // Blocks that are not known yet may turn out to be none.
        let is_known = is_named && (may_wipe || config.is_known(Self::PARTITIONS));
        let [name, serial, id_path] = marks.map(|key| plain(&config.get(key)));
        let wanted = Disk { name: name.unwrap_or_default(), serial, id_path, ..Disk::default() };
        let fact = |all: &Hardware| is_known.then(|| pins::disk(all, id, &wanted, may_wipe));
        pin(cx, plan, ("disk", Self::MACHINE), fact).await
    }

    /// Plans the ids of the partitions that stay, so that the RAIDs on them are left alone, and
    /// nothing of those that are recreated.
    fn plan_partitions(plan: &mut Plan<Self>) {
        let config = plan.config.blocks(Self::PARTITIONS);
        let prior = plan.prior.iter().flat_map(|prior| &prior.partitions).zip(&config);
        let kept = prior.take_while(|(old, new)| old.survives(new));
        let kept: Vec<_> = kept.map(|(old, _)| (old.id.to_value(), old.path.to_value())).collect();
        let is_renamed = plan.has(Self::NAME);
        for index in 0..config.len() {
            let mut set = |name: &str, value| plan.set_in(Self::PARTITIONS, index, name, value);
            match kept.get(index).cloned() {
                Some((id, path)) => {
                    set(Partition::ID.name(), id);
                    set(Partition::PATH.name(), if is_renamed { Value::Unknown } else { path });
                }
                None => Partition::schema().attributes.iter().for_each(|attribute| {
                    set(attribute.name, Value::Unknown);
                }),
            }
        }
    }
}

impl Stored for BlockDevice {
    type Id = BlockDeviceId;
    type View = View;
    const SEES_GROUPS: bool = false;
    const NOUN: &'static str = "block device";

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<BlockDeviceId> {
        self.id.get()
    }

    fn numbers(&self) -> Vec<Number> {
        let partitions = self.partitions.iter().filter_map(|it| it.id.known());
        let device = self.id.known().map(|id| (Sort::Device, id.0.into()));
        device.into_iter().chain(partitions.map(|id| (Sort::Partition, id.0.into()))).collect()
    }

    fn locate(&self, layout: &Layout) -> Result<Option<BlockDeviceId>> {
        Ok(self.disk().locate(layout)?.map(|device| device.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<BlockDeviceId>> {
        Ok(layout.find_device(text)?.map(|device| device.id))
    }

    fn view(layout: &Layout, id: BlockDeviceId, before: Option<&Self>) -> Option<View> {
        let device = layout.device(id)?;
        let disk = Disk::shown(layout, device, before.map(Self::disk).as_ref());
        Some(View { disk, path: device.path.clone(), uuid: device.uuid.clone() })
    }

    fn keep_units(cx: &Context, seen: &mut ObservedStorage<View>, before: Option<&Self>) {
        let known: Option<Vec<i64>> = cx.recall(GIBIBYTES);
        let device = seen.machine.blockdevice_set.iter().find(|device| device.id == seen.id.into());
        let kept = device.zip(before).map(|(device, before)| {
            seen.own.disk.keep_gibibytes(device, &before.disk(), known.as_deref())
        });
        cx.remember(GIBIBYTES, kept.unwrap_or_default());
    }

    fn steps(
        &self,
        layout: &Layout,
        id: Option<BlockDeviceId>,
        prior: Option<&Self>,
        added: Added,
    ) -> Result<Vec<Step>> {
        let held = id.and_then(|id| layout.device(id));
        self.disk().steps(layout, held, prior.map(Self::disk).as_ref(), added.disk)
    }

    fn removal(&self, layout: &Layout, id: BlockDeviceId, added: Added) -> Result<Vec<Step>> {
        let device = still_there(layout.device(id))?;
        self.disk().check_is_still(device)?;
        Disk::removal(device, &added.partitions, added.disk)
    }
}

impl Lifecycle<Maas> for BlockDevice {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let mut mounted: Vec<String> = Vec::new();
        let mut check = |block: &Draft<Partition>| {
            let keys = [Partition::FS_TYPE, Partition::MOUNT_POINT, Partition::MOUNT_OPTIONS];
            rules::validate_filesystem(block, keys)?;
            rules::needs(block, Partition::LABEL, Partition::FS_TYPE)?;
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
            let place = format!("This is partition {}.", index + 1);
            check(block).map_err(|error| error.note(place).at(Self::PARTITIONS))?;
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        if plan.acts() {
            Self::plan_replacement(cx, plan).await?;
            Self::plan_partitions(plan);
            Self::pin_disk(cx, plan).await?;
        }
        let is_seen = lifecycle::plan(cx, plan, Self::MACHINE).await?.is_some();
        if !plan.acts() || plan.replaces() {
            return Ok(());
        }
        let is_first = plan.prior.as_ref().is_none_or(|prior| prior.partitions.is_empty());
        let declares = !plan.config.is_known(Self::PARTITIONS)
            || !plan.config.blocks(Self::PARTITIONS).is_empty();
        if is_first && declares && !(is_seen && plan.config.whole().is_some()) {
            let what = "The declared partitions replace whatever is on the disk at apply time, \
                        such as the layout that commissioning leaves.";
            lifecycle::warn_of_loss(cx, what.to_owned());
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
        let held = std::mem::take(&mut found.own.disk.partitions);
        if !want.partitions.is_empty() && !cx.is_planning() {
            cx.need(held.iter().filter_map(|it| it.id).map(things::partition)).await?;
        }
        Ok(Some(Existing::UseAndKeep(found)))
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        if lifecycle::added(cx).partitions.is_empty() && lifecycle::moved_boot(cx)?.is_none() {
            return Ok(());
        }
        lifecycle::delete(cx, prior).await
    }

    async fn can_put_back(cx: &Context, now: &Self, attribute: &str) -> Result<bool> {
        lifecycle::can_put_back(cx, now, attribute).await
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn needs(&self) -> Vec<String> {
        let booting = self.machine.id().filter(|_| self.is_boot_device == Some(true));
        lifecycle::partitions(self).into_iter().chain(booting.map(things::boot_disk)).collect()
    }

    shared_calls!();
}
