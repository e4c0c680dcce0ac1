//! The keys in MAAS that one resource stands for.

use std::collections::{BTreeMap, BTreeSet};

use super::spellings::PublicKey;
use super::{SshKeys, others};
use crate::prelude::*;
use crate::shared::users;

#[derive(Default)]
pub struct Held {
    pub rows: Vec<api::SshKey>,
    /// Keys that another user had already. MAAS does not tell their ids.
    pub unlisted: Vec<String>,
    pub keysource: Option<String>,
}

/// The key in the spelling that is compared.
pub fn text(row: &api::SshKey) -> String {
    PublicKey::new(row.key.clone()).to_string()
}

/// The ids in a text such as `1/2/3`. `None` if it is something else.
pub fn parse_ids(id: &str) -> Option<Vec<api::SshKeyId>> {
    id.split('/').map(|part| part.parse().ok()).collect()
}

/// `None` only when MAAS says that no user has such a key.
pub async fn find(cx: &Context, id: api::SshKeyId) -> Result<Option<api::SshKey>> {
    match cx.lists().all::<api::SshKey>().await?.iter().find(|it| it.id == id) {
        Some(listed) => Ok(Some(listed.clone())),
        None => Ok(cx.maas().ssh_keys().find(id).await?),
    }
}

impl Held {
    /// Keys that are imported or listed. If all came from one source, they stand for that.
    pub fn of(rows: Vec<api::SshKey>) -> Self {
        let first = rows.first().map(|it| it.keysource.clone()).filter(|it| !it.is_empty());
        let keysource = first.filter(|first| rows.iter().all(|it| it.keysource == *first));
        Self { rows, unlisted: Vec::new(), keysource }
    }

    /// What is left of the keys in a state.
    pub async fn read(cx: &Context, prior: &SshKeys) -> Result<Self> {
        let keysource = prior.keysource.as_ref().map(ToString::to_string);
        let mut held = Self { keysource, ..Self::default() };
        for id in prior.ids() {
            match find(cx, id).await? {
                Some(row) => held.rows.push(row),
                None => cx.forget(&things::ssh_key(id)),
            }
        }
        if let Some(user) = others::name(cx, prior.user.as_deref()).await?
            && users::find(cx, user).await?.is_some()
        {
            let listed = prior.keys_by_id.known().cloned().unwrap_or_default();
            held.unlisted = prior.texts();
            held.unlisted.retain(|key| listed.values().all(|other| other != key));
        }
        Ok(held)
    }

    pub fn id(&self) -> String {
        let ids = Vec::from_iter(self.rows.iter().map(|it| it.id.to_string()));
        if ids.is_empty() { "none".to_owned() } else { ids.join("/") }
    }

    pub fn keys(&self) -> Vec<String> {
        let all = BTreeSet::from_iter(self.rows.iter().map(text).chain(self.unlisted.clone()));
        all.into_iter().collect()
    }

    pub fn keys_by_id(&self) -> BTreeMap<String, String> {
        self.rows.iter().map(|it| (it.id.to_string(), text(it))).collect()
    }

    /// Takes a key in, and saves what is done so far.
    pub fn enter(&mut self, cx: &Context, row: api::SshKey, relation: Relation) {
        cx.enter(things::ssh_key(row.id), relation);
        if self.rows.iter().all(|it| it.id != row.id) {
            self.rows.push(row);
        }
        SshKeys::checkpoint(cx, self);
    }
}
