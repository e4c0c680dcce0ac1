//! What the types share: names, spellings, references and the wording of errors.

pub mod errors;
pub mod interfaces;
pub mod machines;
pub mod names;
pub mod pins;
pub mod references;
pub mod spellings;
pub mod things;
pub mod vlan_or_none;

use plugin::{Model, Result};

/// Lists every object of the type.
#[derive(Model)]
pub struct Everything {}

/// What a shared list has, or else what MAAS says when asked directly: absence from a list that
/// may be old does not prove an object gone.
pub async fn listed_or<T: Clone>(
    listed: Option<&T>,
    direct: impl Future<Output = maas::Result<Option<T>>>,
) -> Result<Option<T>> {
    match listed {
        Some(found) => Ok(Some(found.clone())),
        None => Ok(direct.await?),
    }
}
