//! A replacement deletes the image first, and that may be its only copy. So what would stop the new
//! upload must stop that.

use serde::{Deserialize, Serialize};

use super::{BootResource, no_file};
use crate::prelude::*;

/// What the plan knows of the upload that follows.
#[derive(Serialize, Deserialize)]
pub struct Successor {
    has_file: bool,
    file: Option<String>,
    sha256: Option<String>,
    base_image: Option<String>,
}

impl Successor {
    pub fn of(config: &Draft<BootResource>) -> Self {
        Self {
            has_file: config.is_set(BootResource::FILE),
            file: config.get(BootResource::FILE),
            sha256: config.get(BootResource::SHA256).map(|it| it.to_string()),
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
        // Only the images that MAAS has show which names of Ubuntu releases it takes.
        let is_new = |base: &String| Some(base.as_str()) != prior.base_image.as_deref();
        if let Some(base) = self.base_image.filter(|it| it.starts_with("ubuntu/") && is_new(it))
            && cx.lists().all::<api::BootResource>().await?.iter().all(|it| it.name != base)
        {
            let detail = format!("MAAS has no image {base} to install it with. Import that first.");
            return Err(Diagnostic::error("Unknown base image", detail));
        }
        Ok(())
    }
}
