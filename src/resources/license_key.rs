use maas::Listable as _;
use plugin::Value;
use plugin::model::{Spelled, Spelling};

use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::plain;

/// The license key that MAAS gives the machines that it deploys with one release of Windows.
///
/// MAAS takes a key only while it has an image of that release. The key outlives the image. An import
/// or a list never reads the key into the state.
#[derive(Resource)]
#[tf(name = "license_key", subcategory = "Site", reads = Shown)]
pub struct LicenseKey {
    /// The operating system and the release, such as `windows/win2019`.
    #[tf(identity, from = it.held.id_text())]
    id: Computed<String>,
    /// The operating system.
    #[tf(replace, key, default = "windows", from = it.held.osystem)]
    osystem: Spelled<Part>,
    /// The release, such as `win2019`.
    #[tf(replace, key, from = it.held.distro_series)]
    distro_series: Spelled<Part>,
    /// The key. It is stored in the state, unlike `license_key_wo`. A create needs one of the two.
    #[tf(update, conflicts(license_key_wo))]
    license_key: Option<Secret>,
    /// The key, kept out of the plan and the state. If MAAS holds another, the plan has an update.
    #[tf(write_only)]
    license_key_wo: Option<Secret>,
    /// Change it to force an update.
    #[tf(update, unread)]
    license_key_wo_version: Option<i64>,
}

/// One half of an image's name.
pub struct Part;

impl Spelling for Part {
    fn canonical(text: &str) -> Result<String, String> {
        if text.is_empty() || text.contains(|c: char| c == '/' || c.is_whitespace()) {
            return Err(format!("Expected one half of \"windows/win2019\", not {text:?}."));
        }
        Ok(text.to_owned())
    }
}

pub struct Shown {
    held: api::LicenseKey,
    license_key: Option<String>,
}

impl Shown {
    fn without_key(held: api::LicenseKey) -> Self {
        Self { held, license_key: None }
    }
}

/// MAAS trims a key.
fn holds(held: &api::LicenseKey, key: &Secret) -> bool {
    held.expose() == key.expose().trim()
}

fn missing_key() -> Diagnostic {
    let detail = "Set `license_key_wo` or `license_key`.";
    Diagnostic::error("Missing license key", detail).at(LicenseKey::LICENSE_KEY_WO)
}

impl LicenseKey {
    fn given(&self) -> Option<&Secret> {
        self.license_key.as_ref().or(self.license_key_wo.as_ref())
    }

    async fn look_up(&self, cx: &Context) -> Result<Option<api::LicenseKey>> {
        Ok(cx.maas().license_keys().find(&self.osystem, &self.distro_series).await?)
    }

    /// The key goes into the state only where `license_key` has put one there.
    fn show(&self, held: api::LicenseKey) -> Shown {
        let shown =
            |key: &Secret| if holds(&held, key) { key.expose() } else { held.expose() }.to_owned();
        let license_key = self.license_key.as_ref().map(shown);
        Shown { held, license_key }
    }

    /// The engine does not check a write-only value.
    fn check(&self, written: api::Result<api::LicenseKey>) -> Result<Shown> {
        let at_key = |error: Diagnostic| match self.license_key_wo {
            Some(_) => error.at(Self::LICENSE_KEY_WO),
            None => error.at(Self::LICENSE_KEY),
        };
        let held = written.map_err(|error| {
            let is_about_image = error.fields().iter().any(|field| *field != "license_key");
            let is_about_key = !error.problems().is_empty();
            match Diagnostic::from(error) {
                error if is_about_image => error.at(Self::DISTRO_SERIES).note(format!(
                    "MAAS needs an image {}/{}, of a release that takes a key.",
                    self.osystem, self.distro_series
                )),
                error if is_about_key => at_key(error),
                error => error,
            }
        })?;
        if self.license_key_wo.as_ref().is_some_and(|key| !holds(&held, key)) {
            let detail = "MAAS accepted the key, but holds another.";
            return Err(at_key(Diagnostic::error("MAAS did not apply license_key_wo", detail)));
        }
        Ok(self.show(held))
    }
}

impl Lifecycle<Maas> for LicenseKey {
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        // Kept as it was, it would leave a key in the state that the configuration no longer has.
        plan.set(Self::LICENSE_KEY, Value::Null);
        let is_write_only = plan.config.is_set(Self::LICENSE_KEY_WO);
        let Some(prior) = &plan.prior else {
            let is_given = is_write_only || plan.config.is_set(Self::LICENSE_KEY);
            return if is_given { Ok(()) } else { Err(missing_key()) };
        };
        if is_write_only && !plan.replaces() {
            let both = prior.look_up(cx).await?.zip(plan.config.get(Self::LICENSE_KEY_WO));
            if !both.is_some_and(|(held, key)| holds(&held, &key)) {
                plan.resend(Self::LICENSE_KEY_WO);
                // Terraform plans an update only if it sees a difference, which `ownership` now is.
                plan.expect_parts();
            }
        }
        Ok(())
    }

    /// Only the apply can compare a write-only key. It drops the update if MAAS holds that already.
    fn plan_offline(plan: &mut Plan<Self>) {
        plan.set(Self::LICENSE_KEY, Value::Null);
        if plan.config.is_set(Self::LICENSE_KEY_WO) {
            plan.resend(Self::LICENSE_KEY_WO);
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Shown>>> {
        let Some(held) = want.look_up(cx).await? else { return Ok(None) };
        if want.given().is_some_and(|key| !holds(&held, key)) {
            cx.ask_for_update();
        }
        Ok(Some(Existing::Conflict(want.show(held))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Shown> {
        let key = want.given().ok_or_else(missing_key)?.expose().trim();
        want.check(cx.maas().license_keys().create(&want.osystem, &want.distro_series, key).await)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Shown>> {
        Ok(prior.look_up(cx).await?.map(|held| prior.show(held)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Shown> {
        let want = &change.want;
        let held = still_there(want.look_up(cx).await?)?;
        let Some(key) = want.given().filter(|key| !holds(&held, key)) else {
            return Ok(want.show(held));
        };
        let (keys, key) = (cx.maas().license_keys(), key.expose().trim());
        want.check(keys.update(&want.osystem, &want.distro_series, key).await)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Ok(cx.maas().license_keys().delete(&prior.osystem, &prior.distro_series).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<Shown> {
        let (osystem, series) = id.split_once('/').unwrap_or(("windows", id));
        let held = cx.maas().license_keys().find(osystem, series).await?;
        held.map(Shown::without_key).ok_or_else(|| nothing_to_import("license key for", id))
    }
}

impl Listed<Maas> for LicenseKey {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, Shown)>> {
        let all = plain::visible::<api::LicenseKey>(cx).await?;
        Ok(all.into_iter().map(|it| (it.id_text(), Shown::without_key(it))).collect())
    }
}
