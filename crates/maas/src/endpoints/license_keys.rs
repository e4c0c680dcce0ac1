//! `license-keys/` and `license-key/{osystem}/{series}`. Every reply has the key in clear.

use secrecy::{ExposeSecret, SecretString};

use super::prelude::*;
use crate::decode::secret;

#[derive(Clone, Debug, Deserialize)]
pub struct LicenseKey {
    pub osystem: String,
    pub distro_series: String,
    #[serde(deserialize_with = "secret")]
    license_key: SecretString,
}

impl LicenseKey {
    pub fn expose(&self) -> &str {
        self.license_key.expose_secret()
    }
}

fn item(osystem: &str, series: &str) -> Path {
    Path::new("license-key").join(osystem).join(series).without_trailing_slash()
}

fn form(key: &str) -> Form {
    Form::new().put("license_key", key).hide(key)
}

impl Listable for LicenseKey {
    fn id_text(&self) -> String {
        format!("{}/{}", self.osystem, self.distro_series)
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["license-keys", "license-key"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.read_list(Path::new("license-keys").get()).await
    }
}

impl Endpoint<'_, LicenseKey> {
    /// `None` only when MAAS says that the release has no key.
    pub async fn find(self, osystem: &str, series: &str) -> Result<Option<LicenseKey>> {
        self.client.read_optional(item(osystem, series).get()).await
    }

    /// MAAS refuses unless it has an image of the release, and the release takes a key.
    pub async fn create(self, osystem: &str, series: &str, key: &str) -> Result<LicenseKey> {
        let form = form(key).put("osystem", osystem).put("distro_series", series);
        let object = format!("the license key for {osystem}/{series}");
        let write = Write::creating(object, Path::new("license-keys").post(form), Resend::Safe);
        let effect = |client: Client| async move {
            Ok(client.license_keys().find(osystem, series).await?.filter(|it| it.expose() == key))
        };
        self.client.write(write, effect).await
    }

    pub async fn update(self, osystem: &str, series: &str, key: &str) -> Result<LicenseKey> {
        self.client.write_idempotent(item(osystem, series).put(form(key))).await
    }

    /// A key that is gone already counts as deleted.
    pub async fn delete(self, osystem: &str, series: &str) -> Result<()> {
        self.client.delete(item(osystem, series).delete()).await
    }
}
