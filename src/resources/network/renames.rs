//! Keeps a rename from giving one object the name of another.

use crate::prelude::*;
use plugin::model::{Key, Spelled, Spelling};

/// Refuses a new name that another object has, even if this plan deletes or renames that one. That
/// is how a shifted `count` looks, and the members of one object would end up under the other's name.
///
/// `holders` lists each object's id and name, and is run only for a rename.
pub async fn refuse_taken<R, S: Spelling, K: PartialEq + std::fmt::Display>(
    plan: &Plan<R>,
    (key, own): (Key<R, Spelled<S>>, Option<K>),
    noun: &str,
    holders: impl Future<Output = Result<Vec<(K, String)>>>,
) -> Result<()> {
    let (Some(own), Some(name)) = (own, plan.config.get(key).filter(|_| plan.has(key))) else {
        return Ok(());
    };
    let holders = holders.await?;
    let Some((other, _)) = holders.iter().find(|(id, held)| *id != own && *held == *name) else {
        return Ok(());
    };
    let old = holders.iter().find(|(id, _)| *id == own).map_or("", |(_, held)| held);
    let detail = format!(
        "This would rename {noun} {old:?} (id {own}), with all that is in it, to {:?}, which is the \
         name of {noun} {other}. If an item of a `count` has shifted, key the resources with \
         `for_each` and add `moved` blocks. If the rename is meant, free the name in an apply of \
         its own first.",
        &*name,
    );
    Err(Diagnostic::error(format!("Another {noun} has this name"), detail).at(key))
}
