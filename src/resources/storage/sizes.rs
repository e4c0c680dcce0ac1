//! Between the whole gigabytes of a configuration and the aligned bytes that MAAS stores.

pub const MIB: i64 = 1 << 20;
const GIB: i64 = 1 << 30;
const GB: i64 = 1_000_000_000;
const ALIGNMENT: i64 = 4 * MIB;

pub fn bytes(gigabytes: i64) -> i64 {
    gigabytes.saturating_mul(GB)
}

/// What MAAS makes of the size of a partition or a logical volume.
pub fn aligned(bytes: i64) -> i64 {
    bytes - bytes.rem_euclid(ALIGNMENT)
}

/// To the nearest gigabyte.
pub fn gigabytes(bytes: i64) -> i64 {
    bytes.saturating_add(GB / 2) / GB
}

/// Like [`gigabytes`], but the number in the state stays if it is right in GiB, which is what
/// older releases of canonical/maas counted in.
pub fn shown(bytes: i64, stored: Option<i64>) -> i64 {
    stored.filter(|stored| *stored == bytes / GIB).unwrap_or_else(|| gigabytes(bytes))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn alignment_is_not_a_change(size in 1..1_000_000i64, stored: Option<i64>) {
            prop_assert_eq!(shown(aligned(bytes(size)), Some(size)), size);
            prop_assert_eq!(shown(size * GIB, Some(size)), size);
            prop_assert_eq!(shown(bytes(size), stored.filter(|other| *other > size)), size);
        }
    }
}
