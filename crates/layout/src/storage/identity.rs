//! Which disk a declaration means, and what it may say about that disk.
//!
//! A disk is its serial number, or its `id_path` if it has none. What MAAS measured only selects
//! or checks. A disk that a resource added to the inventory has typed values, which can change.

use super::observed::only;
use super::{Device, DeviceFields, Layout, Mismatch, RecordedDisk, Refusal, WantedDisk, sizes};

/// For an added disk that declares none. MAAS needs one.
const BLOCK_SIZE: i64 = 512;

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl RecordedDisk {
    /// Refuses if MAAS's record of the disk has since become another disk's.
    pub fn check_is_still(&self, device: &Device) -> Result<(), Refusal> {
        let (attribute, then, now) = match given(&self.serial) {
            Some(serial) => ("serial", Some(serial), &device.serial),
            None => ("id_path", given(&self.id_path), &device.id_path),
        };
        let Some(then) = then.filter(|then| then != now) else { return Ok(()) };
        let (disk, then, now) = (device.name.clone(), then.to_owned(), now.clone());
        Err(Refusal::DiskChanged { disk, attribute, then, now })
    }
}

impl WantedDisk {
    /// Whether `device` has the declared serial number, and whether it has the declared `id_path`.
    fn marks(&self, device: &Device) -> [bool; 2] {
        [given(&self.serial) == Some(&device.serial), given(&self.id_path) == Some(&device.id_path)]
    }

    /// The devices with this serial number or `id_path`.
    pub(super) fn marked<'a>(&self, layout: &'a Layout) -> Vec<&'a Device> {
        let mut marked: Vec<_> =
            layout.devices.iter().filter(|it| self.marks(it).contains(&true)).collect();
        // The namespaces of one NVMe drive share a serial number.
        if marked.iter().any(|it| self.marks(it) == [true; 2]) {
            marked.retain(|it| self.marks(it) == [true; 2]);
        }
        marked
    }

    /// The disk with this serial number or `id_path`, else the one with this name.
    pub fn locate<'a>(&self, layout: &'a Layout) -> Result<Option<&'a Device>, Refusal> {
        let marked = self.marked(layout);
        match (layout.devices.iter().find(|it| it.name == self.name), marked.first()) {
            (Some(named), Some(other)) if marked.iter().all(|it| it.id != named.id) => {
                Err(two_disks(other, named))
            }
            (Some(named), _) => Ok(Some(named)),
            (None, _) => {
                let mark = given(&self.serial).or(given(&self.id_path)).unwrap_or_default();
                only("block device", mark, marked, |it| it.name.clone())
                    .map_err(|refusal| refusal.about("serial"))
            }
        }
    }

    /// Whether this means another disk than `device`, which no update may then become.
    pub fn is_other_than(&self, layout: &Layout, device: &Device) -> bool {
        let others = || layout.devices.iter().filter(|it| it.id != device.id);
        let fits_better = |other: &Device| {
            self.marks(other).into_iter().zip(self.marks(device)).any(|(its, own)| its && !own)
        };
        let differs = |wanted: &Option<String>, held: &str| {
            given(wanted).filter(|_| !held.is_empty()).map(|wanted| wanted != held)
        };
        others().any(fits_better)
            || differs(&self.serial, &device.serial)
                .or(differs(&self.id_path, &device.id_path))
                .unwrap_or_else(|| others().any(|other| other.name == self.name))
    }

    /// Refuses unless a create would find this disk as it is described, or could add it.
    pub fn check_creatable(&self, layout: &Layout) -> Result<(), Refusal> {
        match self.locate(layout)? {
            Some(device) => self.change(layout, device, false).map(drop),
            None => self.addition().map(drop),
        }
    }

    /// The fields that add this disk to the inventory.
    pub(super) fn addition(&self) -> Result<DeviceFields, Refusal> {
        let (new, name) = (self.difference(&Device::default()), self.name.clone());
        if new.id_path.is_none() && (new.model.is_none() || new.serial.is_none()) {
            return Err(Refusal::UnknownDisk { name });
        }
        if new.size.is_none() {
            return Err(Refusal::NewDiskLacksSize { name });
        }
        Ok(DeviceFields { block_size: new.block_size.or(Some(BLOCK_SIZE)), ..new })
    }

    /// The fields that make `device` into this. `is_added` says that the resource added it.
    pub(super) fn change(
        &self,
        layout: &Layout,
        device: &Device,
        is_added: bool,
    ) -> Result<DeviceFields, Refusal> {
        self.recorded.check_is_still(device)?;
        let change = self.difference(device);
        if !is_added {
            check_measured(device, &change)?;
        }
        if self.is_other_than(layout, device) {
            let blamed = [(&change.serial, "serial"), (&change.id_path, "id_path")];
            let blamed = blamed.into_iter().find(|(new, _)| new.is_some());
            let attribute = blamed.map_or("name", |(_, attribute)| attribute);
            return Err(Refusal::AnotherDisk { disk: device.name.clone(), attribute });
        }
        let namesake = layout.devices.iter().find(|it| it.name == self.name && it.id != device.id);
        namesake.map_or(Ok(change), |named| Err(two_disks(device, named)))
    }

    fn difference(&self, device: &Device) -> DeviceFields {
        let differing = |wanted: &Option<String>, held| wanted.clone().filter(|it| it != held);
        let is_right = |size: &i64| sizes::describes(*size, device.size, self.recorded.gigabytes);
        DeviceFields {
            name: differing(&Some(self.name.clone()), &device.name),
            size: self.gigabytes.filter(|size| !is_right(size)).map(sizes::bytes),
            block_size: self.block_size.filter(|size| *size != device.block_size),
            model: differing(&self.model, &device.model),
            serial: differing(&self.serial, &device.serial),
            id_path: differing(&self.id_path, &device.id_path),
        }
    }
}

fn two_disks(marked: &Device, named: &Device) -> Refusal {
    Refusal::TwoDisks { marked: marked.name.clone(), named: named.name.clone() }
}

/// Refuses a `change` of anything but the name.
fn check_measured(device: &Device, change: &DeviceFields) -> Result<(), Refusal> {
    let text = |attribute, wanted: &Option<String>, held: &str| {
        Some(Mismatch {
            attribute,
            held: format!("{held:?}"),
            wanted: format!("{:?}", wanted.as_ref()?),
        })
    };
    let number = |attribute, wanted: Option<i64>, held: i64| {
        Some(Mismatch { attribute, held: held.to_string(), wanted: wanted?.to_string() })
    };
    let mismatches = [
        text("serial", &change.serial, &device.serial),
        text("id_path", &change.id_path, &device.id_path),
        text("model", &change.model, &device.model),
        number("size_gigabytes", change.size.map(sizes::gigabytes), sizes::gigabytes(device.size)),
        number("block_size", change.block_size, device.block_size),
    ];
    let mismatches: Vec<_> = mismatches.into_iter().flatten().collect();
    if mismatches.is_empty() {
        return Ok(());
    }
    Err(Refusal::NotAsDescribed { disk: device.name.clone(), mismatches })
}
