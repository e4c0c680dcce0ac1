mod plan;

use plugin::model::{Spelled, Spelling};

use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::replacing;
use crate::shared::users::{self, UserName};

/// A user of MAAS.
///
/// MAAS's API cannot change a user, so a new `email`, `is_admin` or password replaces it. That
/// deletes the user's SSH keys, SSL keys, API keys and stored files, and the plan warns of it. A
/// change that somebody made in MAAS never causes a replacement: the plan fails until the two agree.
/// A new name or address that another user has keeps the old user, if the plan knows it.
///
/// Destroy is refused while the user has machines, devices, addresses or ranges, unless
/// `transfer_to_user` names who gets them. A plan that would delete the user of the provider's own
/// API key fails. A list leaves out that user, and those that are part of MAAS.
#[derive(Resource)]
#[tf(name = "user", subcategory = "Users and keys", reads = api::Account)]
pub struct User {
    /// The user's name. Unlike `name`, it is unknown while the user is replaced, so what refers to it
    /// is made again.
    #[tf(identity, from = it.username)]
    id: Computed<String>,
    /// The name to sign in with.
    #[tf(replace, key, from = it.username)]
    name: UserName,
    /// An address that no other user has.
    #[tf(replace)]
    email: Spelled<Email>,
    /// Whether the user is an administrator.
    #[tf(replace, default = false, from = it.is_superuser)]
    is_admin: bool,
    /// The first password. It is stored in the state, unlike `password_wo`. A create needs one of
    /// the two.
    #[tf(replace, unrevealed, conflicts(password_wo))]
    password: Option<Secret>,
    /// The first password, kept out of the plan and the state. A new one takes effect only with a
    /// new `password_wo_version`. Moving the same password here from `password` replaces nothing.
    #[tf(write_only)]
    password_wo: Option<Secret>,
    /// Change it to give the user a new `password_wo`.
    #[tf(replace, unrevealed)]
    password_wo_version: Option<i64>,
    /// Who gets the user's machines, devices, addresses and ranges on destroy. The machines keep
    /// running. Apply this before the destroy.
    #[tf(local, on_destroy)]
    transfer_to_user: Option<String>,
}

/// The users that MAAS itself works as.
const BUILT_IN: [&str; 2] = ["MAAS", "maas-init-node"];

pub struct Email;

impl Spelling for Email {
    /// MAAS lower-cases the domain.
    fn canonical(text: &str) -> Result<String, String> {
        match text.trim().rsplit_once('@') {
            Some((local, domain)) if !local.is_empty() && !domain.is_empty() => {
                Ok(format!("{local}@{}", domain.to_lowercase()))
            }
            _ => Err(format!("{text:?} is not an email address.")),
        }
    }
}

impl User {
    fn heir(&self) -> Option<&str> {
        self.transfer_to_user.as_deref().filter(|name| !name.is_empty())
    }
}

fn missing_password() -> Diagnostic {
    let detail = "A new user needs `password_wo` or `password`.";
    Diagnostic::error("Missing password", detail).at(User::PASSWORD_WO)
}

/// Refuses to delete the user that the provider works as.
async fn require_other(cx: &Context, name: &str) -> Result<()> {
    if !users::is_own(cx, name).await? {
        return Ok(());
    }
    let detail = format!(
        "The provider's API key belongs to {name}, so this run cannot create, replace or delete \
         that user. Use another administrator's key, import the user, or forget it with a `removed` \
         block or `keep_on_destroy`."
    );
    Err(Diagnostic::error("This is the provider's own user", detail).at(User::NAME))
}

/// MAAS answers a taken address as if it were busy, after a long wait. The user `except` may have it.
async fn require_free_email(cx: &Context, email: &str, except: Option<&str>) -> Result<()> {
    let all = cx.lists().fresh().all::<api::Account>().await?;
    let Some(other) = all.iter().find(|it| it.email == email && Some(&*it.username) != except)
    else {
        return Ok(());
    };
    let detail = format!("User {} has the address {email}, and no two can.", other.username);
    Err(Diagnostic::error("The email address is taken", detail).at(User::EMAIL))
}

