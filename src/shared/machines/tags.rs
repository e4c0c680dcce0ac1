//! Puts tags on one machine and takes them off, whatever their other members.

use crate::shared::things;
use fleet::{Fleet, Result};
use maas::{SystemId, TagParams};

/// Creates the tag, with this comment, if MAAS does not have it. Says whether the machine got it.
pub async fn add(fleet: &Fleet, system_id: &SystemId, name: &str, comment: &str) -> Result<bool> {
    let (tags, member) = (fleet.maas().tags(), [system_id.to_owned()]);
    if tags.find(name).await?.is_none() {
        let (name, comment) = (Some(name.to_owned()), Some(comment.to_owned()));
        match tags.create(&TagParams { name, comment, ..Default::default() }).await {
            // Another machine's resource was quicker.
            Err(error) if error.is_taken() => {}
            created => drop(created?),
        }
    }
    let added = tags.update_nodes(name, &member, &[]).await;
    fleet.machines().forget(system_id);
    Ok(added?.added == 1)
}

pub async fn remove(fleet: &Fleet, system_id: &SystemId, name: &str) -> Result<()> {
    let removed = fleet.maas().tags().update_nodes(name, &[], &[system_id.to_owned()]).await;
    fleet.machines().forget(system_id);
    match removed {
        Err(error) if !error.is_gone() => Err(error.into()),
        _ => Ok(()),
    }
}

/// What a resource that tags the machine relies on, by the names in ledgers.
pub fn things_of(name: &str, system_id: &SystemId) -> [String; 2] {
    [things::tag(name), things::machine_tag(name, system_id)]
}
