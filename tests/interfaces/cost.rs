//! How much MAAS is asked.

use maas_harness::{Need, Setup, Workspace, cost};

use crate::block;

#[test]
fn machines_named_by_hostname_are_read_once_however_large_the_fleet() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(200).start() else { return };
    let each = r#"count = 4; machine = "node-000${count.index + 1}""#;
    let on_bond = "network_interface = maas_interface_bond.a[count.index].id";
    let workspace = Workspace::new(&maas);
    workspace.config(
        &[
            block(
                "physical",
                "a",
                &format!(
                    r#"{each}; mac_address = "52:54:01:00:0${{count.index + 1}}:00"; mtu = 1400"#
                ),
            ),
            block("bond", "a", &format!(r#"{each}; name = "bond0"; parents = ["eth1", "eth2"]"#)),
            block("link", "a", &format!(r#"{each}; {on_bond}; subnet = "10.20.0.0/16""#)),
        ]
        .concat(),
    );
    let sandbox = maas.sandbox();
    let one_machine = maas.machine_bytes("node-0009");
    let machine_bytes = |requests: &[maas_harness::Request]| {
        cost::total_bytes(requests.iter().filter(|one| one.path.starts_with("machines/")))
    };

    // An apply starts the provider twice, to plan and to write.
    let (run, requests) = sandbox.record(|| workspace.apply());
    run.assert_ok();
    assert_eq!(requests.iter().filter(|one| one.is_write()).count(), 12, "{requests:#?}");
    assert!(machine_bytes(&requests) < one_machine * 4 * 3, "{requests:#?}");

    let (run, requests) = sandbox.record(|| workspace.plan());
    run.assert_empty();
    assert!(requests.len() <= 4, "{requests:#?}");
    assert!(machine_bytes(&requests) < one_machine * 4 * 2, "{requests:#?}");
}
