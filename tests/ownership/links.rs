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
fn a_link_that_a_resource_keeps_is_not_displaced() {
    let maas = seeded(1);
    let other = maas.api.post("fabrics/", &[("name", "other")])["vlans"][0]["id"].clone();
    let mac = maas.api.get(&path_of(&maas, "interfaces", "eth1"))["mac_address"].clone();
    let bond = |rest: &str| format!("name = 'bond0'; parents = ['eth1', 'eth2']; {rest}");
    let unknown = "resource \"terraform_data\" \"mtu\" {\ninput = 9000\n}\n";
    for mode in ["AUTO", "DHCP", "LINK_UP"] {
        let link = format!("network_interface = 'eth1'; mode = '{mode}'; {SUBNET}");
        let link = on_node("interface_link", "l", &link);
        let workspace = applied(&maas, &link);
        for edit in [
            on_node("interface_bond", "e", &bond("depends_on = [maas_interface_link.l]")),
            on_node("interface_bond", "e", &bond("mtu = terraform_data.mtu.output")) + unknown,
            on_node("interface_bridge", "e", "parent = 'eth1'"),
            on_node("interface_physical", "e", &format!("mac_address = {mac}; vlan = {other}")),
        ] {
            let run = maas.without_writes(|| workspace.config(&(link.clone() + &edit)).apply());
            run.assert_errors(&[("", "a maas_interface_link manages")]);
        }
        workspace.config(&link).destroy().assert_ok();
    }

    // A link that the same apply makes counts too, and one that it destroys does not.
    let link = on_node("interface_link", "l", &format!("network_interface = 'eth1'; {SUBNET}"));
    let after_link = on_node("interface_bond", "e", &bond("depends_on = [maas_interface_link.l]"));
    let workspace = Workspace::new(&maas);
    workspace
        .config(&(link + &after_link))
        .apply()
        .assert_errors(&[("", "a maas_interface_link manages")]);
    assert_eq!(links_of(&maas, "eth1"), ["auto"]);
    workspace.config(&on_node("interface_bond", "e", &bond("mtu = 9000"))).apply().assert_ok();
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
