//! A replacement deletes the image first, and that may be its only copy. So what would stop the new
//! upload must stop that.

use serde::{Deserialize, Serialize};

use super::{BootResource, no_file};
use crate::prelude::*;
use crate::shared::replacing::APPLY_FIRST;

/// The systems of which MAAS takes any release as a base.
const OTHER_BASES: [&str; 3] = ["centos/", "rhel/", "ol/"];

/// What the plan knows of the upload that follows.
#[derive(Serialize, Deserialize)]
pub struct Successor {
    has_file: bool,
    file: Option<String>,
    sha256: Option<String>,
    base_image: Option<String>,
    architecture: Option<String>,
}

impl Successor {
    pub fn of(config: &Draft<BootResource>) -> Self {
        Self {
            has_file: config.is_set(BootResource::FILE),
            file: config.get(BootResource::FILE),
            sha256: config.get(BootResource::SHA256).map(|it| it.to_string()),
            architecture: config.get(BootResource::ARCHITECTURE).map(|it| it.to_string()),
            base_image: config.get(BootResource::BASE_IMAGE).map(|it| it.to_string()),
        }
    }

    pub async fn require_uploadable(self, cx: &Context, prior: &BootResource) -> Result<()> {
        if !self.has_file {
            return Err(no_file());
        }
        if let Some((file, sha256)) = self.file.zip(self.sha256) {
            cx.images().open(&file, &sha256).await?;
        }
        let images = cx.lists().all::<api::BootResource>().await?;
        let refuse = |lack: String| {
            let error = Diagnostic::error("MAAS would refuse the new image", lack);
            Err(error.note(APPLY_FIRST))
        };
        if let Some(new) = self.architecture.filter(|it| *it != *prior.architecture) {
            let boots = |it: &api::BootResource| {
                it.name.starts_with("ubuntu/") && it.arch() == api::arch_family(&new)
            };
            if !images.iter().any(boots) {
                return refuse(format!("MAAS has no Ubuntu image for {new} to install it with."));
            }
        }
        // Only the images that MAAS has show which names of Ubuntu releases it takes.
        let is_taken = |base: &str| {
            Some(base) == prior.base_image.as_deref()
                || OTHER_BASES.iter().any(|os| base.starts_with(os))
                || images.iter().any(|it| it.name == base)
        };
        match self.base_image.filter(|it| !is_taken(it)) {
            Some(base) => refuse(format!("MAAS has no image {base} to install it with.")),
            None => Ok(()),
        }
    }
}
