//! The data sources.

pub fn register(_registry: &mut crate::prelude::Registry) {}
