//! What `maas_user` and `maas_ssh_keys` share.

use plugin::Memo;
use plugin::model::{Spelled, Spelling};

use crate::prelude::*;

pub type UserName = Spelled<Name>;

pub struct Name;

impl Spelling for Name {
    /// MAAS makes a user of any name, but can never address or delete one of these.
    fn canonical(text: &str) -> Result<String, String> {
        let is_unusable = matches!(text, "" | "." | "..")
            || text.trim() != text
            || text.contains(|c: char| c == '/' || c.is_control());
        if is_unusable {
            return Err(format!("{text:?} is not a user name, such as \"alice\"."));
        }
        Ok(text.to_owned())
    }
}

/// `None` only when MAAS says that there is no such user.
pub async fn find(cx: &Context, name: &str) -> Result<Option<api::Account>> {
    match cx.lists().all::<api::Account>().await?.iter().find(|it| it.username == name) {
        Some(listed) => Ok(Some(listed.clone())),
        None => Ok(cx.maas().accounts().find(name).await?),
    }
}

/// Whether the provider's API key is this user's.
pub async fn is_own(cx: &Context, name: &str) -> Result<bool> {
    Ok(cx.capabilities().username().await? == name)
}

/// The memo that says that the last plan deletes the user, and so all of the user's keys.
pub fn departure(name: &str) -> Memo {
    Memo::about::<Maas>(&format!("deletion of user {name}"))
}
