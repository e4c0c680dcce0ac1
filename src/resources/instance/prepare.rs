//! What happens to a named machine before it is allocated: commissioning, and its storage layout.
//!
//! A machine that is missing, in use or unfit is left alone here. The allocation then says why it
//! cannot be had, unless it is a killed run's, which the create takes over.

use std::sync::Arc;

use fleet::allocations::{self, AllocationError};
use fleet::commissioning;

use super::constraints::AllocateParams;
use super::{Instance, allocation, network, storage};
use crate::prelude::*;
use crate::shared::machines;

pub fn validate(config: &Draft<Instance>) -> Result<()> {
    let constraints = Instance::ALLOCATE_PARAMS;
    if config.is_unknown(constraints)
        || config.blocks(constraints).iter().any(AllocateParams::may_name_machine)
    {
        return Ok(());
    }
    let unnamed = |argument: &str| {
        let detail = format!(
            "`{argument}` takes effect before the allocation, so the machine must be known by then. \
             Set `hostname` or `system_id` in `allocate_params`."
        );
        Diagnostic::error("The instance names no machine", detail)
    };
    if config.is_set(Instance::STORAGE) && !config.is_unknown(Instance::STORAGE) {
        return Err(unnamed("storage").at(Instance::STORAGE));
    }
    if config.get(Instance::COMMISSION) == Some(true) {
        return Err(unnamed("commission").at(Instance::COMMISSION));
    }
    Ok(())
}

async fn named(cx: &Context, want: &Instance) -> Result<Option<Arc<api::Machine>>> {
    let Some(params) = want.allocate_params.as_ref() else { return Ok(None) };
    let request = params.request();
    match cx.allocations().named_machine(&request).await {
        Err(AllocationError::NoSuchMachine { .. }) | Ok(None) => Ok(None),
        Ok(Some(machine)) if request.system_id.is_some() => Ok(Some(machine)),
        // A lookup by name may answer from an earlier read.
        Ok(Some(machine)) => Ok(cx.machines().fresh(&machine.system_id).await?),
        Err(error) => Err(allocation::explain(error, Some(params)).at(Instance::ALLOCATE_PARAMS)),
    }
}

/// It keeps `standing` true to how an interruption would leave the machine, as [`lay_out`] does.
pub async fn commission(
    cx: &Context,
    want: &Instance,
    standing: &mut Option<String>,
) -> Result<()> {
    if want.commission != Some(true) {
        return Ok(());
    }
    let Some(machine) = named(cx, want).await?.filter(|it| commissioning::is_unfinished(it)) else {
        return Ok(());
    };
    // An account of MAAS's own on the BMC would be drift in the resource that holds the power settings.
    let params = api::CommissionParams { skip_bmc_config: Some(true), ..Default::default() };
    let guard = machines::guard(cx, &machine.system_id).await?;
    let name = machines::label(&machine);
    *standing =
        Some(format!("{name} is not allocated. If it is Commissioning, MAAS goes on with that."));
    let outcome = cx.commissioning().complete(&guard, params, &|step| cx.progress(step)).await;
    outcome.map(drop).at(Instance::COMMISSION)?;
    *standing = Some(format!("{name} is commissioned, and not allocated."));
    Ok(())
}

pub async fn lay_out(cx: &Context, want: &Instance, standing: &mut Option<String>) -> Result<()> {
    let (Some(layout), Some(params)) = (&want.storage, want.allocate_params.as_ref()) else {
        return Ok(());
    };
    let can_be_had = |machine: &Arc<api::Machine>| {
        machine.status == api::Status::Ready
            && !cx.reinstalls().keeps(&machine.system_id)
            && allocations::satisfies(&params.request(), machine)
    };
    let Some(machine) = named(cx, want).await?.filter(can_be_had) else { return Ok(()) };
    if let Some(network) = &want.network {
        // Nothing puts the old storage back if the network then fails.
        Box::pin(network::check(cx, network, &machine)).await.at(Instance::NETWORK)?;
    }
    let mut guard = machines::guard(cx, &machine.system_id).await?;
    let name = machines::label(&machine);
    *standing =
        Some(format!("{name} is Ready, and MAAS may have only part of its new disk layout."));
    Box::pin(storage::write(cx, &mut guard, layout)).await.at(Instance::STORAGE)?;
    *standing = Some(format!("{name} is Ready with its new disk layout, and not allocated."));
    Ok(())
}
