//! Uploading an image, whole or in pieces. Each piece is hashed and then forgotten.

use aws_lc_rs::digest::{Context, SHA256, digest};

use super::resources::{self, WithSets};
use super::{architectures, catalogue, hex, today};
use crate::rules::prelude::*;
use crate::rules::settings::{self, COMMISSIONING_SERIES};

const OPERATING_SYSTEMS: [&str; 10] = [
    "ubuntu",
    "ubuntu-core",
    "bootloader",
    "centos",
    "rhel",
    "custom",
    "windows",
    "suse",
    "esxi",
    "ol",
];

/// The `filetype` of a request, with the type and the name of the stored file.
const FILE_TYPES: [(&str, &str, &str); 11] = [
    ("tgz", "root-tgz", "root.tgz"),
    ("tbz", "root-tbz", "root.tbz"),
    ("txz", "root-txz", "root.txz"),
    ("ddtgz", "root-dd", "root-dd"),
    ("ddtbz", "root-dd.tar.bz2", "root-dd.tar.bz2"),
    ("ddtxz", "root-dd.tar.xz", "root-dd.tar.xz"),
    ("ddtar", "root-dd.tar", "root-dd.tar"),
    ("ddbz2", "root-dd.bz2", "root-dd.bz2"),
    ("ddgz", "root-dd.gz", "root-dd.gz"),
    ("ddxz", "root-dd.xz", "root-dd.xz"),
    ("ddraw", "root-dd.raw", "root-dd.raw"),
];

/// Adds an image of Windows, as if somebody had uploaded it.
pub fn seed_windows(world: &mut World) {
    let (content, id) = (b"Windows", world.images.next_id());
    let file = ImageFile {
        id: world.ids.image_files.next(),
        filename: "root-dd",
        filetype: "root-dd",
        sha256: hex(digest(&SHA256, content)),
        size: content.len() as u64,
        received: content.len() as u64,
        digest: Context::new(&SHA256),
    };
    world.images.put(Image {
        id,
        is_uploaded: true,
        name: "windows/win2019".into(),
        architecture: "amd64/generic".into(),
        subarches: "generic".into(),
        sets: vec![ImageSet { version: today(), label: "uploaded", file: Some(file) }],
        ..Image::default()
    });
}

/// With a name and architecture that exist, this adds a version, and drops the old file at once.
pub fn create(call: &mut Call) -> Result<Created<WithSets>> {
    call.require_admin_for_endpoint()?;
    let (world, mut form) = (&mut *call.world, Form::new(call.form));
    let content = call.uploads.iter().find(|it| it.field == "content").map(|it| &*it.content);
    form.require(&["name", "architecture"]);
    let name = form.parse("name", |name| parse_name(world, name));
    let usable = architectures(world);
    let architecture =
        form.listed_choice("architecture", &Vec::from_iter(usable.iter().map(String::as_str)));
    let base_image = match name {
        Some(name) if name.contains('/') => String::new(),
        _ => form
            .parse("base_image", parse_base_image)
            .unwrap_or_else(|| format!("ubuntu/{}", settings::text(world, COMMISSIONING_SERIES))),
    };
    let file = read_file(&mut form, world, content)?;
    let (name, architecture) = form.check_with(name.zip(architecture))?;

    let known = world
        .images
        .with(Key::Name(name.into()))
        .find(|it| it.is_uploaded && it.architecture == architecture);
    let mut image = known.cloned().unwrap_or_else(|| Image {
        id: world.images.next_id(),
        is_uploaded: true,
        name: name.into(),
        architecture: architecture.into(),
        subarches: "generic".into(),
        base_image,
        ..Image::default()
    });
    image.title = call.form.text("title").unwrap_or_default().into();
    if !call.form.is_checked("keep_old") {
        image.sets.iter_mut().for_each(|set| set.file = None);
    }
    let today = today();
    let version = match image.sets.iter().filter(|set| set.version.starts_with(&today)).count() {
        0 => today,
        earlier => format!("{today}.{earlier}"),
    };
    image.sets.push(ImageSet { version, label: "uploaded", file: Some(file) });
    let image = world.images.put(image);
    // After its commit, MAAS hands the other regions the file of the oldest version, not the newest.
    if content.is_some()
        && !world.is_3_4()
        && image.sets.first().is_some_and(|set| set.file.is_none())
    {
        world.commit();
        return Err(Error::crash("'NoneType' object has no attribute 'id'"));
    }
    Ok(Created(WithSets(image)))
}

