//! An update of a link ends as configured, and takes no link that is not its own.

use maas_harness::{Workspace, json};

use crate::{applied, apply_with, links_of, on_node, path_of, seeded};

const SUBNET: &str = "subnet = '10.20.0.0/16'";

/// STATIC links of `eth1` in a `count`, by the last part of each address.
fn fixed(hosts: &[u8]) -> String {
    let address = format!("ip_address = '10.20.9.${{{hosts:?}[count.index]}}'");
    let rest = format!("network_interface = 'eth1'; mode = 'STATIC'; {SUBNET}; {address}");
    on_node("interface_link", "l", &format!("count = {}; {rest}", hosts.len()))
}

#[test]
fn links_trade_addresses_in_any_order() {
    for parallelism in ["-parallelism=1", "-parallelism=10"] {
        let maas = seeded(1);
        let workspace = applied(&maas, &fixed(&[1, 2, 3]));
        for hosts in [&[2, 1, 3][..], &[1, 2, 3], &[2, 3]] {
            apply_with(workspace.config(&fixed(hosts)), &[parallelism]).assert_ok();
            let mut wanted = Vec::from_iter(hosts.iter().map(|host| format!("10.20.9.{host}")));
            wanted.sort();
            assert_eq!(links_of(&maas, "eth1"), wanted);
        }
        workspace.plan().assert_empty();
        workspace.destroy().assert_ok();
        assert_eq!(links_of(&maas, "eth1"), [""; 0]);
        assert_eq!(maas.api.get("files/"), json!([]));
    }
}

#[test]
fn a_link_that_an_update_finds_is_left() {
    let maas = seeded(1);
    let form = [("mode", "STATIC"), ("subnet", "10.20.0.0/16"), ("ip_address", "10.20.9.2")];
    maas.api.post(&(path_of(&maas, "interfaces", "eth1") + "?op=link_subnet"), &form);
    let workspace = applied(&maas, &fixed(&[1]));
    for host in [2, 3, 2] {
        workspace.config(&fixed(&[host])).apply().assert_ok();
    }
    workspace.destroy().assert_ok();
    assert_eq!(links_of(&maas, "eth1"), ["10.20.9.2"]);
}

#[test]
fn the_link_from_commissioning_outlives_every_change_of_mode() {
    let fixed = "mode = 'STATIC'; ip_address = '10.20.9.1'";
    for modes in [[fixed, "mode = 'AUTO'"], ["mode = 'AUTO'", fixed]] {
        let maas = seeded(1);
        let workspace = Workspace::new(&maas);
        for mode in modes {
            let link = format!("network_interface = 'eth0'; {SUBNET}; {mode}");
            workspace.config(&on_node("interface_link", "l", &link)).apply().assert_ok();
        }
        assert_eq!(links_of(&maas, "eth0").len(), 1);
        workspace.destroy().assert_ok();
        assert_eq!(links_of(&maas, "eth0"), ["auto"]);
    }
}

#[test]
fn a_bond_is_not_replaced_from_under_a_link_that_stays() {
    let maas = seeded(1);
    let link = format!("network_interface = maas_interface_bond.b.name; mode = 'DHCP'; {SUBNET}");
    let bond = on_node("interface_bond", "b", "name = 'bond0'; parents = ['eth1', 'eth2']");
    let workspace = applied(&maas, &(bond + &on_node("interface_link", "l", &link)));
    let run = maas.without_writes(|| apply_with(&workspace, &["-replace=maas_interface_bond.b"]));
    run.assert_errors(&[("", "DHCP on 10.20.0.0/16")]);
    workspace.destroy().assert_ok();
}
