//! Deletes a VM. MAAS would do that in any status, and would drop the record of one that it cannot reach.

use fleet::vms::is_idle;

use crate::prelude::*;
use crate::shared::machines::{self, label};

pub async fn delete(cx: &Context, system_id: &SystemId) -> Result<()> {
    let Some(machine) = cx.machines().get(system_id).await? else { return Ok(()) };
    if machine.pod.is_some() {
        cx.bmcs().probe(&machine).await.map_err(|error| {
            Diagnostic::from(error).note(
                "Nothing was deleted, since MAAS would forget the VM and leave it on its host. If \
                 the VM or the host is gone for good, delete the machine in MAAS.",
            )
        })?;
    }
    // The instance on it may be on its way out, and needs the machine's lock for that.
    cx.once_free(|| delete_if_idle(cx, system_id)).await?;
    Ok(cx.vms().drop_record(&machine).await?)
}

async fn delete_if_idle(cx: &Context, system_id: &SystemId) -> Result<()> {
    let guard = machines::guard(cx, system_id).await?;
    let Some(machine) = guard.find().await? else { return Ok(()) };
    machines::require_unlocked(&machine)?;
    if !is_idle(&machine) {
        let owner = machine.owner.as_ref().map(|owner| format!(", and {owner} has it"));
        let detail = format!(
            "VM {} is {}{}. Nothing was deleted. Release it first. A maas_instance goes before its VM \
             if its `allocate_params.system_id` is this resource's `id`. To leave the VM in MAAS, \
             apply `keep_on_destroy = true`.",
            label(&machine),
            machine.status,
            owner.unwrap_or_default(),
        );
        return Err(Diagnostic::error(STILL_IN_USE, detail));
    }
    Ok(cx.dns().delete_node(&machine.interface_set, guard.writer().delete()).await?)
}
