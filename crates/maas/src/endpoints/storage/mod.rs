//! The disks of a machine. Sizes are in bytes, and MAAS aligns them down to 4 MiB.

mod block_devices;
mod filesystems;
mod partitions;
mod raids;
mod volume_groups;

pub use block_devices::*;
pub use filesystems::*;
pub use partitions::*;
pub use raids::*;
pub use volume_groups::*;

use super::MachineWriter;
use super::prelude::*;
use crate::decode::Decode;
use crate::transport::Payload;

reply! {
    /// A block device or a partition in a RAID or a volume group.
    pub struct Member {
        pub id: u64,
        /// `physical`, `virtual` or `partition`.
        pub r#type: String = "type",
    }
}

reply! {
    /// A storage object in a reply that does not describe it in full.
    pub struct Mention {
        pub id: u64,
    }
}

impl Member {
    pub fn is_partition(&self) -> bool {
        self.r#type == "partition"
    }
}

/// The changes that turn `held` into the wanted members of one kind, as `add_...` and `remove_...`.
fn change_members(form: Form, key: &str, wanted: &Option<Vec<u64>>, held: &[Member]) -> Form {
    let Some(wanted) = wanted else { return form };
    let of_kind = held.iter().filter(|member| member.is_partition() == key.ends_with("partitions"));
    let held: Vec<u64> = of_kind.map(|member| member.id).collect();
    let minus = |all: &[u64], known: &[u64]| -> Vec<u64> {
        all.iter().copied().filter(|id| !known.contains(id)).collect()
    };
    form.each(&format!("add_{key}"), &minus(wanted, &held))
        .each(&format!("remove_{key}"), &minus(&held, wanted))
}

/// Reads the storage of a machine. Its reply already carries the block devices and partitions.
#[derive(Clone, Copy)]
pub struct Storage<'a> {
    client: &'a Client,
    system_id: &'a str,
}

impl Client {
    pub fn storage<'a>(&'a self, system_id: &'a str) -> Storage<'a> {
        Storage { client: self, system_id }
    }
}

/// Writes the storage of a machine. Most calls need it to be Ready.
#[derive(Clone, Copy)]
pub struct StorageWriter<'a> {
    client: &'a Client,
    system_id: &'a str,
}

impl MachineWriter {
    pub fn storage(&self) -> StorageWriter<'_> {
        StorageWriter { client: &self.client, system_id: &self.system_id }
    }
}

fn under(system_id: &str, collection: &str) -> Path {
    Path::new("nodes").join(system_id).join(collection)
}

impl StorageWriter<'_> {
    /// Creates an object in a collection of this machine, where `is_it` recognises it.
    async fn create<T: Decode + Payload>(
        self,
        object: String,
        path: Path,
        form: Form,
        id: fn(&T) -> u64,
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
