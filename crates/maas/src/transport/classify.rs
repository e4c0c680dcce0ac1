//! Decides what a reply that is not a success means.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::redact::redact;
use super::{Fate, Fault, Kind, Request};
use crate::{Error, FieldError, normalize_url};

const LONGEST_REASON: usize = 2000;
/// MAAS 3.4 reports a silent BMC as a bare 504 after 60 seconds.
const BMC_SILENCE: Duration = Duration::from_secs(50);
/// PostgreSQL's words for a transaction that it rolled back. An update of a tag passes them on as if
/// the input were at fault.
const COLLISIONS: [&str; 2] = ["could not serialize access due to", "deadlock detected"];
/// Words by which a failed query shows that a power driver has tried the BMC. Another attempt
/// would mean more failed logins, which lock the account.
#[rustfmt::skip]
const DRIVER_WORDS: [&str; 10] = [
    "authenticat", "bmc", "exit status", "ipmi", "login", "password", "power", "redfish", "virsh",
    "webhook",
];
const OUT_OF_ADDRESSES: [&str; 3] =
    ["address exhaustion", "No more IPs", "Failed to allocate the required AUTO IP"];

/// Words by which a 503 shows that it is about a VM host, and not an outage of MAAS.
const VM_HOST_WORDS: [&str; 3] = ["pod", "Unable to compose", "VM host"];

/// A reply with a status outside 2xx.
pub struct Refusal<'a> {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub location: Option<Url>,
    /// Whether it has the header by which MAAS tells a missing file from a wrong URL.
    pub no_such_file: bool,
    pub body: &'a str,
    pub elapsed: Duration,
    pub request: &'a Request,
    /// The normalised URL of the server.
    pub url: &'a str,
    pub secrets: &'a [&'a str],
    /// Whether the server has already answered as MAAS does.
    pub known_maas: bool,
}

