use std::collections::BTreeMap;

use fleet::operations::{Consent, Operation, Order};
use plugin::Action;
use plugin::model::{Span, Spelled};

use super::order;
use crate::prelude::*;

/// Tests a machine's hardware, and fails with the names of the tests that did not pass.
///
/// MAAS boots the host from the network. Afterwards a Deployed or Allocated machine is that again, and a
/// Deployed host that was on boots its own system. A New, Ready, Broken or Failed testing machine is
/// Ready. Tests that are under way are waited for, and count if they include all of `testing_scripts` by
/// name. It needs an administrator's key.
///
/// A `maas_instance` keeps its machine. After a failure it cannot be destroyed or replaced until
/// `maas_mark_fixed` or `maas_mark_broken` has settled the matter.
///
/// It refuses a machine that is locked or another user's, even with an administrator's key, and one
/// that has [changed since the plan](../guides/ownership.md#saved-plans).
#[derive(Model)]
#[tf(name = "test", subcategory = "Machines", waits)]
pub struct Test {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Names or tags of the tests to run. If unset, those that follow a commissioning.
    testing_scripts: Option<Vec<String>>,
    /// Parameters for those scripts, each as `NAME` or `SCRIPT_NAME`.
    script_parameters: Option<BTreeMap<String, String>>,
    /// Leaves the host running the test system afterwards, and lets the key's user log in.
    #[tf(default = false)]
    enable_ssh: bool,
    /// Agrees that the power is cut. Needed for a host that is Deployed or on.
    #[tf(default = false)]
    allow_power_off: bool,
    /// Agrees that a Broken or Failed testing machine with a deployment on its disks becomes Ready.
    #[tf(default = false)]
    allow_release: bool,
    /// Agrees that the tests may write over the disks. Needed if MAAS marks one of them as destructive, as it
    /// does `fio` and `badblocks-destructive`. On a Deployed machine MAAS runs no such test.
    #[tf(default = false)]
    allow_wipe: bool,
    /// How long to wait, such as `4h`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Test {
    fn order(&self) -> Order {
        let params = api::TestParams {
            scripts: self.testing_scripts.clone().unwrap_or_default(),
            parameters: self.script_parameters.clone().unwrap_or_default(),
            enable_ssh: self.enable_ssh,
        };
        let consent = Consent {
            power_off: self.allow_power_off,
            release: self.allow_release,
            wipe: self.allow_wipe,
        };
        Order { operation: Operation::Test(params), consent, comment: None }
    }
}

impl Action<Maas> for Test {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let order = config.known_part().map(|it| it.order());
        order::plan(cx, config.get(Self::MACHINE), order).await;
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        order::invoke(cx, &config.machine, config.order()).await.map(drop)
    }
}
