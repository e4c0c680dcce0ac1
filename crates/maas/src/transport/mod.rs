//! One attempt at one request: sign it, send it, and say what became of it.

mod classify;
mod clock;
mod redact;
mod request;
mod slots;
mod tls;
mod writes;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, DATE, HeaderValue, LOCATION, RETRY_AFTER,
};
use reqwest::{Method, Response};
use secrecy::ExposeSecret;

use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::Url;

use self::classify::Refusal;
use self::clock::Clock;
pub use self::redact::redact;
pub use self::request::{Form, Kind, Path, Request};
pub use self::slots::Slot;
use self::slots::Slots;
use self::writes::WriteLog;
pub use self::writes::Written;
use super::config::ApiKey;
use super::decode::{Payload, Unreadable};
use super::{Config, Error, Gate, Result, Setting, normalize_url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server that has never answered may be silent before it is probed, and then again.
const FIRST_SILENCE: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(120);
/// Just over the 900 seconds after which MAAS's own proxy gives up.
const LONG_TIMEOUT: Duration = Duration::from_secs(930);
/// Well under the proxy's 75 seconds: a write on a connection that is being closed is unclear.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// Limit for a reply that does not grow with the fleet.
const MAX_OBJECT_BYTES: usize = 64 << 20;
/// A larger reply is decoded away from the threads that serve other calls.
const INLINE_DECODE_BYTES: usize = 1 << 20;

/// What became of an attempt that did not succeed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// MAAS decided, and would decide the same again.
    Final,
    /// No connection was made, or a busy rack controller turned it away, so nothing was applied.
    NotSent,
    /// MAAS rolled it back and asks for it again.
    Busy,
    /// MAAS is done with it and failed. Mostly rolled back, and mostly bad input.
    Failed,
    /// It may have been applied, or may be yet.
    Lost,
}

#[derive(Debug)]
pub struct Fault {
    pub fate: Fate,
    pub error: Error,
    pub retry_after: Option<Duration>,
}

impl Fault {
    pub fn new(fate: Fate, error: Error) -> Self {
        Self { fate, error, retry_after: None }
    }
}

pub struct Transport {
    http: reqwest::Client,
    url: String,
    api: Url,
    pub(super) key: ApiKey,
    slots: Slots,
    max_reply_bytes: usize,
    pub settle_time: Duration,
    pub writes: WriteLog,
    pub clock: Clock,
    pub gate: OnceLock<Arc<dyn Gate>>,
    known_maas: AtomicBool,
    answers_probe: OnceCell<bool>,
}

