//! `tags/`. A tag has no id.

use super::prelude::*;
use crate::WriteKey;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Tag {
    pub name: String,
    pub comment: String,
    pub definition: String,
    #[serde(deserialize_with = "nullable")]
    pub kernel_opts: String,
}

/// Django refuses a form of more than 1,000 fields.
const NODES_PER_REQUEST: usize = 500;

/// How many nodes a change of membership named that MAAS knows.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct TagChange {
    pub added: i64,
    pub removed: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct TaggedNode {
    pub system_id: SystemId,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TagParams {
    pub name: Option<String>,
    pub comment: Option<String>,
    pub definition: Option<String>,
    pub kernel_opts: Option<String>,
}

impl TagParams {
    fn form(&self) -> Form {
        Form::new()
            .set("name", &self.name)
            .set("comment", &self.comment)
            .set("definition", &self.definition)
            .set("kernel_opts", &self.kernel_opts)
    }
}

const TAGS: &str = "tags";

fn item(name: &str) -> Path {
    Path::new(TAGS).join(name)
}

impl Listable for Tag {
    fn id_text(&self) -> String {
        self.name.clone()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![TAGS]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.tags().list().await
    }
}

impl Endpoint<'_, Tag> {
    pub async fn list(self) -> Result<Vec<Tag>> {
        self.client.read_list(Path::new(TAGS).get()).await
    }

    pub async fn find(self, name: &str) -> Result<Option<Tag>> {
        self.client.read_optional(item(name).get()).await
    }

    /// After a lost reply a tag counts as ours only if it has our comment, so a unique comment
    /// makes this safe to use as a lock.
    pub async fn create(self, params: &TagParams) -> Result<Tag> {
        let request = Path::new(TAGS).post(params.form());
        let write = Write::creating(label("tag", &params.name), request, Resend::Safe);
        let candidates = |client: Client| async move {
            let found =
                client.tags().find(params.name.as_deref().unwrap_or_default().trim()).await?;
            let comment = params.comment.as_deref().unwrap_or_default().trim();
            Ok(Vec::from_iter(found.filter(|tag| tag.comment.trim() == comment)))
        };
        self.client.create(write, |_| (), candidates).await
    }

    pub async fn update(self, name: &str, params: &TagParams) -> Result<Tag> {
        self.put_by_name(TAGS, name, &params.name, params.form()).await
    }

    /// After a lost reply, a tag of this name with other contents is somebody else's, and stays.
    pub async fn delete(self, name: &str) -> Result<()> {
        let held = &self.find(name).await?;
        if held.is_none() {
            return Ok(());
        }
        let is_there = |client: Client| async move { Ok(client.tags().find(name).await? == *held) };
        self.client.delete_reusable(item(name).delete(), is_there).await
    }

    /// The system ids of the machines, devices and controllers that have the tag. MAAS sends each in full.
    pub async fn node_ids(self, name: &str) -> Result<Vec<SystemId>> {
        let nodes: Vec<TaggedNode> = self.client.read_list(item(name).get().op("nodes")).await?;
        Ok(nodes.into_iter().map(|node| node.system_id).collect())
    }

    /// Tags and untags nodes by system id. MAAS skips unknown ids, and ignores status and locks.
    pub async fn update_nodes(
        self,
        _key: &WriteKey,
        name: &str,
        add: &[SystemId],
        remove: &[SystemId],
    ) -> Result<TagChange> {
        let changes = [("add", add), ("remove", remove)];
        let changes = changes.iter().flat_map(|(key, ids)| ids.iter().map(move |id| (*key, id)));
        let mut total = TagChange::default();
        for batch in Vec::from_iter(changes).chunks(NODES_PER_REQUEST) {
            let form = batch.iter().fold(Form::new(), |form, (key, id)| form.put(key, id));
            let request = item(name).post(form).op("update_nodes");
            let done: TagChange = self.client.write_idempotent(request).await?;
            total.added += done.added;
            total.removed += done.removed;
        }
        Ok(total)
    }
}
