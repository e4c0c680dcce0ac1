//! Formatting, mounting and tagging, which block devices and partitions share.

use super::StorageWriter;
use super::block_devices::block_devices;
use super::partitions::partition;
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Filesystem {
    pub fstype: String,
    #[serde(deserialize_with = "nullable")]
    pub label: String,
    #[serde(deserialize_with = "nullable")]
    pub mount_point: String,
    #[serde(deserialize_with = "nullable")]
    pub mount_options: String,
}

/// Something that can hold a filesystem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    Device(BlockDeviceId),
    Partition { device_id: BlockDeviceId, id: PartitionId },
}

/// What the replies for a block device and for a partition have in common.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VolumeState {
    pub tags: Vec<String>,
    #[serde(deserialize_with = "object_or_null")]
    pub filesystem: Option<Filesystem>,
}

impl StorageWriter<'_> {
    /// Replaces any filesystem.
    pub async fn format(
        self,
        volume: Volume,
        fs_type: &str,
        label: Option<&str>,
    ) -> Result<VolumeState> {
        self.apply(volume, "format", Form::new().put("fstype", fs_type).set("label", &label)).await
    }

    pub async fn unformat(self, volume: Volume) -> Result<VolumeState> {
        self.undo(volume, "unformat", |now| now.filesystem.is_none()).await
    }

    pub async fn mount(
        self,
        volume: Volume,
        mount_point: &str,
        options: Option<&str>,
    ) -> Result<VolumeState> {
        let form = Form::new().put("mount_point", mount_point).set("mount_options", &options);
        self.apply(volume, "mount", form).await
    }

    pub async fn unmount(self, volume: Volume) -> Result<VolumeState> {
        let unmounted =
            |now: &VolumeState| now.filesystem.iter().all(|fs| fs.mount_point.is_empty());
        self.undo(volume, "unmount", unmounted).await
    }

    pub async fn add_tag(self, volume: Volume, tag: &str) -> Result<VolumeState> {
        self.apply(volume, "add_tag", Form::new().put("tag", tag)).await
    }

    pub async fn remove_tag(self, volume: Volume, tag: &str) -> Result<VolumeState> {
        self.apply(volume, "remove_tag", Form::new().put("tag", tag)).await
    }

    fn volume(self, volume: Volume) -> Path {
        match volume {
            Volume::Device(id) => block_devices(self.system_id).join(id),
            Volume::Partition { device_id, id } => partition(self.system_id, device_id, id),
        }
    }

    async fn apply(self, volume: Volume, op: &'static str, form: Form) -> Result<VolumeState> {
        self.client.write_idempotent(self.volume(volume).post(form).op(op)).await
    }

    /// Runs an operation that MAAS refuses once it is `done`.
    async fn undo(
        self,
        volume: Volume,
        op: &'static str,
        done: fn(&VolumeState) -> bool,
    ) -> Result<VolumeState> {
        let write = Write::new(self.volume(volume).post(Form::new()).op(op), Resend::Safe);
        let effect = |client: Client| async move {
            Ok(Some(client.read(self.volume(volume).get()).await?).filter(done))
        };
        self.client.write(write, effect).await
    }
}
