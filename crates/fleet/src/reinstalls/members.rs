//! Which machines are in a group. An apply is not told of unchanged instances, so each member has a
//! file in MAAS, whose name says all: `member-GROUP-MACHINE-HOLDER`.

use std::collections::{BTreeMap, BTreeSet};

use maas::SystemId;
use tokio::sync::{MappedMutexGuard, MutexGuard};

use super::Reinstalls;
use super::record::{PREFIX, receipt_name};
use crate::recovery::encode;
use crate::{Result, Topic};

fn group_prefix(group: &str) -> String {
    format!("{PREFIX}member-{}-", Topic::of(group))
}

/// Tells an instance from the next one that has its machine.
fn holder(agent_name: Option<&String>) -> String {
    Topic::of(agent_name.map_or("", String::as_str)).to_string()
}

fn file_name(system_id: &SystemId, agent_name: Option<&String>, group: &str) -> String {
    format!("{}{system_id}-{}", group_prefix(group), holder(agent_name))
}

/// The machine and the holder.
fn parse(file: &str) -> Option<(&str, &str)> {
    let (_group, rest) = file.strip_prefix(PREFIX)?.strip_prefix("member-")?.split_once('-')?;
    rest.rsplit_once('-')
}

impl<'a> Reinstalls<'a> {
    async fn files(self) -> Result<MappedMutexGuard<'a, BTreeSet<String>>> {
        let mut files = self.fleet.turn(&self.state().files).await?;
        if files.is_none() {
            *files = Some(self.fleet.maas().files().list(PREFIX).await?.into_iter().collect());
        }
        Ok(MutexGuard::map(files, Option::get_or_insert_default))
    }

    async fn memberships(self, system_id: &SystemId) -> Result<Vec<String>> {
        let is_it = |file: &&String| parse(file).is_some_and(|(id, _)| id == system_id.as_str());
        Ok(self.files().await?.iter().filter(is_it).cloned().collect())
    }

    async fn delete_file(self, name: &str) -> Result<()> {
        self.fleet.maas().files().delete(name).await?;
        self.files().await?.remove(name);
        Ok(())
    }

    /// Whether MAAS has the machine in just this group, or with `None` in none.
    pub async fn is_in(
        self,
        system_id: &SystemId,
        agent_name: Option<&String>,
        group: Option<&str>,
    ) -> Result<bool> {
        let wanted = group.map(|group| file_name(system_id, agent_name, group));
        Ok(self.memberships(system_id).await? == wanted.as_slice())
    }

    /// Puts a machine that the instance holds in this group, and takes it out of any other.
    pub async fn put_in(
        self,
        system_id: &SystemId,
        agent_name: Option<&String>,
        group: Option<&str>,
    ) -> Result<()> {
        let wanted = group.map(|group| file_name(system_id, agent_name, group));
        let held = self.memberships(system_id).await?;
        if let Some(name) = wanted.as_ref().filter(|name| !held.contains(name)) {
            self.fleet.maas().files().put(name, encode(&group)).await?;
            self.files().await?.insert(name.clone());
        }
        self.note_joined(system_id);
        for name in held.iter().filter(|name| Some(*name) != wanted.as_ref()) {
            self.delete_file(name).await?;
        }
        Ok(())
    }

    /// Removes the files of an instance that no longer has the machine. Its next holder's stay.
    pub async fn forget(self, system_id: &SystemId, agent_name: Option<&String>) -> Result<()> {
        let own = [holder(agent_name), holder(None)];
        for name in self.memberships(system_id).await? {
            if parse(&name).is_some_and(|(_, holder)| own.iter().any(|it| it == holder)) {
                self.delete_file(&name).await?;
            }
        }
        let receipt = receipt_name(system_id);
        let is_listed = self.files().await?.contains(&receipt);
        if is_listed
            && self.receipt(system_id).await?.is_some_and(|it| Some(&it.agent_name) == agent_name)
        {
            self.delete_file(&receipt).await?;
        }
        Ok(())
    }

    /// Each member with its file, from a new listing.
    pub(super) async fn members(self, group: &str) -> Result<BTreeMap<SystemId, String>> {
        let files = self.fleet.maas().files().list(&group_prefix(group)).await?;
        let member = |file: String| Some((SystemId::new(parse(&file)?.0), file.clone()));
        Ok(files.into_iter().filter_map(member).collect())
    }
}
