//! `account/prefs/sslkeys/`: the certificates of the API key's own user.

use super::prelude::*;
use crate::retry::Older;

database_ids! { SslKeyId: "an SSL key" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct SslKey {
    pub id: SslKeyId,
    /// A certificate in PEM form, as it was sent.
    pub key: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SslKeyParams {
    pub key: Option<String>,
}

fn keys() -> Path {
    Path::new("account").join("prefs").join("sslkeys")
}

impl SslKey {
    fn is(&self, certificate: &str) -> bool {
        self.key.split_whitespace().eq(certificate.split_whitespace())
    }
}

impl Listable for SslKey {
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

impl Named for SslKey {
    const NOUN: &'static str = "SSL key";

    fn name(&self) -> String {
        format!("SSL key {}", self.id)
    }

    fn is_called(&self, reference: &str) -> bool {
        is_id(self, reference) || self.is(reference)
    }
}

impl Editable for SslKey {
    type Address = SslKeyId;
    type Request = SslKeyParams;

    fn address(&self) -> SslKeyId {
        self.id
    }

    fn is_at(&self, id: &SslKeyId) -> bool {
        self.id == *id
    }

    fn fulfils(&self, params: &SslKeyParams) -> bool {
        params.key.as_deref().is_some_and(|key| self.is(key))
    }

    async fn find(client: &Client, id: &SslKeyId) -> Result<Option<Self>> {
        client.read_optional(keys().join(id).get()).await
    }

    async fn create(client: &Client, params: &SslKeyParams) -> Result<Self> {
        let request = keys().post(Form::new().set("key", &params.key));
        let write = Write::creating("the SSL key".to_owned(), request, Resend::Safe);
        let candidates = |client: Client| async move {
            let mut own = <Self as Listable>::list(&client).await?;
            own.retain(|it| it.fulfils(params));
            Ok(own)
        };
        client
            .create_numbered(
                write,
                (|it: &Self| it.id.into(), Older::BeforeFreeId(keys())),
                candidates,
            )
            .await
    }

    /// A key has nothing that can change.
    async fn update(client: &Client, id: &SslKeyId, _: &SslKeyParams) -> Result<Option<Self>> {
        Self::find(client, id).await
    }

    async fn delete(client: &Client, id: &SslKeyId) -> Result<()> {
        client.delete(keys().join(id).delete()).await
    }
}
