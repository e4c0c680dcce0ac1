//! Choosing a machine's operating system and kernel among the images that MAAS has.

use crate::rules::images::{self, ubuntu_releases};
use crate::rules::prelude::*;
use crate::rules::settings::{self, COMMISSIONING_SERIES, DEFAULT_SERIES};

const LINUX: [&str; 5] = ["ubuntu", "centos", "rhel", "ol", "custom"];

/// The Ubuntu release whose kernel installs this OS. For any other OS that is the commissioning one.
fn booted<'a>(world: &'a World, os: &'a Os) -> &'a str {
    if os.osystem == "ubuntu" {
        &os.distro_series
    } else {
        settings::text(world, COMMISSIONING_SERIES)
    }
}

fn find_release(world: &World, name: &str) -> Option<(&'static str, &'static str)> {
    let name = name.strip_prefix("ubuntu/").unwrap_or(name);
    ubuntu_releases(world).into_iter().find(|(series, version)| name == *series || name == *version)
}

/// Whether an image has this kernel, for the given Ubuntu version or for any.
pub fn is_kernel(world: &World, kernel: &str, version: Option<&str>) -> bool {
    let base = kernel.trim_end_matches("-edge").trim_end_matches("-lowlatency");
    let number = base.strip_prefix("ga-").or(base.strip_prefix("hwe-"));
    ubuntu_releases(world)
        .iter()
        .any(|(_, own)| number == Some(own) && version.is_none_or(|v| v == *own))
}

fn choose_kernel(
    world: &World,
    node: &Node,
    series: &str,
    wanted: Option<&str>,
) -> Result<String, String> {
    let minimum = &node.min_hwe_kernel;
    let (_, version) = find_release(world, series)
        .ok_or(format!("{series} not found amongst the known Ubuntu releases."))?;
    let fallback =
        if is_kernel(world, minimum, Some(version)) { minimum } else { &format!("ga-{version}") };
    let kernel = wanted.unwrap_or(fallback);
    if !is_kernel(world, kernel, Some(version)) {
        return Err(format!(
            "{kernel} is not available for ubuntu/{series} on {}.",
            node.architecture
        ));
    }
    if ubuntu_releases(world)
        .iter()
        .any(|(_, newer)| *newer > version && is_kernel(world, minimum, Some(newer)))
    {
        return Err(format!(
            "{series} has no kernels available which meet min_hwe_kernel({minimum})."
        ));
    }
    Ok(kernel.into())
}

/// Reads the OS fields of a PUT. MAAS checks them only while it has no kernel stored.
pub fn read(form: &mut Form, world: &World, node: &mut Node) {
    let params = form.params;
    params.assign("osystem", &mut node.os.osystem);
    params.assign("distro_series", &mut node.os.distro_series);
    if let Some((osystem, series)) = params.text("distro_series").and_then(|s| s.split_once('/')) {
        (node.os.osystem, node.os.distro_series) = (osystem.into(), series.into());
    }
    let wanted = params.filled("hwe_kernel");
    if node.hardware_sync && !LINUX.contains(&node.os.osystem.as_str()) {
        let message = "Hardware sync is only supported for Linux based image deploys.";
        form.reject("enable_hw_sync", message);
    }
    if node.os.hwe_kernel.is_none()
        && !node.os.osystem.is_empty()
        && !node.os.distro_series.is_empty()
    {
        match choose_kernel(world, node, booted(world, &node.os), wanted) {
            Ok(kernel) => node.os.hwe_kernel = Some(kernel),
            Err(fault) => form.reject("hwe_kernel", fault),
        }
    } else if let Some(kernel) = wanted {
        node.os.hwe_kernel = Some(kernel.into());
    }
}

/// Reads the OS fields of a deployment.
pub fn choose(world: &World, params: &Params, node: &mut Node) -> Result<()> {
    let wanted = params.filled("distro_series").unwrap_or(settings::text(world, DEFAULT_SERIES));
    // Only 3.7 knows a release by its number.
    let numbered = find_release(world, wanted)
        .filter(|_| !world.is_3_4())
        .map(|(series, _)| ("ubuntu", series));
    let releases = images::releases(world);
    let named =
        releases.iter().copied().find(|it| it.1 == wanted || wanted.split_once('/') == Some(*it));
    let Some((osystem, series)) = numbered.or(named) else {
        let names = releases.iter().map(|(osystem, series)| format!("{osystem}/{series}"));
        let choices: Vec<_> = [String::new()].into_iter().chain(names).collect();
        return Err(Error::field("distro_series", not_listed("distro_series", wanted, &choices)));
    };
    (node.os.osystem, node.os.distro_series) = (osystem.into(), series.into());
    let kernel = choose_kernel(world, node, booted(world, &node.os), params.filled("hwe_kernel"));
    node.os.hwe_kernel = Some(kernel.map_err(|fault| Error::field("hwe_kernel", fault))?);
    Ok(())
}
