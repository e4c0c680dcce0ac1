//! Sends each step to MAAS.

use std::collections::HashMap;

use layout::storage::{DeviceFields, Handle, Layout, List, Made, Object, Seats, Step, Volume};
use maas::{
    BlockDeviceId, BlockDeviceParams, LogicalVolumeParams, PartitionId, PartitionParams,
    RaidParams, StorageWriter, VolumeGroupParams,
};

use crate::Result;

/// Stops at the first step that fails. `made` then has what the earlier ones made.
pub(super) async fn run(
    maas: StorageWriter<'_>,
    before: &Layout,
    steps: &[Step],
    made: &mut Made,
) -> Result<()> {
    let of_device = |it: &layout::storage::Device| {
        Vec::from_iter(it.partitions.iter().map(|own| (own.id, it.id)))
    };
    let mut runner =
        Runner { maas, made, devices: before.devices.iter().flat_map(of_device).collect() };
    for step in steps {
        Box::pin(runner.take(step)).await?;
    }
    Ok(())
}

struct Runner<'a> {
    maas: StorageWriter<'a>,
    made: &'a mut Made,
    /// The block device of each partition, which is part of the partition's URL.
    devices: HashMap<PartitionId, BlockDeviceId>,
}

/// The planner has simulated every step, so only a reply that lacks what MAAS made leads here.
fn known<T>(found: Option<T>) -> Result<T> {
    let reason = "a storage step needs an object that MAAS did not report".to_owned();
    Ok(found.ok_or(maas::Error::Gone { reason })?)
}

fn device_params(fields: &DeviceFields) -> BlockDeviceParams {
    let DeviceFields { name, size, block_size, model, serial, id_path } = fields.clone();
    BlockDeviceParams { name, size, block_size, model, serial, id_path }
}

fn ids<Id: From<u64>>(seats: &Seats, list: List) -> Option<Vec<Id>> {
    Some(seats.list(list).map(|member| member.number().into()).collect())
}

impl Runner<'_> {
    async fn take(&mut self, step: &Step) -> Result<()> {
        let maas = self.maas;
        match step {
            Step::Blank => drop(maas.set_layout("blank").await?),
            Step::CreateDisk(fields) => {
                let disk = maas.create_block_device(&device_params(fields)).await?;
                self.made.add(Object::Disk(disk.id));
            }
            Step::UpdateDevice(id, fields) => {
                maas.update_block_device(*id, &device_params(fields)).await?;
            }
            Step::DeleteDisk(id) => maas.delete_block_device(*id).await?,
            Step::SetBootDisk(disk) => maas.set_boot_disk(known(self.made.device(*disk))?).await?,
            Step::AddPartition { device, size, bootable } => {
                let device = known(self.made.device(*device))?;
                let params = PartitionParams { size: *size, bootable: *bootable };
                let id = maas.create_partition(device, &params).await?.id;
                self.devices.insert(id, device);
                self.made.add(Object::Partition(id));
            }
            Step::DeletePartition(id) => maas.delete_partition(self.device_with(*id)?, *id).await?,
            Step::Format { volume, fs_type, label } => {
                let label = Some(label.as_str()).filter(|label| !label.is_empty());
                maas.format(self.volume(*volume)?, fs_type, label).await?;
            }
            Step::Unformat(volume) => drop(maas.unformat(self.held(*volume)?).await?),
            Step::Mount { volume, at, options } => {
                maas.mount(self.volume(*volume)?, at, Some(options)).await?;
            }
            Step::Unmount(volume) => drop(maas.unmount(self.held(*volume)?).await?),
            Step::AddTag(volume, tag) => drop(maas.add_tag(self.volume(*volume)?, tag).await?),
            Step::RemoveTag(volume, tag) => drop(maas.remove_tag(self.held(*volume)?, tag).await?),
            Step::CreateRaid { name, level, active, spares } => {
                let params = RaidParams { level: Some(*level), ..self.raid(name, active, spares)? };
                let raid = maas.create_raid(&params).await?;
                self.made.add_raid(raid.id, raid.virtual_device.map(|device| device.id));
            }
            Step::UpdateRaid { id, name, active, spares } => {
                maas.update_raid(*id, &self.raid(name, active, spares)?).await?;
            }
            Step::DeleteRaid(id) => maas.delete_raid(*id).await?,
            Step::CreateGroup { name, members } => {
                let group = maas.create_volume_group(&self.group(name, members)?).await?;
                self.made.add(Object::Group(group.id));
            }
            Step::UpdateGroup { id, name, members } => {
                maas.update_volume_group(*id, &self.group(name, members)?).await?;
            }
            Step::DeleteGroup(id) => maas.delete_volume_group(*id).await?,
            Step::CreateVolume { group, name, size } => {
                let params = LogicalVolumeParams { name: Some(name.clone()), size: Some(*size) };
                let volume =
                    maas.create_logical_volume(known(self.made.group(*group))?, &params).await?;
                self.made.add(Object::LogicalVolume(volume.id));
            }
            Step::DeleteVolume { group, id } => maas.delete_logical_volume(*group, *id).await?,
            Step::CreateCacheSet(cache) => {
                let set = maas.create_cache_set(self.member(*cache)?).await?;
                self.made.add(Object::CacheSet(set.id));
            }
            Step::DeleteCacheSet(id) => maas.delete_cache_set(*id).await?,
            Step::CreateBcache { name, mode, backing, cache_set } => {
                let set = known(self.made.cache_set(*cache_set))?;
                let bcache = maas.create_bcache(name, *mode, self.member(*backing)?, set).await?;
                self.made.add_bcache(bcache.id, bcache.virtual_device.map(|device| device.id));
            }
            Step::UpdateBcache { id, name, mode } => maas.update_bcache(*id, name, *mode).await?,
            Step::DeleteBcache(id) => maas.delete_bcache(*id).await?,
        }
        Ok(())
    }

    fn device_with(&self, partition: PartitionId) -> Result<BlockDeviceId> {
        known(self.devices.get(&partition).copied())
    }

    fn volume(&self, handle: Handle<Volume>) -> Result<maas::Volume> {
        self.held(known(self.made.volume(handle))?)
    }

    fn member(&self, handle: Handle<Volume>) -> Result<maas::Member> {
        Ok(match known(self.made.volume(handle))? {
            Volume::Device(id) => maas::Member::Device(id),
            Volume::Partition(id) => maas::Member::Partition(id),
        })
    }

    fn held(&self, volume: Volume) -> Result<maas::Volume> {
        Ok(match volume {
            Volume::Device(id) => maas::Volume::Device(id),
            Volume::Partition(id) => {
                maas::Volume::Partition { device_id: self.device_with(id)?, id }
            }
        })
    }

    fn raid(
        &self,
        name: &str,
        active: &[Handle<Volume>],
        spares: &[Handle<Volume>],
    ) -> Result<RaidParams> {
        let seats = known(self.made.seats(active, spares))?;
        Ok(RaidParams {
            name: Some(name.to_owned()),
            level: None,
            block_devices: ids(&seats, List::BlockDevices),
            partitions: ids(&seats, List::Partitions),
            spare_devices: ids(&seats, List::SpareDevices),
            spare_partitions: ids(&seats, List::SparePartitions),
        })
    }

    fn group(&self, name: &str, members: &[Handle<Volume>]) -> Result<VolumeGroupParams> {
        let RaidParams { name, block_devices, partitions, .. } = self.raid(name, members, &[])?;
        Ok(VolumeGroupParams { name, block_devices, partitions })
    }
}
