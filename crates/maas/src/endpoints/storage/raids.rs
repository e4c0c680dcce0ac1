//! `nodes/{system_id}/raids/` and `raid/{id}/`

use super::{BlockDevice, Member, Storage, StorageWriter, change_members, under};
use crate::endpoints::prelude::*;

reply! {
    pub struct Raid {
        pub id: u64,
        pub name: String,
        /// Such as `raid-1`.
        pub level: String,
        pub size: i64,
        pub devices: Vec<Member>,
        pub spare_devices: Vec<Member>,
        pub virtual_device: Option<BlockDevice>,
    }
}

/// Each list holds ids, and gives all members of its kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RaidParams {
    pub name: Option<String>,
    /// `1` or `raid-1`. Only on create.
    pub level: Option<String>,
    pub block_devices: Option<Vec<u64>>,
    pub partitions: Option<Vec<u64>>,
    pub spare_devices: Option<Vec<u64>>,
    pub spare_partitions: Option<Vec<u64>>,
}

impl RaidParams {
    fn changes(&self, held: &Raid) -> Form {
        let form =
            Form::new().set("name", &self.name.as_ref().filter(|_| !is(&self.name, &held.name)));
        let form = change_members(form, "block_devices", &self.block_devices, &held.devices);
        let form = change_members(form, "partitions", &self.partitions, &held.devices);
        let form = change_members(form, "spare_devices", &self.spare_devices, &held.spare_devices);
        change_members(form, "spare_partitions", &self.spare_partitions, &held.spare_devices)
    }
}

fn raid(system_id: &str, id: u64) -> Path {
    under(system_id, "raid").join(id)
}

impl Storage<'_> {
    pub async fn raids(self) -> Result<Vec<Raid>> {
        self.client.read_list(under(self.system_id, "raids").get()).await
    }
}

impl StorageWriter<'_> {
    pub async fn create_raid(self, params: &RaidParams) -> Result<Raid> {
        let level = params
            .level
            .as_ref()
            .map(|level| format!("raid-{}", level.trim_start_matches("raid-")));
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

    pub async fn update_raid(self, id: u64, params: &RaidParams) -> Result<Raid> {
        self.converge(raid(self.system_id, id), |held| params.changes(held)).await
    }

    pub async fn delete_raid(self, id: u64) -> Result<()> {
        self.client.delete(raid(self.system_id, id).delete()).await
    }
}
