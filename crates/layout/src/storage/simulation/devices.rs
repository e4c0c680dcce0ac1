//! Block devices and partitions.

use types::BlockDeviceId;

use super::{Rejection, Result, Simulation, ensure, found};
use crate::storage::observed::PATH_PREFIX;
use crate::storage::sizes::{self, ALIGNMENT, BOOT_RESERVE, MIB};
use crate::storage::{Device, DeviceFields, Object, Partition, Volume};

/// Until a boot disk is chosen, MAAS takes the first disk that has this size.
const LEAST_BOOT_DISK: i64 = 512 * MIB;

impl Simulation {
    /// Adds a device without a name or a size.
    pub(super) fn add_device(&mut self, is_physical: bool, block_size: i64) -> BlockDeviceId {
        let id = self.next_id();
        self.layout.devices.push(Device { id, is_physical, block_size, ..Device::default() });
        id
    }

    pub(super) fn create_disk(&mut self, fields: &DeviceFields) -> Result<()> {
        let id = self.add_device(true, found(fields.block_size)?);
        self.update_device(id, fields)?;
        self.made.add(Object::Disk(id));
        self.default_the_boot_disk();
        Ok(())
    }

    pub(super) fn update_device(&mut self, id: BlockDeviceId, fields: &DeviceFields) -> Result<()> {
        let mut device = found(self.layout.device(id))?.clone();
        let group = self.layout.group_with(id);
        if let Some(name) = &fields.name {
            let mut others = self.layout.devices.iter().filter(|other| other.id != id);
            ensure(
                others.all(|it| self.layout.own_name(it) != name.as_str()),
                Rejection::NameTaken,
                name,
            )?;
            device.name = group.map_or(name.to_owned(), |group| format!("{}-{name}", group.name));
        }
        match (fields.size, group) {
            (Some(size), Some(group)) => {
                let room = self.free_in(group) + device.size;
                ensure((ALIGNMENT..=room).contains(&size), Rejection::NoRoom, &group.name)?;
                device.size = sizes::aligned(size);
            }
            (size, _) => device.size = size.unwrap_or(device.size),
        }
        device.block_size = fields.block_size.unwrap_or(device.block_size);
        if device.is_physical {
            let Device { model, serial, id_path, .. } = &mut device;
            for (held, new) in
                [(model, &fields.model), (serial, &fields.serial), (id_path, &fields.id_path)]
            {
                new.iter().for_each(|new| held.clone_from(new));
            }
            let has_serial = !device.model.is_empty() && !device.serial.is_empty();
            ensure(
                has_serial || !device.id_path.is_empty(),
                Rejection::Unidentified,
                &device.name,
            )?;
        }
        *self.device_mut(id)? = device;
        if fields.size.is_some() {
            self.resize_arrays_with(Volume::Device(id));
        }
        Ok(())
    }

    pub(super) fn set_boot_disk(&mut self, id: BlockDeviceId) -> Result<()> {
        let disk = found(self.layout.device(id))?;
        ensure(disk.is_physical, Rejection::NotBootable, &disk.name)?;
        self.layout.boot_disk = Some(id);
        Ok(())
    }

    fn default_the_boot_disk(&mut self) {
        let layout = &mut self.layout;
        let first = layout.devices.iter().find(|it| it.is_physical && it.size >= LEAST_BOOT_DISK);
        let chosen = layout.boot_disk.and_then(|id| layout.device(id));
        layout.boot_disk = chosen.or(first).map(|disk| disk.id);
    }

    /// MAAS partitions a formatted device without complaint.
    pub(super) fn add_partition(
        &mut self,
        device: BlockDeviceId,
        size: Option<i64>,
        bootable: bool,
    ) -> Result<()> {
        let id = self.next_id();
        let device = self.device_mut(device)?;
        let free = device.unpartitioned();
        let size = size.map_or(free - BOOT_RESERVE, sizes::aligned);
        ensure((1..=free).contains(&size), Rejection::NoRoom, &device.name)?;
        let path = format!("{PATH_PREFIX}{}-part{}", device.name, device.partitions.len() + 1);
        device.partitions.push(Partition { id, path, size, bootable, ..Partition::default() });
        self.made.add(Object::Partition(id));
        Ok(())
    }

    /// MAAS guards only the volume itself. The partitions of a device go with it, members or not.
    pub(super) fn delete(&mut self, volume: Volume) -> Result<()> {
        let holder = self.holder(volume)?;
        ensure(!holder.is_member(), Rejection::IsMember, holder.name)?;
        match volume {
            Volume::Device(id) => {
                let raid = self.layout.raids.iter().find(|raid| raid.device == Some(id));
                match raid.map(|raid| Object::Raid(raid.id)) {
                    Some(raid) => self.delete_array(raid)?,
                    None => self.drop_device(id)?,
                }
                self.default_the_boot_disk();
            }
            Volume::Partition(id) => {
                self.layout
                    .devices
                    .iter_mut()
                    .for_each(|it| it.partitions.retain(|own| own.id != id));
            }
        }
        Ok(())
    }

    /// Removes a device, and takes it and its partitions out of their arrays.
    pub(super) fn drop_device(&mut self, id: BlockDeviceId) -> Result<()> {
        let partitions = found(self.layout.device(id))?.partitions.iter();
        let partitions: Vec<_> = partitions.map(|it| Volume::Partition(it.id)).collect();
        self.layout.devices.retain(|device| device.id != id);
        self.layout.groups.iter_mut().for_each(|group| group.volumes.retain(|own| *own != id));
        partitions.into_iter().chain([Volume::Device(id)]).try_for_each(|it| self.lose_member(it))
    }
}
