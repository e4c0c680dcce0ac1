//! The sandbox's control routes, and the process behind them: `maas-sandbox`, or `maas-relay` in
//! front of a real MAAS.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{self, Api, Reply};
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
    /// For a relay, the server that has the routes about hardware.
    control_url: Option<String>,
}

/// The routes that a relay serves itself.
const RELAY_ROUTES: [&str; 3] = ["requests", "stats", "faults"];

/// Starts a server that ends with its standard input, and reads its first line.
fn launch(command: &mut Command) -> (Child, String) {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut line = String::new();
    let stdout = child.stdout.as_mut().expect("stdout is piped");
    BufReader::new(stdout).read_line(&mut line).expect("read the server's greeting");
    assert!(!line.is_empty(), "{command:?} did not start");
    (child, line)
}

impl Sandbox {
    pub(crate) fn start(arguments: &[String]) -> Sandbox {
        let mut command = Command::new(paths::sandbox());
        let (child, line) = launch(command.args(["serve", "--exit-with-stdin"]).args(arguments));
        let hello: Value = serde_json::from_str(&line).expect("the sandbox greets in JSON");
        let client = |key: &str| Api::new(&text(&hello["url"]), &text(&hello[key]));
        let (admin, user) = (client("admin_key"), client("user_key"));
        Sandbox { child, agent: api::agent(), admin, user, control_url: None }
    }

    /// The same routes for a real MAAS.
    pub(crate) fn relay(maas: &Api, user_key: &str, control_url: &str) -> Sandbox {
        let (child, url) = launch(Command::new(paths::relay()).arg(&maas.url));
        let (admin, user) = (Api::real(&url, &maas.key), Api::real(&url, user_key));
        Sandbox { child, agent: api::agent(), admin, user, control_url: Some(control_url.into()) }
    }

    /// Whether a real MAAS answers.
    pub fn is_relay(&self) -> bool {
        self.control_url.is_some()
    }

    /// Calls any route under `/sandbox/`. A null body is not sent.
    #[track_caller]
    pub fn control(&self, method: &str, route: &str, body: Value) -> Value {
        if self.is_relay() && route == "reset" {
            self.clear_faults();
            self.control("DELETE", "requests", Value::Null);
        }
        self.try_control(method, route, &body).expect_ok(method, route)
    }

    pub(crate) fn try_control(&self, method: &str, route: &str, body: &Value) -> Reply {
        let own = format!("{}/sandbox", self.admin.url.trim_end_matches("/MAAS"));
        let is_own = RELAY_ROUTES.iter().any(|own| route.starts_with(own));
        let base = self.control_url.as_ref().filter(|_| !is_own).unwrap_or(&own);
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{base}/{route}"))
            .header("Content-Type", "application/json")
            .body(text(body))
            .expect("a valid route");
        api::exchange(&self.agent, request).expect("reach the control routes")
    }

    /// Reports a hardware event.
    #[track_caller]
    pub(crate) fn hardware(&self, event: &[&str]) {
        self.control("POST", &format!("hardware/{}", event.join("/")), Value::Null);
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
