//! MAAS's arithmetic of sizes, and the whole gigabytes that a configuration counts in.

use types::RaidLevel;

pub const MIB: i64 = 1 << 20;
pub const GIB: i64 = 1 << 30;
const GB: i64 = 1_000_000_000;
/// Partitions and logical volumes are whole multiples of this.
pub(super) const ALIGNMENT: i64 = 4 * MIB;
/// What every partition table takes.
const TABLE: i64 = 5 * MIB;
/// The most that a machine's boot method adds to each partition table. MAAS does not show how much
/// it does add, so a new partition always leaves this much free.
pub(super) const BOOT_RESERVE: i64 = 8 * MIB;
const RAID_SUPERBLOCK: i64 = 128 * 1024;

pub fn bytes(gigabytes: i64) -> i64 {
    gigabytes.saturating_mul(GB)
}

/// To the nearest gigabyte.
pub fn gigabytes(bytes: i64) -> i64 {
    bytes.saturating_add(GB / 2) / GB
}

/// What MAAS makes of the size of a partition or a logical volume.
pub fn aligned(bytes: i64) -> i64 {
    bytes - bytes.rem_euclid(ALIGNMENT)
}

/// Whether `number` is this size in GiB, which older releases of canonical/maas counted in.
pub fn is_gibibytes(number: i64, bytes: i64) -> bool {
    number == bytes / GIB
}

/// Whether a declared size is right for `bytes`. In GiB it is only if the state has it `recorded`.
pub(super) fn describes(declared: i64, bytes: i64, recorded: Option<i64>) -> bool {
    declared == gigabytes(bytes) || recorded == Some(declared) && is_gibibytes(declared, bytes)
}

/// The room for partitions on a device of this size, before [`BOOT_RESERVE`].
pub(super) fn partitionable(bytes: i64) -> i64 {
    aligned(bytes - TABLE)
}

/// The room on a disk of this size that percentages are of.
pub(super) fn shareable(bytes: i64) -> i64 {
    partitionable(bytes) - BOOT_RESERVE
}

/// LVM keeps one extent of each member for itself.
pub(super) fn of_group(members: &[i64]) -> i64 {
    aligned(members.iter().sum()) - count(members) * ALIGNMENT
}

/// A spare that is smaller than the active members makes the RAID smaller too.
pub(super) fn of_raid(level: RaidLevel, active: &[i64], spares: &[i64]) -> i64 {
    let smallest = active.iter().chain(spares).copied().min().unwrap_or(0);
    let raw = match level {
        RaidLevel::Raid0 => return active.iter().map(|size| size - RAID_SUPERBLOCK).sum(),
        RaidLevel::Raid1 | RaidLevel::Unknown => smallest,
        RaidLevel::Raid5 => smallest * (count(active) - 1),
        RaidLevel::Raid6 => smallest * (count(active) - 2),
        RaidLevel::Raid10 => smallest * count(active) / 2,
    };
    raw - RAID_SUPERBLOCK
}

fn count(members: &[i64]) -> i64 {
    members.iter().map(|_| 1).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn alignment_is_not_a_change(size in 1..1_000_000i64) {
            prop_assert!(describes(size, aligned(bytes(size)), None));
        }

        #[test]
        fn gibibytes_count_only_if_the_state_has_them(size in 7..1_000_000i64) {
            prop_assert!(describes(size, size * GIB, Some(size)));
            prop_assert!(!describes(size, size * GIB, None));
            prop_assert!(!describes(size, size * GIB, Some(gigabytes(size * GIB))));
        }
    }
}
