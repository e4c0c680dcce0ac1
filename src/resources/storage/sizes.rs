//! Between the whole gigabytes of a configuration and the aligned bytes that MAAS stores.

use plugin::model::Attr;
use plugin::{ToValue, Type, Value};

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

/// Whether `number` is this size in GiB, which older releases of canonical/maas counted in.
pub fn is_gibibytes(number: i64, bytes: i64) -> bool {
    number == bytes / GIB
}

/// Whether a declared size is right for `bytes`. In GiB it is only if the state has it `stored`.
pub fn describes(declared: i64, bytes: i64, stored: Option<i64>) -> bool {
    declared == gigabytes(bytes) || stored == Some(declared) && is_gibibytes(declared, bytes)
}

/// The size of a disk in GB, where 0 stands for whatever MAAS measured.
pub struct DiskSize(i64);

impl ToValue for DiskSize {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for DiskSize {
    type Plain = Option<i64>;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, String> {
        i64::decode(value).map(Self)
    }

    fn plain(&self) -> Option<i64> {
        Some(self.0).filter(|size| *size != 0)
    }

    fn same(wanted: &Value, held: &Value) -> bool {
        wanted == held || *wanted == Value::Int(0)
    }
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
