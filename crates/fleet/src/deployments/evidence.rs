//! Compares a request to deploy with what MAAS shows of a machine's deployment.
//!
//! `None` means that MAAS does not show it. A difference reads as "X, but it has Y".

use maas::{DeployParams, Machine, Status};

/// Whether a deployment of the image `name` can have led to the machine's.
pub fn has_image(machine: &Machine, name: &str) -> Option<bool> {
    let Machine { osystem, distro_series: series, hwe_kernel, .. } = machine;
    if series.is_empty() {
        return None;
    }
    let (system, release) = name.split_once('/').unwrap_or((osystem, name));
    if system != osystem {
        return Some(false);
    }
    // The name of a system alone stands for its latest release.
    if release == series || release == osystem {
        return Some(true);
    }
    if osystem != "ubuntu" {
        return Some(series.starts_with(release));
    }
    // Only the name of its kernel, such as `ga-24.04`, shows the number of an Ubuntu release.
    if !release.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(false);
    }
    hwe_kernel.split('-').nth(1).map(|number| number == release)
}

pub fn has_kernel(machine: &Machine, name: &str) -> Option<bool> {
    (!machine.hwe_kernel.is_empty()).then(|| machine.hwe_kernel == name)
}

pub fn syncs(machine: &Machine) -> Option<bool> {
    machine.enable_hw_sync.filter(|_| is_running(machine))
}

/// A machine without disks runs from memory whatever was asked for.
pub fn is_ephemeral(machine: &Machine) -> Option<bool> {
    (is_running(machine) && !machine.blockdevice_set.is_empty()).then_some(machine.ephemeral_deploy)
}

fn is_running(machine: &Machine) -> bool {
    matches!(machine.status, Status::Deploying | Status::Deployed)
}

/// Whether MAAS shows all that `want` asks for, be it the same or not.
pub fn reveals(want: &DeployParams, machine: &Machine) -> bool {
    want.user_data.is_none()
        && want.distro_series.as_ref().is_none_or(|name| has_image(machine, name).is_some())
        && want.hwe_kernel.as_ref().is_none_or(|name| has_kernel(machine, name).is_some())
        && is_running(machine)
}

pub fn differences(want: &DeployParams, machine: &Machine) -> Vec<String> {
    let mut differences = Vec::new();
    let mut differs = |key: &str, wanted: &dyn std::fmt::Debug, held: &dyn std::fmt::Debug| {
        differences.push(format!("{key} = {wanted:?}, but it has {held:?}"));
    };
    if let Some(name) = &want.distro_series
        && has_image(machine, name) == Some(false)
    {
        differs("distro_series", name, &format!("{}/{}", machine.osystem, machine.distro_series));
    }
    if let Some(name) = &want.hwe_kernel
        && has_kernel(machine, name) == Some(false)
    {
        differs("hwe_kernel", name, &machine.hwe_kernel);
    }
    for (key, values) in [
        ("enable_hw_sync", want.enable_hw_sync.zip(syncs(machine))),
        ("ephemeral", want.ephemeral.zip(is_ephemeral(machine))),
    ] {
        if let Some((wanted, held)) = values.filter(|(wanted, held)| wanted != held) {
            differs(key, &wanted, &held);
        }
    }
    differences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_goes_by_every_name_that_maas_deploys_it_by() {
        let running = |osystem: &str, series: &str, kernel: &str| Machine {
            osystem: osystem.into(),
            distro_series: series.into(),
            hwe_kernel: kernel.into(),
            ..Machine::default()
        };
        let jammy = running("ubuntu", "jammy", "hwe-22.04-edge");
        let centos = running("centos", "centos70", "");
        for (machine, same, other) in [
            (
                &jammy,
                "jammy ubuntu/jammy 22.04 ubuntu/22.04 ubuntu",
                "noble jam 24.04 custom/jammy",
            ),
            (&centos, "centos70 centos7 centos centos/centos7", "centos8 rhel/centos70 jammy"),
        ] {
            same.split(' ').for_each(|it| assert_eq!(has_image(machine, it), Some(true), "{it}"));
            other.split(' ').for_each(|it| assert_eq!(has_image(machine, it), Some(false), "{it}"));
        }
        assert_eq!(has_image(&running("", "", ""), "jammy"), None);
        assert_eq!(has_image(&running("ubuntu", "jammy", ""), "22.04"), None);
    }
}
