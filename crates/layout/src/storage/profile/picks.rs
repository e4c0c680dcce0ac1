//! Which of a machine's disks each key stands for.

use std::collections::BTreeMap;

use types::BlockDeviceId;

use super::{Disks, Fault, Part, Profile};
use crate::storage::{Device, Layout};

/// Every trait that is given must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match {
    pub name: Option<String>,
    pub serial: Option<String>,
    pub id_path: Option<String>,
    pub model: Option<String>,
    pub tags: Vec<String>,
    pub min_size: Option<i64>,
    pub max_size: Option<i64>,
    pub pick: Option<Pick>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Smallest,
    Largest,
}

/// A disk that a key has picked, as it was then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pin {
    pub id: BlockDeviceId,
    pub name: String,
    pub serial: String,
    pub id_path: String,
    pub size: i64,
}

/// The disks of each key, in order.
pub type Pins = BTreeMap<String, Vec<Pin>>;

pub(super) fn physical(layout: &Layout) -> impl Iterator<Item = &Device> {
    layout.devices.iter().filter(|it| it.is_physical)
}

impl Match {
    fn holds(&self, disk: &Device) -> bool {
        let is = |wanted: &Option<String>, held: &str| wanted.as_ref().is_none_or(|it| it == held);
        is(&self.name, &disk.name)
            && is(&self.serial, &disk.serial)
            && is(&self.id_path, &disk.id_path)
            && is(&self.model, &disk.model)
            && self.tags.iter().all(|tag| disk.contents.tags.contains(tag))
            && self.min_size.is_none_or(|least| disk.size >= least)
            && self.max_size.is_none_or(|most| disk.size <= most)
    }

    /// The most lasting trait that only this disk has.
    pub(super) fn only(layout: &Layout, disk: &Device) -> Self {
        let given = |text: &String| Some(text.clone()).filter(|it| !it.is_empty());
        let by_serial = Self { serial: given(&disk.serial), ..Self::default() };
        let by_path = Self { id_path: given(&disk.id_path), ..by_serial.clone() };
        let by_name = Self { name: given(&disk.name), ..by_path.clone() };
        let is_unique = |it: &Self| {
            *it != Self::default() && physical(layout).filter(|disk| it.holds(disk)).count() == 1
        };
        [by_serial, by_path].into_iter().find(is_unique).unwrap_or(by_name)
    }
}

impl Pin {
    pub fn of(disk: &Device) -> Self {
        let Device { id, name, serial, id_path, size, .. } = disk.clone();
        Self { id, name, serial, id_path, size }
    }

    /// A disk is its serial number, or its `id_path` if it has none. The namespaces of one NVMe
    /// drive share a serial number, so a sibling must not pass for one that has gone.
    pub fn find<'a>(&self, layout: &'a Layout) -> Option<&'a Device> {
        let alike = || physical(layout).filter(|it| it.serial == self.serial);
        let by_path = alike().filter(|it| it.id_path == self.id_path);
        let by_path = by_path.max_by_key(|it| (it.id == self.id, it.name == self.name));
        let has_serial = !self.serial.is_empty();
        by_path.or_else(|| alike().find(|it| has_serial && it.id == self.id))
    }
}

/// Those of `pins` that the machine still has, as they are now.
pub(super) fn surviving(layout: &Layout, pins: &Pins) -> Pins {
    let found = |all: &[Pin]| all.iter().filter_map(|it| it.find(layout)).map(Pin::of).collect();
    pins.iter().map(|(key, all)| (key.clone(), found(all))).collect()
}

impl Profile {
    /// Each key keeps the disks that it has in `pins`, and picks what it still lacks.
    pub(super) fn pick(&self, layout: &Layout, pins: &Pins) -> Result<Pins, Fault> {
        let mut picked = Pins::new();
        for (key, disks) in &self.disks {
            let own = pick(layout, key, disks, pins.get(key).map_or(&[], Vec::as_slice))?;
            for (other, theirs) in &picked {
                if let Some(disk) = own.iter().find(|it| theirs.contains(it)) {
                    let detail = format!(
                        "Both {other:?} and {key:?} pick {}. Narrow one of the matches.",
                        disk.name
                    );
                    let fault = Part::Disks(key.clone()).fault("Two keys pick one disk", detail);
                    return Err(fault.at("match"));
                }
            }
            picked.insert(key.clone(), own);
        }
        Ok(picked)
    }
}

fn pick(layout: &Layout, key: &str, disks: &Disks, pins: &[Pin]) -> Result<Vec<Pin>, Fault> {
    let Disks { matching, count, .. } = disks;
    let mut own = Vec::new();
    for pin in pins {
        // An operator records a replacement by giving the old disk's record the new serial number.
        let successor = || layout.device(pin.id).filter(|it| matching.holds(it));
        let disk = pin.find(layout).or_else(successor).map(Pin::of);
        own.extend(disk.filter(|it| !own.contains(it)));
    }
    if own.len() < *count {
        let mut others: Vec<_> =
            physical(layout).filter(|it| matching.holds(it)).map(Pin::of).collect();
        others.retain(|it| !own.contains(it));
        others.sort_by_cached_key(|it| {
            let rank = match matching.pick {
                Some(Pick::Smallest) => it.size,
                Some(Pick::Largest) => -it.size,
                None => 0,
            };
            (rank, it.serial.clone(), it.id_path.clone(), it.name.clone())
        });
        own.extend(others);
        let names = Vec::from_iter(own.iter().map(|it| &*it.name)).join(", ");
        let found = format!("{key:?} takes {count}, and its match fits {}: [{names}].", own.len());
        let refuse = |summary, advice| {
            Err(Part::Disks(key.to_owned()).fault(summary, format!("{found} {advice}")).at("match"))
        };
        if own.len() < *count {
            return refuse("Too few disks", "Widen the match, or lower `count`.");
        }
        if own.len() > *count && matching.pick.is_none() {
            return refuse("Too many disks match", "Narrow the match, or set `pick` or `count`.");
        }
    }
    own.truncate(*count);
    Ok(own)
}
