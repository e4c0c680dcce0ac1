//! Rules that pick requests to go wrong, and how.

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::log::Entry;
use crate::api::{Reply, Request};
use crate::rules::Error;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Drop,
    Refuse,
    Delay,
    Hold,
    Status,
    Truncate,
    Html,
    Redirect,
}

/// Whether the fault happens before the request takes effect, or after.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    #[default]
    Before,
    After,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub fault: Kind,
    #[serde(default)]
    pub when: When,
    pub millis: Option<u32>,
    status: Option<u16>,
    retry_after: Option<u32>,
    body: Option<String>,
    location: Option<String>,

    method: Option<String>,
    path: Option<String>,
    op: Option<String>,
    field: Option<String>,
    writes: Option<bool>,
    #[serde(default)]
    skip: u64,
    count: Option<u64>,
    probability: Option<f64>,
    #[serde(default)]
    seed: u64,

    #[serde(skip_deserializing)]
    seen: u64,
    #[serde(skip_deserializing)]
    fired: u64,
    #[serde(skip)]
    random: Option<fastrand::Rng>,
}

/// A request that a `hold` fault has paused. Sending on `resume` lets it go on, and dropping
/// `resume` closes its connection.
pub struct Held {
    pub request: Entry,
    pub resume: oneshot::Sender<()>,
}

/// The first rule that fires. Every rule that matches counts the request as seen.
pub fn choose(rules: &mut [Rule], request: &Request) -> Option<Rule> {
    let mut chosen = None;
    for rule in rules.iter_mut().filter(|rule| rule.matches(request)) {
        if rule.is_due() && chosen.is_none() {
            rule.fired += 1;
            chosen = Some(rule.clone());
        }
    }
    chosen
}

impl Rule {
    pub fn check(&self) -> Result<(), &'static str> {
        match self.fault {
            Kind::Status if !matches!(self.status, Some(200..=599)) => {
                Err("A status fault needs a \"status\" from 200 to 599.")
            }
            Kind::Delay | Kind::Refuse if self.millis.is_none() => {
                Err("This fault needs \"millis\".")
            }
            _ if self.probability.is_some_and(|p| !(0.0..=1.0).contains(&p)) => {
                Err("\"probability\" must be from 0 to 1.")
            }
            _ => Ok(()),
        }
    }

    fn matches(&self, request: &Request) -> bool {
        self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
            && self.path.as_ref().is_none_or(|part| request.path.contains(part))
            && self.op.as_deref().is_none_or(|op| op == request.op.as_deref().unwrap_or_default())
            && self.field.as_ref().is_none_or(|field| request.form.has(field))
            && self.writes.is_none_or(|writes| writes == (request.method != "GET"))
    }

    fn is_due(&mut self) -> bool {
        self.seen += 1;
        let limit = self.count.unwrap_or(self.probability.is_none().into());
        let random = self.random.get_or_insert_with(|| fastrand::Rng::with_seed(self.seed));
        self.seen > self.skip
            && (limit == 0 || self.fired < limit)
            && self.probability.is_none_or(|probability| random.f64() < probability)
    }

    /// What is sent in place of MAAS's reply, for the faults that make one up.
    pub fn reply(&self, request: &Request) -> Reply {
        let mut reply = match (self.fault, self.status) {
            (Kind::Redirect, status) => {
                let https = format!("https://localhost:5443/MAAS/api/2.0/{}", request.path);
                let location = self.location.clone().unwrap_or(https);
                page(status.unwrap_or(301), "Moved Permanently").with_header("location", location)
            }
            (Kind::Html, status) => page(status.unwrap_or(200), "Sign in"),
            (_, Some(409)) => Error::Conflict.into(),
            (_, Some(502)) => page(502, "502 Bad Gateway"),
            (_, Some(504)) => page(504, "504 Gateway Time-out"),
            (_, Some(503)) => Reply::text(503, "Unable to connect to any rack controller."),
            (_, status) => Reply::text(status.unwrap_or(500), "Injected fault."),
        };
        if let Some(body) = &self.body {
            reply = Reply { headers: reply.headers, ..Reply::text(reply.status, body) };
        }
        self.retry_after
            .into_iter()
            .fold(reply, |reply, seconds| reply.with_header("retry-after", seconds))
    }
}

/// A page such as a proxy in front of MAAS would send.
fn page(status: u16, title: &str) -> Reply {
    Reply::html(
        status,
        format!("<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>\n"),
    )
}
