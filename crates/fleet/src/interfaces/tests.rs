//! Holds the planner's simulation to the sandbox, on the layouts of the planner's own tests.

use std::convert::Infallible;
use std::time::Duration;

use layout::network::testing::{Generator, describe};
use maas::{Client, Config, SystemId};
use maas_harness::{Maas, Setup, text};

use super::*;
use crate::{DEFAULT_LEASE, Settings, Topic};

const CHAINS: usize = 8;
const LAYOUTS_IN_A_CHAIN: usize = 6;

/// Two fabrics with tagged VLANs and subnets, and a third with neither. Each machine gets five NICs.
fn build_site(maas: &Maas) {
    let plans: [&[(u16, &[&str])]; 3] = [
        &[(0, &["192.0.2.0/24", "2001:db8:1::/64"]), (41, &["198.51.100.0/24"]), (42, &[])],
        &[(0, &["203.0.113.0/24"]), (41, &["2001:db8:2::/64"])],
        &[],
    ];
    for vlans in plans {
        let fabric = maas.api.post("fabrics/", &[]);
        for (vid, cidrs) in vlans {
            let path = format!("fabrics/{}/vlans/", fabric["id"]);
            let vlan = match vid {
                0 => fabric["vlans"][0].clone(),
                _ => maas.api.post(&path, &[("vid", &vid.to_string())]),
            };
            for cidr in *cidrs {
                let gateway = cidr.replace(".0/24", ".1").replace("/64", "1");
                let form =
                    [("cidr", *cidr), ("vlan", &text(&vlan["id"])), ("gateway_ip", &gateway)];
                maas.api.post("subnets/", &form);
            }
        }
    }
    for (number, machine) in maas.machines.iter().enumerate() {
        for nic in 0..2 {
            let mac = format!("52:54:00:bb:{number:02x}:{nic:02x}");
            let path = format!("nodes/{machine}/interfaces/?op=create_physical");
            maas.api.post(&path, &[("mac_address", &mac)]);
        }
    }
}

fn connect(maas: &Maas, recovery_dir: &std::path::Path) -> Fleet {
    let (client, key) = Client::new(Config::new(&maas.api.url, &*maas.api.key)).unwrap();
    let settings = Settings {
        edit_deployed_machines: false,
        adopt_existing: false,
        erase_on_release: false,
        recovery_dir: Some(recovery_dir.to_owned()),
        recovery_scope: Topic::of(()),
        lease: DEFAULT_LEASE,
        cli_is_gone: || false,
    };
    Fleet::new(client, key, settings).detached(Duration::from_secs(600))
}

/// The machine and every VLAN and subnet, read past the fleet's caches.
async fn read(fleet: &Fleet, id: &SystemId) -> (Node, Layout) {
    let machine = fleet.machines().fresh(id).await.unwrap().unwrap();
    let mut layout = Observed::of_machine(&machine).layout;
    layout.is_allocated = machine.status == Status::Allocated;
    let network = fleet.network().fresh();
    for fabric in network.fabrics().await.unwrap().iter() {
        fabric.vlans.iter().for_each(|vlan| add_vlan(&mut layout.site, vlan));
    }
    network.subnets().await.unwrap().iter().for_each(|it| add_subnet(&mut layout.site, it));
    (Node::from(&*machine), layout)
}

/// Runs the request, and demands that MAAS ends as simulated. Says whether anything was written.
async fn agrees(fleet: &Fleet, id: &SystemId, request: impl FnOnce(&Layout) -> Request) -> bool {
    let (node, before) = read(fleet, id).await;
    let request = request(&before);
    let ask = |_: &Observed| Ok::<_, Infallible>(request.clone());
    let outcome = fleet.interfaces().reconcile(&node, &ask, &mut |_| ()).await;
    let (_, after) = read(fleet, id).await;
    let steps = match (network::plan(&before, &request.wanted, &request.scope), outcome) {
        (Ok(plan), Ok(_)) => plan.steps,
        (Err(expected), Err(Failure::Refused(refusal))) if expected == *refusal => Vec::new(),
        (plan, Err(Failure::Failed { cause, .. })) => panic!("{cause}\n{plan:?}"),
        (plan, _) => panic!("the fleet and the planner disagree about refusing {plan:?}"),
    };
    let simulated = network::simulate(&before, &steps).unwrap();
    let (expected, found) = (describe(&simulated), describe(&after));
    assert_eq!(&found - &expected, &expected - &found, "MAAS is on the left, after {steps:?}");
    assert_eq!(after.site, simulated.site);
    !steps.is_empty()
}

#[tokio::test]
async fn maas_ends_as_the_simulation_does() {
    let (mut wholes, mut parts) = (0, 0);
    for chain in 0..CHAINS {
        // A sandbox for each chain, since all use the same addresses. The harness blocks.
        let start = move || {
            let maas = Setup::new().version(["3.7", "3.4"][chain % 2]).machines(1).start_sandbox();
            build_site(&maas);
            if chain % 4 == 0 {
                maas.api.post("machines/?op=allocate", &[]);
            }
            maas
        };
        let maas = tokio::task::spawn_blocking(start).await.unwrap();
        let folder = tempfile::tempdir().unwrap();
        let (fleet, id) = (connect(&maas, folder.path()), SystemId::new(&maas.machines[0]));
        let mut generator = Generator::new(maas_harness::seed() * 150 + chain as u64);
        for _ in 0..LAYOUTS_IN_A_CHAIN {
            wholes +=
                usize::from(agrees(&fleet, &id, |now| Request::whole(generator.whole(now))).await);
            for _ in 0..3 {
                let part = |now: &Layout| {
                    let (wanted, scope) = generator.part(now);
                    Request { scope, ..Request::whole(wanted) }
                };
                parts += usize::from(agrees(&fleet, &id, part).await);
            }
        }
        tokio::task::spawn_blocking(|| drop(maas)).await.unwrap();
    }
    assert!(wholes > CHAINS * 4 && parts > CHAINS * 4, "only {wholes} and {parts} wrote anything");
}
