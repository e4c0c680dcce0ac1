//! What the types that tag machines share.

use crate::prelude::*;

/// What a resource that tags the machine relies on, by the names in ledgers.
pub fn things_of(name: &str, system_id: &SystemId) -> [String; 2] {
    [things::tag(name), things::machine_tag(name, system_id)]
}

/// Call it when these nodes have lost the tag, or are gone.
///
/// Terraform may destroy a `maas_tag` before it updates or destroys the resources that put the tag
/// on machines. The last of those, in the same run, deletes the tag here.
pub async fn untagged(cx: &Context, name: &str, system_ids: &[SystemId]) -> Result<()> {
    if !cx.tags().note_untagged(name, system_ids).await {
        return Ok(());
    }
    // A resource that has come to need the tag meanwhile inherits it.
    let thing = things::tag(name);
    cx.enter(thing.clone(), Relation::Made);
    let is_free = !cx.give_up([thing.clone()]).await?.is_empty();
    cx.forget(&thing);
    if is_free && cx.maas().tags().find(name).await?.is_some() {
        cx.tags().delete_if_unused(name, &Default::default()).await?;
    }
    Ok(())
}
