use super::prelude::*;

/// Lists the images that MAAS has of one release, whether imported or uploaded.
///
/// MAAS lists an image from the start of its download. To wait for it, depend on the
/// `maas_boot_source_selection` or the `maas_boot_resource`.
#[derive(Model)]
#[tf(name = "boot_resources", subcategory = "Images", reads = Vec<api::BootResource>)]
pub struct BootResources {
    /// The operating system, such as `ubuntu` or `custom`.
    #[tf(unread)]
    os: String,
    /// The release, such as `noble`.
    #[tf(unread)]
    release: String,
    /// Always `boot_resources`.
    #[tf(from = "boot_resources")]
    id: Computed<String>,
    /// The images: one for each architecture and kernel.
    #[tf(from = each::<Entry>(it))]
    boot_resources: Computed<Set<Entry>>,
}

/// An image.
#[derive(Model)]
#[tf(reads = api::BootResource)]
struct Entry {
    /// Such as `ubuntu/noble`. That of a custom image has no operating system.
    name: Computed<String>,
    /// Such as `amd64/ga-24.04`.
    architecture: Computed<String>,
    /// The subarchitectures that it supports, joined by commas.
    subarches: Computed<String>,
}

impl DataSource<Maas> for BootResources {
    async fn read(cx: &Context, config: &Self) -> Result<Vec<api::BootResource>> {
        let name = format!("{}/{}", config.os, config.release);
        // An import changes the list without any write, so an earlier read may lack its images.
        let all = cx.lists().fresh().all::<api::BootResource>().await?;
        Ok(all.iter().filter(|it| it.full_name() == name).cloned().collect())
    }
}
