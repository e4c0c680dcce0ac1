//! Which disk a declaration means, and what it may say about that disk.
//!
//! A disk is its serial number, or its `id_path` if it has none. What MAAS measured only selects
//! or checks. A disk that the resource added to the inventory has typed values, which can change.

use super::disk::Disk;
use crate::prelude::*;
use crate::resources::storage::layout::Layout;
use crate::resources::storage::sizes;
use fleet::only;

/// For an added disk that declares none. MAAS needs one.
const BLOCK_SIZE: i64 = 512;

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl Disk {
    /// Whether `device` has the declared serial number, and whether it has the declared `id_path`.
    fn marks(&self, device: &api::BlockDevice) -> [bool; 2] {
        [given(&self.serial) == Some(&device.serial), given(&self.id_path) == Some(&device.id_path)]
    }

    /// The disk with this serial number or `id_path`, else the one with this name.
    pub fn locate<'a>(&self, layout: &'a Layout) -> Result<Option<&'a api::BlockDevice>> {
        let all = &layout.machine.blockdevice_set;
        let mut marked: Vec<_> = all.iter().filter(|it| self.marks(it).contains(&true)).collect();
        // The namespaces of one NVMe drive share a serial number.
        if marked.iter().any(|it| self.marks(it) == [true; 2]) {
            marked.retain(|it| self.marks(it) == [true; 2]);
        }
        match (all.iter().find(|it| it.name == self.name), marked.first()) {
            (Some(named), Some(other)) if marked.iter().all(|it| it.id != named.id) => {
                Err(two_disks(other, named))
            }
            (Some(named), _) => Ok(Some(named)),
            (None, _) => {
                let mark = given(&self.serial).or(given(&self.id_path)).unwrap_or_default();
                only("block device", mark, marked, |it| it.name.clone())
                    .map_err(|error| Diagnostic::from(error).at_first_of(["serial"]))
            }
        }
    }

    /// Whether this means another disk than `device`, which no update may then become.
    pub fn is_other_than(&self, layout: &Layout, device: &api::BlockDevice) -> bool {
        let others = || layout.machine.blockdevice_set.iter().filter(|it| it.id != device.id);
        let has_more = |other: &api::BlockDevice| {
            self.marks(other).into_iter().zip(self.marks(device)).any(|(its, own)| its && !own)
        };
        let differs = |wanted: &Option<String>, held: &str| {
            given(wanted).filter(|_| !held.is_empty()).map(|wanted| wanted != held)
        };
        others().any(has_more)
            || differs(&self.serial, &device.serial)
                .or(differs(&self.id_path, &device.id_path))
                .unwrap_or_else(|| others().any(|other| other.name == self.name))
    }

    /// For the state's view of a disk: refuses if its record has since become another disk's.
    pub fn check_is_still(&self, device: &api::BlockDevice) -> Result<()> {
        let (attribute, then, now) = match given(&self.serial) {
            Some(serial) => ("serial", Some(serial), &device.serial),
            None => ("id_path", given(&self.id_path), &device.id_path),
        };
        let Some(then) = then.filter(|then| then != now) else { return Ok(()) };
        let detail = format!(
            "{} had {attribute} = {then:?} at the plan, and has {now:?} now. Plan again.",
            device.name
        );
        Err(Diagnostic::error("The disk has changed", detail).at_first_of([attribute]))
    }

    /// The request that adds this disk to the inventory.
    pub(super) fn addition(&self) -> Result<api::BlockDeviceParams> {
        let new = self.difference(&api::BlockDevice::default(), None);
        let name = &self.name;
        if new.id_path.is_none() && (new.model.is_none() || new.serial.is_none()) {
            let detail = format!(
                "The machine has no block device {name:?}. Check the name, or give `id_path`, or \
                 `model` and `serial`, to add a disk that MAAS has not seen."
            );
            return Err(Diagnostic::error("Unknown disk", detail).at_first_of(["name"]));
        }
        if new.size.is_none() {
            let detail = format!(
                "The machine has no block device {name:?}, and none with this serial number or \
                 `id_path`. Check them, or give `size_gigabytes` to add a disk that MAAS has not seen."
            );
            return Err(Diagnostic::error("Unknown disk", detail).at_first_of(["size_gigabytes"]));
        }
        Ok(api::BlockDeviceParams { block_size: new.block_size.or(Some(BLOCK_SIZE)), ..new })
    }

    /// The request that makes `device`, which the state shows as `prior`, into this.
    pub(super) fn change(
        &self,
        layout: &Layout,
        device: &api::BlockDevice,
        prior: Option<&Self>,
        is_added: bool,
    ) -> Result<api::BlockDeviceParams> {
        prior.map_or(Ok(()), |prior| prior.check_is_still(device))?;
        let change = self.difference(device, prior);
        let mut all = layout.machine.blockdevice_set.iter();
        let namesake = all.find(|it| it.name == self.name && it.id != device.id);
        if !is_added {
            check_measured(device, &change)?;
        }
        if self.is_other_than(layout, device) {
            let detail = format!(
                "This no longer describes {}, and needs a replacement that the plan did not show. \
                 Plan again.",
                device.name
            );
            let blamed = [(&change.serial, "serial"), (&change.id_path, "id_path")];
            let blamed = blamed.into_iter().find(|(new, _)| new.is_some());
            let attribute = blamed.map_or("name", |(_, attribute)| attribute);
            return Err(Diagnostic::error("This is another disk", detail).at_first_of([attribute]));
        }
        namesake.map_or(Ok(change), |named| Err(two_disks(device, named)))
    }

    fn difference(
        &self,
        device: &api::BlockDevice,
        prior: Option<&Self>,
    ) -> api::BlockDeviceParams {
        let differing = |wanted: &Option<String>, held| wanted.clone().filter(|it| it != held);
        let stored = prior.and_then(|prior| prior.gigabytes);
        let size = self.gigabytes.filter(|wanted| !sizes::describes(*wanted, device.size, stored));
        api::BlockDeviceParams {
            name: differing(&Some(self.name.clone()), &device.name),
            size: size.map(sizes::bytes),
            block_size: self.block_size.filter(|size| *size != device.block_size),
            model: differing(&self.model, &device.model),
            serial: differing(&self.serial, &device.serial),
            id_path: differing(&self.id_path, &device.id_path),
        }
    }
}

