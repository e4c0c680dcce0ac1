//! What MAAS does with each step on a Ready machine, refusals included.
//!
//! It invents ids, and does not keep MAAS's prose up to date: `used_for`, `uuid`, and a `path` after
//! a rename. A partition without a size gets the least that any boot method would leave it.

mod arrays;
mod bcaches;
mod devices;
mod filesystems;

use types::{BlockDeviceId, RaidLevel};

use super::{Contents, Device, Holder, Layout, Made, Object, Step, Volume, least_active};

type Result<T> = std::result::Result<T, Rejection>;

/// Why MAAS would refuse a step. Each names the block device, partition or group concerned.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    #[error("A step refers to something that the machine does not have.")]
    Missing,
    #[error("The machine has another block device or logical volume named {0}.")]
    NameTaken(String),
    #[error("{0} needs `id_path`, or `model` and `serial`.")]
    Unidentified(String),
    #[error("{0} has no room for this size.")]
    NoRoom(String),
    #[error("{0} is not a physical disk, so the machine cannot boot from it.")]
    NotBootable(String),
    #[error("{0} is a member of a RAID or a volume group.")]
    IsMember(String),
    #[error("{0} is the boot disk or has partitions, so it cannot be formatted whole.")]
    NeedsPartitions(String),
    #[error("{0} has no filesystem.")]
    NotFormatted(String),
    #[error("{0} is mounted.")]
    Mounted(String),
    #[error("{0} is not mounted.")]
    NotMounted(String),
    #[error("{0:?} is not an absolute path, or something else is mounted there.")]
    BadMountPoint(String),
    #[error("{0} is not free to become a member.")]
    CannotJoin(String),
    #[error(
        "{name} is a RAID {level}, which needs at least {} active members{}.",
        least_active(*level), if *level == RaidLevel::Raid0 { " and no spares" } else { "" }
    )]
    UnsuitableMembers { name: String, level: RaidLevel },
    #[error("Volume group {0} needs at least one member.")]
    EmptyGroup(String),
    #[error("Volume group {0} cannot be smaller than its logical volumes.")]
    GroupTooSmall(String),
    #[error("Volume group {0} has logical volumes.")]
    HasVolumes(String),
    #[error("The cache set is in use by {0}.")]
    CacheInUse(String),
    #[error("{0} is a logical volume, which cannot back a bcache.")]
    BackedByVolume(String),
}

/// The storage after `steps`.
pub fn simulate(before: &Layout, steps: &[Step]) -> Result<Layout> {
    let mut simulation = Simulation::new(before);
    steps.iter().try_for_each(|step| simulation.take(step))?;
    Ok(simulation.layout)
}

#[derive(Default)]
pub(super) struct Simulation {
    pub layout: Layout,
    pub made: Made,
    /// One counter for all sorts of object, so that no id is used again.
    last_id: u64,
}

fn ensure(holds: bool, rejection: fn(String) -> Rejection, name: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(rejection(name.to_owned())) }
}

fn found<T>(thing: Option<T>) -> Result<T> {
    thing.ok_or(Rejection::Missing)
}

impl Simulation {
    pub fn new(layout: &Layout) -> Self {
        let devices = layout.devices.iter().map(|device| device.id.0);
        let last_id = layout.objects().map(Object::number).chain(devices).max().unwrap_or(0);
        Self { layout: layout.clone(), made: Made::default(), last_id }
    }

    pub fn take(&mut self, step: &Step) -> Result<()> {
        let made = &self.made;
        match step {
            Step::Blank => {
                self.blank();
                Ok(())
            }
            Step::CreateDisk(fields) => self.create_disk(fields),
            Step::UpdateDevice(id, fields) => self.update_device(*id, fields),
            Step::DeleteDisk(id) | Step::DeleteVolume { id, .. } => {
                self.delete(Volume::Device(*id))
            }
            Step::SetBootDisk(disk) => self.set_boot_disk(found(made.device(*disk))?),
            Step::AddPartition { device, size, bootable } => {
                self.add_partition(found(made.device(*device))?, *size, *bootable == Some(true))
            }
            Step::DeletePartition(id) => self.delete(Volume::Partition(*id)),
            Step::Format { volume, fs_type, label } => {
                self.format(found(made.volume(*volume))?, fs_type, label)
            }
            Step::Unformat(volume) => self.unformat(*volume),
            Step::Mount { volume, at, options } => {
                self.mount(found(made.volume(*volume))?, at, options)
            }
            Step::Unmount(volume) => self.unmount(*volume),
            Step::AddTag(volume, tag) => self.tag(found(made.volume(*volume))?, tag, true),
            Step::RemoveTag(volume, tag) => self.tag(*volume, tag, false),
            Step::CreateRaid { name, level, active, spares } => {
                self.create_raid(name, *level, found(made.seats(active, spares))?)
            }
            Step::UpdateRaid { id, name, active, spares } => {
                self.update_raid(*id, name, found(made.seats(active, spares))?)
            }
            Step::DeleteRaid(id) => self.delete_array(Object::Raid(*id)),
            Step::CreateGroup { name, members } => {
                self.create_group(name, found(made.seats(members, &[]))?)
            }
            Step::UpdateGroup { id, name, members } => {
                self.update_group(*id, name, found(made.seats(members, &[]))?)
            }
            Step::DeleteGroup(id) => {
                let group = found(self.layout.group(*id))?;
                ensure(group.volumes.is_empty(), Rejection::HasVolumes, &group.name)?;
                self.delete_array(Object::Group(*id))
            }
            Step::CreateVolume { group, name, size } => {
                self.create_volume(found(made.group(*group))?, name, *size)
            }
            Step::CreateCacheSet(cache) => self.create_cache_set(found(made.volume(*cache))?),
            Step::DeleteCacheSet(id) => self.delete_cache_set(*id),
            Step::CreateBcache { name, mode, backing, cache_set } => {
                let (backing, set) = (made.volume(*backing), made.cache_set(*cache_set));
                self.create_bcache(name, *mode, found(backing)?, found(set)?)
            }
            Step::UpdateBcache { id, name, mode } => self.update_bcache(*id, name, *mode),
            Step::DeleteBcache(id) => self.delete_bcache(*id),
        }
    }

    fn blank(&mut self) {
        let Layout { mut devices, boot_disk, .. } = std::mem::take(&mut self.layout);
        devices.retain(|device| device.is_physical);
        for disk in &mut devices {
            disk.partitions.clear();
            disk.contents.filesystem = None;
        }
        self.layout = Layout { devices, boot_disk, ..Layout::default() };
    }

    fn next_id<Id: From<u64>>(&mut self) -> Id {
        self.last_id += 1;
        self.last_id.into()
    }

    fn holder(&self, volume: Volume) -> Result<Holder<'_>> {
        found(self.layout.holder(volume))
    }

    fn device_mut(&mut self, id: BlockDeviceId) -> Result<&mut Device> {
        found(self.layout.devices.iter_mut().find(|device| device.id == id))
    }

    fn contents_mut(&mut self, volume: Volume) -> Result<&mut Contents> {
        match volume {
            Volume::Device(id) => Ok(&mut self.device_mut(id)?.contents),
            Volume::Partition(id) => {
                let mut all = self.layout.devices.iter_mut().flat_map(|it| &mut it.partitions);
                Ok(&mut found(all.find(|partition| partition.id == id))?.contents)
            }
        }
    }
}
