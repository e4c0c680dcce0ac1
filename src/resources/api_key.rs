use crate::prelude::*;

/// An API key of the provider's own user, with all of that user's rights. MAAS makes none for
/// another user.
///
/// The key is stored in the state. For one that is needed only during a run, use the
/// [ephemeral resource](../ephemeral-resources/api_key.md).
///
/// Names need not be unique, so a create always makes a new key, even with `adopt_existing`, and a
/// replacement with `create_before_destroy` rotates it. A plan that would revoke the key in use fails.
#[derive(Resource)]
#[tf(name = "api_key", subcategory = "Users and keys", resumable, reads = Owned)]
pub struct ApiKey {
    /// A digest that names the key, and gives no part of it away.
    #[tf(identity, from = it.token.id())]
    id: Computed<String>,
    /// The name that MAAS shows for it.
    #[tf(update, from = it.token.name)]
    name: String,
    /// The key, as the provider's `api_key` and `maas login` take it.
    #[tf(from = it.token.expose())]
    key: Computed<Secret>,
    /// The user that it belongs to.
    user: Computed<String>,
}

pub struct Owned {
    token: api::Token,
    user: String,
}

async fn owned(cx: &Context, token: api::Token) -> Result<Owned> {
    Ok(Owned { token, user: cx.capabilities().username().await?.to_owned() })
}

async fn rename(cx: &Context, token: &api::Token, name: &str) -> Result<Owned> {
    owned(cx, cx.maas().tokens().rename(token, name).await.at(ApiKey::NAME)?).await
}

fn in_use() -> Diagnostic {
    let detail = "The provider signs its requests with this very key, so it cannot revoke it. Use \
                  another key, or forget this one with a `removed` block or `keep_on_destroy`.";
    Diagnostic::error("The API key is in use", detail)
}

impl ApiKey {
    /// MAAS hides a key from every other user, who would take it for revoked.
    async fn require_same_user(&self, cx: &Context) -> Result<()> {
        let (owner, own) = (self.user.get()?, cx.capabilities().username().await?);
        // A key goes with its user.
        if owner == own || cx.maas().accounts().find(&owner).await?.is_none() {
            return Ok(());
        }
        let detail = format!(
            "API key {:?} belongs to {owner}, and MAAS does not show it to {own}. Give the provider \
             a key of {owner}, or remove the resource with `terraform state rm`.",
            self.name
        );
        Err(Diagnostic::error("The API key is another user's", detail))
    }

    async fn token(&self, cx: &Context) -> Result<Option<api::Token>> {
        self.require_same_user(cx).await?;
        Ok(cx.maas().tokens().find(&self.id.get()?).await?)
    }
}

impl Lifecycle<Maas> for ApiKey {
    fn validate(config: &Draft<Self>) -> Result<()> {
        match config.get(Self::NAME).map(|name| name.chars().count()) {
            Some(0 | 256..) => {
                let error = Diagnostic::error("Invalid name", "Expected 1 to 255 characters.");
                Err(error.at(Self::NAME))
            }
            _ => Ok(()),
        }
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = format!("api_key {}", cx.maas().tokens().id_in_use());
        if cx.replaced_object() == Some(own) && !plan.keeps_on_destroy() {
            return Err(in_use());
        }
        Ok(())
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        if prior.id.get()? == cx.maas().tokens().id_in_use() { Err(in_use()) } else { Ok(()) }
    }

    async fn create(cx: &Context, want: &Self) -> Result<Owned> {
        // Asked first, so that nothing can fail between the write and the checkpoint.
        let user = cx.capabilities().username().await?.to_owned();
        let made = Owned { token: cx.maas().tokens().create("terraform-new").await?, user };
        Self::checkpoint(cx, &made);
        rename(cx, &made.token, &want.name).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Owned>> {
        let id = prior.id.get()?;
        match cx.lists().refresh(|it: &api::Token| it.id() == *id, prior.token(cx)).await? {
            Some(token) => Ok(Some(owned(cx, token).await?)),
            None => Ok(None),
        }
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Owned> {
        rename(cx, &still_there(change.prior.token(cx).await?)?, &change.want.name).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Self::plan_delete(cx, prior).await?;
        prior.require_same_user(cx).await?;
        Ok(cx.maas().tokens().revoke_key(&prior.key.get()?).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<Owned> {
        // The error for an unknown name would quote it.
        if id.split(':').count() == 3 && !id.contains(' ') {
            let detail = "Give the key's name, and not the key itself.";
            return Err(Diagnostic::error("Invalid import id", detail));
        }
        owned(cx, to::get_among_few(cx, id).await?).await
    }
}
