//! Carries a request to the API and its reply back, through any fault.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, DATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::faults::{self, Held, Kind, Rule, When};
use super::log::Entry;
use super::{Backend, Front, Wire, body};
use crate::api::{Reply, Request};

/// Marks a response that must not be sent: the listener closes the connection instead.
#[derive(Clone)]
pub struct Cut;

pub async fn handle<B: Backend>(
    State(backend): State<Arc<B>>,
    request: axum::extract::Request,
) -> Response {
    match body::read(request).await {
        // A task of its own, because MAAS carries on with a request whose client has gone.
        Ok((request, wire)) => {
            tokio::spawn(exchange(backend, request, wire)).await.unwrap_or_else(|error| {
                (StatusCode::INTERNAL_SERVER_ERROR, format!("maas-sandbox failed: {error}"))
                    .into_response()
            })
        }
        Err(refusal) => response(refusal, false),
    }
}

async fn exchange(backend: Arc<impl Backend>, request: Request, wire: Wire) -> Response {
    let front = backend.front();
    let (fault, (entry_id, entry)) = {
        let mut traffic = front.traffic();
        let fault = faults::choose(&mut traffic.faults, &request);
        let begun = traffic.requests.begin(&request, fault.as_ref().map(|rule| rule.fault));
        (fault, begun)
    };
    let mut cost_ms = 0.0;
    let mut serve = async || {
        let reply = backend.serve(&request, &wire).await;
        cost_ms = reply.cost_ms;
        reply
    };
    let reply = match &fault {
        None => Some(serve().await),
        // Only a real reply can be truncated, so the request is served whatever `when` says.
        Some(rule) if rule.fault == Kind::Truncate => Some(serve().await),
        Some(rule) => {
            let served = if rule.when == When::After { Some(serve().await) } else { None };
            match (interrupt(front, rule, &request, entry).await, served) {
                (Next::Continue, None) => Some(serve().await),
                (Next::Continue, served) => served,
                (Next::Send(reply), _) => Some(reply),
                (Next::Cut, _) => None,
            }
        }
    };

    front.traffic().requests.end(entry_id, reply.as_ref(), cost_ms);
    let truncate = fault.is_some_and(|rule| rule.fault == Kind::Truncate);
    match reply
        .map(|reply| reply.with_header(DATE.as_str(), httpdate::fmt_http_date(backend.now())))
    {
        Some(reply) if !(truncate && reply.body.is_empty()) => response(reply, truncate),
        _ => axum::Extension(Cut).into_response(),
    }
}

enum Next {
    Continue,
    Send(Reply),
    Cut,
}

async fn interrupt(front: &Front, rule: &Rule, request: &Request, entry: Entry) -> Next {
    let duration = Duration::from_millis(rule.millis.unwrap_or(0).into());
    match rule.fault {
        Kind::Drop => Next::Cut,
        Kind::Refuse => {
            front.outage.send_replace(duration);
            // The listener ends this connection once the port is closed.
            sleep(duration).await;
            Next::Cut
        }
        Kind::Delay | Kind::Truncate => {
            sleep(duration).await;
            Next::Continue
        }
        Kind::Hold => {
            let (resume, resumed) = oneshot::channel();
            front.traffic().held.push(Held { request: entry, resume });
            front.holding.send_replace(());
            resumed.await.map_or(Next::Cut, |()| Next::Continue)
        }
        Kind::Status | Kind::Html | Kind::Redirect => Next::Send(rule.reply(request)),
    }
}

fn response(reply: Reply, truncate: bool) -> Response {
    let bytes = Bytes::from(reply.body);
    let length = bytes.len();
    let mut response = Response::new(if truncate { half_of(&bytes) } else { bytes.into() });
    *response.status_mut() = reply.status.try_into().unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(reply.content_type));
    headers.extend(truncate.then(|| (CONTENT_LENGTH, length.into())));
    for (name, value) in reply.headers {
        if let Ok(value) = value.try_into() {
            headers.insert(name, value);
        }
    }
    response
}

/// A body that sends the first half of the bytes, and then breaks the connection.
fn half_of(bytes: &Bytes) -> Body {
    let break_off = async {
        // Lets the half go out before the connection closes.
        sleep(Duration::from_millis(10)).await;
        Err(io::Error::other("truncated"))
    };
    Body::from_stream(
        stream::iter([Ok(bytes.slice(..bytes.len() / 2))]).chain(stream::once(break_off)),
    )
}
