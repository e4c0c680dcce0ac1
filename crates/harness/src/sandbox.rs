//! A `maas-sandbox` process, and the routes that only it has.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{self, Api};
use crate::{paths, text};

/// One request that the sandbox served.
#[derive(Debug, Clone, Deserialize)]
pub struct Request {
    pub method: String,
    /// Relative to `/api/2.0/`.
    pub path: String,
    pub op: Option<String>,
    pub query: String,
    /// Names of the form's fields.
    pub fields: Vec<String>,
    /// 0 if it got no reply.
    pub status: u16,
    pub bytes: u64,
    /// What it would have cost a real MAAS.
    pub cost_ms: f64,
    pub start_ms: f64,
}

impl Request {
    pub fn is_write(&self) -> bool {
        self.method != "GET"
    }

    /// Whether it concerns a stored file, such as a recovery record.
    pub fn is_file(&self) -> bool {
        self.path.starts_with("files/")
    }
}

/// One power action that reached a BMC.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct PowerAction {
    pub system_id: String,
    pub action: String,
    /// Whether the OS was asked to shut down.
    #[serde(default)]
    pub soft: bool,
}

/// One change of a machine's status or owner.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct StatusChange {
    pub system_id: String,
    pub hostname: String,
    pub status: String,
    pub owner: Option<String>,
}

/// A running sandbox. It ends when this is dropped, or when this process does.
pub struct Sandbox {
    child: Child,
    agent: ureq::Agent,
    pub(crate) admin: Api,
    pub(crate) user: Api,
}

impl Sandbox {
    pub(crate) fn start(arguments: &[String]) -> Sandbox {
        let mut child = Command::new(paths::sandbox())
            .args(["serve", "--exit-with-stdin"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("start maas-sandbox");
        let mut line = String::new();
        let stdout = child.stdout.as_mut().expect("stdout is piped");
        BufReader::new(stdout).read_line(&mut line).expect("read from maas-sandbox");
        let hello: Value = serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("maas-sandbox {arguments:?} did not start: {line:?}"));
        let client = |key: &str| Api::new(&text(&hello["url"]), &text(&hello[key]));
        Sandbox { child, agent: api::agent(), admin: client("admin_key"), user: client("user_key") }
    }

    /// Calls any route under `/sandbox/`. A null body is not sent.
    #[track_caller]
    pub fn control(&self, method: &str, route: &str, body: Value) -> Value {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/sandbox/{route}", self.admin.url.trim_end_matches("/MAAS")))
            .header("Content-Type", "application/json")
            .body(text(&body))
            .expect("a valid route");
        api::exchange(&self.agent, request).expect("reach maas-sandbox").expect_ok(method, route)
    }

    /// Every request since the start or [`Sandbox::clear_logs`], the harness's own included.
    pub fn requests(&self) -> Vec<Request> {
        self.read("requests")
    }

    /// Runs `work`, and also returns the requests that arrived meanwhile.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Request>) {
        let before = self.requests().len();
        let result = work();
        (result, self.requests().into_iter().skip(before).collect())
    }

    pub fn power_log(&self) -> Vec<PowerAction> {
        self.read("power-log")
    }

    pub fn status_log(&self) -> Vec<StatusChange> {
        self.read("status-log")
    }

    /// The most machines that were out of Deployed at once, of those in the status log.
    pub fn most_down(&self) -> usize {
        let mut down = std::collections::BTreeSet::new();
        let counts = self.status_log().into_iter().map(|change| {
            match change.status.as_str() {
                "Deployed" => down.remove(&change.system_id),
                _ => down.insert(change.system_id),
            };
            down.len()
        });
        counts.max().unwrap_or_default()
    }

    pub fn clear_logs(&self) {
        for log in ["requests", "power-log", "status-log"] {
            self.control("DELETE", log, Value::Null);
        }
    }

    /// Adds a fault rule, such as `{"fault": "drop", "when": "after", "op": "create_bond"}`.
    #[track_caller]
    pub fn inject(&self, rule: Value) {
        self.control("POST", "faults", rule);
    }

    /// Removes every fault rule, and lets held requests go on.
    pub fn clear_faults(&self) {
        self.control("DELETE", "faults", Value::Null);
    }

    /// The requests that `hold` faults have caught, after a short wait for the first.
    pub fn held(&self) -> Vec<Request> {
        self.read("faults/held?wait_ms=100")
    }

    /// Waits until a `hold` fault has caught a request, and returns those that are held.
    #[track_caller]
    pub fn wait_until_held(&self) -> Vec<Request> {
        let held: Vec<Request> = self.read("faults/held?wait_ms=120000");
        assert!(!held.is_empty(), "no request was held");
        held
    }

    fn read<T: DeserializeOwned>(&self, route: &str) -> T {
        serde_json::from_value(self.control("GET", route, Value::Null))
            .unwrap_or_else(|error| panic!("/sandbox/{route}: {error}"))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
