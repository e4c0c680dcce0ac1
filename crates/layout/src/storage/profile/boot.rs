//! Which disk a machine boots from, and what MAAS demands of its mounts before it deploys it.

use types::BlockDeviceId;

use super::{Entry, Fault, Part, Pins, Profile, footing};
use crate::storage::{Layout, SWAP};

pub(super) const EFI: &str = "/boot/efi";

/// How a machine boots. The default demands the least.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Firmware {
    pub is_uefi: bool,
    pub is_arm64: bool,
}

fn mounted<'a, 'b>(entries: &'a [Entry<'b>], at: &str) -> Option<&'a Entry<'b>> {
    entries.iter().find(|it| it.filesystem.mount_point == at && it.filesystem.fs_type != SWAP)
}

impl Profile {
    pub fn check_boots(&self, firmware: Firmware) -> Result<(), Fault> {
        let entries = self.entries();
        let refuse = |part: &Part, why: &str| Err(part.fault("The layout cannot boot", why));
        let is_cached = |entry: &Entry| {
            let mut all = footing(&entries, entry).into_iter().chain([entry]);
            all.any(|it| matches!(it.part, Part::Bcache(_)))
        };
        let Some(root) = mounted(&entries, "/") else {
            return refuse(&Part::Everything, "Nothing has `mount_point = \"/\"`.");
        };
        let has_boot = mounted(&entries, "/boot").is_some_and(|it| !is_cached(it));
        if is_cached(root) && !has_boot {
            return refuse(&root.part, "With / on a bcache, /boot must be mounted outside of one.");
        }
        if firmware.is_uefi && mounted(&entries, EFI).is_none() {
            let why = "The machine boots by UEFI, and needs a partition with `fs_type = \"fat32\"` \
                       and `mount_point = \"/boot/efi\"`.";
            let booting = self.disks.iter().find(|(_, it)| it.boot);
            return refuse(&booting.map_or(Part::Everything, |it| Part::Disks(it.0.clone())), why);
        }
        if firmware.is_arm64 && !firmware.is_uefi && !has_boot {
            return refuse(&Part::Everything, "An arm64 machine without UEFI needs its own /boot.");
        }
        Ok(())
    }

    /// The first disk of the key that has `boot`. Without one, it is a disk that the system starts
    /// from, since the one that MAAS has now may be left blank.
    pub(super) fn boot_disk(&self, layout: &Layout, pins: &Pins) -> Option<BlockDeviceId> {
        let disks_of = |key: &String| pins.get(key).into_iter().flatten().map(|it| it.id);
        if let Some((key, _)) = self.disks.iter().find(|(_, it)| it.boot) {
            return disks_of(key).next();
        }
        let entries = self.entries();
        let start = [EFI, "/boot", "/"].into_iter().find_map(|at| mounted(&entries, at));
        let mut candidates = Vec::new();
        for entry in start.into_iter().flat_map(|it| [vec![it], footing(&entries, it)].concat()) {
            if let Part::Partition(key, _) = &entry.part {
                let is_mounted = !entry.filesystem.mount_point.is_empty();
                candidates.extend(disks_of(key).take(if is_mounted { 1 } else { entry.count }));
            }
        }
        let present = layout.boot_disk.filter(|id| candidates.contains(id));
        present.or(candidates.first().copied()).or(layout.boot_disk)
    }
}
