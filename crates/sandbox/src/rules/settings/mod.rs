//! The global settings under `maas/`.

mod kinds;
mod table;

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value;

use self::kinds::Kind;
use super::prelude::*;
use super::site::repositories;

pub const ERASE_ON_RELEASE: &str = "enable_disk_erasing_on_release";
pub const SECURE_ERASE: &str = "disk_erase_with_secure_erase";
pub const QUICK_ERASE: &str = "disk_erase_with_quick_erase";
pub const DEFAULT_OS: &str = "default_osystem";
pub const DEFAULT_SERIES: &str = "default_distro_series";
pub const DEFAULT_KERNEL: &str = "default_min_hwe_kernel";
pub const COMMISSIONING_SERIES: &str = "commissioning_distro_series";
pub const DEFAULT_LAYOUT: &str = "default_storage_layout";
pub const BOOT_LINK_TYPE: &str = "default_boot_interface_link_type";

/// These are the URLs of package repositories, under a second name.
const ARCHIVES: [&str; 2] = ["main_archive", "ports_archive"];

pub fn defaults(version: Version) -> BTreeMap<&'static str, Value> {
    table::all(version).into_iter().map(|(name, _, default)| (name, default)).collect()
}

pub fn is_on(world: &World, name: &str) -> bool {
    world.settings.get(name).is_some_and(|value| value == true)
}

pub fn text<'a>(world: &'a World, name: &str) -> &'a str {
    world.settings.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn find(version: Version, name: &str) -> Result<(&'static str, Kind)> {
    let name = if name == "ntp_server" { "ntp_servers" } else { name };
    let all = table::all(version);
    let setting = all.iter().find(|(known, ..)| *known == name);
    setting.map(|(name, kind, _)| (*name, *kind)).ok_or_else(|| {
        let known = Vec::from_iter(all.iter().map(|(name, ..)| *name)).join(", ");
        Error::field(
            name,
            format!("{name} is not a valid config setting (valid settings are: {known})."),
        )
    })
}

/// Any user may read any setting, passwords included.
pub fn get(call: &mut Call) -> Result<Value> {
    let name = call.query.mandatory("name")?;
    if ARCHIVES.contains(&name) {
        return Ok(repositories::archive(call.world, name)?.url.into());
    }
    let (name, _) = find(call.world.version, name)?;
    Ok(call.world.settings.get(name).cloned().unwrap_or_default())
}

pub fn set(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    let (name, text) = (call.form.mandatory("name")?, call.form.mandatory("value")?.trim());
    let world = &mut *call.world;
    if ARCHIVES.contains(&name) {
        let url = if text.is_empty() { Err(REQUIRED.into()) } else { parse_url(text) };
        let url = url.map_err(|fault| Error::field(name, fault))?;
        let archive = repositories::archive(world, name)?;
        world.repositories.put(Repository { url, ..archive });
        return Ok("OK");
    }
    let (name, kind) = find(world.version, name)?;
    let value = kind.clean(world, name, text).map_err(|fault| Error::field(name, fault))?;
    let shown = value.as_str().map_or_else(|| value.to_string(), Into::into);
    let id = world.events.next_id();
    world.events.put(Event {
        id,
        node: NO_NODE,
        level: Level::Audit,
        kind: "Settings",
        description: format!("Updated configuration setting '{name}' to '{shown}'."),
        user: Some(call.user),
        created: SystemTime::now(),
    });
    world.settings.insert(name, value);
    Ok("OK")
}
