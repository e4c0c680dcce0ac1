//! Tags, and which machines carry them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use maas::{MachineFilter, SystemId, Tag, TagChange, TagParams};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::reads::slot::Slot;
use crate::{Error, Fleet, Result};

type Ids = BTreeSet<SystemId>;

#[derive(Default)]
pub(crate) struct State {
    update_turn: Mutex<()>,
    /// The tags that are to be deleted, each with the nodes that still carry it.
    to_delete: Mutex<HashMap<String, Ids>>,
}

/// The only way to tag or untag a machine.
///
/// It locks each machine's tags, and not the whole machine. A deployment holds its
/// [`MachineGuard`](crate::MachineGuard) until it ends, and MAAS tags a machine in any status, so a
/// tag has no reason to wait for that. The caller may hold the guard or not.
#[derive(Clone, Copy)]
pub struct Tags<'a> {
    pub(crate) fleet: &'a Fleet,
}

/// The lock on one machine's tags. Dropping it outdates what was read of the machine.
struct TagLock {
    slot: Arc<Slot>,
    _held: OwnedMutexGuard<()>,
}

impl Drop for TagLock {
    fn drop(&mut self) {
        self.slot.invalidate();
    }
}

impl Tags<'_> {
    /// Many resources can share a tag, and updates of it at once collide in MAAS's database. The
    /// client repeats one only a few times, which is not enough against all of Terraform's workers.
    pub async fn update(self, name: &str, params: &TagParams) -> Result<Tag> {
        let _turn = self.fleet.turn(&self.fleet.shared.tags.update_turn).await?;
        Ok(self.fleet.client.tags().update(name, params).await?)
    }

    /// Tags one machine, and says whether it got the tag. A tag that MAAS does not have is created,
    /// with this comment.
    pub async fn add(self, system_id: &SystemId, name: &str, comment: &str) -> Result<bool> {
        let tags = self.fleet.client.tags();
        if tags.find(name).await?.is_none() {
            let (name, comment) = (Some(name.to_owned()), Some(comment.to_owned()));
            match tags.create(&TagParams { name, comment, ..Default::default() }).await {
                // Another machine's resource has created it meanwhile.
                Err(error) if error.is_taken() => {}
                created => drop(created?),
            }
        }
        Ok(self.write(name, &Ids::from([system_id.clone()]), &Ids::new()).await?.added == 1)
    }

    /// Untags one machine. It is no error if the tag is gone.
    pub async fn remove(self, system_id: &SystemId, name: &str) -> Result<()> {
        match self.write(name, &Ids::new(), &Ids::from([system_id.clone()])).await {
            Err(error) if !error.is_gone() => Err(error),
            _ => Ok(()),
        }
    }

    /// Tags and untags any number of machines in one request, and checks that MAAS did.
    pub async fn change(self, name: &str, add: &Ids, remove: &Ids) -> Result<()> {
        if add.is_empty() && remove.is_empty() {
            return Ok(());
        }
        self.write(name, add, remove).await?;
        let mut ignored = self.lacking(name, add).await?;
        let tagged = MachineFilter { tags: vec![name.to_owned()], ..Default::default() };
        ignored.extend(self.among(remove, tagged).await?);
        if ignored.is_empty() {
            return Ok(());
        }
        Err(Error::TagIgnored { tag: name.to_owned(), machines: Vec::from_iter(ignored) })
    }

    /// Those of `ids` that do not carry the tag.
    ///
    /// MAAS sends each machine of a list whole. Asked this way round, it sends only those that need
    /// a change.
    pub async fn lacking(self, name: &str, ids: &Ids) -> Result<Ids> {
        self.among(ids, MachineFilter { not_tags: vec![name.to_owned()], ..Default::default() })
            .await
    }

    /// Deletes the tag now if only nodes in `going` carry it. Otherwise the others are remembered
    /// for [`note_untagged`](Self::note_untagged).
    pub async fn delete_if_unused(self, name: &str, going: &Ids) -> Result<()> {
        let tags = self.fleet.client.tags();
        let mut to_delete = self.fleet.turn(&self.fleet.shared.tags.to_delete).await?;
        let carriers = &Ids::from_iter(tags.node_ids(name).await?) - going;
        if carriers.is_empty() {
            to_delete.remove(name);
            return Ok(tags.delete(name).await?);
        }
        to_delete.insert(name.to_owned(), carriers);
        Ok(())
    }

    /// Notes that these nodes have lost the tag, or are gone. Says whether they were the last that
    /// kept it from being deleted.
    pub async fn note_untagged(self, name: &str, system_ids: &[SystemId]) -> bool {
        self.fleet.shared.tags.to_delete.lock().await.get_mut(name).is_some_and(|carriers| {
            let had_any = !carriers.is_empty();
            carriers.retain(|id| !system_ids.contains(id));
            had_any && carriers.is_empty()
        })
    }

    async fn write(self, name: &str, add: &Ids, remove: &Ids) -> Result<TagChange> {
        // This cannot deadlock: every caller locks in the order of the ids, and whoever has all of
        // its locks waits only for MAAS.
        let mut locks = Vec::new();
        for system_id in add.union(remove) {
            let slot = self.fleet.machines().slot(system_id);
            let what = || format!("another change to machine {system_id}");
            let held = self.fleet.wait(what, slot.tagging.clone().lock_owned()).await?;
            locks.push(TagLock { slot, _held: held });
        }
        let [add, remove] = [add, remove].map(|ids| Vec::from_iter(ids.iter().cloned()));
        Ok(self
            .fleet
            .client
            .tags()
            .update_nodes(&self.fleet.shared.key, name, &add, &remove)
            .await?)
    }

    /// Those of `ids` that pass the filter.
    async fn among(self, ids: &Ids, filter: MachineFilter) -> Result<Ids> {
        if ids.is_empty() {
            // A filter without ids would match every machine.
            return Ok(Ids::new());
        }
        let filter = MachineFilter { id: ids.iter().cloned().collect(), ..filter };
        let machines = self.fleet.machines().list_each(&filter).await?;
        Ok(machines.into_iter().map(|it| it.summary.system_id).collect())
    }
}
