use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Puts a Broken machine back into service, or overrides its failed tests.
///
/// A machine that was Deployed just before is Deployed again, and its `maas_instance` has it as before.
/// The host is not started, and gets no AUTO address back. Any other machine becomes Ready, and so does
/// a Broken one that was rescued or tested meanwhile. Nothing is done to one that is in service. It
/// needs an administrator's key.
///
/// If MAAS has dropped the owner of the deployment, the action gets that back by starting a test and
/// aborting it, which switches the host on and off.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "mark_fixed", subcategory = "Machines", waits)]
pub struct MarkFixed {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Goes into the machine's event log, followed by a mark that its instance recognises.
    comment: Option<String>,
    /// Agrees that the power is cut. Needed only for a host that is on and has lost its owner.
    #[tf(default = false)]
    allow_power_off: bool,
    /// Agrees that a machine with a deployment on its disks may become Ready. Not needed straight after
    /// `maas_mark_broken` of a Deployed machine, or after its failed tests.
    #[tf(default = false)]
    allow_release: bool,
    /// How long to wait, such as `5m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl MarkFixed {
    fn order(&self) -> Order {
        let consent =
            Consent { power_off: self.allow_power_off, release: self.allow_release, wipe: false };
        Order { operation: Operation::MarkFixed, consent, comment: self.comment.clone() }
    }
}

impl Action<Maas> for MarkFixed {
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
