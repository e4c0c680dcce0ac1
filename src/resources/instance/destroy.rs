//! Destroys an instance.

use fleet::allocations::Ownership;

use super::{Instance, erase, held, network, reinstall};
use crate::prelude::*;
use crate::shared::machines::erase_switch;
use crate::shared::tags::untagged;

pub async fn delete(cx: &Context, prior: &Instance) -> Result<()> {
    erase_switch::require_as_planned(cx)?;
    let request = erase::request(cx, prior.release_params.as_ref());
    // Taking the lock may close an edit window, which is not for a machine that is somebody else's.
    let Some(mut allocated) = held::read(cx, prior, false).await? else { return Ok(()) };
    let reinstall = Box::pin(reinstall::call_off(cx, prior, &mut allocated)).await?;
    erase::require_erasable(&request, prior, &allocated)?;
    if allocated.ownership == Ownership::Taken {
        held::warn_unless_running(cx, &allocated);
        return Ok(());
    }
    let (tags, id) =
        (allocated.originals.added_tags.clone(), [allocated.machine.system_id.clone()]);
    let unfinished = network::take_unfinished(cx, &mut allocated, prior.network.is_some()).await?;
    Box::pin(super::succession::give_up(cx, prior, &mut allocated, request)).await?;
    if let Some(record) = unfinished {
        record.finish().await?;
    }
    if let Some(job) = reinstall {
        job.withdraw(cx).await?;
    }
    for tag in tags {
        untagged(cx, &tag, &id).await?;
    }
    Ok(())
}
