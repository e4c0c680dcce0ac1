//! The few global settings that change what the sandbox does.

use serde_json::Value;

use super::prelude::*;

pub const ERASE_ON_RELEASE: &str = "enable_disk_erasing_on_release";
pub const SECURE_ERASE: &str = "disk_erase_with_secure_erase";
pub const QUICK_ERASE: &str = "disk_erase_with_quick_erase";
pub const DEFAULT_SERIES: &str = "default_distro_series";
pub const DEFAULT_LAYOUT: &str = "default_storage_layout";

pub fn defaults(version: Version) -> [(&'static str, Value); 7] {
    let series = if version == Version::V3_4 { "jammy" } else { "noble" };
    [
        ("maas_name", "sandbox".into()),
        ("default_osystem", "ubuntu".into()),
        (DEFAULT_SERIES, series.into()),
        (DEFAULT_LAYOUT, "flat".into()),
        (ERASE_ON_RELEASE, false.into()),
        (SECURE_ERASE, true.into()),
        (QUICK_ERASE, false.into()),
    ]
}

pub fn is_on(world: &World, name: &str) -> bool {
    world.settings.get(name).is_some_and(|value| value == true)
}

fn setting<'a>(world: &'a mut World, name: &str) -> Result<&'a mut Value> {
    world.settings.get_mut(name).ok_or_else(|| Error::not_simulated(&format!("the setting {name}")))
}

pub fn get(call: &mut Call) -> Result<Value> {
    setting(call.world, call.query.mandatory("name")?).cloned()
}

pub fn set(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    let (name, value) = (call.form.mandatory("name")?, call.form.mandatory("value")?);
    let stored = setting(call.world, name)?;
    *stored = if stored.is_boolean() { call.form.is_checked("value").into() } else { value.into() };
    Ok("OK")
}
