//! `nodes/{system_id}/raids/` and `raid/{id}/`

use super::{BlockDevice, Member, Storage, StorageWriter, change_members, under};
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Raid {
    pub id: RaidId,
    pub name: String,
    pub level: RaidLevel,
    #[serde(deserialize_with = "number")]
    pub size: i64,
    pub devices: Vec<Member>,
    pub spare_devices: Vec<Member>,
    #[serde(deserialize_with = "object_or_null")]
    pub virtual_device: Option<BlockDevice>,
}

/// Each list holds ids, and gives all members of its kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RaidParams {
    pub name: Option<String>,
    /// Only on create.
    pub level: Option<RaidLevel>,
    pub block_devices: Option<Vec<BlockDeviceId>>,
    pub partitions: Option<Vec<PartitionId>>,
    pub spare_devices: Option<Vec<BlockDeviceId>>,
    pub spare_partitions: Option<Vec<PartitionId>>,
}

impl RaidParams {
    fn changes(&self, held: &Raid) -> Form {
        let form = Form::new()
            .set("name", &self.name.as_ref().filter(|_| !same_text(&self.name, &held.name)));
        let form = change_members(
            form,
            "block_devices",
            &self.block_devices,
            &held.devices,
            Member::device,
        );
        let form =
            change_members(form, "partitions", &self.partitions, &held.devices, Member::partition);
        let form = change_members(
            form,
            "spare_devices",
            &self.spare_devices,
            &held.spare_devices,
            Member::device,
        );
        change_members(
            form,
            "spare_partitions",
            &self.spare_partitions,
            &held.spare_devices,
            Member::partition,
        )
    }
}

fn raid(system_id: &SystemId, id: RaidId) -> Path {
    under(system_id, "raid").join(id)
}

impl Storage<'_> {
    pub async fn raids(self) -> Result<Vec<Raid>> {
        self.client.read_list(under(self.system_id, "raids").get()).await
    }
}

impl StorageWriter<'_> {
    pub async fn create_raid(self, params: &RaidParams) -> Result<Raid> {
        let level = params.level.map(|level| format!("raid-{level}"));
        let form = Form::new()
            .set("name", &params.name)
            .set("level", &level)
            .repeated("block_devices", &params.block_devices)
            .repeated("partitions", &params.partitions)
            .repeated("spare_devices", &params.spare_devices)
            .repeated("spare_partitions", &params.spare_partitions);
        let (object, path) = (label("RAID", &params.name), under(self.system_id, "raids"));
        // A member can be used only once, so MAAS refuses a second copy.
        let is_it = |raid: &Raid| params.changes(raid).is_empty();
        self.create(object, path, form, |raid| raid.id, is_it).await
    }

    pub async fn update_raid(self, id: RaidId, params: &RaidParams) -> Result<Raid> {
        self.converge(raid(self.system_id, id), |held| params.changes(held)).await
    }

    pub async fn delete_raid(self, id: RaidId) -> Result<()> {
        self.client.delete(raid(self.system_id, id).delete()).await
    }
}