impl Transport {
    pub fn new(config: &Config) -> Result<Self> {
        let api = config.api_url()?;
        let key = ApiKey::parse(&config.key)?;
        if config.max_concurrent_requests == 0 {
            let reason = "the cap on concurrent requests must be at least 1";
            return Err(Error::config(Setting::MaxConcurrentRequests, reason));
        }
        let builder = reqwest::Client::builder()
            .user_agent(concat!("terraform-provider-maas/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT);
        let http = tls::configure(builder, config, api.scheme() == "https")?.build();
        let http = http.map_err(|error| {
            Error::config(Setting::CaCert, format!("cannot set up TLS: {}", root_cause(&error)))
        })?;
        Ok(Self {
            http,
            url: normalize_url(&config.url)?,
            api,
            key,
            slots: Slots::new(config.max_concurrent_requests),
            max_reply_bytes: config.max_reply_bytes,
            settle_time: config.settle_time,
            writes: WriteLog::default(),
            clock: Clock::default(),
            gate: OnceLock::new(),
            known_maas: AtomicBool::new(false),
            answers_probe: OnceCell::new(),
        })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether the server has answered as MAAS does. Until then a fault is more likely a wrong
    /// URL than an outage.
    pub fn known_maas(&self) -> bool {
        self.known_maas.load(Relaxed)
    }

    pub async fn slot(&self, request: &Request, urgent: bool) -> Slot<'_> {
        self.slots.acquire(request.kind == Kind::Bmc, urgent).await
    }

    pub async fn attempt<T: Payload>(&self, request: &Request, slot: Slot<'_>) -> Result<T, Fault> {
        let start = Instant::now();
        let body = self.exchange(request, start).await;
        drop(slot);
        let outcome = match body {
            Ok(body) => self.decode(request, body).await,
            Err(fault) => Err(fault),
        };
        let millis = start.elapsed().as_millis();
        match &outcome {
            Ok(_) => tracing::debug!("MAAS {request}: done in {millis} ms"),
            Err(Fault { error, .. }) => tracing::debug!("MAAS {request}: {error} ({millis} ms)"),
        }
        let error = outcome.as_ref().err().map(|fault| &fault.error);
        if matches!(error, None | Some(Error::Gone { .. } | Error::Invalid { .. })) {
            self.known_maas.store(true, Relaxed);
        }
        outcome
    }

    async fn exchange(&self, request: &Request, start: Instant) -> Result<Vec<u8>, Fault> {
        let signed = self.sign(request).map_err(|error| Fault::new(Fate::Final, error))?;
        let response = tokio::select! {
            response = signed.send() => response.map_err(|error| self.broken(&error))?,
            () = self.found_mute() => {
                let fate = if request.is_write() { Fate::Lost } else { Fate::Final };
                return Err(self.unreachable(fate, "no answer".into()));
            }
        };
        let status = response.status();
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        if let Some(date) = header(DATE).and_then(|text| httpdate::parse_http_date(text).ok()) {
            self.clock.observe(date);
        }
        let retry_after = header(RETRY_AFTER).and_then(parse_retry_after);
        let location = header(LOCATION).and_then(|target| response.url().join(target).ok());
        let no_such_file =
            response.headers().get("workaround").is_some_and(|it| it == "bug1123986");
        let limit = match request.kind {
            Kind::List if status.is_success() => self.max_reply_bytes,
            _ => self.max_reply_bytes.min(MAX_OBJECT_BYTES),
        };
        let body = self.download(response, limit).await?;
        if status.is_success() {
            let is_bare = status == 204 || (status == 201 && body.is_empty());
            return Ok(if is_bare { b"null".into() } else { body });
        }
        let key = [&self.key.consumer, &self.key.token, &self.key.secret];
        let key = key.into_iter().map(|part| part.expose_secret());
        let refusal = Refusal {
            status: status.as_u16(),
            retry_after,
            location,
            no_such_file,
            body: &String::from_utf8_lossy(&body),
            elapsed: start.elapsed(),
            request,
            url: &self.url,
            secrets: &key.chain(request.form.secrets()).collect::<Vec<_>>(),
            known_maas: self.known_maas(),
        };
        Err(refusal.classify())
    }

    /// Completes if the server has never answered, and ignores the cheapest request too. A plain
    /// timeout cannot tell that from a first list that takes minutes.
    async fn found_mute(&self) {
        tokio::time::sleep(FIRST_SILENCE).await;
        let probe = || async {
            let version = self.http.get(format!("{}version/", self.api)).timeout(FIRST_SILENCE);
            version.send().await.is_ok()
        };
        if self.known_maas() || *self.answers_probe.get_or_init(probe).await || self.known_maas() {
            std::future::pending().await
        }
    }

    /// Signs with a new nonce and the present time.
    fn sign(&self, request: &Request) -> Result<reqwest::RequestBuilder> {
        let token = oauth1_request::Token::from_parts(
            self.key.consumer.expose_secret(),
            "",
            self.key.token.expose_secret(),
            self.key.secret.expose_secret(),
        );
        let nonce = uuid::Uuid::new_v4().simple().to_string();
        // A PLAINTEXT signature covers neither the URL nor the parameters.
        let header = oauth1_request::Builder::with_token(token, oauth1_request::PLAINTEXT)
            .nonce(nonce.as_str())
            .timestamp(
                std::time::UNIX_EPOCH.elapsed().ok().and_then(|t| t.as_secs().try_into().ok()),
            )
            .version(true)
            .authorize(request.method.as_str(), &self.api, &());
        // The crate leaves this ampersand bare, and RFC 5849 wants it escaped.
        let header = header.replacen("oauth_signature=\"&", "oauth_signature=\"%26", 1);
        let mut header = HeaderValue::try_from(header).map_err(|_| Error::BadKey)?;
        header.set_sensitive(true);
        let timeout = match (request.kind, request.is_write()) {
            (Kind::Plain, false) => READ_TIMEOUT,
            _ => LONG_TIMEOUT,
        };
        let signed = (self.http.request(request.method.clone(), request.url(&self.api)?))
            .header(AUTHORIZATION, header)
            .header(ACCEPT, "application/json")
            .timeout(timeout);
        if !matches!(request.method, Method::POST | Method::PUT) {
            return Ok(signed);
        }
        if let Some(content) = request.form.raw.clone() {
            return Ok(signed.header(CONTENT_TYPE, "application/octet-stream").body(content));
        }
        if let Some(form) = request.form.multipart() {
            return Ok(signed.multipart(form));
        }
        let body = request.form.encode();
        Ok(signed
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(reqwest::header::CONTENT_LENGTH, body.len())
            .body(body))
    }

    async fn download(&self, mut response: Response, limit: usize) -> Result<Vec<u8>, Fault> {
        let too_large = || Fault::new(Fate::Final, Error::TooLarge { limit });
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(too_large());
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))? {
            if body.len() + chunk.len() > limit {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    async fn decode<T: Payload>(&self, request: &Request, mut body: Vec<u8>) -> Result<T, Fault> {
        if body == b"OK" || body == b"Accepted" {
            // How MAAS acknowledges some writes, such as `set_boot_disk`.
            body = b"null".into();
        }
        let is_page = body.trim_ascii_start().starts_with(b"<");
        let decoded = if body.len() <= INLINE_DECODE_BYTES {
            T::from_body(&body)
        } else {
            let task = tokio::task::spawn_blocking(move || T::from_body(&body));
            task.await.map_err(|_| Fault::new(Fate::Lost, Error::Cancelled))?
        };
        decoded.map_err(|fault| {
            let (fate, reason) = match fault {
                _ if is_page => (Fate::Lost, "it is an HTML page, not JSON".to_owned()),
                Unreadable::Truncated => (Fate::Lost, fault.to_string()),
                _ => (Fate::Failed, fault.to_string()),
            };
            let error = if self.known_maas() {
                Error::BadReply { reason: format!("{reason} ({request})") }
            } else {
                let reason = format!("its reply cannot be read: {reason}");
                Error::NotMaas { url: self.url.clone(), reason }
            };
            Fault::new(fate, error)
        })
    }

    fn broken(&self, error: &reqwest::Error) -> Fault {
        let handshake = error.is_connect().then(|| tls::handshake_error(error, &self.url));
        if let Some(error) = handshake.flatten() {
            return Fault::new(Fate::Final, error);
        }
        let reason = if error.is_timeout() { "no answer".into() } else { root_cause(error) };
        self.unreachable(if error.is_connect() { Fate::NotSent } else { Fate::Lost }, reason)
    }

    fn unreachable(&self, fate: Fate, mut reason: String) -> Fault {
        if let Some((name, _)) = proxy_variable(self.api.scheme() == "https") {
            reason.push_str(&format!(" ({name} is set; NO_PROXY exempts a host from it)"));
        }
        Fault::new(fate, Error::Unreachable { url: self.url.clone(), reason })
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The name and value of the proxy variable for this scheme, if one is set.
fn proxy_variable(https: bool) -> Option<(&'static str, String)> {
    let own = if https { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
    let value = |name| Some((name, std::env::var(name).ok().filter(|value| !value.is_empty())?));
    own.into_iter().chain(["ALL_PROXY", "all_proxy"]).find_map(value)
}

fn parse_retry_after(text: &str) -> Option<Duration> {
    let date = || {
        Some(
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(std::time::SystemTime::now())
                .unwrap_or_default(),
        )
    };
    text.trim().parse().ok().map(Duration::from_secs).or_else(date)
}
