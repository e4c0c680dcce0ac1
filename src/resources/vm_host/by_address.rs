//! Registers a hypervisor that runs already.

use std::time::Duration;

use fleet::vms::Removal;

use super::{View, VmHost};
use crate::prelude::*;

/// The least time that a failed create gets to take the host out of MAAS again.
const UNDO_TIME: Duration = Duration::from_secs(60);

pub async fn create(cx: &Context, want: &VmHost) -> Result<View> {
    let params = api::VmHostParams { connection: want.connection(), ..want.params() };
    cx.begin_steps().await?;
    let host = cx.maas().vm_hosts().create(want.r#type.0, &params).await?;
    let id = host.id;
    VmHost::checkpoint(cx, &View::bare(host.clone()));
    let host = match cx.vms().wait_until_usable(host).await {
        Err(error @ fleet::Error::VmHostUnusable { .. }) => {
            // A host that cannot be removed stays in the state, tainted.
            if cx.at_least(UNDO_TIME).vms().remove(id, Removal::default()).await.is_ok() {
                cx.drop_checkpoint();
            }
            return Err(Diagnostic::from(error).at(VmHost::POWER_ADDRESS));
        }
        usable => usable?,
    };
    View::as_wanted(cx, host, want).await
}
