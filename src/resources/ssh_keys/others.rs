//! The keys of another user than the provider's. MAAS lets an administrator add them, and neither
//! list nor delete them. They go only with their user.

use plugin::Memo;

use super::SshKeys;
use super::held::{Held, find, text};
use crate::prelude::*;
use crate::shared::users;

/// The name in `user`, unless that is the provider's own user.
pub async fn name<'a>(cx: &Context, user: Option<&'a str>) -> Result<Option<&'a str>> {
    match user {
        Some(name) if !users::is_own(cx, name).await? => Ok(Some(name)),
        _ => Ok(None),
    }
}

/// The memo that says that the plan of this destroy was made here, so that the lack of a
/// [`users::departure`] means that the user stays.
pub fn planned_here(user: &str) -> Memo {
    Memo::about::<Maas>(&format!("destroy of SSH keys of {user}"))
}

pub fn no_source(user: &str) -> Diagnostic {
    let detail = format!(
        "MAAS imports keys only for the user of the API key. List those of {user} in `keys`, or use \
         a provider block with that user's API key."
    );
    Diagnostic::error("MAAS cannot import keys for another user", detail).at(SshKeys::KEYSOURCE)
}

fn cannot_delete(user: &str, ids: &[api::SshKeyId]) -> Diagnostic {
    let ids = Vec::from_iter(ids.iter().map(ToString::to_string)).join(", ");
    let detail = format!(
        "MAAS lets only {user} delete that user's SSH keys, so these would stay valid: {ids}. Have \
         {user} run `maas PROFILE sshkey delete ID` first, or delete or replace the user, which \
         takes all of the user's keys along."
    );
    Diagnostic::error("MAAS cannot delete another user's SSH keys", detail)
}

/// Says that keys without an id stay valid. Refusing would be for ever, since MAAS does not show
/// when the user has deleted them.
pub fn warn_of_unlisted(cx: &Context, user: &str, held: &Held, kept: &[String]) {
    let going = Vec::from_iter(held.unlisted.iter().filter(|key| !kept.contains(key)).cloned());
    if !going.is_empty() {
        let detail = format!(
            "MAAS lets only {user} list and delete that user's SSH keys. Unless {user} has deleted \
             them, these stay valid:\n\n{}",
            going.join("\n")
        );
        cx.warn(Diagnostic::warning("SSH keys of another user are not revoked", detail));
    }
}

/// Refuses to drop a key that the resource would have to delete.
pub fn require_no_removal(cx: &Context, user: &str, going: &[api::SshKeyId]) -> Result<()> {
    let owned = Vec::from_iter(going.iter().copied().filter(|id| cx.owns(&things::ssh_key(id))));
    if owned.is_empty() { Ok(()) } else { Err(cannot_delete(user, &owned).at(SshKeys::KEYS)) }
}

pub async fn plan(cx: &Context, plan: &mut Plan<SshKeys>) -> Result<()> {
    let configured = plan.config.get(SshKeys::USER);
    let is_known = plan.config.is_known(SshKeys::USER);
    let wanted = name(cx, configured.as_deref()).await?;
    if let Some(user) = wanted.filter(|_| plan.config.get(SshKeys::KEYSOURCE).is_some()) {
        return Err(no_source(user));
    }
    let keys = plan.config.get(SshKeys::KEYS);
    let keys = keys.map(|all| Vec::from_iter(all.iter().map(ToString::to_string)));
    let Some(stored) = plan.prior.as_ref().map(|prior| prior.user.clone()) else {
        if let Some(kept) = wanted.zip(keys) {
            cx.tell_predecessor(kept);
        }
        return Ok(());
    };
    let earlier = name(cx, stored.as_deref()).await?;
    // Unset is the provider's own user, and so is that user's name.
    if is_known && wanted == earlier {
        plan.spare(SshKeys::USER);
        plan.account_for(SshKeys::USER);
    } else if !plan.is_recorded(SshKeys::USER) {
        plan.replace(SshKeys::USER);
    }
    let Some((user, prior)) = earlier.zip(plan.prior.as_ref()) else { return Ok(()) };
    if plan.replaces() {
        planned_here(user).write(&true);
    } else if let Some(keys) = keys.filter(|_| plan.has(SshKeys::KEYS))
        && users::departure(user).read::<bool>().is_none()
    {
        let held = Held::read(cx, prior).await?;
        warn_of_unlisted(cx, user, &held, &keys);
        let going = held.rows.iter().filter(|row| !keys.contains(&text(row))).map(|row| row.id);
        require_no_removal(cx, user, &Vec::from_iter(going))?;
    }
    Ok(())
}

/// Lets the resource go if its keys are gone, are about to go with their user, or are its
/// successor's too.
pub async fn destroy(
    cx: &Context,
    prior: &SshKeys,
    user: &str,
    owned: Vec<api::SshKeyId>,
) -> Result<()> {
    let successor = cx.successor::<(String, Vec<String>)>().map(|(_, kept)| kept);
    let kept = successor.filter(|(same, _)| same == user).map(|(_, keys)| keys).unwrap_or_default();
    let mut left = Vec::new();
    for id in owned {
        if find(cx, id).await?.is_some_and(|row| !kept.contains(&text(&row))) {
            left.push(id);
        }
    }
    if users::departure(user).read::<bool>().is_some() {
        return Ok(());
    }
    if left.is_empty() {
        warn_of_unlisted(cx, user, &Held::read(cx, prior).await?, &kept);
        return Ok(());
    }
    let refusal = cannot_delete(user, &left);
    if planned_here(user).read::<bool>().is_some() {
        return Err(refusal.note("To leave them in MAAS, apply `keep_on_destroy = true`."));
    }
    // An error would keep the user, who is destroyed afterwards, from ever going.
    cx.warn(refusal.note("This does not matter if the same apply deletes the user."));
    Ok(())
}
