//! Commissioning leaves a DHCP lease on each NIC, which MAAS counts as a link.

use crate::*;

#[test]
fn destroy_puts_back_the_link_of_a_nic_that_has_a_lease() {
    let maas = Setup::new().machines(1).start_sandbox();
    let nic = || maas.api.machine("node-0001")["interface_set"][1].clone();
    let link = format!("nodes/{}/interfaces/{}/?op=link_subnet", maas.machines[0], nic()["id"]);
    maas.api.post(&link, &[("mode", "LINK_UP"), ("subnet", "10.20.0.0/16")]);
    maas.hardware(&[&maas.machines[0], "leased"]);
    let bond = r#"
        ethernets = { eth1 = {}, eth2 = {} }
        bonds     = { bond0 = { interfaces = ["eth1", "eth2"] } }"#;
    let workspace = Workspace::new(&maas);
    workspace.config(&network(bond)).apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(nic()["links"][0]["subnet"]["cidr"], "10.20.0.0/16");
}