fn parse_name<'a>(world: &World, text: &'a str) -> Result<&'a str, String> {
    let name = match text.split_once('/') {
        Some(("custom", name)) => name,
        Some((os, _)) if !OPERATING_SYSTEMS.contains(&os) => {
            let known = quoted(&OPERATING_SYSTEMS);
            return Err(format!(
                "Unsupport operating system {os}, supported operating systems: [{known}]"
            ));
        }
        _ => text,
    };
    let is_offered = world.boot_sources.iter().flat_map(|source| source.offers).any(|offer| {
        name == offer.release || name.split_once('/') == Some((offer.os, offer.release))
    });
    let is_centos =
        name.strip_prefix("centos").is_some_and(|it| it.len() <= 2 && it.parse::<u8>().is_ok());
    if is_offered || is_centos || OPERATING_SYSTEMS.contains(&name) {
        return Err(format!("{name} is a reserved name"));
    }
    at_most(255, name)
}

fn parse_base_image(text: &str) -> Result<String, String> {
    let text = text.to_lowercase();
    let is_ubuntu =
        |release| catalogue::PUBLIC.iter().any(|it| it.os == "ubuntu" && it.release == release);
    let fault = match text.split('/').collect::<Vec<_>>()[..] {
        ["ubuntu", release] if !is_ubuntu(release) => {
            "please select a valid base image OS and version"
        }
        ["ubuntu" | "centos" | "rhel" | "ol", _] => return Ok(text.clone()),
        [_, _] => "custom images require a valid non-custom OS type base image",
        _ => "a base image must follow the format: <osystem>/<series>",
    };
    Err(fault.into())
}

/// Fails with all of the form's complaints, if there are any.
fn read_file(form: &mut Form, world: &mut World, content: Option<&[u8]>) -> Result<ImageFile> {
    form.require_or_keep(&["filetype"], false);
    let kind = form.choice("filetype", &FILE_TYPES.map(|(kind, ..)| kind)).unwrap_or("tgz");
    let announced = match content {
        Some([]) => {
            form.reject("content", EMPTY_FILE);
            None
        }
        Some(content) => Some((hex(digest(&SHA256, content)), content.len() as u64)),
        None => {
            form.require(&["sha256", "size"]);
            let sha256 = form.parse("sha256", |text| match text.chars().count() {
                length @ ..64 => {
                    Err(format!("Ensure this value has at least 64 characters (it has {length})."))
                }
                _ => at_most(64, text).map(String::from),
            });
            sha256.zip(form.number("size", 0..=i64::MAX as u64))
        }
    };
    let types = FILE_TYPES.into_iter().find(|(known, ..)| *known == kind);
    let ((sha256, size), (_, filetype, filename)) = form.check_with(announced.zip(types))?;
    let files =
        world.images.iter().flat_map(|image| &image.sets).filter_map(|set| set.file.as_ref());
    let twins: Vec<_> = files.filter(|file| file.sha256 == sha256).collect();
    if twins.iter().any(|twin| twin.size != size) {
        return Err(Error::bad_request(
            "File already exists with sha256 that is of different size.",
        ));
    }
    // 3.4 stores equal files once, so an upload goes on from where its twin stands.
    let (received, digest) = match twins.first().filter(|_| world.is_3_4()) {
        _ if content.is_some() => (size, Context::new(&SHA256)),
        Some(twin) => (twin.received, twin.digest.clone()),
        None => (0, Context::new(&SHA256)),
    };
    Ok(ImageFile {
        id: world.ids.image_files.next(),
        filename,
        filetype,
        sha256,
        size,
        received,
        digest,
    })
}

/// Appends the body. A piece has no offset, so one that is sent twice is appended twice.
pub fn append(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    let WithSets(mut image) = resources::read(call)?;
    let mut files = image.sets.iter_mut().filter_map(|set| set.file.as_mut());
    let file = files.find(|file| call.arg(1).parse() == Ok(file.id));
    let file = file.ok_or_else(|| Error::not_found("BootResourceFile"))?;
    let received = file.received + call.body.len() as u64;
    if call.body.is_empty() {
        return Err(Error::bad_request("Missing data."));
    } else if !image.is_uploaded {
        return Err(Error::forbidden("Cannot upload to a resource of type: 0."));
    } else if file.is_complete() {
        return Err(Error::bad_request("Cannot upload to a complete file."));
    } else if received > file.size {
        return Err(Error::bad_request("Too much data received."));
    }
    file.digest.update(call.body);
    if received == file.size && hex(file.digest.clone().finish()) != file.sha256 {
        // MAAS deletes the earlier pieces but still counts them, so the upload can never end.
        if file.received > 0 {
            call.world.images.put(image);
            call.world.commit();
        }
        return Err(Error::bad_request("Saved content does not match given SHA256 value."));
    }
    file.received = received;
    call.world.images.put(image);
    Ok("OK")
}
