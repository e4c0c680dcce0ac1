//! Boot sources, selections and images, and what the images that MAAS has allow.

pub mod catalogue;
pub mod copies;
pub mod import;
pub mod resources;
pub mod selections;
pub mod sources;
pub mod uploads;

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::prelude::*;
use super::settings::{self, COMMISSIONING_SERIES};

/// Each operating system and release that has an image. MAAS counts those that are incomplete.
pub fn releases(world: &World) -> Vec<(&str, &str)> {
    world.images.iter().map(Image::os_and_release).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The Ubuntu releases among them, each with its number.
pub fn ubuntu_releases(world: &World) -> Vec<(&'static str, &'static str)> {
    let has_image =
        |offer: &&Offer| world.images.named(&format!("ubuntu/{}", offer.release)).is_some();
    catalogue::PUBLIC
        .iter()
        .filter(has_image)
        .filter_map(|it| Some((it.release, it.version?)))
        .collect()
}

/// The architectures that a machine or an upload may have: those that MAAS can boot Ubuntu on.
pub fn architectures(world: &World) -> Vec<String> {
    let bootable =
        world.images.iter().filter(|it| !it.is_uploaded && it.name.starts_with("ubuntu/"));
    let names = bootable.filter(|it| it.is_complete()).map(|it| format!("{}/generic", it.family()));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

fn has_image(world: &World, node: &Node, os_and_release: (&str, &str)) -> bool {
    let family = node.architecture.split('/').next().unwrap_or_default();
    let fits = |image: &&Image| family.is_empty() || image.family() == family;
    world
        .images
        .iter()
        .filter(fits)
        .any(|it| it.os_and_release() == os_and_release && it.is_complete())
}

/// Refuses to boot a machine from the network without the commissioning release.
pub fn require_ephemeral(world: &World, node: &Node) -> Result<()> {
    let (release, architecture) = (settings::text(world, COMMISSIONING_SERIES), &node.architecture);
    if has_image(world, node, ("ubuntu", release)) {
        return Ok(());
    }
    Err(Error::bad_request(match world.version {
        Version::V3_4 => format!("Ephemeral operating system ubuntu {release} is unavailable."),
        Version::V3_7 | Version::V3_8 => format!(
            "Ephemeral operating system ubuntu/{release} for {architecture} is unavailable."
        ),
    }))
}

/// Refuses to deploy without the image. Ubuntu installs any other operating system.
pub fn require_deployable(world: &World, node: &Node) -> Result<()> {
    let or_default = |own: &str, setting| {
        String::from(if own.is_empty() { settings::text(world, setting) } else { own })
    };
    let os = or_default(&node.os.osystem, settings::DEFAULT_OS);
    let release = or_default(&node.os.distro_series, settings::DEFAULT_SERIES);
    if has_image(world, node, (&os, &release)) {
        return if os == "ubuntu" { Ok(()) } else { require_ephemeral(world, node) };
    }
    Err(Error::bad_request(match world.version {
        Version::V3_4 => format!("Deployment operating system {os} {release} is unavailable."),
        Version::V3_7 | Version::V3_8 => format!(
            "Deployment operating system {os}/{release} is unavailable for {}.",
            node.architecture
        ),
    }))
}

/// Such as `20261225`, which is how the versions of images are named.
fn today() -> String {
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    now.chars().take_while(|c| *c != 'T').filter(char::is_ascii_digit).collect()
}

fn hex(digest: aws_lc_rs::digest::Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
