//! The disks of a machine. Sizes are in bytes, and MAAS aligns them down to 4 MiB.

mod bcaches;
mod block_devices;
mod filesystems;
mod layouts;
mod partitions;
mod raids;
mod volume_groups;

pub use bcaches::*;
pub use block_devices::*;
pub use filesystems::*;
pub use partitions::*;
pub use raids::*;
pub use volume_groups::*;

use serde::de::DeserializeOwned;

use super::MachineWriter;
use super::prelude::*;
use crate::WriteKey;
use crate::decode::Payload;

/// A block device or a partition in a RAID or a volume group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "MemberReply")]
pub enum Member {
    Device(BlockDeviceId),
    Partition(PartitionId),
}

#[derive(Deserialize)]
struct MemberReply {
    id: u64,
    r#type: String,
}

impl From<MemberReply> for Member {
    fn from(MemberReply { id, r#type }: MemberReply) -> Self {
        // Every other type is a kind of block device.
        if r#type == "partition" { Self::Partition(id.into()) } else { Self::Device(id.into()) }
    }
}

impl Member {
    pub fn device(self) -> Option<BlockDeviceId> {
        match self {
            Self::Device(id) => Some(id),
            Self::Partition(_) => None,
        }
    }

    pub fn partition(self) -> Option<PartitionId> {
        match self {
            Self::Device(_) => None,
            Self::Partition(id) => Some(id),
        }
    }
}

/// A storage object in a reply that does not describe it in full.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Mention<Id> {
    pub id: Id,
}

/// The changes that turn `held` into the wanted members of one kind, as `add_...` and `remove_...`.
fn change_members<Id: Copy + PartialEq + ToString>(
    form: Form,
    key: &str,
    wanted: &Option<Vec<Id>>,
    held: &[Member],
    of_kind: fn(Member) -> Option<Id>,
) -> Form {
    let Some(wanted) = wanted else { return form };
    let held: Vec<Id> = held.iter().copied().filter_map(of_kind).collect();
    let minus = |all: &[Id], known: &[Id]| -> Vec<Id> {
        all.iter().copied().filter(|id| !known.contains(id)).collect()
    };
    form.each(&format!("add_{key}"), &minus(wanted, &held))
        .each(&format!("remove_{key}"), &minus(&held, wanted))
}

/// Reads the storage of a machine. Its reply already carries the block devices and partitions.
#[derive(Clone, Copy)]
pub struct Storage<'a> {
    client: &'a Client,
    system_id: &'a SystemId,
}

impl Client {
    pub fn storage<'a>(&'a self, system_id: &'a SystemId) -> Storage<'a> {
        Storage { client: self, system_id }
    }
}

/// Writes the storage of a machine. Most calls need it to be Ready.
#[derive(Clone, Copy)]
pub struct StorageWriter<'a> {
    client: &'a Client,
    system_id: &'a SystemId,
}

impl MachineWriter {
    /// This needs the key again, so that the fleet can lend out a machine's writer without it.
    pub fn storage(&self, _key: &WriteKey) -> StorageWriter<'_> {
        StorageWriter { client: &self.client, system_id: &self.system_id }
    }
}

fn under(system_id: &SystemId, collection: &str) -> Path {
    Path::new("nodes").join(system_id).join(collection)
}

impl StorageWriter<'_> {
    /// Creates an object in a collection of this machine, where `is_it` recognises it.
    async fn create<T: DeserializeOwned + Send + 'static, Id: PartialEq>(
        self,
        object: String,
        path: Path,
        form: Form,
        id: fn(&T) -> Id,
        is_it: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let object = format!("{object} on {}", self.system_id);
        let (path, is_it) = (&path, &is_it);
        let candidates = |client: Client| async move {
            let mut all = client.read_list(path.clone().get()).await?;
            all.retain(is_it);
            Ok(all)
        };
        self.client
            .create(Write::creating(object, path.clone().post(form), Resend::Safe), id, candidates)
            .await
    }

    /// Sends the `changes` that an object still needs. MAAS refuses to add a member twice, so a
    /// lost reply is settled by finding that none is left.
    async fn converge<T: Payload>(self, path: Path, changes: impl Fn(&T) -> Form) -> Result<T> {
        let held: T = self.client.read(path.clone().get()).await?;
        let form = changes(&held);
        if form.is_empty() {
            return Ok(held);
        }
        let (path, changes) = (&path, &changes);
        let effect = |client: Client| async move {
            Ok(Some(client.read(path.clone().get()).await?).filter(|now| changes(now).is_empty()))
        };
        self.client.write(Write::new(path.clone().put(form), Resend::Safe), effect).await
    }
}
