//! Deletes a VM host, and releases the machine that the resource installed.

use fleet::vms::{Removal, is_idle};
use plugin::Fate;

use super::successor::Successor;
use super::{VmHost, deployment};
use crate::prelude::*;
use crate::shared::machines::{self, erase_switch, label, release};

pub async fn delete(cx: &Context, prior: &VmHost) -> Result<()> {
    let (id, request) = (prior.id.get()?, cx.releases().request(Default::default()));
    let successor = cx.successor::<Successor>();
    // The new host would find the forgotten VMs, and commission each as another machine.
    let may_forget = successor.is_none() && prior.deployment().is_none();
    if let Some((_, next)) = successor {
        next.require_installable(cx, prior).await?;
    }
    let allocated = deployment::held(cx, prior).await?;
    if let Some(allocated) = &allocated {
        // What would stop the release must stop the destroy before the host is gone.
        erase_switch::require_as_planned(cx)?;
        machines::require_unlocked(&allocated.machine)?;
        cx.releases().check_erase(&request, &allocated.machine).await.map_err(release::explain)?;
    }
    let removal = Removal {
        forgets_idle_vms: prior.forget_vms == Some(true) && may_forget,
        releases_machine: allocated.is_some(),
    };
    let removed = cx.once_free(|| async { Ok(cx.vms().remove(id, removal).await?) }).await;
    removed.map_err(|error| match error.is(STILL_IN_USE) && may_forget {
        true => error.note("With `forget_vms = true`, MAAS forgets the VMs that nobody uses."),
        false => error,
    })?;
    if let Some(mut allocated) = allocated {
        release::give_back(cx, cx, &mut allocated, request).await?;
        let system_id = &allocated.machine.system_id;
        cx.allocations().drop_record(system_id, prior.agent_name.known()).await?;
    }
    Ok(())
}

/// Warns of what a destroy does that the plan does not otherwise show.
pub async fn warn(cx: &Context, prior: &VmHost) -> Result<()> {
    if prior.deployment().is_some() {
        erase_switch::plan_with_setting(cx);
        if cx.settings().erase_on_release
            && let Some(allocated) = deployment::held(cx, prior).await?
        {
            let name = label(&allocated.machine);
            let detail = format!("`erase_on_release` erases every disk of {name}.");
            cx.warn(Diagnostic::warning("A machine's disks will be erased", detail));
        }
    } else if prior.forget_vms == Some(true)
        && let Some(host) = cx.maas().vm_hosts().find(prior.id.get()?).await?
    {
        let mut vms = cx.vms().lost_with(&host).await?;
        vms.retain(|vm| {
            is_idle(vm) && cx.fate(&things::machine(&vm.system_id)) != Some(Fate::Deleted)
        });
        if !vms.is_empty() {
            let names = Vec::from_iter(vms.iter().map(|vm| vm.hostname.as_str())).join(", ");
            let detail = format!("With VM host {}, it deletes its records of {names}.", host.name);
            cx.warn(Diagnostic::warning("MAAS will forget VMs", detail).at(VmHost::FORGET_VMS));
        }
    }
    Ok(())
}
