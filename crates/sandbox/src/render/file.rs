//! Stored files.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{API_ROOT, Render, merge, uri};
use crate::model::{File, World};

impl Render for File {
    fn render(&self, _: &World) -> Value {
        object! {
            "filename": self.name.as_str(),
            "anon_resource_uri": format!("{API_ROOT}files/?op=get_by_key&key={}", self.key),
            "resource_uri": uri("files", &self.name),
        }
    }
}

pub fn file_with_content(file: &File, world: &World) -> Value {
    merge(file.render(world), object! { "content": BASE64_STANDARD.encode(&file.content) })
}
