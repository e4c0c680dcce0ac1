//! What stands in front of any MAAS, simulated or real: the faults, the request log and their routes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;

use super::Wire;
use super::control::parse;
use super::faults::{Held, Rule};
use super::log::{Entry, RequestLog};
use crate::api::{Reply, Request};
use crate::rules::{Error, Result};

/// What answers the requests that no fault stops.
pub trait Backend: Send + Sync + 'static {
    fn front(&self) -> &Front;

    fn serve(&self, request: &Request, wire: &Wire) -> impl Future<Output = Reply> + Send;

    /// The time for the `Date` header.
    fn now(&self) -> SystemTime;
}

#[derive(Default)]
pub(super) struct Traffic {
    pub requests: RequestLog,
    pub faults: Vec<Rule>,
    pub held: Vec<Held>,
}

#[derive(Default)]
pub struct Front {
    traffic: Mutex<Traffic>,
    /// Changes whenever a request is held.
    pub(super) holding: watch::Sender<()>,
    /// Tells the listener to refuse connections for this long.
    pub(super) outage: watch::Sender<Duration>,
}

impl Front {
    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

type Shared<B> = State<Arc<B>>;

pub(super) fn routes<B: Backend>() -> Router<Arc<B>> {
    Router::new()
        .route(
            "/requests",
            get(async |s: Shared<B>| Json(s.front().traffic().requests.entries.clone()))
                .delete(async |s: Shared<B>| s.front().traffic().requests = RequestLog::default()),
        )
        .route("/stats", get(stats))
        .route(
            "/faults",
            get(async |s: Shared<B>| Json(s.front().traffic().faults.clone()))
                .post(add_fault)
                .delete(clear_faults),
        )
        .route("/faults/held", get(held))
        .route("/faults/release", post(release))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    wait_ms: u32,
    drop: bool,
    path: String,
}

async fn stats<B: Backend>(server: Shared<B>) -> Json<Value> {
    let traffic = server.front().traffic();
    Json(traffic.requests.stats(traffic.held.len()))
}

async fn add_fault<B: Backend>(server: Shared<B>, body: Bytes) -> Result<()> {
    let rule: Rule = parse(&body)?;
    rule.check().map_err(Error::bad_request)?;
    server.front().traffic().faults.push(rule);
    Ok(())
}

async fn clear_faults<B: Backend>(server: Shared<B>) {
    server.front().traffic().faults.clear();
    release(server, Query::default()).await;
}

async fn held<B: Backend>(server: Shared<B>, options: Query<Options>) -> Json<Vec<Entry>> {
    let front = server.front();
    let mut holding = front.holding.subscribe();
    let first =
        async { while front.traffic().held.is_empty() && holding.changed().await.is_ok() {} };
    // Running out of time just gives an empty list.
    tokio::time::timeout(Duration::from_millis(options.wait_ms.into()), first).await.ok();
    Json(front.traffic().held.iter().map(|held| held.request.clone()).collect())
}

async fn release<B: Backend>(server: Shared<B>, options: Query<Options>) {
    let is_meant = |held: &mut Held| held.request.path.contains(&options.path);
    for held in server.front().traffic().held.extract_if(.., is_meant).filter(|_| !options.drop) {
        held.resume.send(()).ok();
    }
}
