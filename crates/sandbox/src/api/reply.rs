//! Turns what a rule returns into status, media type and body.

use serde_json::{Value, json};

use super::cost::SMALL_READ;
use crate::model::World;
use crate::render::{NodeCache, Render, file_with_content, image_with_sets};
use crate::rules::files::Answer;
use crate::rules::images::resources::WithSets;
use crate::rules::node::Stored;
use crate::rules::{Accepted, Created, Download, Error};

const JSON: &str = "application/json; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
const HTML: &str = "text/html; charset=utf-8";

const CONFLICT_PAGE: &str = r#"<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">
<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en" lang="en">
  <head>
    <title>Error: Conflict Error</title>
  </head>
  <body>
    <h2 class="p-heading--four">
      Conflict error. Try your request again, as it will most likely succeed.
    </h2>
  </body>
</html>
"#;

pub struct Reply {
    pub status: u16,
    pub content_type: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// How many things the body lists, which its cost depends on.
    pub items: usize,
    pub cost_ms: f64,
}

impl Reply {
    pub fn text(status: u16, body: impl Into<String>) -> Self {
        let body = body.into().into_bytes();
        Self {
            status,
            content_type: TEXT,
            headers: Vec::new(),
            body,
            items: 0,
            cost_ms: SMALL_READ,
        }
    }

    pub fn html(status: u16, body: impl Into<String>) -> Self {
        Self { content_type: HTML, ..Self::text(status, body) }
    }

    fn json(status: u16, body: String, items: usize) -> Self {
        Self { content_type: JSON, items, ..Self::text(status, body) }
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.to_string()));
        self
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        match error {
            Error::Fields(fields) => Self::json(400, json!(fields).to_string(), 0),
            Error::Text(status, text) => Self::text(status, text),
            Error::Authorization(text) => Self::html(401, text),
            Error::Page(status, text) => Self::html(status, text),
            Error::RackBusy(text) => Self::text(503, text).with_header("retry-after", 10),
            Error::Conflict => Self::html(409, CONFLICT_PAGE).with_header("retry-after", 5),
        }
    }
}

pub trait IntoReply {
    fn into_reply(self, world: &World, cache: &mut NodeCache) -> Reply;
}

impl<T: Render> IntoReply for T {
    fn into_reply(self, world: &World, _: &mut NodeCache) -> Reply {
        let value = self.render(world);
        let items = if let Value::Object(map) = &value { map.len() } else { 1 };
        Reply::json(200, value.to_string(), items)
    }
}

impl IntoReply for () {
    fn into_reply(self, _: &World, _: &mut NodeCache) -> Reply {
        Reply::text(204, "")
    }
}

impl IntoReply for &'static str {
    fn into_reply(self, _: &World, _: &mut NodeCache) -> Reply {
        Reply::text(200, self)
    }
}

impl IntoReply for Answer {
    fn into_reply(self, world: &World, cache: &mut NodeCache) -> Reply {
        match self {
            Self::Created => Reply::html(201, ""),
            Self::WithContent(file) => file_with_content(&file, world).into_reply(world, cache),
            Self::Bytes(body) => Reply { body, ..Reply::html(200, "") },
            // MAAS adds the header so that a client can tell this from a wrong URL.
            Self::NoSuchFile => {
                Reply::html(404, "Not Found").with_header("workaround", "bug1123986")
            }
        }
    }
}

impl IntoReply for Stored {
    fn into_reply(self, world: &World, cache: &mut NodeCache) -> Reply {
        let ids = match self {
            Self::One(id) => return Reply::json(200, cache.text(world, id).into(), 1),
            Self::List(ids) => ids,
        };
        let mut body = String::from("[");
        for (index, id) in ids.iter().enumerate() {
            body += if index == 0 { "" } else { "," };
            body += cache.text(world, *id);
        }
        Reply::json(200, body + "]", ids.len())
    }
}

impl<T: IntoReply> IntoReply for Created<T> {
    fn into_reply(self, world: &World, cache: &mut NodeCache) -> Reply {
        Reply { status: 201, ..self.0.into_reply(world, cache) }
    }
}

impl IntoReply for Accepted {
    fn into_reply(self, _: &World, _: &mut NodeCache) -> Reply {
        Reply::text(202, "Accepted")
    }
}

impl IntoReply for Download {
    fn into_reply(self, _: &World, _: &mut NodeCache) -> Reply {
        Reply { content_type: "application/binary", ..Reply::text(200, self.0) }
    }
}

impl IntoReply for WithSets {
    fn into_reply(self, world: &World, _: &mut NodeCache) -> Reply {
        Reply::json(200, image_with_sets(&self.0, world), 1)
    }
}
