//! Starts a sandbox and talks to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, RequestBuilder, redirect};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const VERSIONS: [&str; 2] = ["3.7", "3.4"];

pub struct Sandbox {
    pub child: Child,
    pub url: String,
    pub client: Client,
    greeting: Value,
    runtime: Runtime,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    /// The media type, or the value of another header without its parameters.
    pub fn header(&self, name: &str) -> &str {
        let value = self.headers.get(name).map_or("", |value| value.to_str().unwrap());
        value.split(';').next().unwrap()
    }

    /// The JSON, or else the text.
    pub fn body(&self) -> Value {
        match self.header("content-type") {
            "application/json" => serde_json::from_str(&self.text).unwrap(),
            _ => self.text.clone().into(),
        }
    }
}

pub fn client() -> ClientBuilder {
    // Loading the system's certificates is slow, and nothing here is signed by them.
    Client::builder().no_proxy().redirect(redirect::Policy::none()).tls_certs_only([])
}

impl Sandbox {
    pub fn start(options: &str) -> Self {
        Self::start_with(&options.split_whitespace().collect::<Vec<_>>())
    }

    pub fn start_with(options: &[&str]) -> Self {
        let mut child = Command::new(env!("CARGO_BIN_EXE_maas-sandbox"))
            .args(["serve", "--exit-with-stdin"])
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let greeting: Value = serde_json::from_str(&line).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self {
            child,
            url: text(&greeting["url"]),
            client: client().build().unwrap(),
            greeting,
            runtime,
        }
    }

    /// The consumer key, token and secret of `admin` or `user`.
    pub fn key(&self, user: &str) -> Vec<&str> {
        self.greeting[format!("{user}_key")].as_str().unwrap().split(':').collect()
    }

    /// `changes` may replace `consumer_key`, `token`, `secret` and `nonce`, and add a `clock_offset`.
    pub fn authorization(&self, user: &str, changes: &Value) -> String {
        let key = self.key(user);
        let field =
            |name: &str, default: &str| changes[name].as_str().unwrap_or(default).to_owned();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as i64;
        format!(
            "OAuth oauth_version=\"1.0\", oauth_signature_method=\"PLAINTEXT\", \
             oauth_consumer_key=\"{}\", oauth_token=\"{}\", oauth_signature=\"%26{}\", \
             oauth_nonce=\"{}\", oauth_timestamp=\"{}\"",
            field("consumer_key", key[0]),
            field("token", key[1]),
            field("secret", key[2]),
            field("nonce", &fastrand::u128(..).to_string()),
            now + changes["clock_offset"].as_i64().unwrap_or(0),
        )
    }

    /// A request to the API, without credentials.
    pub fn unsigned<'a>(
        &self,
        method: &str,
        path: &str,
        form: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> RequestBuilder {
        self.client
            .request(method.parse().unwrap(), format!("{}/api/2.0/{path}", self.url))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish())
    }

    /// A PUT of these bytes, without credentials.
    pub fn raw(&self, path: &str, body: Vec<u8>) -> RequestBuilder {
        let url = format!("{}/api/2.0/{}", self.url, path.trim_start_matches("/MAAS/api/2.0/"));
        self.client.put(url).header("content-type", "application/octet-stream").body(body)
    }

    pub fn send(&self, request: RequestBuilder) -> reqwest::Result<Reply> {
        self.runtime.block_on(async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Reply { status, headers, text: response.text().await? })
        })
    }

    /// Sends `METHOD path key=value key=value...` as this user.
    pub fn try_as(&self, user: &str, line: &str) -> reqwest::Result<Reply> {
        let mut words = line.split_whitespace();
        let (method, path) = (words.next().unwrap(), words.next().unwrap());
        let request = self.unsigned(method, path, words.map(|pair| pair.split_once('=').unwrap()));
        self.send(request.header("authorization", self.authorization(user, &json!({}))))
    }

    /// Sends a request as the admin.
    pub fn call(&self, line: &str) -> Reply {
        self.try_as("admin", line).unwrap()
    }

    /// The body of a request that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        let reply = self.call(line);
        assert!(reply.status < 300, "{line}: {} {}", reply.status, reply.text);
        reply.body()
    }

    #[track_caller]
    pub fn refused(&self, line: &str, status: u16, reason: &str) {
        let reply = self.call(line);
        assert!(reply.status == status && reply.text.contains(reason), "{line}: {reply:?}");
    }

    /// The id of what a request makes or reads.
    #[track_caller]
    pub fn id(&self, line: &str) -> String {
        let body = self.ok(line);
        text(body.get("id").unwrap_or(&body["system_id"]))
    }

    /// One field of each item of a list.
    #[track_caller]
    pub fn each(&self, line: &str, field: &str) -> Value {
        column(&self.ok(line), field)
    }

    /// Sends `METHOD route JSON` to a route under `/sandbox`.
    pub fn try_control(&self, line: &str) -> Reply {
        let (method, rest) = line.split_once(' ').unwrap();
        let (route, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let url = format!("{}/sandbox/{route}", self.url.trim_end_matches("/MAAS"));
        self.send(self.client.request(method.parse().unwrap(), url).body(body.to_owned())).unwrap()
    }

    #[track_caller]
    pub fn control(&self, line: &str) -> Value {
        let reply = self.try_control(line);
        assert_eq!(reply.status, 200, "{line}: {}", reply.text);
        reply.body()
    }

    /// The system id of a seeded machine, counting from 1.
    pub fn machine(&self, number: u32) -> String {
        text(&self.ok(&format!("GET machines/?hostname=node-{number:04}"))[0]["system_id"])
    }

    /// Deploys a seeded machine under manual hardware, and clears the logs.
    pub fn deployed(&self, number: u32) -> String {
        let id = self.machine(number);
        self.ok(&format!("POST machines/{id}/?op=deploy"));
        self.control(&format!("POST hardware/{id}/deployed"));
        self.control("DELETE power-log");
        self.control("DELETE status-log");
        id
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A string without its quotes, or anything else as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

pub fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
