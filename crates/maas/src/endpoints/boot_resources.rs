//! `boot-resources/`: the images that MAAS has, their import, and their upload.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::prelude::*;
use crate::Error;
use crate::decode::{Payload, Unreadable};

database_ids! { BootResourceId: "an image" }

const PATH: &str = "boot-resources";

/// Each type of file that can be uploaded, and what MAAS calls it afterwards.
const FILE_TYPES: [(&str, &str); 11] = [
    ("tgz", "root-tgz"),
    ("tbz", "root-tbz"),
    ("txz", "root-txz"),
    ("ddtgz", "root-dd"),
    ("ddtbz", "root-dd.tar.bz2"),
    ("ddtxz", "root-dd.tar.xz"),
    ("ddtar", "root-dd.tar"),
    ("ddbz2", "root-dd.bz2"),
    ("ddgz", "root-dd.gz"),
    ("ddxz", "root-dd.xz"),
    ("ddraw", "root-dd.raw"),
];

/// An image as a list shows it, which does not say whether it is complete.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct BootResource {
    pub id: BootResourceId,
    pub r#type: String,
    /// Such as `ubuntu/noble`. That of a custom image has no operating system.
    pub name: String,
    /// Such as `amd64/ga-24.04`.
    pub architecture: String,
    /// Joined by commas.
    #[serde(default, deserialize_with = "nullable")]
    pub subarches: String,
    #[serde(default, deserialize_with = "nullable")]
    pub title: String,
    /// MAAS 3.4 does not show it.
    #[serde(default, deserialize_with = "nullable")]
    pub base_image: Option<String>,
}

/// Gives `amd64` for `amd64/generic`.
pub fn arch_family(architecture: &str) -> &str {
    architecture.split('/').next().unwrap_or_default()
}

impl BootResource {
    pub fn is_uploaded(&self) -> bool {
        self.r#type == "Uploaded"
    }

    /// Whether it is the upload with this name, without `custom/`, and architecture.
    pub fn is_upload_of(&self, name: &str, architecture: &str) -> bool {
        self.is_uploaded() && self.name == name && self.architecture == architecture
    }

    /// The name with its operating system, such as `custom/gold`.
    pub fn full_name(&self) -> String {
        if self.name.contains('/') { self.name.clone() } else { format!("custom/{}", self.name) }
    }

    /// Such as `amd64`.
    pub fn arch(&self) -> &str {
        arch_family(&self.architecture)
    }

    pub fn supports(&self, subarch: &str) -> bool {
        let own = self.architecture.split('/').skip(1);
        own.chain(self.subarches.split(',')).any(|it| it == subarch)
    }
}

/// An image with its versions.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Image {
    #[serde(flatten)]
    pub resource: BootResource,
    sets: BTreeMap<String, ImageVersion>,
}

impl Image {
    /// The newest version, complete or not.
    pub fn newest(&self) -> Option<&ImageVersion> {
        self.sets.values().max_by_key(|it| it.age())
    }

    /// The version that MAAS deploys: the newest that is complete.
    pub fn deployable(&self) -> Option<&ImageVersion> {
        self.sets.values().filter(|it| it.complete).max_by_key(|it| it.age())
    }

    /// Whether a version holds another file than the one with this hash.
    pub fn has_other_than(&self, sha256: &str) -> bool {
        self.sets.values().filter_map(ImageVersion::file).any(|file| file.sha256 != sha256)
    }

