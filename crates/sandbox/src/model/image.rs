//! Where images come from, which are wanted, and which MAAS has.

use std::time::{Instant, SystemTime};

use aws_lc_rs::digest;

use super::table::row;
use super::{Id, Key};

/// A release that an image server offers.
pub struct Offer {
    pub os: &'static str,
    pub release: &'static str,
    /// Ubuntu's number for it, which is in the names of its kernels.
    pub version: Option<&'static str>,
    pub arches: &'static [&'static str],
}

#[derive(Clone)]
pub struct BootSource {
    pub id: Id,
    pub url: String,
    pub keyring_filename: String,
    pub keyring_data: Vec<u8>,
    pub created: SystemTime,
    pub updated: SystemTime,
    /// What it offered when MAAS last read it.
    pub offers: &'static [Offer],
    pub label: &'static str,
}
row!(BootSource, "BootSource");

#[derive(Clone, Default)]
pub struct Selection {
    pub id: Id,
    pub source: Id,
    pub os: String,
    pub release: String,
    pub arches: Vec<String>,
    pub subarches: Vec<String>,
    pub labels: Vec<String>,
}
row!(Selection, "BootSourceSelection");

/// Its content is not kept, so that an image of any size can be uploaded.
#[derive(Clone)]
pub struct ImageFile {
    pub id: Id,
    pub filename: &'static str,
    pub filetype: &'static str,
    pub sha256: String,
    pub size: u64,
    pub received: u64,
    /// Of what has been received.
    pub digest: digest::Context,
}

impl ImageFile {
    pub fn is_complete(&self) -> bool {
        self.received == self.size
    }
}

/// One version of an image.
#[derive(Clone)]
pub struct ImageSet {
    pub version: String,
    pub label: &'static str,
    /// A newer upload takes it away.
    pub file: Option<ImageFile>,
}

impl ImageSet {
    pub fn is_complete(&self) -> bool {
        self.file.as_ref().is_some_and(ImageFile::is_complete)
    }
}

#[derive(Clone, Default)]
pub struct Image {
    pub id: Id,
    pub is_uploaded: bool,
    /// Such as `ubuntu/noble`. A custom image's has no operating system.
    pub name: String,
    pub architecture: String,
    pub subarches: String,
    pub title: String,
    pub base_image: String,
    /// Oldest first.
    pub sets: Vec<ImageSet>,
}
row!(Image, "BootResource", |image| vec![Key::Name(image.name.clone())]);

impl Image {
    pub fn os_and_release(&self) -> (&str, &str) {
        self.name.split_once('/').unwrap_or(("custom", &self.name))
    }

    /// Such as `amd64`.
    pub fn family(&self) -> &str {
        self.architecture.split('/').next().unwrap_or_default()
    }

    pub fn is_complete(&self) -> bool {
        self.sets.iter().any(ImageSet::is_complete)
    }
}

#[derive(Clone)]
pub struct Import {
    pub asked: Instant,
    /// The images that the selections named when the download began.
    pub wanted: Option<Vec<Id>>,
}

/// The region's background work on images, and how the image servers answer it.
#[derive(Clone, Default)]
pub struct ImageWork {
    /// When a source was written, if the sources have not been read since.
    pub unread_since: Option<Instant>,
    pub import: Option<Import>,
    pub downloads_fail: bool,
    pub unreachable_urls: Vec<String>,
}