impl Lifecycle<Maas> for User {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let (name, heir) = (config.get(Self::NAME), config.get(Self::TRANSFER_TO_USER));
        if name.zip(heir).is_some_and(|(name, heir)| *name == *heir) {
            let detail = "Name another user than the one that is deleted.";
            let error = Diagnostic::error("Invalid transfer_to_user", detail);
            return Err(error.at(Self::TRANSFER_TO_USER));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::allow_move_to_write_only(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        plan::deletion(cx, prior).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Account>>> {
        let found = cx.maas().accounts().find(&want.name).await?;
        if found.is_some() {
            replacing::require_not_renewed(cx, &things::user(&want.name))?;
        }
        Ok(found.map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Account> {
        let password = want.password.as_ref().or(want.password_wo.as_ref());
        let new = api::NewAccount {
            username: &want.name,
            email: &want.email,
            is_superuser: want.is_admin,
            password: password.ok_or_else(missing_password)?.expose(),
        };
        // MAAS refuses a taken address by itself, so a list is needed only to say why, and sooner.
        if cx.lists().all::<api::Account>().await?.iter().any(|it| it.email == *want.email) {
            require_free_email(cx, &want.email, None).await?;
        }
        users::departure(&want.name).discard();
        let created = cx.maas().accounts().create(&new).await;
        if matches!(created, Err(api::Error::Busy { .. })) {
            require_free_email(cx, &want.email, None).await?;
        }
        Ok(created?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Account>> {
        // Each plan decides anew.
        users::departure(&prior.name).discard();
        replacing::renewal(&things::user(&prior.name)).discard();
        Ok(users::find(cx, &prior.name).await?.inspect(|now| plan::note_drift(cx, prior, now)))
    }

    /// Only the form in which the password is given can change in place.
    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Account> {
        still_there(users::find(cx, &change.prior.name).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let (name, accounts) = (&*prior.name, cx.maas().accounts());
        require_other(cx, name).await?;
        if let Some((_, (next, email))) = cx.successor::<(String, Option<String>)>() {
            plan::require_room_for(cx, prior, (Some(&next), email.as_deref())).await?;
        }
        // Only MAAS's refusal tells of addresses and ranges, so the delete is part of the guard.
        cx.once_free(|| async {
            if accounts.find(name).await?.is_none() {
                return Ok(());
            }
            let heir = match prior.heir() {
                Some(heir) => accounts.find(heir).await?.map(|it| it.username),
                None => None,
            };
            let advice = match prior.heir().filter(|_| heir.is_none()) {
                Some(gone) => format!("`transfer_to_user` is {gone}, and MAAS has no such user."),
                None => "To hand them to another user, apply `transfer_to_user` first.".to_owned(),
            };
            if heir.is_none() {
                let owned = cx.usage().of_user(name).await?;
                owned.require_none().map_err(|error| Diagnostic::from(error).note(&advice))?;
            }
            accounts.delete(name, heir.as_deref()).await.map_err(|error| match error {
                api::Error::Invalid { .. } => Diagnostic::from(error).note(&advice),
                other => other.into(),
            })
        })
        .await?;
        // The memo must not speak for a later user of the same name.
        users::departure(name).discard();
        replacing::renewal(&things::user(name)).discard();
        Ok(())
    }

    fn is_permanent(&self) -> bool {
        BUILT_IN.contains(&&*self.name)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Account> {
        users::find(cx, id).await?.ok_or_else(|| nothing_to_import("user", id))
    }
}

impl Listed<Maas> for User {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Account)>> {
        let own = cx.capabilities().username().await?;
        let all = cx.lists().all::<api::Account>().await?;
        let others =
            all.iter().filter(|it| it.username != own && !BUILT_IN.contains(&it.username.as_str()));
        Ok(others.map(|it| (it.username.clone(), it.clone())).collect())
    }
}
