use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Takes a machine out of service, so that nobody can allocate it.
///
/// For a machine in use that is a release which leaves the disks alone: MAAS switches the host off,
/// forgets which OS it runs, frees its AUTO addresses and deletes its child devices. A Deployed machine
/// whose BMC does not answer is refused, since it would lose all that and stay Deployed. A Ready
/// machine is allocated first. Nothing is done to one that is Broken already.
///
/// A `maas_instance` keeps its machine, and takes no other. Destroying or replacing the instance leaves
/// the machine Broken.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "mark_broken", subcategory = "Machines", waits)]
pub struct MarkBroken {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Goes into the machine's event log, followed by a mark that its instance recognises.
    comment: Option<String>,
    /// Agrees that the power is cut. Needed for a host that is Deployed or on.
    #[tf(default = false)]
    allow_power_off: bool,
    /// Agrees to the release. Needed for a machine that is Allocated, Deployed or Failed deployment.
    #[tf(default = false)]
    allow_release: bool,
    /// How long to wait, such as `5m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl MarkBroken {
    fn order(&self) -> Order {
        let consent =
            Consent { power_off: self.allow_power_off, release: self.allow_release, wipe: false };
        Order { operation: Operation::MarkBroken, consent, comment: self.comment.clone() }
    }
}

impl Action<Maas> for MarkBroken {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let order = config.known_part().map(|it| it.order());
        order::plan(cx, config.get(Self::MACHINE), order).await;
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        order::invoke(cx, &config.machine, config.order()).await.map(drop)
    }
}
