//! The ephemeral resources.

mod api_key;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.ephemeral::<api_key::ApiKey>();
}