impl Refusal<'_> {
    pub fn classify(&self) -> Fault {
        let (fate, error) = match self.status {
            300..=399 => (Fate::Final, self.redirect()),
            401 => self.unauthorized(),
            409 | 429 if self.retry_after.is_some() || self.status == 429 => {
                (Fate::Busy, Error::Busy { status: self.status })
            }
            400 if COLLISIONS.iter().any(|words| self.body.contains(words)) => {
                (Fate::Busy, Error::Busy { status: self.status })
            }
            408 | 500.. => self.server_fault(),
            _ => (Fate::Final, self.client_fault()),
        };
        Fault { fate, error, retry_after: self.retry_after }
    }

    fn is_page(&self) -> bool {
        self.body.trim_start().starts_with('<')
    }

    fn clean(&self, text: &str) -> String {
        let text = redact(text.trim(), self.secrets);
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        text.chars().take(LONGEST_REASON).map(printable).collect()
    }

    fn reason(&self) -> String {
        match self.body.trim() {
            "" => "no reason was given".into(),
            _ if self.is_page() => "the reply is an HTML page".into(),
            text => self.clean(text),
        }
    }

    fn not_maas(&self, reason: String) -> Error {
        Error::NotMaas { url: self.url.to_owned(), reason }
    }

    fn redirect(&self) -> Error {
        let Some(target) = &self.location else {
            return self.not_maas(format!("it answered HTTP {} without a location", self.status));
        };
        match normalize_url(target.as_str()) {
            Ok(to) if to != self.url && target.path().contains("/MAAS") => Error::Redirected { to },
            // Only the path is shown: the query of a login page can carry a token.
            _ => self.not_maas(format!(
                "it redirects to {}{}, and a redirect is never followed",
                target.origin().ascii_serialization(),
                self.clean(target.path())
            )),
        }
    }

    /// The body can quote the token's real secret, so none of its text is kept.
    fn unauthorized(&self) -> (Fate, Error) {
        if self.body.contains("Expired timestamp") {
            let number_after = |word| {
                let rest = self.body.split_once(word)?.1;
                rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
            };
            let times = number_after("now ").zip(number_after("given "));
            let seconds = times.map(|(now, given)| now.abs_diff(given));
            (Fate::Final, Error::ClockSkew { seconds })
        } else if self.body.contains("Nonce already used") {
            // Nonces are random, so a proxy sent this request twice, and one copy got through.
            let reason = "something on the way sent the request twice".into();
            (Fate::Lost, Error::Server { status: self.status, reason })
        } else {
            (Fate::Final, Error::BadKey)
        }
    }

    fn server_fault(&self) -> (Fate, Error) {
        let says = |words| !self.is_page() && self.body.contains(words);
        let queries_bmc = self.request.kind == Kind::Bmc && !self.request.is_write();
        // A gateway's 504 is a page; MAAS's own is empty or names the exception.
        let from_maas = self.body.trim().is_empty() || says("TimeoutError");
        let silent = queries_bmc && (from_maas || self.elapsed >= BMC_SILENCE);
        let no_access = says("access the BMC") || says("No BMC is defined");
        let has_no_route = queries_bmc && says("determining BMC task queue");
        if (self.status == 503 && no_access) || has_no_route || (self.status == 504 && silent) {
            return (Fate::Final, Error::BmcUnreachable { reason: self.reason() });
        }
        // From 3.5 on. Another try would be more failed logins, and MAAS has put the status back.
        let drives_bmc = self.request.kind == Kind::Bmc && self.request.is_write();
        if self.status == 500 && drives_bmc && says("exit status") {
            let reason = format!(
                "its power driver failed with \"{}\", which is silence or a refused login",
                self.reason()
            );
            return (Fate::Final, Error::BmcUnreachable { reason });
        }
        let asks_vm_host = self.request.collection() == "vm-hosts" && self.request.is_write();
        if self.status == 503 && asks_vm_host && VM_HOST_WORDS.into_iter().any(says) {
            return (Fate::Final, Error::VmHostFailed { reason: self.reason() });
        }
        if self.status == 500 && says("IPAddress() does not support netmasks") {
            let reason = "MAAS takes no `/` in this power type's address. Give a host, or a host and \
                          a port. For Redfish it adds https:// itself.";
            return (Fate::Final, Error::invalid(Some("power_parameters_power_address"), reason));
        }
        let switches = matches!(self.request.op, Some("power_on" | "power_off"));
        let from_driver = || {
            let body = self.body.to_lowercase();
            !self.is_page() && DRIVER_WORDS.iter().any(|word| body.contains(word))
        };
        let fate = match self.status {
            // The rack controller has not taken the action, and will once it is done with the last.
            503 if switches && says("another action is already in progress") => Fate::NotSent,
            503 if queries_bmc && says("no connections available") => Fate::Failed,
            500 | 503 | 504 if queries_bmc && from_driver() => Fate::Final,
            500 if says(crate::endpoints::UNSHOWABLE_MACHINE) => Fate::Final,
            503 if OUT_OF_ADDRESSES.into_iter().any(says) => Fate::Final,
            // MAAS's own words about one BMC. An outage has a page or `Retry-After`.
            503 | 504 if queries_bmc && !self.is_page() && self.retry_after.is_none() => {
                Fate::Failed
            }
            408 | 502..=504 => Fate::Lost,
            _ => Fate::Failed,
        };
        (fate, Error::Server { status: self.status, reason: self.reason() })
    }

    fn client_fault(&self) -> Error {
        let reason = self.reason();
        match self.status {
            404 => self.not_found(reason),
            400 if !self.is_page() => Error::Invalid { problems: self.problems() },
            403 if ["reserved for admin", "should have permission"]
                .iter()
                .any(|it| self.body.contains(it)) =>
            {
                Error::NotAdmin { reason }
            }
            403 if !self.is_page() => Error::Forbidden { reason },
            409 => Error::Conflict { reason },
            status if self.known_maas => Error::Server { status, reason },
            status => self.not_maas(format!("it answered HTTP {status}: {reason}")),
        }
    }

    fn not_found(&self, reason: String) -> Error {
        let text = self.body.trim();
        let model =
            text.strip_prefix("No ").and_then(|t| t.strip_suffix(" matches the given query."));
        let is_model = |name: &str| !name.is_empty() && name.chars().all(char::is_alphanumeric);
        let no_such_vlan = text == "VLAN with specified ID does not exist.";
        if model.is_some_and(is_model) || no_such_vlan || self.no_such_file {
            return Error::Gone { reason };
        }
        let about_address = ["is already in use", "is within the", "is not within"];
        if !self.is_page() && about_address.iter().any(|words| text.contains(words)) {
            return Error::invalid(Some("ip_address"), reason);
        }
        match self.request.needs {
            Some(feature) if text.starts_with("Unknown API endpoint") => feature.unsupported(),
            _ => self.not_maas(format!("it answered {} with HTTP 404: {reason}", self.request)),
        }
    }

    /// A 400 is `{field: [messages]}`, a list of messages, or text.
    fn problems(&self) -> Vec<FieldError> {
        let mut problems = Vec::new();
        match serde_json::from_str(self.body) {
            Ok(Value::Object(fields)) => {
                for (field, messages) in &fields {
                    let field = (field != "__all__").then(|| self.clean(field));
                    self.collect(&field, messages, &mut problems);
                }
            }
            Ok(messages) => self.collect(&None, &messages, &mut problems),
            Err(_) => {}
        }
        if problems.is_empty() {
            problems.push(FieldError { field: None, message: self.reason() });
        }
        problems
    }

    fn collect(&self, field: &Option<String>, messages: &Value, into: &mut Vec<FieldError>) {
        match messages {
            Value::Array(all) => all.iter().for_each(|one| self.collect(field, one, into)),
            Value::Object(all) => all.values().for_each(|one| self.collect(field, one, into)),
            Value::String(text) => {
                into.push(FieldError { field: field.clone(), message: self.clean(text) });
            }
            _ => {}
        }
    }
}
