//! The provider's functions.

mod normalize_mac;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.function::<normalize_mac::NormalizeMac>();
}
