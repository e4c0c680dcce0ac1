//! What the image servers offer. No server is contacted: the URL alone decides.

use crate::rules::prelude::*;

pub const PUBLIC_URL: &str = "http://images.maas.io/ephemeral-v3/stable/";
pub const SNAP_KEYRING: &str =
    "/snap/maas/current/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg";
/// The keyring files that the region has.
pub const KEYRINGS: [&str; 2] = [SNAP_KEYRING, "/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg"];
/// Only these can commission.
pub const LONG_TERM: [&str; 3] = ["focal", "jammy", "noble"];

const EVERY_ARCH: &[&str] = &["amd64", "arm64", "armhf", "ppc64el", "s390x"];
const COMMON_ARCHES: &[&str] = &["amd64", "arm64"];

const fn ubuntu(
    release: &'static str,
    version: &'static str,
    arches: &'static [&'static str],
) -> Offer {
    Offer { os: "ubuntu", release, version: Some(version), arches }
}

pub const PUBLIC: &[Offer] = &[
    ubuntu("focal", "20.04", EVERY_ARCH),
    ubuntu("jammy", "22.04", EVERY_ARCH),
    ubuntu("lunar", "23.04", EVERY_ARCH),
    ubuntu("noble", "24.04", EVERY_ARCH),
    ubuntu("oracular", "24.10", EVERY_ARCH),
    ubuntu("plucky", "25.04", EVERY_ARCH),
    Offer { os: "centos", release: "centos70", version: None, arches: &["amd64"] },
    Offer { os: "centos", release: "8", version: None, arches: &["amd64"] },
];

pub const MIRROR: &[Offer] =
    &[ubuntu("jammy", "22.04", COMMON_ARCHES), ubuntu("noble", "24.04", COMMON_ARCHES)];

pub fn offers(work: &ImageWork, url: &str) -> &'static [Offer] {
    if url.contains("/missing/") || work.unreachable_urls.iter().any(|dead| dead == url) {
        &[]
    } else if url.contains("://images.maas.io/") {
        PUBLIC
    } else {
        MIRROR
    }
}

pub fn label(url: &str) -> &'static str {
    if url.contains("/candidate") { "candidate" } else { "stable" }
}

pub fn subarches(offer: &Offer) -> Vec<String> {
    let kernels =
        offer.version.into_iter().flat_map(|it| [format!("ga-{it}"), format!("hwe-{it}")]);
    ["generic".into()].into_iter().chain(kernels).collect()
}
