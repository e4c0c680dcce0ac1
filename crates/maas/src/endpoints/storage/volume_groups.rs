//! `nodes/{system_id}/volume-groups/` and `volume-group/{id}/`, with logical volumes.

use super::{BlockDevice, Member, Mention, Storage, StorageWriter, change_members, under};
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VolumeGroup {
    pub id: VolumeGroupId,
    pub name: String,
    #[serde(deserialize_with = "number")]
    pub size: i64,
    pub uuid: String,
    pub devices: Vec<Member>,
    /// Each is named `<group>-<volume>`.
    pub logical_volumes: Vec<BlockDevice>,
}

/// Each list holds ids, and gives all members of its kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VolumeGroupParams {
    pub name: Option<String>,
    pub block_devices: Option<Vec<BlockDeviceId>>,
    pub partitions: Option<Vec<PartitionId>>,
}

impl VolumeGroupParams {
    fn changes(&self, held: &VolumeGroup) -> Form {
        let form = Form::new()
            .set("name", &self.name.as_ref().filter(|_| !same_text(&self.name, &held.name)));
        let form = change_members(
            form,
            "block_devices",
            &self.block_devices,
            &held.devices,
            Member::device,
        );
        change_members(form, "partitions", &self.partitions, &held.devices, Member::partition)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogicalVolumeParams {
    pub name: Option<String>,
    pub size: Option<i64>,
}

fn group(system_id: &SystemId, id: VolumeGroupId) -> Path {
    under(system_id, "volume-group").join(id)
}

impl Storage<'_> {
    pub async fn volume_groups(self) -> Result<Vec<VolumeGroup>> {
        self.client.read_list(under(self.system_id, "volume-groups").get()).await
    }
}

impl StorageWriter<'_> {
    pub async fn create_volume_group(self, params: &VolumeGroupParams) -> Result<VolumeGroup> {
        let form = Form::new()
            .set("name", &params.name)
            .repeated("block_devices", &params.block_devices)
            .repeated("partitions", &params.partitions);
        let object = label("volume group", &params.name);
        let path = under(self.system_id, "volume-groups");
        // Only by name: MAAS puts a partition in place of a boot disk that is given whole.
        let is_it = |group: &VolumeGroup| same_text(&params.name, &group.name);
        self.create(object, path, form, |group| group.id, is_it).await
    }

    pub async fn update_volume_group(
        self,
        id: VolumeGroupId,
        params: &VolumeGroupParams,
    ) -> Result<VolumeGroup> {
        self.converge(group(self.system_id, id), |held| params.changes(held)).await
    }

    /// MAAS refuses while it has logical volumes.
    pub async fn delete_volume_group(self, id: VolumeGroupId) -> Result<()> {
        self.client.delete(group(self.system_id, id).delete()).await
    }

    /// MAAS's reply lacks most fields; read the block device for those.
    pub async fn create_logical_volume(
        self,
        group_id: VolumeGroupId,
        params: &LogicalVolumeParams,
    ) -> Result<Mention<BlockDeviceId>> {
        let form = Form::new().set("name", &params.name).set("size", &params.size);
        let request = group(self.system_id, group_id).post(form).op("create_logical_volume");
        let object = format!("{} on {}", label("logical volume", &params.name), self.system_id);
        let candidates = |client: Client| async move {
            let mut held: VolumeGroup = client.read(group(self.system_id, group_id).get()).await?;
            let name = params.name.as_ref().map(|name| format!("{}-{}", held.name, name.trim()));
            held.logical_volumes.retain(|volume| same_text(&name, &volume.name));
            Ok(held.logical_volumes.iter().map(|volume| Mention { id: volume.id }).collect())
        };
        let write = Write::creating(object, request, Resend::Safe);
        self.client.create(write, |volume| volume.id, candidates).await
    }

    pub async fn delete_logical_volume(
        self,
        group_id: VolumeGroupId,
        id: BlockDeviceId,
    ) -> Result<()> {
        let request = group(self.system_id, group_id).post(Form::new().put("id", id));
        self.client.delete(request.op("delete_logical_volume")).await
    }
}
