//! An MTU that came from above goes with its cause.

use crate::*;

#[test]
fn members_follow_their_bond_down_to_the_mtu_that_they_were_found_with() {
    let maas = one_machine();
    maas.api.put(&nic_path(&maas, "eth2"), &[("mtu", "2000")]);
    let bonded = |mtu: u32| {
        network(&format!(
            r#"ethernets = {{ eth0 = {{}}, eth1 = {{}}, eth2 = {{}} }}
            bonds = {{ bond0 = {{ interfaces = ["eth0", "eth1", "eth2"] }} }}
            vlans = {{ jumbo = {{ link = "bond0", id = 41, mtu = {mtu} }} }}"#
        ))
    };
    let workspace = workspace(&maas, "");
    for (config, expected) in [
        (bonded(9000), [9000, 9000, 9000]),
        (bonded(1600), [1600, 1600, 2000]),
        (network("ethernets = { eth0 = {} }"), [0, 0, 2000]),
    ] {
        converge(workspace.config(&config));
        let mtu = |name| nic(&maas, name)["params"]["mtu"].as_u64().unwrap_or(0);
        assert_eq!(["eth0", "eth1", "eth2"].map(mtu), expected, "{config}");
    }
}
