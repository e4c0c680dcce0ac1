use super::prelude::*;
use crate::shared::images;

/// Looks up what a boot source imports of one release.
#[derive(Model)]
#[tf(name = "boot_source_selection", subcategory = "Images", reads = api::BootSelection)]
pub struct Selection {
    /// The id of the boot source.
    #[tf(from = NumericId(it.boot_source_id))]
    boot_source: NumericId<api::BootSourceId>,
    /// The operating system, such as `ubuntu`.
    os: String,
    /// The release, such as `noble`.
    release: String,
    /// The selection's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<api::BootSelectionId>>,
    /// Its architectures. `*` stands for all.
    arches: Computed<Set<String>>,
    /// Its subarchitectures.
    subarches: Computed<Set<String>>,
    /// Its labels.
    labels: Computed<Set<String>>,
}

impl DataSource<Maas> for Selection {
    async fn read(cx: &Context, config: &Self) -> Result<api::BootSelection> {
        let (source, name) = (config.boot_source.0, format!("{}/{}", config.os, config.release));
        images::selection_of(cx, source, &name).await?.ok_or_else(|| {
            let detail = format!("Boot source {source} has no selection of {name}.");
            Diagnostic::error("No such selection", detail).at(Self::RELEASE)
        })
    }
}
