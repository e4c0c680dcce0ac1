use plugin::Ephemeral;

use crate::prelude::*;

/// An API key of the provider's own user that lasts for one plan or one apply, and reaches neither
/// the plan file nor the state.
///
/// It has all of that user's rights. It is revoked when Terraform is done with it, also after an
/// error or Ctrl-C. MAAS's keys never expire, so if the provider itself is killed, delete the key in
/// MAAS. Even a plan makes one.
#[derive(Model)]
#[tf(name = "api_key", subcategory = "Users and keys", reads = api::Token)]
pub struct ApiKey {
    /// The name that MAAS shows for it meanwhile. Otherwise that starts with `terraform-ephemeral`.
    name: Option<String>,
    /// A digest that names the key, and gives no part of it away.
    #[tf(from = it.id())]
    id: Computed<String>,
    /// The key, as the provider's `api_key` and `maas login` take it.
    #[tf(from = it.expose())]
    key: Computed<Secret>,
}

impl Ephemeral<Maas> for ApiKey {
    async fn open(cx: &Context, config: &Self) -> Result<api::Token> {
        let tokens = cx.maas().tokens();
        let token = tokens.create("terraform-ephemeral").await?;
        Self::checkpoint(cx, &token);
        if let Some(name) = &config.name {
            tokens.rename(&token, name).await.at(Self::NAME)?;
        }
        Ok(token)
    }

    fn handle(token: &api::Token) -> String {
        token.id()
    }

    async fn close(cx: &Context, id: &str) -> Result<()> {
        // A run that has lost its lease may write nothing else, but must still take its key back.
        cx.maas().ungated().tokens().revoke(id).await.map_err(|error| {
            Diagnostic::from(error)
                .note("The ephemeral API key may still be valid. Delete it in MAAS.")
        })
    }
}