fn two_disks(marked: &api::BlockDevice, named: &api::BlockDevice) -> Diagnostic {
    let detail = format!(
        "MAAS has this serial number or `id_path` on {}, and {} is another disk. Correct the one \
         or the other.",
        marked.name, named.name
    );
    Diagnostic::error("This describes two disks", detail).at_first_of(["name"])
}

/// Refuses a `change` of anything but the name.
fn check_measured(device: &api::BlockDevice, change: &api::BlockDeviceParams) -> Result<()> {
    let text =
        |new: &Option<String>, held: &str| Some(format!("{held:?}, not {:?}", new.as_ref()?));
    let number = |new: Option<i64>, held: i64| Some(format!("{held}, not {}", new?));
    let facts = [
        ("serial", text(&change.serial, &device.serial)),
        ("id_path", text(&change.id_path, &device.id_path)),
        ("model", text(&change.model, &device.model)),
        (
            "size_gigabytes",
            number(change.size.map(sizes::gigabytes), sizes::gigabytes(device.size)),
        ),
        ("block_size", number(change.block_size, device.block_size)),
    ];
    let wrong =
        facts.into_iter().filter_map(|(name, both)| Some((name, format!("{name} = {}", both?))));
    let (attributes, wrong): (Vec<_>, Vec<_>) = wrong.unzip();
    if wrong.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "{} has {}. What MAAS knows of a disk that this resource did not add is never overwritten. \
         If this is the right disk, configure MAAS's value or leave the argument out.",
        device.name,
        wrong.join("; "),
    );
    Err(Diagnostic::error("The disk is not as described", detail).at_first_of(attributes))
}
