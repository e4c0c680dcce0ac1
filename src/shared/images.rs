//! What the types for boot sources, selections and images have in common.

use fleet::images::Loss;
use maas::{BootSelection, BootSource, BootSourceId};

use crate::prelude::*;

/// The source with this URL or id, if there is one.
pub async fn source_called(cx: &Context, reference: &str) -> Result<Option<BootSource>> {
    Ok(cx.lists().named(reference).await?)
}

/// Like [`source_called`], but it is an error if there is none.
pub async fn get_source(cx: &Context, reference: &str) -> Result<BootSource> {
    source_called(cx, reference).await?.ok_or_else(|| {
        Diagnostic::error("No such boot source", format!("MAAS has no boot source {reference:?}."))
    })
}

/// The source that MAAS came with, or else the oldest that it has.
pub async fn main_source(cx: &Context) -> Result<Option<BootSource>> {
    Ok(cx.lists().all::<BootSource>().await?.iter().min_by_key(|it| it.id).cloned())
}

/// The source's selection of the image `name`, such as `ubuntu/noble`.
pub async fn selection_of(
    cx: &Context,
    source: BootSourceId,
    name: &str,
) -> Result<Option<BootSelection>> {
    let all = cx.lists().all::<BootSelection>().await?;
    Ok(all.iter().find(|it| it.boot_source_id == source && it.image_name() == name).cloned())
}

/// Names, in a plan, the machines whose image `remove_in_use` lets the apply remove.
pub fn warn_of(cx: &Context, loss: &Loss) {
    if let Some(sentence) = loss.sentence() {
        let detail = format!("{sentence} They keep running, but MAAS cannot boot it any more.");
        cx.warn(Diagnostic::warning("This removes an image that is in use", detail));
    }
}
