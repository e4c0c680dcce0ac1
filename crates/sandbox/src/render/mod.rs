//! The JSON that MAAS answers with.

/// Builds a JSON object. Unlike `json!`, it moves its values instead of copying them, which
/// matters for replies that nest as deeply as a machine's.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        serde_json::Value::Object(serde_json::Map::from_iter([
            $((String::from($key), serde_json::Value::from($value))),*
        ]))
    };
}

mod account;
mod address;
mod cache;
mod dns;
mod event;
mod file;
mod image;
mod interface;
mod inventory;
mod network;
mod node;
mod site;
mod storage;
mod vm;

pub use cache::NodeCache;
pub use file::file_with_content;
pub use image::image_with_sets;
use serde_json::Value;

use crate::model::{Id, Row, Table, World};

pub const API_ROOT: &str = "/MAAS/api/2.0/";

pub trait Render {
    fn render(&self, world: &World) -> Value;
}

impl Render for Value {
    fn render(&self, _: &World) -> Value {
        self.clone()
    }
}

impl<T: Render> Render for Vec<T> {
    fn render(&self, world: &World) -> Value {
        self.iter().map(|item| item.render(world)).collect()
    }
}

impl<T: Render> Render for Option<T> {
    fn render(&self, world: &World) -> Value {
        self.as_ref().map_or(Value::Null, |item| item.render(world))
    }
}

/// The row with this id, or `null`.
fn nested<T: Row + Render>(world: &World, table: &Table<T>, id: impl Into<Option<Id>>) -> Value {
    id.into().and_then(|id| table.get(id)).map_or(Value::Null, |row| row.render(world))
}

fn uri(collection: &str, id: impl std::fmt::Display) -> String {
    format!("{API_ROOT}{collection}/{id}/")
}

/// A time as events and summaries give it: `Fri, 25 Dec. 2026 12:14:02`.
fn event_time(time: std::time::SystemTime) -> String {
    let date = httpdate::fmt_http_date(time);
    let (day, rest) = date.split_at_checked("Fri, 25 Dec".len()).unwrap_or_default();
    format!("{day}.{}", rest.trim_end_matches(" GMT"))
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// Lays the fields of `more` over those of `base`.
fn merge(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

/// MAAS 3.4 leaves the time zone out.
fn timestamp(world: &World, time: std::time::SystemTime) -> String {
    let text = humantime::format_rfc3339_millis(time).to_string();
    if world.is_3_4() { text.trim_end_matches('Z').to_owned() } else { text }
}
