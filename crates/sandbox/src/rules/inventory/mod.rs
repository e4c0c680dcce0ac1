//! Zones, resource pools and tags.

pub mod pools;
pub mod tags;
pub mod zones;

use super::prelude::*;

/// Reads the `name` of a zone, pool or tag into `name`.
fn read_name<T: Row>(
    form: &mut Form,
    table: &Table<T>,
    (id, name): (Id, &mut String),
    what: &str,
    is_valid: impl Fn(&str) -> bool,
) {
    form.require_or_keep(&["name"], name.is_empty());
    if let Some(new) = form.matching("name", is_valid) {
        require_unique(form, table, id, new, what);
        *name = new.into();
    }
}
