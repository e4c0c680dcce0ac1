//! OAuth 1.0 with PLAINTEXT signatures, checked as MAAS checks it.

use std::collections::{HashMap, HashSet};

use std::time::{SystemTime, UNIX_EPOCH};

use percent_encoding::percent_decode_str;

use crate::model::{ApiKey, Token, User, World};
use crate::rules::{Error, Result};

const MAX_AGE_SECONDS: i64 = 300;

/// The keys that the sandbox starts with.
#[derive(Clone)]
pub struct Keys {
    pub admin: ApiKey,
    pub user: ApiKey,
    /// The nonces that have been used, each with the token that it was used with.
    used_nonces: HashSet<(String, String)>,
}

impl Keys {
    pub fn generate() -> Self {
        Self { admin: ApiKey::generate(), user: ApiKey::generate(), used_nonces: HashSet::new() }
    }

    /// The caller, or `None` for a request without a complete set of OAuth parameters.
    pub fn authenticate(
        &mut self,
        world: &World,
        header: Option<&str>,
        now: SystemTime,
    ) -> Result<Option<User>> {
        let fields = parse_header(header.unwrap_or_default());
        let names =
            ["consumer_key", "token", "signature_method", "signature", "timestamp", "nonce"];
        let [
            Some(consumer),
            Some(token),
            Some(method),
            Some(signature),
            Some(timestamp),
            Some(nonce),
        ] = names.map(|name| fields.get(name))
        else {
            return Ok(None);
        };
        let refuse =
            |reason: String| Err(Error::Authorization(format!("Authorization Error: '{reason}'")));
        let Some(Token { key, owner, .. }) = world.tokens.named(consumer) else {
            return Err(Error::Authorization("Authorization Error: Invalid API key.".into()));
        };
        if key.token != *token {
            return refuse(format!("Invalid access token: {token}"));
        }
        let now = now.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
        // MAAS refuses only an old timestamp, and accepts one in the future.
        if !timestamp.parse().is_ok_and(|given: i64| given >= now - MAX_AGE_SECONDS) {
            return refuse(format!(
                "Expired timestamp: given {timestamp} and now {now} has a greater difference than \
                 threshold {MAX_AGE_SECONDS}"
            ));
        }
        if !self.used_nonces.insert((token.clone(), nonce.clone())) {
            return refuse(format!("Nonce already used: {nonce}"));
        }
        if method != "PLAINTEXT" {
            return refuse(format!(
                "Signature method {method} not supported try one of the following: PLAINTEXT"
            ));
        }
        // MAAS's own message contains the secret. It is kept here so that tests can check that a
        // client does not print it.
        let expected = format!("&{}", key.secret);
        if *signature != expected {
            return refuse(format!(
                "Invalid signature. Expected signature base string: {expected}"
            ));
        }
        Ok(Some(*owner))
    }
}

/// The `oauth_*` parameters of an `Authorization` header, without that prefix.
fn parse_header(header: &str) -> HashMap<&str, String> {
    let fields = header.strip_prefix("OAuth ").unwrap_or_default().split(',').filter_map(|field| {
        let (name, value) = field.trim().strip_prefix("oauth_")?.split_once('=')?;
        Some((name, percent_decode_str(value.trim_matches('"')).decode_utf8_lossy().into()))
    });
    fields.collect()
}
