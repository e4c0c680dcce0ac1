//! Selections: which of a source's images the next import is to bring and keep.

use super::{catalogue, sources};
use crate::rules::prelude::*;
use crate::rules::settings::{self, COMMISSIONING_SERIES};

pub fn list(call: &mut Call) -> Result<Vec<Selection>> {
    let source = sources::read(call)?.id;
    Ok(call.world.selections.select(|selection| selection.source == source))
}

pub fn read(call: &mut Call) -> Result<Selection> {
    let source = sources::read(call)?.id;
    found(call.world.selections.by_id(call.arg(1)).filter(|selection| selection.source == source))
}

pub fn create(call: &mut Call) -> Result<Selection> {
    let source = sources::read(call)?.id;
    let id = call.world.selections.next_id();
    save(call, Selection { id, source, ..Selection::default() })
}

pub fn update(call: &mut Call) -> Result<Selection> {
    let selection = read(call)?;
    save(call, selection)
}

fn save(call: &mut Call, mut selection: Selection) -> Result<Selection> {
    let source = sources::read(call)?;
    let Selection { os, release, arches, subarches, labels, .. } = &mut selection;
    call.form.assign("os", os);
    call.form.assign("release", release);
    let offer =
        source.offers.iter().find(|it| (os.is_empty() || it.os == os) && it.release == release);
    let offer = offer.ok_or_else(|| {
        Error::field(
            "os",
            format!("OS {os} with release {release} has no available images for download"),
        )
    })?;
    let mut form = Form::new(call.form);
    for (key, list, offered) in [
        ("arches", arches, owned(offer.arches)),
        ("subarches", subarches, catalogue::subarches(offer)),
        ("labels", labels, owned(&[source.label])),
    ] {
        if call.form.has(key) {
            let values = call.form.0.iter().filter(|(name, _)| name == key);
            *list = values.map(|(_, value)| value.clone()).collect();
        }
        if !list.iter().any(|it| it == "*") && !list.iter().all(|it| offered.contains(it)) {
            form.reject(key, format!("No available images to download for [{}]", quoted(list)));
        }
    }
    form.check()?;
    let identity = |it: &Selection| (it.source, it.os.clone(), it.release.clone());
    let mut others = call.world.selections.iter().filter(|other| other.id != selection.id);
    if others.any(|other| identity(other) == identity(&selection)) {
        let message = "Boot source selection with this Boot source, Os and Release already exists.";
        return Err(Error::form(message));
    }
    drop(others);
    Ok(call.world.selections.put(selection))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let Selection { id, os, release, .. } = read(call)?;
    if os == "ubuntu" && release == settings::text(call.world, COMMISSIONING_SERIES) {
        return Err(Error::bad_request(match call.world.version {
            // 3.4 forgets to fill in the names.
            Version::V3_4 => {
                "Unable to delete %s %s. It is the operating system used in ephemeral environments."
                    .into()
            }
            Version::V3_7 | Version::V3_8 => format!(
                "Unable to delete {os} {release}. It is the operating system used for commissioning."
            ),
        }));
    }
    call.world.selections.remove(id);
    Ok(())
}
