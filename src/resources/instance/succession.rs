//! Gives the successor of a replaced instance the same machine, if that still fits.

use fleet::allocations::{self, AllocatedMachine, KeptMachine, Ownership};

use super::{Instance, failure};
use crate::prelude::*;
use crate::shared::machines::release;

/// Tells the destroy that may precede this create which machines would do.
pub fn plan_create(cx: &Context, plan: &Plan<Instance>) {
    let constraints = plan.config.get(Instance::ALLOCATE_PARAMS);
    let want = constraints.as_ref().and_then(|block| block.as_ref()).map(|it| it.request());
    cx.tell_predecessor(want.unwrap_or_default());
}

/// Whether a create follows this destroy.
pub fn has_successor(cx: &Context) -> bool {
    cx.successor::<api::AllocateParams>().is_some()
}

/// The machine of the instance that this create replaces.
pub fn inherit(cx: &Context) -> Option<KeptMachine> {
    cx.allocations().inherit(&cx.digests())
}

/// Ends a destroy's hold on its machine, and keeps that from every create but the successor's.
pub async fn give_up(
    cx: &Context,
    prior: &Instance,
    allocated: &mut AllocatedMachine,
    request: api::ReleaseParams,
) -> Result<()> {
    use api::Status::{Allocated, Deploying, FailedDeployment};
    let (machine, status) = (allocated.machine.clone(), allocated.status);
    let successor = cx.successor::<api::AllocateParams>();
    // A deployment that is replaced before it ends has mostly run out of time.
    let has_failed = allocated.ownership == Ownership::Ours
        && (status == FailedDeployment
            || (successor.is_some() && matches!(status, Allocated | Deploying)));
    if has_failed {
        cx.allocations().note_failure(&machine.system_id).await;
        return failure::give_up(cx, prior, allocated, request).await;
    }
    let as_found = allocated.originals.as_found(&machine);
    let fits = |want: &api::AllocateParams| {
        allocations::satisfies(want, &as_found) || allocations::satisfies(want, &machine)
    };
    let kept = match successor.filter(|(_, want)| fits(want)) {
        Some((arguments, _)) => {
            Some(cx.allocations().keep_for(&machine.system_id, arguments).await?)
        }
        None => None,
    };
    release::give_back(cx, cx, allocated, request).await?;
    if let Some(kept) = kept {
        kept.hand_over().await;
    }
    Ok(())
}
