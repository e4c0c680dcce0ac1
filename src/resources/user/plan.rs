//! When a user may be replaced or deleted, and what the plan says of it.

use std::collections::BTreeSet;

use super::{User, missing_password, require_free_email, require_other};
use crate::prelude::*;
use crate::shared::{replacing, users};

/// The name, in the private state, of the values that somebody has changed in MAAS.
const OVERWRITTEN: &str = "overwritten";

fn email(address: &str) -> String {
    format!("email = {address:?}")
}

fn is_admin(flag: bool) -> String {
    format!("is_admin = {flag}")
}

/// A refresh overwrites the state, after which the plan could not tell drift from a new value.
pub fn note_drift(cx: &Context, prior: &User, now: &api::Account) {
    let mut overwritten: BTreeSet<String> = cx.recall(OVERWRITTEN).unwrap_or_default();
    overwritten.extend([email(&prior.email), is_admin(prior.is_admin)]);
    overwritten.retain(|it| *it != email(&now.email) && *it != is_admin(now.is_superuser));
    cx.remember(OVERWRITTEN, Some(overwritten).filter(|all| !all.is_empty()));
}

pub async fn adjust(cx: &Context, plan: &mut Plan<User>) -> Result<()> {
    allow_move_to_write_only(plan);
    let plan = &*plan;
    if plan.prior.is_some() && !plan.replaces() {
        return Ok(());
    }
    if let Some(prior) = plan.prior.as_ref().filter(|_| !plan.keeps_on_destroy()) {
        return replacement(cx, plan, prior).await;
    }
    if !plan.config.is_set(User::PASSWORD) && !plan.config.is_set(User::PASSWORD_WO) {
        return Err(missing_password());
    }
    // The old half of a tainted or a `-replace`d user gets no plan of its own.
    if let Some(name) = plan.config.get(User::NAME).filter(|_| !plan.keeps_on_destroy()) {
        if plan.is_successor() || !cx.settings().adopt_existing {
            require_other(cx, &name).await?;
        }
        users::departure(&name).write(&true);
        let email = plan.config.get(User::EMAIL).map(|it| it.to_string());
        cx.tell_predecessor((name.to_string(), email));
        if users::find(cx, &name).await?.is_some()
            && cx.tainted().await.contains(&things::user(&name))
        {
            warn_of_keys(cx, &name);
        }
    }
    Ok(())
}

/// The old user goes first, so whatever would stop the new one must stop that.
pub async fn require_room_for(
    cx: &Context,
    prior: &User,
    (name, email): (Option<&str>, Option<&str>),
) -> Result<()> {
    if let Some(name) = name.filter(|it| *it != &*prior.name && !cx.settings().adopt_existing)
        && users::find(cx, name).await?.is_some()
    {
        let detail = format!("MAAS has a user {name}. User {} was left alone.", prior.name);
        return Err(Diagnostic::error("The user name is taken", detail).at(User::NAME));
    }
    match email {
        Some(address) => require_free_email(cx, address, Some(&*prior.name)).await,
        None => Ok(()),
    }
}

/// A password that only moves to `password_wo` is no change, but another one is.
pub fn allow_move_to_write_only(plan: &mut Plan<User>) {
    let Some(stored) = plan.prior.as_ref().and_then(|prior| prior.password.clone()) else { return };
    if plan.config.is_set(User::PASSWORD) || !plan.config.is_set(User::PASSWORD_WO) {
        return;
    }
    plan.spare(User::PASSWORD_WO_VERSION);
    plan.account_for(User::PASSWORD_WO_VERSION);
    if plan.config.get(User::PASSWORD_WO).is_some_and(|new| new.expose() != stored.expose()) {
        plan.replace(User::PASSWORD);
    }
}

async fn replacement(cx: &Context, plan: &Plan<User>, prior: &User) -> Result<()> {
    if !plan.has(User::NAME) {
        refuse_drift(cx, plan, prior)?;
    }
    deletion(cx, prior).await?;
    let (name, email) = (plan.config.get(User::NAME), plan.config.get(User::EMAIL));
    require_room_for(cx, prior, (name.as_deref(), email.as_deref())).await?;
    if !plan.has(User::NAME) {
        replacing::renewal(&things::user(&prior.name)).write(&true);
    }
    warn_of_keys(cx, &prior.name);
    Ok(())
}

fn warn_of_keys(cx: &Context, name: &str) {
    let detail = format!(
        "MAAS's API cannot change a user, so the apply deletes {name}, with all of that user's SSH \
         keys, SSL keys, API keys and stored files. To keep them, make the change in MAAS's web \
         interface."
    );
    cx.warn(Diagnostic::warning(format!("User {name} loses all keys"), detail));
}

/// Refuses a replacement that no change of the configuration has asked for.
fn refuse_drift(cx: &Context, plan: &Plan<User>, prior: &User) -> Result<()> {
    let overwritten: BTreeSet<String> = cx.recall(OVERWRITTEN).unwrap_or_default();
    let refuse = |wanted: Option<String>, held: String| {
        let is_unasked = |it: &String| plan.is_importing() || overwritten.contains(it);
        let Some(wanted) = wanted.filter(|it| *it != held && is_unasked(it)) else { return Ok(()) };
        let detail = format!(
            "User {} has {held} in MAAS, and {wanted} here. MAAS's API cannot change a user, and a \
             new one would lack this one's keys. Make the two agree, here or in MAAS's web \
             interface. To replace the user all the same, run `terraform taint` on it.",
            prior.name
        );
        Err(Diagnostic::error("The user differs in MAAS", detail))
    };
    refuse(plan.config.get(User::EMAIL).map(|it| email(&it)), email(&prior.email))
        .at(User::EMAIL)?;
    refuse(plan.config.get(User::IS_ADMIN).map(is_admin), is_admin(prior.is_admin))
        .at(User::IS_ADMIN)
}

pub async fn deletion(cx: &Context, prior: &User) -> Result<()> {
    let name = &*prior.name;
    require_other(cx, name).await?;
    users::departure(name).write(&true);
    if let Some(heir) = prior.heir()
        && users::find(cx, name).await?.is_some()
    {
        let owned = cx.usage().of_user(name).await?.list();
        if !owned.is_empty() {
            let detail = format!("The apply deletes user {name}, and hands {owned} to {heir}.");
            let detail = match users::find(cx, heir).await? {
                Some(_) => detail,
                None => {
                    format!("{detail} MAAS has no such user, so it fails unless one is made first.")
                }
            };
            let warning = Diagnostic::warning("Machines pass to another user", detail);
            cx.warn(warning.at(User::TRANSFER_TO_USER));
        }
    }
    Ok(())
}
