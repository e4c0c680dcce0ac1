use super::prelude::*;
use crate::shared::settings::{Setting, SettingName};

/// Reads one of MAAS's settings.
#[derive(Model)]
#[tf(name = "configuration", subcategory = "Site", reads = Shown)]
pub struct Configuration {
    /// The setting's name, such as `ntp_servers`.
    key: SettingName,
    /// The same name.
    #[tf(from = it.key)]
    id: Computed<String>,
    /// Its value as text, which is empty if it is unset. It is null, with a warning, for a password,
    /// a key or a URL with credentials.
    value: Computed<String>,
}

pub struct Shown {
    key: String,
    value: Option<String>,
}

impl DataSource<Maas> for Configuration {
    async fn read(cx: &Context, config: &Self) -> Result<Shown> {
        let key = config.key.to_string();
        let held = Setting::read(cx, &key).await.at(Self::KEY)?;
        if held.is_secret() {
            let detail = format!(
                "{key} holds a secret, which a data source would copy into the state. Its `value` \
                 is null."
            );
            cx.warn(Diagnostic::warning("The setting is secret", detail).at(Self::KEY));
            return Ok(Shown { key, value: None });
        }
        Ok(Shown { key, value: Some(held.text) })
    }
}
