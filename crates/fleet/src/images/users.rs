//! Which machines would lose the image that they run, or that commissions them.

use maas::{BootResource, BootSelection, Machine, MachineFilter, Status};

use super::readiness::{has, is_of};
use super::{Error, Images, Result};
use crate::{Users, locked};

const BOOT_LOADERS: [&str; 3] = ["/pxe", "/uefi", "/open-firmware"];

/// The machines that would lose an image.
#[derive(Default)]
pub struct Loss(pub(super) Users);

impl Loss {
    pub fn require_none(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::InUse(self.0)) }
    }

    /// A sentence that names them, if there are any.
    pub fn sentence(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.sentence())
    }
}

fn arch(machine: &Machine) -> &str {
    maas::arch_family(&machine.architecture)
}

fn image_name(machine: &Machine) -> String {
    format!("{}/{}", machine.osystem, machine.distro_series)
}

fn runs(machine: &Machine, name: &str) -> bool {
    !matches!(machine.status, Status::New | Status::Ready) && image_name(machine) == name
}

/// Whether the machine runs an upload that MAAS installs by booting the image `name`.
fn is_built_on(machine: &Machine, name: &str, images: &[BootResource]) -> bool {
    let mut uploads = images.iter().filter(|it| it.base_image.as_deref() == Some(name));
    uploads.any(|it| it.arch() == arch(machine) && runs(machine, &it.full_name()))
}

/// Whether the selection brings image `name` for `arch`, with that kernel unless it is empty.
fn brings(selection: &BootSelection, name: &str, arch: &str, kernel: &str) -> bool {
    let subarches = &selection.subarches;
    let has_kernel = match kernel {
        "" => !subarches.is_empty(),
        // `generic` stands for the kernel that a release came with.
        _ => has(subarches, kernel) || kernel.starts_with("ga-") && has(subarches, "generic"),
    };
    selection.image_name() == name
        && has(&selection.arches, arch)
        && has_kernel
        && !selection.labels.is_empty()
}

/// Whether `new` selects every architecture and kernel that `old` does.
pub(super) fn includes(new: &BootSelection, old: &BootSelection) -> bool {
    let covers = |new: &[String], old: &[String]| old.iter().all(|it| has(new, it));
    new.image_name() == old.image_name()
        && covers(&new.arches, &old.arches)
        && covers(&new.subarches, &old.subarches)
        && !new.labels.is_empty()
}

impl Images<'_> {
    /// Who loses an image if the selection `old` becomes `new`, or is deleted.
    pub async fn loss_by_change(
        self,
        old: &BootSelection,
        new: Option<&BootSelection>,
    ) -> Result<Loss> {
        if new.is_some_and(|new| includes(new, old)) {
            return Ok(Loss::default());
        }
        let all = self.fleet.lists().fresh().all::<BootSelection>().await?;
        let staying = Vec::from_iter(all.iter().filter(|it| it.id != old.id).chain(new));
        let name = old.image_name();
        let commissions = self.fleet.client.commissioning_image().await? == name;
        let loses = |machine: &Machine, kernel: &str| {
            let brings =
                |selection: &BootSelection| brings(selection, &name, arch(machine), kernel);
            brings(old) && !staying.iter().any(|it| brings(it))
        };
        let images = self.fleet.lists().all::<BootResource>().await?;
        let user = |machine: &Machine| {
            if runs(machine, &name) && loses(machine, &machine.hwe_kernel)
                || is_built_on(machine, &name, &images) && loses(machine, "")
            {
                return Some(format!("machine {}", machine.hostname));
            }
            (commissions && loses(machine, ""))
                .then(|| format!("the commissioning of machine {}", machine.hostname))
        };
        let names = self.machines(commissions).await?.iter().filter_map(user).collect();
        Ok(Loss(Users::new(format!("Image {name}"), names)))
    }

    /// Who loses an uploaded image that is deleted.
    pub async fn loss_by_deletion(self, image: &BootResource) -> Result<Loss> {
        let name = image.full_name();
        let mut machines = self.machines(false).await?;
        machines.retain(|it| runs(it, &name) && arch(it) == image.arch());
        let names = machines.iter().map(|it| format!("machine {}", it.hostname)).collect();
        Ok(Loss(Users::new(format!("Image {name}"), names)))
    }

    /// Who loses an image by the next import, since nothing selects it any more.
    pub async fn loss_by_import(self) -> Result<Loss> {
        let selections = self.fleet.lists().fresh().all::<BootSelection>().await?;
        let images = self.fleet.client.boot_resources().list().await?;
        let mut going = images.clone();
        going.retain(|image| !image.is_uploaded() && !selections.iter().any(|it| is_of(it, image)));
        going.retain(|image| !locked(&self.state().given_up).contains(&image.name));
        // Boot loaders, such as `pxelinux/pxe`, are imported without a selection.
        going.retain(|image| !BOOT_LOADERS.iter().any(|it| image.name.ends_with(it)));
        if going.is_empty() {
            return Ok(Loss::default());
        }
        let commissioning = self.fleet.client.commissioning_image().await?;
        let user = |machine: &Machine| {
            let is_needed = |image: &&BootResource| {
                image.arch() == arch(machine)
                    && (runs(machine, &image.name)
                        || is_built_on(machine, &image.name, &images)
                        || image.name == commissioning)
            };
            let image = going.iter().find(is_needed)?;
            Some(format!("machine {} ({})", machine.hostname, image.name))
        };
        let machines = self.machines(going.iter().any(|it| it.name == commissioning)).await?;
        let names = machines.iter().filter_map(user).collect();
        Ok(Loss(Users::new("An image that is no longer selected".into(), names)))
    }

    async fn machines(self, with_idle: bool) -> Result<Vec<Machine>> {
        let not_status = if with_idle { Vec::new() } else { vec![Status::New, Status::Ready] };
        let filter = MachineFilter { not_status, ..Default::default() };
        Ok(self.fleet.client.machines().list(&filter).await?)
    }
}
