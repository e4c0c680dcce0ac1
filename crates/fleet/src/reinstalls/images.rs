//! Whether MAAS has the image and the kernel that a deployment asks for.

use std::collections::BTreeSet;

use maas::{BootResource, DeployParams, Feature, Machine, arch_family};

use super::{Obstacle, Reinstalls};
use crate::Result;

/// The system and the release.
fn split(resource: &BootResource) -> (&str, &str) {
    resource.name.split_once('/').unwrap_or(("custom", &resource.name))
}

fn kernel(resource: &BootResource) -> &str {
    resource.architecture.split_once('/').map_or("", |(_, kernel)| kernel)
}

/// Whether MAAS deploys the resource under this name.
fn goes_by(resource: &BootResource, name: &str, knows_numbers: bool) -> bool {
    let (own_system, own_release) = split(resource);
    let (system, release) = name.split_once('/').unwrap_or((own_system, name));
    let is_short_for_it = match own_system {
        // Only the name of its kernel, such as `ga-24.04`, shows the number of an Ubuntu release.
        "ubuntu" => knows_numbers && kernel(resource).split('-').nth(1) == Some(release),
        _ => own_release.starts_with(release),
    };
    system == own_system && (release == own_release || release == own_system || is_short_for_it)
}

fn lack(
    all: &[BootResource],
    (image, wanted_kernel): (&str, Option<&str>),
    architecture: &str,
    knows_numbers: bool,
) -> Option<Obstacle> {
    let usable = || all.iter().filter(|it| it.arch() == arch_family(architecture));
    let found = BTreeSet::from_iter(
        usable().filter(|it| goes_by(it, image, knows_numbers)).map(|it| it.name.as_str()),
    );
    if found.is_empty() {
        // Boot loaders are listed too.
        let names =
            usable().map(split).filter(|(it, _)| !it.starts_with("grub") && *it != "pxelinux");
        let names =
            BTreeSet::from_iter(names.map(|(system, release)| format!("{system}/{release}")));
        let others =
            if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
        let architecture = arch_family(architecture).to_owned();
        return Some(Obstacle::NoImage { image: image.into(), architecture, others });
    }
    let wanted = wanted_kernel.filter(|_| found.iter().all(|it| it.starts_with("ubuntu/")))?;
    // A flavour, such as `-lowlatency`, need not be in the resource's name.
    let has_it =
        usable().any(|it| found.contains(it.name.as_str()) && wanted.starts_with(kernel(it)));
    (!has_it).then(|| Obstacle::NoKernel { image: image.into(), kernel: wanted.into() })
}

impl Reinstalls<'_> {
    pub async fn image_obstacle(
        self,
        machine: &Machine,
        params: &DeployParams,
    ) -> Result<Option<Obstacle>> {
        let image = match &params.distro_series {
            Some(name) => name.clone(),
            None => self.fleet.maas().default_distro_series().await?,
        };
        let all = self.images().await?;
        let knows_numbers = self.fleet.capabilities().has(Feature::ReleaseNumbers).await?;
        Ok(lack(&all, (&image, params.hwe_kernel.as_deref()), &machine.architecture, knows_numbers))
    }

    /// Members of a group ask at the same moment, and share the answer.
    async fn images(self) -> Result<Vec<BootResource>> {
        let mut last = self.fleet.turn(&self.state().images).await?;
        if let Some((_, all)) = last.as_ref().filter(|(at, _)| *at >= self.fleet.began) {
            return Ok(all.clone());
        }
        let all = self.fleet.maas().boot_resources().list().await?;
        *last = Some((tokio::time::Instant::now(), all.clone()));
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_found_by_every_name_that_maas_deploys_it_by() {
        let all = [
            ("ubuntu/jammy", "amd64/ga-22.04"),
            ("ubuntu/jammy", "amd64/hwe-22.04"),
            ("ubuntu/noble", "arm64/ga-24.04"),
            ("centos/centos70", "amd64/generic"),
            ("rhel9", "amd64/generic"),
        ];
        let all = all.map(|(name, it)| BootResource {
            name: name.into(),
            architecture: it.into(),
            ..Default::default()
        });
        let has = |image, kernel| lack(&all, (image, kernel), "amd64/generic", true).is_none();
        for name in "jammy ubuntu/jammy 22.04 ubuntu centos7 centos rhel9 custom/rhel9".split(' ') {
            assert!(has(name, None), "{name}");
        }
        for name in "noble 24.04 jam custom/jammy centos8 rhel/rhel9".split(' ') {
            assert!(!has(name, None), "{name}");
        }
        assert!(has("22.04", Some("hwe-22.04-lowlatency")) && !has("jammy", Some("ga-24.04")));
        assert!(lack(&all, ("22.04", None), "amd64/generic", false).is_some());
    }
}
