//! Deletes a tag whose resource has gone, once the last machine has lost it.
//!
//! Terraform may destroy a tag's resource before it updates or destroys the resources that put the
//! tag on machines. So the last of those, in the same run, finishes the delete.

use std::collections::HashMap;

use tokio::sync::Mutex;

use super::tag_members::Ids;
use crate::prelude::*;

/// The tags to delete, each with the nodes that still carry it.
#[derive(Default)]
struct Waiting(Mutex<HashMap<String, Ids>>);

/// Deletes the tag now if only nodes in `going` carry it, and otherwise when the others have lost it.
pub async fn delete_when_unused(cx: &Context, name: &str, going: &Ids) -> Result<()> {
    let (waiting, tags) = (cx.shared::<Waiting>(), cx.maas().tags());
    let mut waiting = waiting.0.lock().await;
    let carriers = &Ids::from_iter(tags.node_ids(name).await?) - going;
    if carriers.is_empty() {
        waiting.remove(name);
        return Ok(tags.delete(name).await?);
    }
    waiting.insert(name.to_owned(), carriers);
    Ok(())
}

/// Call it when these nodes have lost the tag, or are gone.
pub async fn untagged(cx: &Context, name: &str, system_ids: &[SystemId]) -> Result<()> {
    let was_last = cx.shared::<Waiting>().0.lock().await.get_mut(name).is_some_and(|carriers| {
        let had_any = !carriers.is_empty();
        carriers.retain(|id| !system_ids.contains(id));
        had_any && carriers.is_empty()
    });
    if !was_last {
        return Ok(());
    }
    // A resource that has come to need the tag meanwhile inherits it.
    let thing = things::tag(name);
    cx.enter(thing.clone(), Relation::Made);
    let is_free = !cx.give_up([thing.clone()]).await?.is_empty();
    cx.forget(&thing);
    if is_free && cx.maas().tags().find(name).await?.is_some() {
        delete_when_unused(cx, name, &Ids::new()).await?;
    }
    Ok(())
}
