//! Pure functions from the observed and the declared storage to the steps between them.
//!
//! What is `None` in a declaration is unmanaged. Each function refuses before it gives any step.

pub mod disk;
pub mod filesystem;
mod hardware;
pub mod members;
#[cfg(test)]
mod model;
#[cfg(test)]
mod tests;

use super::steps::{Step, Target};

/// Makes `wanted` all the tags of `target`.
pub fn tags(target: Target, held: &[String], wanted: Option<&[String]>) -> Vec<Step> {
    let Some(wanted) = wanted else { return Vec::new() };
    let added = wanted.iter().filter(|tag| !held.contains(tag));
    let mut steps: Vec<_> = added.map(|tag| Step::AddTag(target, tag.clone())).collect();
    if let Target::Held(volume) = target {
        let removed = held.iter().filter(|tag| !wanted.contains(tag));
        steps.extend(removed.map(|tag| Step::RemoveTag(volume, tag.clone())));
    }
    steps
}

/// The advice for a destroy that would take something else with it.
pub const REMOVE_IT_FIRST: &str =
    "Remove what uses it first, or set `keep_on_destroy = true` to leave it in MAAS.";
