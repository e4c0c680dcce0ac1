use super::prelude::*;
use crate::shared::{images, secret_urls};

/// Looks up a server that MAAS imports images from.
#[derive(Model)]
#[tf(name = "boot_source", subcategory = "Images", reads = api::BootSource)]
pub struct BootSource {
    /// Its URL. If unset, this is MAAS's own source, the oldest, and a password shows as `REDACTED`.
    url: Option<String>,
    /// Its id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<api::BootSourceId>>,
    /// Path of its keyring on the region controller, or `""`.
    keyring_filename: Computed<String>,
    /// Its keyring in base64, or `""`.
    keyring_data: Computed<String>,
    /// When it was made.
    created: Computed<String>,
    /// When it was last changed.
    updated: Computed<String>,
}

impl DataSource<Maas> for BootSource {
    async fn read(cx: &Context, config: &Self) -> Result<api::BootSource> {
        if let Some(url) = &config.url {
            return images::get_source(cx, url).await.at(Self::URL);
        }
        let advice = "MAAS has no boot source. Make one with a maas_boot_source resource.";
        let found = images::main_source(cx).await?;
        let found = found.ok_or_else(|| Diagnostic::error("No such boot source", advice))?;
        Ok(api::BootSource { url: secret_urls::shown(&found.url, None), ..found })
    }
}
