//! `nodes/{system_id}/blockdevices/`

use serde::de::IgnoredAny;

use super::{Filesystem, Partition, StorageWriter, under};
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct BlockDevice {
    pub id: BlockDeviceId,
    pub name: String,
    pub r#type: BlockDeviceKind,
    #[serde(deserialize_with = "number")]
    pub size: i64,
    pub block_size: i64,
    #[serde(deserialize_with = "nullable")]
    pub model: String,
    #[serde(deserialize_with = "nullable")]
    pub serial: String,
    #[serde(deserialize_with = "nullable")]
    pub id_path: String,
    pub path: String,
    #[serde(deserialize_with = "nullable")]
    pub uuid: String,
    pub used_for: String,
    pub tags: Vec<String>,
    pub partitions: Vec<Partition>,
    #[serde(deserialize_with = "object_or_null")]
    pub filesystem: Option<Filesystem>,
}

/// A new disk needs `model` and `serial`, or `id_path`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockDeviceParams {
    pub name: Option<String>,
    pub size: Option<i64>,
    pub block_size: Option<i64>,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub id_path: Option<String>,
}

impl BlockDeviceParams {
    fn form(&self) -> Form {
        Form::new()
            .set("name", &self.name)
            .set("size", &self.size)
            .set("block_size", &self.block_size)
            .set("model", &self.model)
            .set("serial", &self.serial)
            .set("id_path", &self.id_path)
    }
}

pub(super) fn block_devices(system_id: &SystemId) -> Path {
    under(system_id, "blockdevices")
}

impl StorageWriter<'_> {
    pub async fn create_block_device(self, params: &BlockDeviceParams) -> Result<BlockDevice> {
        let (object, path) = (label("block device", &params.name), block_devices(self.system_id));
        let is_it = |device: &BlockDevice| same_text(&params.name, &device.name);
        self.create(object, path, params.form(), |device| device.id, is_it).await
    }

    /// Also renames and resizes a logical volume.
    pub async fn update_block_device(
        self,
        id: BlockDeviceId,
        params: &BlockDeviceParams,
    ) -> Result<BlockDevice> {
        self.client
            .write_idempotent(block_devices(self.system_id).join(id).put(params.form()))
            .await
    }

    pub async fn delete_block_device(self, id: BlockDeviceId) -> Result<()> {
        self.client.delete(block_devices(self.system_id).join(id).delete()).await
    }

    pub async fn set_boot_disk(self, id: BlockDeviceId) -> Result<()> {
        let request = block_devices(self.system_id).join(id).post(Form::new()).op("set_boot_disk");
        self.client.write_idempotent::<IgnoredAny>(request).await.map(drop)
    }
}
