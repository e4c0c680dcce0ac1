//! The plan and the invocation of every action that is an [`Order`].

use std::sync::Arc;

use fleet::operations::Order;

use crate::prelude::*;
use crate::shared::machines::{self, label};

/// The argument that every action has.
const MACHINE: &str = "machine";

/// Warns of what the invocation would refuse, if the whole configuration is known.
pub async fn plan(cx: &Context, machine: Option<Ref<to::Machine>>, order: Option<Order>) {
    let Some(order) = order else { return };
    if let Some(machine) = machines::planned_machine(cx, machine).await {
        warn_if_refused(cx, cx.operations().check(&machine, &order).await.map_err(blame));
    }
}

/// Gives the machine as the order left it, unless there was nothing to do.
pub async fn invoke(
    cx: &Context,
    machine: &Ref<to::Machine>,
    order: Order,
) -> Result<Option<Arc<api::Machine>>> {
    let machine = machines::named(cx, machine).await.map_err(blame)?;
    // Taking the lock may close an edit window, which is not for a machine that is somebody else's.
    cx.operations().require_own(&machine).await.map_err(blame)?;
    let guard = machines::guard(cx, &machine.system_id).await?;
    Box::pin(cx.operations().run(&guard, &order, &|step| cx.progress(step))).await.map_err(blame)
}

/// For the orders after which MAAS calls a machine Deployed, but does not boot it.
pub fn warn_if_stopped(cx: &Context, ended: Option<Arc<api::Machine>>) {
    if let Some(machine) = ended.filter(|it| it.status == api::Status::Deployed) {
        let detail = format!(
            "{} is Deployed again, but MAAS has not started its system. maas_power_cycle does that.",
            label(&machine)
        );
        cx.warn(Diagnostic::warning("The host is not running yet", detail));
    }
}

fn blame(error: impl Into<Diagnostic>) -> Diagnostic {
    error.into().at_first_of([MACHINE])
}
