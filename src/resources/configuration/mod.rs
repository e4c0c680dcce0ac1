mod borrowing;
mod plan;

use futures_util::future::try_join_all;
use plugin::ownership::field;

use crate::prelude::*;
use crate::shared::settings::{Setting, SettingName, table};

/// One of MAAS's settings, such as `ntp_servers` or `kernel_opts`.
///
/// A setting is borrowed: destroy puts back the value that it had before, unless somebody has
/// changed it since. `maas PROFILE maas set-config --help` lists the settings.
///
/// | Kind | Spellings that mean the same |
/// |---|---|
/// | Flag | `true`, `yes`, `on` and `1`, or `false`, `no`, `off`, `0` and `""`, in any case |
/// | Number | With or without leading zeros. It cannot be emptied, since MAAS would not fall back to its default |
/// | `ntp_servers`, `upstream_dns`, `dns_trusted_acl` | Items between spaces or commas, or what `jsonencode` gives. Their order counts |
/// | URL | With or without `http://` |
/// | `remote_syslog` | With or without `:514` |
///
/// `vcenter_password`, `maas_auto_ipmi_k_g_bmc_key` and a URL with credentials are secret: give them
/// in `value_wo`. What MAAS holds for them is never imported, listed or shown as drift. `ownership`
/// has it sealed with the provider's API key, so a destroy with another key leaves the setting and
/// warns. MAAS itself shows every setting to each of its users, and logs each new value.
///
/// A list gives the settings that differ from MAAS's defaults, apart from empty and secret ones.
#[derive(Resource)]
#[tf(name = "configuration", subcategory = "Site", reads = Shown, parts(value, value_wo))]
pub struct Configuration {
    /// The setting's name.
    #[tf(identity)]
    id: Computed<String>,
    /// The setting's name.
    #[tf(replace, key)]
    key: SettingName,
    /// Its value, as text. `""` clears it. A create needs this or `value_wo`.
    #[tf(update, conflicts(value_wo))]
    value: Option<String>,
    /// Its value, kept out of the plan and the state. If MAAS holds another, the plan has an update.
    #[tf(write_only)]
    value_wo: Option<Secret>,
    /// Change it to force an update.
    #[tf(update, unread)]
    value_wo_version: Option<i64>,
}

/// What the state shows for a secret that somebody else has set.
const HIDDEN: &str = "(sensitive)";

pub struct Shown {
    id: String,
    key: String,
    value: Option<String>,
}

impl Shown {
    fn new(key: &str, value: Option<String>) -> Self {
        Self { id: key.to_owned(), key: key.to_owned(), value }
    }
}

fn object(key: &str) -> String {
    format!("configuration {key}")
}

/// The name of the setting's value in ledgers.
fn thing(key: &str) -> String {
    field(&object(key), Configuration::VALUE.name())
}

impl Configuration {
    /// The value that the configuration gives, in either form.
    fn given(&self) -> Option<&str> {
        self.value.as_deref().or(self.value_wo.as_ref().map(Secret::expose))
    }

    fn with_value(&self, value: Option<String>) -> Shown {
        let shown = Shown::new(&self.key, value);
        // A state of canonical/maas has the name as it was typed.
        Shown { id: self.id.known().cloned().unwrap_or_else(|| shown.id.clone()), ..shown }
    }
}

impl Lifecycle<Maas> for Configuration {
    fn validate(config: &Draft<Self>) -> Result<()> {
        plan::validate(config)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::adjust_offline(plan);
    }

    /// Every setting exists already. A plan is not told so, or it would warn of each as a takeover.
    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Shown>>> {
        if cx.is_planning() {
            return Ok(None);
        }
        cx.ask_for_update();
        Ok(Some(Existing::UseAndKeep(want.with_value(None))))
    }

    async fn create(_: &Context, _: &Self) -> Result<Shown> {
        Err(Diagnostic::bug("A setting cannot be created"))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Shown>> {
        let Some(stored) = &prior.value else { return Ok(Some(prior.with_value(None))) };
        let held = Setting::read(cx, &prior.key).await.at(Self::KEY)?;
        let value = if held.holds(stored) {
            stored.clone()
        } else if held.is_secret() {
            HIDDEN.to_owned()
        } else {
            held.text
        };
        Ok(Some(prior.with_value(Some(value))))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Shown> {
        let want = &change.want;
        if let Some(text) = want.given() {
            let is_write_only = want.value_wo.is_some();
            let set = borrowing::set(cx, &want.key, text, is_write_only).await;
            if is_write_only { set.at(Self::VALUE_WO)? } else { set.at(Self::VALUE)? }
        }
        Ok(want.with_value(want.value.clone()))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Self::leave(cx, prior).await
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        borrowing::put_back(cx, &prior.key).await
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn object(&self) -> Option<String> {
        Some(object(&self.key))
    }

    fn needs(&self) -> Vec<String> {
        vec![thing(&self.key)]
    }

    async fn import(cx: &Context, id: &str) -> Result<Shown> {
        let key = SettingName::new(id.to_owned());
        let held = Setting::read(cx, &key).await?;
        Ok(Shown::new(&key, (!held.is_secret()).then_some(held.text)))
    }
}

impl Listed<Maas> for Configuration {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, Shown)>> {
        let changed = try_join_all(table::ALL.iter().map(|row| if_changed(cx, row.0, row.2)));
        Ok(changed.await?.into_iter().flatten().map(|it| (it.key.clone(), it)).collect())
    }
}

async fn if_changed(cx: &Context, key: &str, default: &str) -> api::Result<Option<Shown>> {
    match Setting::read(cx, key).await {
        // An older MAAS lacks the setting.
        Err(api::Error::Invalid { .. }) => Ok(None),
        Err(error) => Err(error),
        Ok(held) if held.holds(default) || held.text.is_empty() || held.is_secret() => Ok(None),
        Ok(held) => Ok(Some(Shown::new(key, Some(held.text)))),
    }
}
