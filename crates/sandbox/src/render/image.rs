//! Boot sources, selections and images.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::{Render, merge, uri};
use crate::model::*;

impl Render for BootSource {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "url": &*self.url,
            "keyring_filename": &*self.keyring_filename,
            "keyring_data": BASE64_STANDARD.encode(&self.keyring_data),
            "created": humantime::format_rfc3339_millis(self.created).to_string(),
            "updated": humantime::format_rfc3339_millis(self.updated).to_string(),
            "resource_uri": uri("boot-sources", self.id),
        }
    }
}

impl Render for Selection {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "boot_source_id": self.source,
            "os": &*self.os,
            "release": &*self.release,
            "arches": &*self.arches,
            "subarches": &*self.subarches,
            "labels": &*self.labels,
            "resource_uri": uri(&format!("boot-sources/{}/selections", self.source), self.id),
        }
    }
}

impl Render for Image {
    fn render(&self, world: &World) -> Value {
        let fields = object! {
            "id": self.id,
            "name": &*self.name,
            "architecture": &*self.architecture,
            "subarches": &*self.subarches,
            "last_deployed": Value::Null,
            "resource_uri": uri("boot-resources", self.id),
        };
        let more = match (self.is_uploaded, world.is_3_4()) {
            (false, true) => object! {"type": "Synced"},
            (false, false) => {
                object! {"type": "Synced", "platform": "generic", "supported_platforms": "generic"}
            }
            (true, false) if !self.base_image.is_empty() => {
                object! {"type": "Uploaded", "title": &*self.title, "base_image": &*self.base_image}
            }
            (true, _) => object! {"type": "Uploaded", "title": &*self.title},
        };
        merge(fields, more)
    }
}

/// MAAS gives the versions newest first, and clients rely on that. A [`Value`] would sort them, so
/// this gives text.
pub fn image_with_sets(image: &Image, world: &World) -> String {
    let sets =
        image.sets.iter().rev().map(|it| format!("\"{}\":{}", it.version, set(world, image, it)));
    let fields = image.render(world).to_string();
    format!(
        "{},\"sets\":{{{}}}}}",
        fields.strip_suffix('}').unwrap_or_default(),
        Vec::from_iter(sets).join(",")
    )
}

fn percentage(file: &ImageFile) -> f64 {
    100.0 * file.received as f64 / file.size as f64
}

/// 3.4 divides the wrong way round, and only for a file.
fn file_progress(world: &World, file: &ImageFile) -> f64 {
    if world.is_3_4() && file.received > 0 {
        file.size as f64 / file.received as f64
    } else {
        percentage(file)
    }
}

fn set(world: &World, image: &Image, set: &ImageSet) -> Value {
    let files = set.file.iter().map(|it| (it.filename.into(), file(world, image, it)));
    let fields = object! {
        "version": &*set.version,
        "label": set.label,
        "size": set.file.as_ref().map_or(0, |file| file.size),
        "complete": set.is_complete(),
        "files": Map::from_iter(files),
    };
    if set.is_complete() {
        fields
    } else {
        merge(fields, object! {"progress": set.file.as_ref().map_or(0.0, percentage)})
    }
}

fn file(world: &World, image: &Image, file: &ImageFile) -> Value {
    let mut fields = object! {
        "filename": file.filename,
        "filetype": file.filetype,
        "sha256": &*file.sha256,
        "size": file.size,
        "complete": file.is_complete(),
    };
    if !world.is_3_4() {
        fields = merge(fields, object! {"filename_on_disk": file.sha256.get(..7)});
    }
    if !file.is_complete() {
        fields = merge(fields, object! {"progress": file_progress(world, file)});
    }
    if !file.is_complete() && image.is_uploaded {
        let upload_uri = uri(&format!("boot-resources/{}/upload", image.id), file.id);
        fields = merge(fields, object! {"upload_uri": upload_uri});
    }
    fields
}
