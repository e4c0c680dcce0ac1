//! `account/`: the API keys of the key's own user. They have no id, and may share a name.

use aws_lc_rs::digest::{SHA256, digest};
use secrecy::{ExposeSecret, SecretString};
use serde::de::IgnoredAny;

use super::prelude::*;
use crate::Error;
use crate::decode::secret;

#[derive(Clone, Debug, Deserialize)]
pub struct Token {
    pub name: String,
    /// `consumer:token:secret`.
    #[serde(deserialize_with = "secret")]
    token: SecretString,
}

/// The reply to a create, which has the key in parts.
#[derive(Deserialize)]
struct Parts {
    consumer_key: String,
    token_key: String,
    token_secret: String,
}

impl Token {
    pub fn expose(&self) -> &str {
        self.token.expose_secret()
    }

    /// Names the key without giving any part of it away. This is a stored format.
    pub fn id(&self) -> String {
        id_of(self.middle())
    }

    fn middle(&self) -> &str {
        middle_of(self.expose())
    }
}

/// The part of a key by which MAAS addresses it.
fn middle_of(key: &str) -> &str {
    key.split(':').nth(1).unwrap_or_default()
}

fn id_of(middle: &str) -> String {
    let hash = digest(&SHA256, middle.as_bytes());
    hash.as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

fn account() -> Path {
    Path::new("account")
}

impl Listable for Token {
    fn id_text(&self) -> String {
        self.id()
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["account"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.read_list(account().get().op("list_authorisation_tokens")).await
    }
}

impl Named for Token {
    const NOUN: &'static str = "API key";

    fn name(&self) -> String {
        self.name.clone()
    }

    fn is_called(&self, reference: &str) -> bool {
        self.name == reference || self.id() == reference
    }
}

impl Endpoint<'_, Token> {
    /// The id of the key that this connection signs with.
    pub fn id_in_use(self) -> String {
        id_of(self.client.transport.key.token.expose_secret())
    }

    /// MAAS lists all of the user's keys at once, so `None` means that this user has no such key.
    pub async fn find(self, id: &str) -> Result<Option<Token>> {
        Ok(<Token as Listable>::list(self.client).await?.into_iter().find(|it| it.id() == id))
    }

    /// Makes a key whose name is `prefix` and a random word. After a lost reply, only such a name
    /// tells it from one that another run has made meanwhile.
    pub async fn create(self, prefix: &str) -> Result<Token> {
        let name = &format!("{prefix}-{:08x}", fastrand::u32(..));
        let request =
            account().post(Form::new().put("name", name)).op("create_authorisation_token");
        let effect = |client: Client| async move {
            let own = <Token as Listable>::list(&client).await?;
            Ok(own.into_iter().find(|it| it.name == *name).and_then(|it| {
                let mut parts = it.expose().split(':').map(str::to_owned);
                let (consumer_key, token_key) = (parts.next()?, parts.next()?);
                Some(Parts { consumer_key, token_key, token_secret: parts.next()? })
            }))
        };
        let write = Write::creating(format!("API key {name}"), request, Resend::Never);
        let Parts { consumer_key, token_key, token_secret } =
            self.client.write(write, effect).await?;
        let token = format!("{consumer_key}:{token_key}:{token_secret}").into();
        Ok(Token { name: name.clone(), token })
    }

    /// Gives the key as it then is. MAAS stores the name as it is given, and shows keys only all at once.
    pub async fn rename(self, token: &Token, name: &str) -> Result<Token> {
        let form = Form::new().put("token", token.middle()).hide(token.middle()).put("name", name);
        let request = account().post(form).op("update_token_name");
        self.client.write_idempotent::<IgnoredAny>(request).await?;
        Ok(Token { name: name.to_owned(), ..token.clone() })
    }

    /// Like [`revoke_key`](Self::revoke_key), for a caller that has kept only the id.
    pub async fn revoke(self, id: &str) -> Result<()> {
        let Some(token) = self.find(id).await? else { return Ok(()) };
        self.revoke_key(&token.token).await
    }

    /// A key that is gone already counts as revoked. The key in use is refused, which MAAS allows.
    pub async fn revoke_key(self, key: &SecretString) -> Result<()> {
        let middle = middle_of(key.expose_secret());
        if id_of(middle) == self.id_in_use() {
            return Err(Error::invalid(None, "this is the API key in use"));
        }
        let form = Form::new().put("token_key", middle).hide(middle);
        self.client.delete(account().post(form).op("delete_authorisation_token")).await
    }
}
