//! Guards for a replacement whose old object cannot be had back.

use plugin::Memo;

use crate::prelude::*;

/// The memo that says that the last plan makes this object anew in the same place.
pub fn renewal(object: &str) -> Memo {
    Memo::about::<Maas>(&format!("renewal of {object}"))
}

/// For a create that finds the object. Adopting the one that it is to replace would change nothing.
pub fn require_not_renewed(cx: &Context, object: &str) -> Result<()> {
    if cx.is_planning() || renewal(object).read() != Some(true) {
        return Ok(());
    }
    let detail = format!(
        "There can be only one {object}. Remove `create_before_destroy`, here and from what depends \
         on it. Nothing was changed."
    );
    Err(Diagnostic::error("The old one must go first", detail))
}

/// In the plan of a create: whether a destroy may come first. A tainted object has no plan of its own.
pub async fn may_follow_destroy(cx: &Context, is_successor: bool) -> bool {
    is_successor || !cx.tainted().await.is_empty()
}

/// Refuses a name that the create would not find, unless the plan makes a resource of that `kind`.
pub async fn require_known<T: api::Named>(
    cx: &Context,
    kind: &str,
    name: Option<&str>,
) -> Result<()> {
    match name.filter(|_| !cx.plans_new(kind)) {
        Some(name) => to::get::<T>(cx, name).await.map(drop),
        None => Ok(()),
    }
}

/// Advice for a refusal that another change of the same plan would lift, but only after the destroy.
pub const APPLY_FIRST: &str = "If this configuration imports it, apply that first, with `-target`.";
