//! `boot-resources/`: the images that MAAS has.

use super::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct BootResource {
    /// Such as `ubuntu/noble`. That of a custom image lacks its `custom/`.
    pub name: String,
    /// With the kernel, such as `amd64/ga-24.04`, or else `amd64/generic`.
    pub architecture: String,
}

impl Endpoint<'_, BootResource> {
    pub async fn list(self) -> Result<Vec<BootResource>> {
        self.client.read_list(Path::new("boot-resources").get()).await
    }
}
