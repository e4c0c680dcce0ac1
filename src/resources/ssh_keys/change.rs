//! Adds the wanted keys, and only then removes the others, so that nobody is left without one.

use super::held::{Held, text};
use super::{SshKeys, others};
use crate::prelude::*;

pub async fn apply(cx: &Context, want: &SshKeys, mut held: Held) -> Result<Held> {
    cx.wait_for_company().await;
    let (other, keys) = (others::name(cx, want.user.as_deref()).await?, want.texts());
    let source = want.keysource.as_deref();
    let is_wanted = |row: &api::SshKey| match source {
        Some(source) => row.keysource == source,
        None => keys.contains(&text(row)),
    };
    let going = Vec::from_iter(held.rows.iter().filter(|row| !is_wanted(row)).map(|row| row.id));
    let mut lacking = keys.clone();
    lacking.retain(|key| held.rows.iter().all(|row| text(row) != *key));
    match (other, source) {
        (Some(user), Some(_)) => return Err(others::no_source(user)),
        (Some(user), None) => {
            others::require_no_removal(cx, user, &going)?;
            add_for(cx, user, lacking, &mut held).await.at(SshKeys::KEYS)?;
            held.unlisted.retain(|key| keys.contains(key));
        }
        (None, Some(source)) => import(cx, source, &mut held).await.at(SshKeys::KEYSOURCE)?,
        (None, None) => add(cx, lacking, &mut held).await.at(SshKeys::KEYS)?,
    }
    // What another resource still needs leaves the ledger here.
    cx.give_up(going.iter().map(things::ssh_key)).await?;
    for id in going {
        let thing = things::ssh_key(id);
        if cx.owns(&thing) {
            cx.maas().ssh_keys().delete(id).await?;
        }
        cx.forget(&thing);
        held.rows.retain(|row| row.id != id);
        SshKeys::checkpoint(cx, &held);
    }
    Ok(Held { keysource: source.map(str::to_owned), ..held })
}

/// The user's keys that `fit`, once no destroy of this run can take them any more.
async fn reserve(cx: &Context, fit: impl Fn(&api::SshKey) -> bool) -> Result<Vec<api::SshKey>> {
    let all = cx.lists().fresh().all::<api::SshKey>().await?;
    let mut found = Vec::from_iter(all.iter().filter(|row| fit(row)).cloned());
    let needed = Vec::from_iter(found.iter().map(|row| things::ssh_key(row.id)));
    if cx.need(needed).await? {
        let left = cx.lists().fresh().all::<api::SshKey>().await?;
        found.retain(|row| left.contains(row));
    }
    Ok(found)
}

async fn add(cx: &Context, keys: Vec<String>, held: &mut Held) -> Result<()> {
    let there = reserve(cx, |row| keys.contains(&text(row))).await?;
    for key in &keys {
        let found = there.iter().find(|row| text(row) == *key).cloned();
        if let Some(row) = found {
            held.enter(cx, row, Relation::Found);
        } else if let Some(row) = cx.maas().ssh_keys().add(key).await? {
            held.enter(cx, row, Relation::Made);
        } else {
            // Another resource has added it in the meantime.
            let row = still_there(reserve(cx, |row| text(row) == *key).await?.pop())?;
            held.enter(cx, row, Relation::Found);
        }
    }
    Ok(())
}

async fn add_for(cx: &Context, user: &str, keys: Vec<String>, held: &mut Held) -> Result<()> {
    for key in keys {
        held.unlisted.retain(|other| *other != key);
        match cx.maas().ssh_keys().add_for(user, &key).await? {
            Some(row) => held.enter(cx, row, Relation::Made),
            None => held.unlisted.push(key),
        }
    }
    Ok(())
}

async fn import(cx: &Context, source: &str, held: &mut Held) -> Result<()> {
    let earlier = reserve(cx, |row| row.keysource == source).await?;
    let mut rows = cx.maas().ssh_keys().import(source).await?;
    if rows.is_empty() {
        return Err(Diagnostic::error("No key was imported", format!("{source} publishes none.")));
    }
    rows.sort_by_key(|row| row.id);
    for row in rows {
        let was_there = earlier.iter().any(|it| it.id == row.id);
        held.enter(cx, row, if was_there { Relation::Found } else { Relation::Made });
    }
    Ok(())
}