    /// The version of this name.
    pub fn version(&self, name: &str) -> Option<&ImageVersion> {
        self.sets.get(name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ImageVersion {
    /// A date, and for a later version of that day a number, as in `20260102.1`.
    pub version: String,
    pub complete: bool,
    /// In percent, of the copies of all regions together. Absent once it is complete.
    #[serde(default)]
    pub progress: f64,
    files: BTreeMap<String, ImageFile>,
}

impl ImageVersion {
    /// The one file of an upload, unless a later upload has dropped it.
    pub fn file(&self) -> Option<&ImageFile> {
        self.files.values().next()
    }

    fn age(&self) -> Vec<u64> {
        self.version.split('.').map(|part| part.parse().unwrap_or_default()).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ImageFile {
    filetype: String,
    pub sha256: String,
    pub size: u64,
    #[serde(default)]
    upload_uri: Option<String>,
}

impl ImageFile {
    /// Its type, as an upload names it.
    pub fn filetype(&self) -> &str {
        let known = FILE_TYPES.iter().find(|(_, stored)| *stored == self.filetype);
        known.map_or(self.filetype.as_str(), |(sent, _)| sent)
    }
}

/// What is about to be uploaded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Announcement {
    pub name: String,
    pub architecture: String,
    /// MAAS blanks a title that a new version leaves out.
    pub title: String,
    pub base_image: Option<String>,
    pub filetype: String,
    pub sha256: String,
    pub size: u64,
}

impl Announcement {
    /// The newest version of `image`, if it is this one.
    pub fn version_in<'a>(&self, image: &'a Image) -> Option<&'a ImageVersion> {
        let is_it = |it: &ImageFile| it.sha256 == self.sha256 && it.filetype() == self.filetype;
        let newest = image.newest().filter(|_| image.resource.title == self.title)?;
        newest.file().is_some_and(is_it).then_some(newest)
    }
}

/// The sentence with which MAAS answers a request to import.
struct Started;

impl Payload for Started {
    fn from_body(body: &[u8]) -> Result<Self, Unreadable> {
        if body.starts_with(b"Import of") { Ok(Self) } else { Err(Unreadable::OtherShape) }
    }
}

impl Endpoint<'_, BootResource> {
    pub async fn list(self) -> Result<Vec<BootResource>> {
        self.client.read_list(Path::new(PATH).get()).await
    }

    /// `None` only when MAAS says that no such image exists.
    pub async fn find(self, id: BootResourceId) -> Result<Option<Image>> {
        self.client.read_optional(Path::new(PATH).join(id).get()).await
    }

    pub async fn find_uploaded(self, name: &str, architecture: &str) -> Result<Option<Image>> {
        match self.list().await?.into_iter().find(|it| it.is_upload_of(name, architecture)) {
            Some(listed) => self.find(listed.id).await,
            None => Ok(None),
        }
    }

    /// One that is gone already counts as deleted, although MAAS answers that with a crash.
    pub async fn delete(self, id: BootResourceId) -> Result<()> {
        let is_there =
            |client: Client| async move { Ok(client.boot_resources().find(id).await?.is_some()) };
        self.client.delete_reusable(Path::new(PATH).join(id).delete(), is_there).await
    }

    /// Asks for an import, which begins a little later. MAAS ignores that while one is running.
    pub async fn start_import(self) -> Result<()> {
        let request = Path::new(PATH).post(Form::new()).op("import");
        self.client.write_idempotent(request).await.map(|Started| ())
    }

    pub async fn is_importing(self) -> Result<bool> {
        self.client.read(Path::new(PATH).get().op("is_importing")).await
    }

    /// Makes the image, or adds a version to `known`. Earlier versions stay, so that one of them is
    /// deployed until this is complete.
    pub async fn announce(self, upload: &Announcement, known: Option<&Image>) -> Result<Image> {
        let form = Form::new()
            .put("name", &upload.name)
            .put("architecture", &upload.architecture)
            .put("title", &upload.title)
            .set("base_image", &upload.base_image)
            .put("filetype", &upload.filetype)
            .put("sha256", &upload.sha256)
            .put("size", upload.size)
            .put("keep_old", true);
        let is_new = |it: &ImageVersion| known.is_none_or(|old| old.version(&it.version).is_none());
        let effect = |client: Client| async move {
            let found = client.boot_resources().find_uploaded(&upload.name, &upload.architecture);
            Ok(found.await?.filter(|image| upload.version_in(image).is_some_and(is_new)))
        };
        let (object, request) = (format!("image {}", upload.name), Path::new(PATH).post(form));
        self.client.write(Write::creating(object, request, Resend::AfterWatching), effect).await
    }

    /// How many bytes of an upload have arrived.
    pub async fn received(self, version: &ImageVersion) -> Result<u64> {
        let size = version.file().map_or(0, |file| file.size);
        if version.complete {
            return Ok(size);
        }
        let mut copies = 1;
        if version.progress > 0.0
            && self.client.capabilities().has(Feature::ImagesOnRegions).await?
        {
            let regions = Path::new("regioncontrollers").get();
            copies = self.client.read_list::<IgnoredAny>(regions).await?.len().max(1);
        }
        let bytes = version.progress / 100.0 * size as f64 * copies as f64;
        Ok(size.min(bytes.round() as u64))
    }

    /// Appends a piece to an upload that has `offset` bytes. MAAS is not told the offset, so after a
    /// lost reply only its count of bytes shows whether the piece arrived.
    pub async fn append(
        self,
        id: BootResourceId,
        version: &ImageVersion,
        offset: u64,
        piece: Vec<u8>,
    ) -> Result<()> {
        let uri = version.file().and_then(|file| file.upload_uri.as_deref());
        let file_id = uri.and_then(|uri| uri.trim_end_matches('/').rsplit('/').next());
        let file_id = file_id.ok_or_else(|| Error::BadReply {
            reason: format!("version {} of image {id} has no `upload_uri`", version.version),
        })?;
        let end = offset + piece.len() as u64;
        let request = Path::new(PATH).join(id).join("upload").join(file_id).put(Form::raw(piece));
        let effect = |client: Client| async move {
            let image = client.boot_resources().find(id).await?.unwrap_or_default();
            let Some(now) = image.version(&version.version) else { return Ok(None) };
            Ok((client.boot_resources().received(now).await? >= end).then_some(IgnoredAny))
        };
        self.client.write(Write::new(request, Resend::AfterWatching), effect).await.map(drop)
    }

    /// The images that a rack controller of MAAS 3.4 has copied from the region.
    pub async fn on_rack(self, rack: &SystemId) -> Result<RackImages> {
        self.client.read(Path::new("rackcontrollers").join(rack).get().op("list_boot_images")).await
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct RackImages {
    pub connected: bool,
    pub images: Vec<RackImage>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct RackImage {
    pub name: String,
    /// Such as `amd64`.
    pub architecture: String,
}

impl Listable for BootResource {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![PATH]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.boot_resources().list().await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_tenth_version_of_a_day_is_newer_than_the_ninth() {
        let set =
            |name: &str, complete| json!({"version": name, "complete": complete, "files": {}});
        let sets = [("20260102", true), ("20260102.9", true), ("20260102.10", false)];
        let sets = BTreeMap::from(sets.map(|(name, complete)| (name, set(name, complete))));
        let reply = json!({
            "id": 1, "type": "Uploaded", "name": "gold", "architecture": "amd64/generic", "sets": sets
        });
        let image: Image = serde_json::from_value(reply).unwrap();
        assert_eq!(image.newest().unwrap().version, "20260102.10");
        assert_eq!(image.deployable().unwrap().version, "20260102.9");
    }
}
