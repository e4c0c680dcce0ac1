//! MAAS's stored files, in which the provider keeps its recovery records.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{Api, items, text};

const BOUNDARY: &str = "maas-harness-boundary";

impl Api {
    /// The text of each file of this user, by name.
    #[track_caller]
    pub fn files(&self) -> BTreeMap<String, String> {
        let read = |name: String| {
            let content = text(&self.find(&format!("files/{name}/"))?["content"]);
            let bytes = BASE64_STANDARD.decode(content).expect("a file's content is base64");
            Some((name, String::from_utf8_lossy(&bytes).into_owned()))
        };
        items(&self.get("files/")).iter().filter_map(|file| read(text(&file["filename"]))).collect()
    }

    /// The names of the recovery records, without the leases, which expire by themselves.
    #[track_caller]
    pub fn records(&self) -> Vec<String> {
        let files = self.get("files/?prefix=terraform-recovery-");
        let names = items(&files).iter().map(|file| text(&file["filename"]));
        names.filter(|name| !name.contains("-lease-")).collect()
    }

    #[track_caller]
    pub fn put_file(&self, name: &str, content: &str) {
        let part = |field: &str, value: &str| {
            format!("--{BOUNDARY}\r\nContent-Disposition: form-data; {field}\r\n\r\n{value}\r\n")
        };
        let body = part("name=\"filename\"", name)
            + &part("name=\"file\"; filename=\"file\"", content)
            + &format!("--{BOUNDARY}--\r\n");
        let kind = format!("multipart/form-data; boundary={BOUNDARY}");
        let reply = self.try_send_body("POST", "files/", &kind, body);
        reply.expect("reach MAAS").expect_ok("POST", "files/");
    }
}
