//! Whether the images of a selection can be deployed.

use maas::{BootResource, BootSelection, Feature, RackController, RackImage};
use tokio::time::Instant;

use super::{Images, Result};

pub(super) const ANY: &str = "*";

pub(super) fn has(list: &[String], value: &str) -> bool {
    list.iter().any(|it| it == ANY || it == value)
}

/// Whether the image is of the selection's release, and of one of its architectures.
pub(super) fn is_of(selection: &BootSelection, image: &BootResource) -> bool {
    !image.is_uploaded()
        && image.name == selection.image_name()
        && has(&selection.arches, image.arch())
}

/// What the selection names and `images` lack, each as in `ubuntu/noble for arm64`.
fn lacking(selection: &BootSelection, images: &[BootResource]) -> Vec<String> {
    let own = || images.iter().filter(|it| is_of(selection, it));
    let lacks_arch = |arch: &&String| !own().any(|it| *arch == ANY || it.arch() == *arch);
    let lacks_subarch =
        |subarch: &&String| *subarch != ANY && !own().any(|it| it.supports(subarch));
    let mut names = Vec::from_iter(selection.arches.iter().filter(lacks_arch));
    if names.is_empty() {
        names.extend(selection.subarches.iter().filter(lacks_subarch));
    }
    names.iter().map(|name| format!("{} for {name}", selection.image_name())).collect()
}

impl Images<'_> {
    /// What MAAS does not even list of the selection's images, from the run's one list.
    pub async fn unlisted(self, selection: &BootSelection) -> Result<Vec<String>> {
        Ok(lacking(selection, &self.fleet.lists().all::<BootResource>().await?))
    }

    /// What MAAS now lacks of the selection's images, or has only in part.
    pub async fn missing(self, selection: &BootSelection) -> Result<Vec<String>> {
        let images = self.fleet.lists().fresh().all::<BootResource>().await?;
        let mut missing = lacking(selection, &images);
        for listed in images.iter().filter(|it| is_of(selection, it)) {
            let image = self.fleet.client.boot_resources().find(listed.id).await?;
            if image.is_some_and(|image| image.deployable().is_none()) {
                missing.push(format!("{} for {}", listed.name, listed.architecture));
            }
        }
        Ok(missing)
    }

    /// MAAS 3.4 deploys only what every connected rack controller has copied from the region.
    pub(super) async fn wait_for_racks(self, images: &[&BootResource]) -> Result<()> {
        if self.fleet.capabilities().has(Feature::ImagesOnRegions).await? {
            return Ok(());
        }
        let began = Instant::now();
        for rack in self.fleet.lists().all::<RackController>().await?.iter() {
            loop {
                let held = self.fleet.client.boot_resources().on_rack(&rack.system_id).await?;
                let is_held = |image: &&BootResource| {
                    let is_it =
                        |it: &RackImage| it.name == image.name && it.architecture == image.arch();
                    held.images.iter().any(is_it)
                };
                if !held.connected || images.iter().all(is_held) {
                    break;
                }
                self.pause(began, &format!("rack {} to copy the image", rack.hostname)).await?;
            }
        }
        Ok(())
    }
}
