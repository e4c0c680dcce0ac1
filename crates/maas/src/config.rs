//! Connection settings, and the parsing of the URL and the key.

use std::path::PathBuf;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{Error, Result, Setting};

/// How to reach one MAAS. Start from [`Config::new`].
#[derive(Clone)]
pub struct Config {
    /// With or without `/MAAS`, `/api/2.0` and a trailing slash.
    pub url: String,
    pub api_version: String,
    /// `consumer:token:secret`.
    pub key: SecretString,
    /// A PEM file whose certificates are trusted instead of the system's.
    pub ca_cert_path: Option<PathBuf>,
    pub insecure_skip_verify: bool,
    pub max_concurrent_requests: usize,
    /// How long to watch for the effect of a write that got no clear reply and may commit late.
    pub settle_time: Duration,
    /// Largest reply, after decompression. A list of 10,000 machines is about 250 MB.
    pub max_reply_bytes: usize,
}

impl Config {
    /// The default settings for this URL and key.
    pub fn new(url: impl Into<String>, key: impl Into<SecretString>) -> Self {
        Self {
            url: url.into(),
            api_version: "2.0".into(),
            key: key.into(),
            ca_cert_path: None,
            insecure_skip_verify: false,
            max_concurrent_requests: 8,
            settle_time: Duration::from_secs(10),
            max_reply_bytes: 1 << 30,
        }
    }

    /// The URL that endpoint paths are appended to.
    pub(super) fn api_url(&self) -> Result<Url> {
        let version = self.api_version.trim();
        if !is_version(version) {
            return Err(Error::config(Setting::ApiVersion, "the API version must look like 2.0"));
        }
        let api = format!("{}/api/{version}/", normalize_url(&self.url)?);
        Url::parse(&api).map_err(|error| bad_url(&error.to_string()))
    }
}

impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The URL as typed may hold a password.
        f.debug_struct("Config")
            .field("url", &normalize_url(&self.url).ok())
            .finish_non_exhaustive()
    }
}

fn is_version(text: &str) -> bool {
    let number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once('.').is_some_and(|(major, minor)| number(major) && number(minor))
}

// Never quotes the text: it may hold a password, or be the key in the wrong argument.
fn bad_url(problem: &str) -> Error {
    let reason =
        format!("the MAAS URL is not valid ({problem}); write it as http://HOST:5240/MAAS");
    Error::config(Setting::Url, reason)
}

/// Gives the one spelling of a MAAS URL: it ends in `/MAAS` and has no credentials.
pub fn normalize_url(text: &str) -> Result<String> {
    let text = text.trim();
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Err(bad_url("it must start with http:// or https://"));
    }
    let url = Url::parse(text).map_err(|error| bad_url(&error.to_string()))?;
    let mut prefix: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    if let Some(root) = prefix.iter().rposition(|part| part.eq_ignore_ascii_case("MAAS")) {
        prefix.truncate(root);
    } else if matches!(prefix.as_slice(), [.., "api", version] if is_version(version)) {
        prefix.truncate(prefix.len() - 2);
    }
    prefix.push("MAAS");
    Ok(format!("{}/{}", url.origin().ascii_serialization(), prefix.join("/")))
}

/// The three parts of an API key.
pub(super) struct ApiKey {
    pub consumer: SecretString,
    pub token: SecretString,
    pub secret: SecretString,
}

impl ApiKey {
    pub fn parse(key: &SecretString) -> Result<Self> {
        let parts: Vec<&str> = key.expose_secret().split(':').map(str::trim).collect();
        let usable = |part: &&str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_graphic());
        match parts.as_slice() {
            [consumer, token, secret] if parts.iter().all(usable) => Ok(Self {
                consumer: (*consumer).into(),
                token: (*token).into(),
                secret: (*secret).into(),
            }),
            _ => Err(Error::config(
                Setting::Key,
                "the API key must be three parts joined by colons (consumer:token:secret), \
                 as printed by `maas apikey --username USER`",
            )),
        }
    }
}
