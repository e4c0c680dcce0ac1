//! `nodes/{system_id}/blockdevices/{id}/partitions/`

use super::block_devices::block_devices;
use super::{BlockDevice, Filesystem, StorageWriter};
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Partition {
    pub id: PartitionId,
    pub device_id: BlockDeviceId,
    #[serde(deserialize_with = "number")]
    pub size: i64,
    pub bootable: bool,
    pub path: String,
    pub used_for: String,
    pub tags: Vec<String>,
    #[serde(deserialize_with = "object_or_null")]
    pub filesystem: Option<Filesystem>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionParams {
    /// Without it the partition takes the rest of the device.
    pub size: Option<i64>,
    pub bootable: Option<bool>,
}

pub(super) fn partition(system_id: &SystemId, device_id: BlockDeviceId, id: PartitionId) -> Path {
    block_devices(system_id).join(device_id).join("partition").join(id).without_trailing_slash()
}

impl StorageWriter<'_> {
    pub async fn create_partition(
        self,
        device_id: BlockDeviceId,
        params: &PartitionParams,
    ) -> Result<Partition> {
        let object = format!("a new partition of block device {device_id} on {}", self.system_id);
        let device = || block_devices(self.system_id).join(device_id);
        let form = Form::new().set("size", &params.size).set("bootable", &params.bootable);
        let write = Write::creating(object, device().join("partitions").post(form), Resend::Never);
        // MAAS answers a list of partitions with HTTP 500 while the device has none.
        let candidates = |client: Client| async move {
            Ok(client.read::<BlockDevice>(device().get()).await?.partitions)
        };
        self.client.create(write, |new: &Partition| new.id, candidates).await
    }

    pub async fn delete_partition(self, device_id: BlockDeviceId, id: PartitionId) -> Result<()> {
        self.client.delete(partition(self.system_id, device_id, id).delete()).await
    }
}
