//! The executor against the sandbox, with the same pairs of layouts as the planner's own tests.

use std::convert::Infallible;
use std::time::Duration;

use layout::storage::testing::{Pair, blank, hardware, outline, pairs, parts};
use layout::storage::{Layout, Made, Scope, Step, Wanted, simulate};
use maas::{Client, Config, SystemId};
use maas_harness::{Maas, Setup, items};

use super::{Detail, Failure, Request};
use crate::{DEFAULT_LEASE, Fleet, MachineGuard, Settings, Topic};

const PAIRS: usize = 20;

/// The lock of a Ready machine that has just the disks of [`hardware`].
async fn machine(maas: &Maas) -> MachineGuard {
    let (client, key) = Client::new(Config::new(&maas.api.url, &*maas.api.key)).unwrap();
    let settings = Settings {
        edit_deployed_machines: false,
        adopt_existing: false,
        erase_on_release: false,
        recovery_dir: None,
        recovery_scope: Topic::of("storage"),
        lease: DEFAULT_LEASE,
        cli_is_gone: || false,
    };
    let fleet = Fleet::new(client, key, settings).detached(Duration::from_secs(600));
    let mut guard = fleet.locks().take(&SystemId::new(&maas.machines[0])).await.unwrap();
    guard.run_storage_steps(&Layout::default(), &hardware(), &mut Made::default()).await.unwrap();
    guard
}

/// Demands that MAAS ends up as the simulation does. Gives the steps, unless the planner refuses.
async fn reconcile(guard: &mut MachineGuard, wanted: &Wanted, scope: Scope) -> Option<Vec<Step>> {
    let ask = |_: &_| Ok::<_, Infallible>(Request { wanted: wanted.clone(), scope });
    let outcome = match guard.reconcile_storage(ask, async { Ok(()) }, Some(Detail::Arrays)).await {
        Ok(outcome) => outcome.unwrap(),
        Err(Failure::Refused(..)) => return None,
        Err(_) => panic!("the machine cannot be read, or is not Ready"),
    };
    let (before, steps) = (outcome.before.layout, outcome.steps);
    let after = outcome.after.unwrap_or_else(|error| panic!("{error}\n{steps:#?}")).unwrap();
    assert_eq!(outline(&after.layout), outline(&simulate(&before, &steps).unwrap()), "{steps:#?}");
    Some(steps)
}

#[test]
fn maas_ends_up_as_the_simulation_does() {
    let maas = Setup::new().machines(1).start_sandbox();
    let disks = format!("nodes/{}/blockdevices/", maas.machines[0]);
    for disk in items(&maas.api.get(&disks)) {
        maas.api.delete(&format!("{disks}{}/", disk["id"]));
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (mut guard, mut parts_with_steps) = (machine(&maas).await, 0);
        let guard = &mut guard;
        for (index, Pair { first, second }) in pairs(maas_harness::seed()).take(PAIRS).enumerate() {
            reconcile(guard, &first, Scope::Whole).await.expect("a valid layout");
            for part in parts(&second).iter().filter(|_| index % 4 == 0) {
                let steps = reconcile(guard, part, Scope::Parts([].into())).await;
                parts_with_steps += usize::from(steps.is_some_and(|steps| !steps.is_empty()));
            }
            reconcile(guard, &second, Scope::Whole).await.expect("a valid layout");
            assert_eq!(reconcile(guard, &second, Scope::Whole).await, Some(Vec::new()));
            reconcile(guard, &blank(), Scope::Whole).await.expect("a valid layout");
        }
        assert!(parts_with_steps > 0);
    });
}
