//! The import, which makes MAAS's images what the selections say. It runs in the background, in
//! two steps, and tells no client whether it worked.

use std::time::{Duration, Instant};

use aws_lc_rs::digest::{Context, SHA256, digest};
use serde_json::Value;

use super::{catalogue, hex, sources, today};
use crate::rules::prelude::*;

const IMAGE_BYTES: u64 = 450_000_000;

/// Gives a new installation its source, and unless it is to be empty, its images.
pub fn seed(world: &mut World, is_empty: bool) {
    if is_empty {
        return add_default_source(world);
    }
    sources::add_public(world, &["jammy", "noble"], &["amd64", "arm64"]);
    let wanted = begin_downloads(world);
    finish_downloads(world, &wanted);
}

fn add_default_source(world: &mut World) {
    sources::add_public(world, &[world.version.default_release()], &["amd64"]);
}

/// While an import is under way this does nothing, so a selection made since then is left out.
pub fn start(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    call.world.image_work.import.get_or_insert(Import { asked: Instant::now(), wanted: None });
    Ok("Import of boot resources started")
}

pub fn stop(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    call.world.image_work.import = None;
    drop_incomplete(call.world);
    Ok("Import of boot resources is being stopped")
}

/// False for a moment after an import was asked for.
pub fn is_running(call: &mut Call) -> Result<Value> {
    Ok(call.world.image_work.import.as_ref().is_some_and(|import| import.wanted.is_some()).into())
}

/// Does the work that is due. Downloads begin after `duration`, and take as long again.
pub fn advance(world: &mut World, duration: Duration) {
    if world.image_work.unread_since.is_some_and(|since| since.elapsed() >= duration) {
        sources::read_catalogues(world);
    }
    match world.image_work.import.as_ref().map(|import| import.asked.elapsed()) {
        Some(elapsed) if elapsed >= duration * 2 => step(world, true),
        Some(elapsed) if elapsed >= duration => step(world, false),
        _ => {}
    }
}

/// Plays the region's part.
pub fn report(world: &mut World, event: &str) -> Result<()> {
    let is_asked = world.image_work.import.is_some();
    match event {
        "reads-boot-sources" => _ = sources::read_catalogues(world),
        "starts-import" if is_asked => step(world, false),
        "finishes-import" if is_asked => step(world, true),
        "imports-hourly" => {
            world.image_work.import.get_or_insert(Import { asked: Instant::now(), wanted: None });
            step(world, true);
        }
        _ => return Err(Error::wrong_state(format!("The region cannot report '{event}' now."))),
    }
    Ok(())
}

fn step(world: &mut World, to_the_end: bool) {
    let Some(Import { asked, wanted }) = world.image_work.import.take() else { return };
    let wanted = wanted.unwrap_or_else(|| begin_downloads(world));
    if to_the_end {
        finish_downloads(world, &wanted);
    } else {
        world.image_work.import = Some(Import { asked, wanted: Some(wanted) });
    }
}

/// Lists the selected images, the new ones as incomplete, and gives their ids.
fn begin_downloads(world: &mut World) -> Vec<Id> {
    if world.boot_sources.iter().next().is_none() {
        add_default_source(world);
    }
    let mut wanted = Vec::new();
    if !sources::read_catalogues(world) {
        return wanted;
    }
    for selection in world.selections.select(|_| true) {
        let Some(&BootSource { offers, label, .. }) = world.boot_sources.get(selection.source)
        else {
            continue;
        };

        let is_selected = |offer: &&Offer| {
            (selection.os.is_empty() || selection.os == offer.os)
                && selection.release == offer.release
                && has(&selection.labels, label)
                && catalogue::subarches(offer).iter().any(|it| has(&selection.subarches, it))
        };
        for offer in offers.iter().filter(is_selected) {
            // Of the many later kernels, only those that are asked for by name are modelled.
            let is_brought =
                |it: &String| !it.starts_with("hwe-") || selection.subarches.contains(it);
            let subarches: Vec<_> =
                catalogue::subarches(offer).into_iter().filter(is_brought).collect();
            for arch in offer.arches.iter().filter(|arch| has(&selection.arches, arch)) {
                for subarch in &subarches {
                    let image = Image {
                        name: format!("{}/{}", offer.os, offer.release),
                        architecture: format!("{arch}/{subarch}"),
                        subarches: subarches.join(","),
                        ..Image::default()
                    };
                    wanted.push(find_or_add(world, image, label));
                }
            }
        }
    }
    wanted
}

/// So an empty list selects nothing.
fn has(list: &[String], value: &str) -> bool {
    list.iter().any(|it| it == "*" || it == value)
}

fn is_selected(world: &World, image: &Image) -> bool {
    let subarch = image.architecture.rsplit('/').next().unwrap_or_default();
    world.selections.iter().any(|it| {
        (it.os.as_str(), it.release.as_str()) == image.os_and_release()
            && has(&it.arches, image.family())
            && has(&it.subarches, subarch)
            && image.sets.last().is_some_and(|set| has(&it.labels, set.label))
    })
}

fn find_or_add(world: &mut World, image: Image, label: &'static str) -> Id {
    let is_it = |it: &&Image| !it.is_uploaded && it.architecture == image.architecture;
    if let Some(known) = world.images.with(Key::Name(image.name.clone())).find(is_it) {
        return known.id;
    }
    let file = ImageFile {
        id: world.ids.image_files.next(),
        filename: "squashfs",
        filetype: "squashfs",
        sha256: hex(digest(&SHA256, format!("{} {}", image.name, image.architecture).as_bytes())),
        size: IMAGE_BYTES,
        received: IMAGE_BYTES / 2,
        digest: Context::new(&SHA256),
    };
    let (id, sets) =
        (world.images.next_id(), vec![ImageSet { version: today(), label, file: Some(file) }]);
    world.images.put(Image { id, sets, ..image }).id
}

/// Deletes the images that are no longer selected, whatever machines run them. One that is selected
/// stays when its source no longer has it. An import that failed, or found nothing at all, deletes none.
fn finish_downloads(world: &mut World, wanted: &[Id]) {
    if world.image_work.downloads_fail || wanted.is_empty() {
        return drop_incomplete(world);
    }
    let is_superseded = |image: &Image| {
        let mut offered = wanted.iter().filter_map(|id| world.images.get(*id));
        offered.any(|it| it.name == image.name && it.family() == image.family())
    };
    let is_dropped = |image: &&Image| {
        !image.is_uploaded
            && !wanted.contains(&image.id)
            && (!is_selected(world, image) || is_superseded(image))
    };
    let dropped: Vec<Id> = world.images.iter().filter(is_dropped).map(|image| image.id).collect();
    world.images.remove_where(|image| dropped.contains(&image.id));
    world.images.update_where(
        |image| !image.is_uploaded,
        |image| {
            for file in image.sets.iter_mut().filter_map(|set| set.file.as_mut()) {
                file.received = file.size;
            }
        },
    );
}

fn drop_incomplete(world: &mut World) {
    world.images.remove_where(|image| !image.is_uploaded && !image.is_complete());
}
