//! A disk and its partitions as the state shows them.

use super::{BlockDevice, Partition};
use crate::prelude::*;
use crate::shared::storage::filesystem;
use layout::storage::{self, Device, Layout, WantedFilesystem, sizes};
use plugin::{Object, ToValue as _, Value};

/// The default is for a disk that was just added, and has not been read back.
#[derive(Default)]
pub struct View {
    pub(super) name: String,
    pub(super) bytes: i64,
    pub(super) gigabytes: Option<i64>,
    pub(super) block_size: Option<i64>,
    pub(super) model: Option<String>,
    pub(super) serial: Option<String>,
    pub(super) id_path: Option<String>,
    pub(super) is_boot: Option<bool>,
    pub(super) tags: Option<Vec<String>>,
    pub(super) partitions: Vec<PartitionView>,
    pub(super) path: String,
    pub(super) uuid: String,
}

pub(super) struct PartitionView {
    pub held: storage::Partition,
    pub gigabytes: i64,
    filesystem: WantedFilesystem,
}

impl View {
    /// `before` is what the state or the configuration said.
    pub(super) fn of(layout: &Layout, device: &Device, before: Option<&BlockDevice>) -> Self {
        // After a recommissioning the disk has other partitions, which nobody has declared yet.
        let is_held = |declared: &Partition| {
            declared.id.get().ok().is_none_or(|id| device.partitions.iter().any(|it| it.id == id))
        };
        let is_managed = before.is_none_or(|before| before.partitions.iter().any(is_held));
        let partition = |(index, held): (usize, &storage::Partition)| {
            let declared = before.and_then(|it| it.partitions.get(index)?.mount_point.as_ref());
            let filesystem = filesystem::shown(Some(held.holder()), declared);
            PartitionView { held: held.clone(), gigabytes: sizes::gigabytes(held.size), filesystem }
        };
        let claims_boot = before.and_then(|it| it.is_boot_device) != Some(false);
        Self {
            name: device.name.clone(),
            bytes: device.size,
            gigabytes: Some(sizes::gigabytes(device.size)),
            block_size: Some(device.block_size),
            model: Some(device.model.clone()),
            serial: Some(device.serial.clone()),
            id_path: Some(device.id_path.clone()),
            is_boot: Some(claims_boot && layout.boot_disk == Some(device.id)),
            tags: Some(device.contents.tags.clone()),
            partitions: device
                .partitions
                .iter()
                .enumerate()
                .filter(|_| is_managed)
                .map(partition)
                .collect(),
            path: device.path.clone(),
            uuid: device.uuid.clone(),
        }
    }

    pub(super) fn partitions(&self) -> Value {
        let block = |PartitionView { held, gigabytes, filesystem }: &PartitionView| {
            Value::Map(Object::from_iter([
                (Partition::ID.name(), NumericId(held.id).to_value()),
                (Partition::PATH.name(), held.path.to_value()),
                (Partition::SIZE_GIGABYTES.name(), gigabytes.to_value()),
                (Partition::BOOTABLE.name(), held.bootable.to_value()),
                (Partition::FS_TYPE.name(), filesystem.fs_type.to_value()),
                (Partition::LABEL.name(), filesystem.label.to_value()),
                (Partition::MOUNT_POINT.name(), filesystem.mount_point.to_value()),
                (Partition::MOUNT_OPTIONS.name(), filesystem.mount_options.to_value()),
                (Partition::TAGS.name(), held.contents.tags.to_value()),
            ]))
        };
        Value::List(self.partitions.iter().map(block).collect())
    }
}
