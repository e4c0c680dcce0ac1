//! License keys, of which there is at most one for each release of Windows.

use crate::rules::images;
use crate::rules::prelude::*;

const LICENSED_RELEASES: &str = "win2008r2 win2012 win2012r2 win2016 win2016nano win2016-core \
    win2016dc win2016dc-core win2019 win2019-core win2019dc win2019dc-core win10ent";

pub fn list(call: &mut Call) -> Result<Vec<LicenseKey>> {
    call.require_admin_for_api()?;
    let mut keys = call.world.license_keys.select(|_| true);
    keys.sort_by(|a, b| a.series.cmp(&b.series));
    Ok(keys)
}

pub fn read(call: &mut Call) -> Result<LicenseKey> {
    call.require_admin_for_api()?;
    let is_it = |key: &&LicenseKey| key.osystem == call.arg(0) && key.series == call.arg(1);
    found(call.world.license_keys.iter().find(is_it))
}

pub fn create(call: &mut Call) -> Result<LicenseKey> {
    call.require_admin_for_api()?;
    let (osystem, series) = (call.form.raw("osystem"), call.form.raw("distro_series"));
    let (osystem, name) = match (osystem, series.unwrap_or_default()) {
        (None, name) => (name.split_once('/').map_or("", |(osystem, _)| osystem), name.into()),
        (Some(osystem), name) if name.contains('/') || series.is_none() => (osystem, name.into()),
        (Some(osystem), series) => (osystem, format!("{osystem}/{series}")),
    };
    let id = call.world.license_keys.next_id();
    save(call, LicenseKey { id, osystem: osystem.into(), ..LicenseKey::default() }, &name)
}

pub fn update(call: &mut Call) -> Result<LicenseKey> {
    let mut key = read(call)?;
    let name = format!("{}/{}", key.osystem, key.series);
    call.form.assign("osystem", &mut key.osystem);
    save(call, key, call.form.raw("distro_series").unwrap_or(&name))
}

/// `name` is that of an image, such as `windows/win2019`.
fn save(call: &mut Call, mut key: LicenseKey, name: &str) -> Result<LicenseKey> {
    let mut form = Form::new(call.form);
    let mut names = images::releases(call.world);
    names.retain(|(os, release)| {
        *os == "windows" && LICENSED_RELEASES.split(' ').any(|it| it == *release)
    });
    let osystems = Vec::from_iter(names.first().map(|(os, _)| os.to_string()));
    let names: Vec<_> = names.iter().map(|(os, release)| format!("{os}/{release}")).collect();
    for (field, value, choices) in
        [("osystem", &*key.osystem, osystems), ("distro_series", name, names)]
    {
        if value.is_empty() {
            form.reject(field, REQUIRED);
        } else if !choices.iter().any(|choice| choice == value) {
            form.reject(field, not_listed(field, value, &choices));
        }
    }
    form.require_or_keep(&["license_key"], key.key.is_empty());
    form.check()?;
    call.form.assign("license_key", &mut key.key);
    key.series = name.rsplit('/').next().unwrap_or_default().into();
    let is_group =
        |group: &str| group.len() == 5 && group.bytes().all(|b| b.is_ascii_alphanumeric());
    if key.key.split('-').count() != 5 || !key.key.split('-').all(is_group) {
        return Err(Error::form("Invalid license key."));
    }
    if call.world.license_keys.iter().any(|other| other.id != key.id && other.series == key.series)
    {
        let message = "License key with this operating system and distro series already exists.";
        return Err(Error::form(message));
    }
    Ok(call.world.license_keys.put(key))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_api()?;
    if let Ok(key) = read(call) {
        call.world.license_keys.remove(key.id);
    }
    Ok(())
}
