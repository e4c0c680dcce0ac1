//! Keeps the machine of an instance with the block while its `allocate_params` are unknown. To
//! replace it for that would take a whole group down at once.

use plugin::{Backend as _, Memo};

use super::super::{Instance, renaming};
use super::plan::has_block;
use crate::prelude::*;
use crate::shared::machines::label;

fn memo(cx: &Context, id: &SystemId) -> Memo {
    Memo::about::<Maas>(&format!("unknown constraints of {id} on {}", cx.origin()))
}

/// For a refresh, which only a new plan has.
pub fn forget(cx: &Context, id: &SystemId) {
    memo(cx, id).discard();
}

/// Leaves unknown constraints to the plan that the apply makes, and says whether it has.
pub fn defer_constraints(
    cx: &Context,
    plan: &mut Plan<Instance>,
    prior: &Instance,
) -> Result<bool> {
    let id = prior.id.get()?;
    // The unknown value is then the new record's, and the old one cannot go while it is held.
    let is_swapped = cx.plans_new("machine") && cx.is_lost(&things::machine(&id));
    let defers =
        has_block(plan, prior) && !plan.config.is_known(Instance::ALLOCATE_PARAMS) && !is_swapped;
    if defers {
        memo(cx, &id).write(&true);
        renaming::plan_offline(plan);
    }
    Ok(defers)
}

/// Fails if constraints that were deferred have turned out `unmet`. Without the memo Terraform stops
/// by itself, since the plan had no replacement.
pub fn refuse_if_deferred(cx: &Context, machine: &api::Machine, unmet: &[String]) -> Result<()> {
    if memo(cx, &machine.system_id).read() != Some(true) {
        return Ok(());
    }
    forget(cx, &machine.system_id);
    let detail = format!(
        "`allocate_params` was not known to the plan, which kept {}. It asks for {}. Nothing was \
         changed. The next plan replaces the instance, or if the values are unknown again, apply \
         with `-replace`.",
        label(machine),
        unmet.join("; ")
    );
    Err(Diagnostic::error("The machine does not fit", detail).at(Instance::ALLOCATE_PARAMS))
}
