//! Public keys, and the accounts that publish them.

use base64::prelude::{BASE64_STANDARD, Engine};
use plugin::model::{Spelled, Spelling};

pub type PublicKey = Spelled<OpenSsh>;
pub type KeySource = Spelled<Account>;

/// One line of an `authorized_keys` file, without options. White space means nothing.
pub struct OpenSsh;

impl Spelling for OpenSsh {
    /// The reason does not quote the text, which may be the private key by mistake.
    fn canonical(text: &str) -> Result<String, String> {
        let words = Vec::from_iter(text.split_whitespace());
        // The data starts with a length of four bytes, and then the type again.
        let is_key = matches!(words.as_slice(), [kind, data, ..] if BASE64_STANDARD
            .decode(data)
            .is_ok_and(|data| data.get(4..).is_some_and(|it| it.starts_with(kind.as_bytes()))));
        if !is_key || text.trim().contains('\n') {
            return Err("Each item must be one public key, as a line such as \
                        \"ssh-ed25519 AAAA... alice@laptop\"."
                .to_owned());
        }
        Ok(words.join(" "))
    }
}

/// An account on Launchpad or GitHub. MAAS takes a bare name for Launchpad's.
pub struct Account;

impl Spelling for Account {
    fn canonical(text: &str) -> Result<String, String> {
        let (site, name) = text.trim().split_once(':').unwrap_or(("lp", text.trim()));
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
        if !["lp", "gh"].contains(&site) || name.is_empty() || !is_name {
            return Err(format!("Expected \"lp:NAME\" or \"gh:NAME\", not {text:?}."));
        }
        Ok(format!("{site}:{name}"))
    }
}
