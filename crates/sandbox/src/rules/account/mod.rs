//! Users, their API tokens, and their SSH and SSL keys.

pub mod groups;
pub mod ssh_keys;
pub mod ssl_keys;
pub mod tokens;
pub mod users;

use serde_json::{Value, json};

use super::prelude::*;

/// Keys are stored as sent, white space included.
fn sent_key<'a>(call: &Call<'a>) -> Result<&'a str> {
    call.form.raw("key").filter(|key| !key.is_empty()).ok_or_else(|| Error::field("key", REQUIRED))
}

/// The reply to a new key has fewer fields than a read.
fn new_key(id: Id, key: &str) -> Created<Value> {
    Created(json!({"id": id, "key": key}))
}

fn require_own_key(call: &Call, owner: User) -> Result<()> {
    if owner == call.user {
        Ok(())
    } else {
        Err(Error::forbidden("Can't delete a key you don't own."))
    }
}

const DUPLICATE_KEY: &str = "This key has already been added for this user.";
