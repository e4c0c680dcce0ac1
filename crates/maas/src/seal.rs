//! Seals secrets that are to be kept in MAAS's files, which anyone with a file's key can read.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Client;

const PURPOSE: &[u8] = b"terraform-provider-maas recovery 1";
const SALT_BYTES: usize = 32;

/// A random salt and AES-256-GCM's output, in base64. This is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sealed(String);

impl Client {
    /// `None` only if the system has no random numbers to give.
    pub fn seal(&self, secret: &impl Serialize) -> Option<Sealed> {
        let (mut salt, mut bytes) = ([0; SALT_BYTES], serde_json::to_vec(secret).ok()?);
        aws_lc_rs::rand::fill(&mut salt).ok()?;
        self.key_for(&salt)?.seal_in_place_append_tag(nonce(), Aad::empty(), &mut bytes).ok()?;
        Some(Sealed(BASE64_STANDARD.encode([&salt[..], &bytes].concat())))
    }

    /// `None` if another API key sealed it, or it was changed since.
    pub fn unseal<T: DeserializeOwned>(&self, sealed: &Sealed) -> Option<T> {
        let mut bytes = BASE64_STANDARD.decode(&sealed.0).ok()?;
        let (salt, rest) = bytes.split_at_mut_checked(SALT_BYTES)?;
        let plain = self.key_for(salt)?.open_in_place(nonce(), Aad::empty(), rest).ok()?;
        serde_json::from_slice(plain).ok()
    }

    fn key_for(&self, salt: &[u8]) -> Option<LessSafeKey> {
        let key = &self.transport.key;
        let parts = [&key.consumer, &key.token, &key.secret].map(|part| part.expose_secret());
        let derived = Salt::new(HKDF_SHA256, salt).extract(parts.join(":").as_bytes());
        Some(LessSafeKey::new(UnboundKey::from(derived.expand(&[PURPOSE], &AES_256_GCM).ok()?)))
    }
}

/// Each salt gives a key that seals one secret only, so the nonce need not vary.
fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; NONCE_LEN])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn only_the_same_key_opens_an_unchanged_secret() {
        let client = |key: &str| Client::new(Config::new("http://127.0.0.1:1", key)).unwrap().0;
        let sealed = client("a:b:c").seal(&"pä&ss").unwrap();
        assert_ne!(client("a:b:c").seal(&"pä&ss").unwrap(), sealed);
        assert_eq!(client(" a:b:c\n").unseal::<String>(&sealed).unwrap(), "pä&ss");
        assert_eq!(client("a:b:d").unseal::<String>(&sealed), None);
        for length in (0..sealed.0.len()).step_by(4) {
            assert_eq!(client("a:b:c").unseal::<String>(&Sealed(sealed.0[..length].into())), None);
        }
    }
}
