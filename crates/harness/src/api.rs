//! A small untyped client for MAAS's API, independent of the provider's.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use crate::{items, paths, setting, text};

/// What a server answered. A body that is not JSON is a JSON string.
#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Reply {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    #[track_caller]
    pub(crate) fn expect_ok(self, method: &str, path: &str) -> Value {
        assert!(self.is_ok(), "{method} {path} gave {}: {}", self.status, self.body);
        self.body
    }
}

/// MAAS's API as one user. Paths are relative to `/api/2.0/`.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    /// Ends in `/MAAS`.
    pub url: String,
    pub key: String,
    is_real: bool,
}

impl Api {
    pub fn new(url: &str, key: &str) -> Api {
        let url =
            url.trim().trim_end_matches('/').trim_end_matches("/api/2.0").trim_end_matches("/MAAS");
        Api {
            agent: agent(),
            url: format!("{url}/MAAS"),
            key: key.trim().to_owned(),
            is_real: false,
        }
    }

    /// For a MAAS that is not the simulator.
    pub(crate) fn real(url: &str, key: &str) -> Api {
        Api { is_real: true, ..Api::new(url, key) }
    }

    /// Sends a request, and returns the reply whatever its status.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, form: &[(&str, &str)]) -> Reply {
        self.try_send(method, path, form).unwrap_or_else(|error| panic!("{method} {path}: {error}"))
    }

    pub(crate) fn try_send(
        &self,
        method: &str,
        path: &str,
        form: &[(&str, &str)],
    ) -> Result<Reply, ureq::Error> {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        self.try_send_body(method, path, "application/x-www-form-urlencoded", body)
    }

    pub(crate) fn try_send_body(
        &self,
        method: &str,
        path: &str,
        kind: &str,
        body: String,
    ) -> Result<Reply, ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/api/2.0/{path}", self.url))
            .header("Authorization", self.authorization())
            .header("Content-Type", kind)
            .body(body)?;
        exchange(&self.agent, request)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &[]).expect_ok("GET", path)
    }

    /// Like [`Api::get`], but `None` for a 404.
    #[track_caller]
    pub fn find(&self, path: &str) -> Option<Value> {
        let reply = self.send("GET", path, &[]);
        if reply.status == 404 { None } else { Some(reply.expect_ok("GET", path)) }
    }

    #[track_caller]
    pub fn post(&self, path: &str, form: &[(&str, &str)]) -> Value {
        let reply = self.send("POST", path, form).expect_ok("POST", path);
        if self.is_real {
            self.wait_for_power_off(path);
        }
        reply
    }

    /// A rack controller switches a host off after MAAS has replied, and the simulator before.
    fn wait_for_power_off(&self, path: &str) {
        let Some((machine, "release" | "power_off")) = path.split_once("?op=") else { return };
        let is_under_way = |now: Value| {
            now["status_name"] == "Releasing" || path.ends_with("off") && now["power_state"] == "on"
        };
        let started = Instant::now();
        while machine.starts_with("machines/")
            && started.elapsed() < Duration::from_secs(60)
            && self.find(machine).is_some_and(is_under_way)
        {
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    pub fn put(&self, path: &str, form: &[(&str, &str)]) -> Value {
        self.send("PUT", path, form).expect_ok("PUT", path)
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.send("DELETE", path, &[]).expect_ok("DELETE", path);
    }

    /// The machine with this system id, hostname, FQDN or MAC.
    #[track_caller]
    pub fn machine(&self, reference: &str) -> Value {
        self.find_machine(reference).unwrap_or_else(|| panic!("MAAS has no machine {reference}"))
    }

    /// Like [`Api::machine`], but `None` if there is none.
    pub fn find_machine(&self, reference: &str) -> Option<Value> {
        let first =
            |filter: String| items(&self.get(&format!("machines/?{filter}"))).first().cloned();
        if let Some(mac) = normalize_mac(reference) {
            return first(format!("mac_address={mac}"));
        }
        let short = reference.split('.').next().unwrap_or(reference);
        let by_id = (reference.len() == 6).then(|| self.find(&format!("machines/{reference}/")));
        by_id.flatten().or_else(|| first(format!("hostname={}", escape(short))))
    }

    /// Polls a machine until its status has this name, and returns it.
    #[track_caller]
    pub fn wait_for_status(&self, system_id: &str, status: &str) -> Value {
        let started = Instant::now();
        loop {
            let machine = self.get(&format!("machines/{system_id}/"));
            let seen = text(&machine["status_name"]);
            if seen == status {
                return machine;
            }
            assert!(
                started.elapsed() < Duration::from_secs(1800) && !seen.starts_with("Failed"),
                "{system_id} is {seen}, not {status}"
            );
            std::thread::sleep(
                (started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_secs(5)),
            );
        }
    }

    fn authorization(&self) -> String {
        let [consumer, token, secret] = self.key.split(':').collect::<Vec<_>>()[..] else {
            panic!("an API key has three parts, separated by colons");
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        format!(
            "OAuth oauth_version=\"1.0\", oauth_signature_method=\"PLAINTEXT\", \
             oauth_consumer_key=\"{consumer}\", oauth_token=\"{token}\", \
             oauth_signature=\"%26{secret}\", oauth_nonce=\"{:x}\", oauth_timestamp=\"{now}\"",
            fastrand::u128(..)
        )
    }
}

pub(crate) fn agent() -> Agent {
    let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
    config.tls_config(tls()).timeout_global(Some(Duration::from_secs(300))).build().into()
}

pub(crate) fn ca_file() -> Option<PathBuf> {
    setting("MAAS_TEST_CACERT").map(|path| paths::repository().join(path))
}

fn tls() -> TlsConfig {
    let roots = ca_file().map_or(RootCerts::PlatformVerifier, |path| {
        let pem = std::fs::read(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        RootCerts::from(ureq::tls::parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        }))
    });
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(crypto).build()
}

pub(crate) fn exchange(agent: &Agent, request: Request<String>) -> Result<Reply, ureq::Error> {
    let mut response = match request.method().as_str() {
        "GET" | "DELETE" => agent.run(request.map(|_| ()))?,
        _ => agent.run(request)?,
    };
    let status = response.status().as_u16();
    let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
    let body = match status {
        401 => "(withheld: it can quote the token's secret)".into(),
        _ => serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()),
    };
    Ok(Reply { status, body })
}

/// Makes text safe as one part of a path or query.
pub(crate) fn escape(part: &str) -> String {
    form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20")
}

/// A MAC address as MAAS spells it, or `None` if this is not one.
pub(crate) fn normalize_mac(spelling: &str) -> Option<String> {
    let digits = spelling.replace([':', '-', '.'], "").to_lowercase();
    let is_mac = digits.len() == 12 && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    is_mac.then(|| (0..12).step_by(2).map(|at| &digits[at..at + 2]).collect::<Vec<_>>().join(":"))
}

/// The path of an object, relative to `/api/2.0/`.
pub(crate) fn path(object: &Value) -> String {
    let uri = text(&object["resource_uri"]);
    uri.split_once("/api/2.0/").map_or(uri.clone(), |(_, path)| path.to_owned())
}
