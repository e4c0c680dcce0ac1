//! The record of API requests. It holds the names of form fields but never their values.

use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};

use super::faults::Kind;
use crate::api::{Reply, Request};

#[derive(Clone, Serialize)]
pub struct Entry {
    #[serde(skip)]
    started: Instant,
    method: String,
    pub path: String,
    op: Option<String>,
    query: String,
    fields: Vec<String>,
    /// The HTTP status, or 0 if no reply was sent.
    status: u16,
    bytes: usize,
    cost_ms: f64,
    start_ms: f64,
    end_ms: Option<f64>,
    fault: Option<Kind>,
}

/// Identifies an entry by position and start time. The position alone is used again once the log
/// has been cleared.
#[derive(Clone, Copy)]
pub struct EntryId(usize, Instant);

pub struct RequestLog {
    pub entries: Vec<Entry>,
    epoch: Instant,
    in_flight: usize,
    peak_in_flight: usize,
}

impl Default for RequestLog {
    fn default() -> Self {
        Self { entries: Vec::new(), epoch: Instant::now(), in_flight: 0, peak_in_flight: 0 }
    }
}

impl RequestLog {
    pub fn begin(&mut self, request: &Request, fault: Option<Kind>) -> (EntryId, Entry) {
        self.in_flight += 1;
        self.peak_in_flight = self.peak_in_flight.max(self.in_flight);
        let query = request.query.0.iter().filter(|(key, _)| key != "op");
        let entry = Entry {
            started: Instant::now(),
            method: request.method.clone(),
            path: request.path.clone(),
            op: request.op.clone(),
            query: form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish(),
            fields: request.form.keys().into_iter().map(Into::into).collect(),
            status: 0,
            bytes: 0,
            cost_ms: 0.0,
            start_ms: self.elapsed_ms(),
            end_ms: None,
            fault,
        };
        self.entries.push(entry.clone());
        (EntryId(self.entries.len() - 1, entry.started), entry)
    }

    pub fn end(&mut self, EntryId(index, started): EntryId, sent: Option<&Reply>, cost_ms: f64) {
        let now = self.elapsed_ms();
        if let Some(entry) = self.entries.get_mut(index).filter(|entry| entry.started == started) {
            self.in_flight -= 1;
            (entry.status, entry.bytes) =
                sent.map_or((0, 0), |reply| (reply.status, reply.body.len()));
            (entry.cost_ms, entry.end_ms) = (cost_ms, Some(now));
        }
    }

    pub fn stats(&self, held: usize) -> Value {
        let entries = || self.entries.iter();
        json!({
            "requests": self.entries.len(),
            "writes": entries().filter(|entry| entry.method != "GET").count(),
            "cost_ms": entries().fold(0.0, |sum, entry| sum + entry.cost_ms),
            "bytes": entries().map(|entry| entry.bytes).sum::<usize>(),
            "in_flight": self.in_flight,
            "peak_in_flight": self.peak_in_flight,
            "held": held,
        })
    }

    fn elapsed_ms(&self) -> f64 {
        self.epoch.elapsed().as_secs_f64() * 1000.0
    }
}
