use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Boots a machine into rescue mode, or out of it, and waits until it is there.
///
/// Rescue mode is an Ubuntu in memory, which the key's user can log in to with SSH. The machine must be
/// Deployed, Ready or Broken, and returns to that status. A Deployed host then boots its own system
/// again, and any other is switched off. It needs an administrator's key.
///
/// A `maas_instance` keeps its machine meanwhile, but cannot be destroyed or replaced until it is back.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "rescue", subcategory = "Machines", waits)]
pub struct Rescue {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// `enter` or `exit`. Nothing is done to a machine that is there already.
    #[tf(default = "enter", one_of = ["enter", "exit"])]
    mode: String,
    /// Agrees that the power is cut. Needed to enter with a host that is Deployed or on, and to exit.
    #[tf(default = false)]
    allow_power_off: bool,
    /// How long to wait, such as `15m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Rescue {
    fn order(&self) -> Order {
        let operation =
            if self.mode == "exit" { Operation::ExitRescue } else { Operation::EnterRescue };
        let consent = Consent { power_off: self.allow_power_off, ..Consent::default() };
        Order { operation, consent, comment: None }
    }
}

impl Action<Maas> for Rescue {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let order = config.known_part().map(|it| it.order());
        order::plan(cx, config.get(Self::MACHINE), order).await;
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        order::invoke(cx, &config.machine, config.order()).await.map(drop)
    }
}
