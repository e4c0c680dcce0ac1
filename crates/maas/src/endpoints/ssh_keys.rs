//! `account/prefs/sshkeys/`. A key cannot be changed, and no reply says whose it is.

use super::prelude::*;
use crate::Error;
use crate::retry::Older;

database_ids! { SshKeyId: "an SSH key" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct SshKey {
    pub id: SshKeyId,
    pub key: String,
    /// Such as `gh:alice`. Empty if it was not imported, and missing in the reply to a create.
    #[serde(default, deserialize_with = "nullable")]
    pub keysource: String,
}

fn keys() -> Path {
    Path::new("account").join("prefs").join("sshkeys")
}

/// The list has the keys of the API key's own user.
impl Listable for SshKey {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["account"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.read_list(keys().get()).await
    }
}

impl Endpoint<'_, SshKey> {
    /// Finds any user's key. `None` only when MAAS says that there is none.
    pub async fn find(self, id: SshKeyId) -> Result<Option<SshKey>> {
        self.client.read_optional(keys().join(id).get()).await
    }

    /// Adds a key for the API key's own user. `None` if that user has it already.
    pub async fn add(self, key: &str) -> Result<Option<SshKey>> {
        let request = keys().post(Form::new().put("key", key));
        let write = Write::creating("the SSH key".to_owned(), request, Resend::Safe);
        let candidates = |client: Client| async move {
            let mut own = <SshKey as Listable>::list(&client).await?;
            own.retain(|it| it.key == key && it.keysource.is_empty());
            Ok(own)
        };
        unless_present(
            self.client
                .create_numbered(
                    write,
                    (|it: &SshKey| it.id.into(), Older::BeforeFreeId(keys())),
                    candidates,
                )
                .await,
        )
    }

    /// Adds a key for another user. `None` if that user has it already, which includes a request
    /// whose reply was lost. MAAS has no way to learn the id of such a key.
    pub async fn add_for(self, user: &str, key: &str) -> Result<Option<SshKey>> {
        let form = Form::new().put("key", key).put("user", user);
        unless_present(self.client.write_idempotent(keys().post(form)).await)
    }

    /// Adds the keys that the source publishes. Gives all that the user has from it.
    pub async fn import(self, source: &str) -> Result<Vec<SshKey>> {
        let request = keys().post(Form::new().put("keysource", source)).op("import");
        self.client.write_idempotent(request).await
    }

    /// MAAS lets only the key's owner do this. A key that is gone already counts as deleted.
    pub async fn delete(self, id: SshKeyId) -> Result<()> {
        self.client.delete(keys().join(id).delete()).await
    }
}

fn unless_present(added: Result<SshKey>) -> Result<Option<SshKey>> {
    let is_present =
        |error: &Error| error.problems().iter().any(|it| it.message.contains("already been added"));
    match added {
        Err(error) if is_present(&error) => Ok(None),
        other => other.map(Some),
    }
}
