//! Filesystems that MAAS does not show.
//!
//! In most statuses between an allocation and Ready, MAAS shows only the copies that the allocation
//! made. A machine that is tested or rescued from Ready has none, and a release or `mark_broken`
//! deletes them. The originals are still there, and show again at Ready.

use super::{Handle, Layout, Scope, Step, Wanted, plan, simulate};

impl Layout {
    /// Whether it has a partition or a virtual device that a filesystem is meant for, and no filesystem.
    pub fn lacks_filesystems(&self) -> bool {
        let partitions = self.devices.iter().flat_map(|it| &it.partitions).map(|it| it.holder());
        let virtuals = self.devices.iter().filter(|it| !it.is_physical).map(|it| it.holder());
        self.holders().all(|it| it.filesystem().is_none())
            && partitions.chain(virtuals).any(|it| it.is_empty())
    }

    /// The same, with the filesystems that `wanted` has on the devices and partitions that are there.
    pub fn with_filesystems_of(&self, wanted: &Wanted, scope: &Scope) -> Self {
        let mut steps = plan(self, wanted, scope).unwrap_or_default();
        steps.retain(|step| {
            matches!(
                step,
                Step::Format { volume: Handle::Held(_), .. }
                    | Step::Mount { volume: Handle::Held(_), .. }
            )
        });
        simulate(self, &steps).unwrap_or_else(|_| self.clone())
    }
}
