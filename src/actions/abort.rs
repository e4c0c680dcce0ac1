use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Stops what MAAS is doing with a machine, and switches the host off.
///
/// Commissioning ends in New, Deploying in Allocated, Disk erasing in Failed disk erasing, and Testing in
/// the status before it. Nothing is done to a machine that is not busy.
///
/// A `maas_instance` keeps its machine. If its deployment was aborted, the next apply starts that again.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "abort", subcategory = "Machines", waits)]
pub struct Abort {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Goes into the machine's event log, followed by a mark that its instance recognises.
    comment: Option<String>,
    /// Agrees that the power is cut. Needed whenever there is something to abort.
    #[tf(default = false)]
    allow_power_off: bool,
    /// How long to wait, such as `5m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Abort {
    fn order(&self) -> Order {
        let consent = Consent { power_off: self.allow_power_off, ..Consent::default() };
        Order { operation: Operation::Abort, consent, comment: self.comment.clone() }
    }
}

impl Action<Maas> for Abort {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let order = config.known_part().map(|it| it.order());
        order::plan(cx, config.get(Self::MACHINE), order).await;
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        order::warn_if_stopped(cx, order::invoke(cx, &config.machine, config.order()).await?);
        Ok(())
    }
}
