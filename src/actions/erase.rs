use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Erases every disk of a machine, and waits until it is Ready for anybody.
///
/// MAAS erases only in a release, so a Ready machine is allocated first. Nothing is done to one that
/// this action has just erased in the same way. It is refused where MAAS's settings would put a weaker
/// way to erase in place of the one that is asked for.
///
/// A `maas_instance` that held the machine stays in the state with a warning, and takes no other until
/// you replace it. Its name, tags and addresses stay on the machine until then. To erase a machine as
/// its instance goes, use that one's `release_params` instead.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "erase", subcategory = "Machines", waits)]
pub struct Erase {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Agrees that all data is lost. It must be true.
    allow_wipe: bool,
    /// Agrees that the power is cut. Needed for a host that is Deployed or on.
    #[tf(default = false)]
    allow_power_off: bool,
    /// Erases only the start and the end of each disk.
    #[tf(default = false)]
    quick_erase: bool,
    /// Uses the disks' own secure erase.
    #[tf(default = false)]
    secure_erase: bool,
    /// Goes into the machine's event log, followed by a mark that its instance recognises.
    comment: Option<String>,
    /// How long to wait, such as `12h`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Erase {
    fn order(&self) -> Order {
        let operation = Operation::Erase { quick: self.quick_erase, secure: self.secure_erase };
        let consent =
            Consent { power_off: self.allow_power_off, release: true, wipe: self.allow_wipe };
        Order { operation, consent, comment: self.comment.clone() }
    }
}

impl Action<Maas> for Erase {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let order = config.known_part().map(|it| it.order());
        order::plan(cx, config.get(Self::MACHINE), order).await;
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        order::invoke(cx, &config.machine, config.order()).await.map(drop)
    }
}
