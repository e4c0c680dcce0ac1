//! `nodes/{system_id}/bcaches/` and `bcache-cache-sets/`, whose items are in the singular.

use serde::de::IgnoredAny;

use super::{BlockDevice, Member, Mention, Storage, StorageWriter, under};
use crate::endpoints::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Bcache {
    pub id: BcacheId,
    pub name: String,
    pub cache_mode: CacheMode,
    pub cache_set: Mention<CacheSetId>,
    /// The reply to a create lacks it.
    #[serde(default)]
    pub backing_device: Option<Member>,
    #[serde(deserialize_with = "object_or_null")]
    pub virtual_device: Option<BlockDevice>,
}

/// Its name is only its position, which changes when another set goes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct CacheSet {
    pub id: CacheSetId,
    #[serde(deserialize_with = "object_or_null")]
    pub cache_device: Option<Member>,
}

/// Names `member` as `{role}_device` or `{role}_partition`.
fn with_member(form: Form, role: &str, member: Member) -> Form {
    form.set(&format!("{role}_device"), &member.device())
        .set(&format!("{role}_partition"), &member.partition())
}

impl Storage<'_> {
    pub async fn bcaches(self) -> Result<Vec<Bcache>> {
        self.client.read_list(under(self.system_id, "bcaches").get()).await
    }

    pub async fn cache_sets(self) -> Result<Vec<CacheSet>> {
        self.client.read_list(under(self.system_id, "bcache-cache-sets").get()).await
    }
}

impl StorageWriter<'_> {
    pub async fn create_cache_set(self, cache: Member) -> Result<CacheSet> {
        let form = with_member(Form::new(), "cache", cache);
        let path = under(self.system_id, "bcache-cache-sets");
        // A device can be used only once, so MAAS refuses a second copy.
        let is_it = |set: &CacheSet| set.cache_device == Some(cache);
        self.create("a new cache set".to_owned(), path, form, |set| set.id, is_it).await
    }

    /// MAAS refuses while a bcache uses it.
    pub async fn delete_cache_set(self, id: CacheSetId) -> Result<()> {
        self.client.delete(under(self.system_id, "bcache-cache-set").join(id).delete()).await
    }

    pub async fn create_bcache(
        self,
        name: &str,
        mode: CacheMode,
        backing: Member,
        cache_set: CacheSetId,
    ) -> Result<Bcache> {
        let form =
            Form::new().put("name", name).put("cache_mode", mode).put("cache_set", cache_set);
        let form = with_member(form, "backing", backing);
        let (object, path) = (format!("bcache {name}"), under(self.system_id, "bcaches"));
        let is_it = |bcache: &Bcache| bcache.backing_device == Some(backing);
        self.create(object, path, form, |bcache| bcache.id, is_it).await
    }

    pub async fn update_bcache(self, id: BcacheId, name: &str, mode: CacheMode) -> Result<()> {
        let form = Form::new().put("name", name).put("cache_mode", mode);
        let request = under(self.system_id, "bcache").join(id).put(form);
        self.client.write_idempotent::<IgnoredAny>(request).await.map(drop)
    }

    pub async fn delete_bcache(self, id: BcacheId) -> Result<()> {
        self.client.delete(under(self.system_id, "bcache").join(id).delete()).await
    }
}
