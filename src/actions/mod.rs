//! The actions.

pub fn register(_registry: &mut crate::prelude::Registry) {}
