//! Boot sources: the servers that images come from.

use std::time::{Instant, SystemTime};

use super::catalogue;
use crate::rules::prelude::*;

fn blank(world: &mut World) -> BootSource {
    let (id, now) = (world.boot_sources.next_id(), SystemTime::now());
    let (url, keyring_filename, keyring_data) = Default::default();
    BootSource {
        id,
        url,
        keyring_filename,
        keyring_data,
        created: now,
        updated: now,
        offers: &[],
        label: "",
    }
}

/// Adds the public source, with these releases of Ubuntu selected.
pub fn add_public(world: &mut World, releases: &[&str], arches: &[&str]) {
    let (url, keyring_filename) = (catalogue::PUBLIC_URL.into(), catalogue::SNAP_KEYRING.into());
    let source = BootSource { url, keyring_filename, ..blank(world) };
    for release in releases {
        let id = world.selections.next_id();
        world.selections.put(Selection {
            id,
            source: source.id,
            os: "ubuntu".into(),
            release: (*release).into(),
            arches: owned(arches),
            subarches: owned(&["*"]),
            labels: owned(&["*"]),
        });
    }
    world.boot_sources.put(source);
    read_catalogues(world);
}

/// Learns what each source offers. One missing keyring file stops it for all of them, and then
/// this gives false.
pub fn read_catalogues(world: &mut World) -> bool {
    world.image_work.unread_since = None;
    let has_keyring = |it: &BootSource| {
        !it.keyring_data.is_empty() || catalogue::KEYRINGS.contains(&&*it.keyring_filename)
    };
    if !world.boot_sources.iter().all(has_keyring) {
        return false;
    }
    for source in world.boot_sources.select(|_| true) {
        let (offers, label) =
            (catalogue::offers(&world.image_work, &source.url), catalogue::label(&source.url));
        world.boot_sources.put(BootSource { offers, label, ..source });
    }
    true
}

pub fn list(call: &mut Call) -> Result<Vec<BootSource>> {
    call.require_admin_for_api()?;
    Ok(call.world.boot_sources.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<BootSource> {
    call.require_admin_for_api()?;
    found(call.world.boot_sources.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Created<BootSource>> {
    call.require_admin_for_api()?;
    let source = blank(call.world);
    save(call, source).map(Created)
}

pub fn update(call: &mut Call) -> Result<BootSource> {
    let source = read(call)?;
    save(call, BootSource { updated: SystemTime::now(), ..source })
}

fn save(call: &mut Call, mut source: BootSource) -> Result<BootSource> {
    let mut form = Form::new(call.form);
    // Only a file part counts as data. Without one, the form trips over the data that is stored.
    match call.uploads.iter().find(|upload| upload.field == "keyring_data") {
        Some(upload) if upload.content.is_empty() => form.reject("keyring_data", EMPTY_FILE),
        Some(upload) => source.keyring_data.clone_from(&upload.content),
        None if source.keyring_data.is_empty() => {}
        None => return Err(Error::crash("'memoryview' object has no attribute 'read'")),
    }
    form.require_or_keep(&["url"], source.url.is_empty());
    if let Some(url) = form.parse("url", |text| parse_url(at_most(200, text)?)) {
        if call.world.boot_sources.iter().any(|other| other.id != source.id && other.url == url) {
            form.reject("url", "Boot source with this Url already exists.");
        }
        source.url = url;
    }
    call.form.assign("keyring_filename", &mut source.keyring_filename);
    match (source.keyring_filename.is_empty(), source.keyring_data.is_empty()) {
        (true, true) => {
            form.reject(WHOLE_FORM, "One of keyring_data or keyring_filename must be specified.")
        }
        (false, false) => form
            .reject(WHOLE_FORM, "Only one of keyring_filename or keyring_data can be specified."),
        _ => {}
    }
    form.check()?;
    call.world.image_work.unread_since.get_or_insert_with(Instant::now);
    Ok(call.world.boot_sources.put(source))
}

/// Takes every selection along, even that of the commissioning release. The images stay.
pub fn delete(call: &mut Call) -> Result<()> {
    let id = read(call)?.id;
    call.world.selections.remove_where(|selection| selection.source == id);
    call.world.boot_sources.remove(id);
    call.world.image_work.unread_since.get_or_insert_with(Instant::now);
    Ok(())
}
