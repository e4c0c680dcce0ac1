//! Logs as the CLI reads them: one JSON object a line on standard error.

use std::io::Write;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Logs at the level that `TF_LOG_PROVIDER` or `TF_LOG` asks for.
///
/// Only the events of crates whose names start with one of `crates` pass: the HTTP and gRPC crates
/// can log headers and bodies.
pub fn init(crates: &[&str]) {
    let setting = |name| std::env::var(name).ok().filter(|level: &String| !level.is_empty());
    // The CLI reads a level that it does not know, such as JSON, as trace.
    let level = (setting("TF_LOG_PROVIDER").or_else(|| setting("TF_LOG")))
        .map_or(LevelFilter::OFF, |level| level.parse().unwrap_or(LevelFilter::TRACE));
    let ours = Targets::new().with_targets(crates.iter().map(|name| (*name, level)));
    // This fails only if there is a subscriber already.
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(ours).with(Lines),
    );
    // A panic's message can quote a value, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(place = panic.location().map(ToString::to_string), "internal error");
    }));
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line(Map::new());
        event.record(&mut line);
        line.0.insert("@level".into(), event.metadata().level().as_str().to_lowercase().into());
        let now = humantime::format_rfc3339_micros(std::time::SystemTime::now());
        line.0.insert("@timestamp".into(), now.to_string().into());
        // The CLI may be gone, and then there is nobody to tell.
        let _ = std::io::stderr().write_all(format!("{}\n", Value::Object(line.0)).as_bytes());
    }
}

struct Line(Map<String, Value>);

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        let name = if field.name() == "message" { "@message" } else { field.name() };
        self.0.insert(name.to_owned(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
