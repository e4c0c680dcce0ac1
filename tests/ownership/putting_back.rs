//! Destroy puts back what a resource displaced on a machine, and removes what passed to it.

use maas_harness::{Workspace, allow_warnings, items, json};

use crate::{applied, links_of, on_node, path_of, seeded};

#[test]
fn the_earlier_boot_disk_comes_back() {
    let added = "name = 'sdz'; id_path = '/dev/sdz'; size_gigabytes = 20";
    for (disk, name) in [("name = 'sdb'", "sdb"), (added, "sdz")] {
        let maas = seeded(1);
        let boot_disk = || maas.api.machine("node-0001")["boot_disk"]["name"].clone();
        let workspace = applied(&maas, &on_node("block_device", "d", disk));
        let booting = on_node("block_device", "d", &format!("{disk}; is_boot_device = true"));
        workspace.config(&booting).apply().assert_ok();
        assert_eq!(boot_disk(), name);
        workspace.destroy().assert_ok();
        assert_eq!(boot_disk(), "sda");
    }
}

#[test]
fn a_nic_gets_its_vlan_its_mtu_and_its_link_back() {
    allow_warnings(&["Links are removed"]);
    let maas = seeded(1);
    let other = maas.api.post("fabrics/", &[("name", "other")])["vlans"][0]["id"].clone();
    let eth0 = || maas.api.get(&path_of(&maas, "interfaces", "eth0"));
    let (before, workspace) = (eth0(), Workspace::new(&maas));
    let (nic, moved) =
        (format!("mac_address = {}", before["mac_address"]), format!("vlan = {other}"));
    let bond =
        |parents: &str| format!("name = 'bond0'; parents = [{parents}]; mtu = 9000; {moved}");
    for (kind, steps) in [
        ("interface_bond", vec![bond("'eth0', 'eth1'")]),
        ("interface_bond", vec![bond("'eth1'"), bond("'eth0', 'eth1'")]),
        ("interface_bridge", vec!["parent = 'eth0'".into(), "parent = 'eth0'; mtu = 9000".into()]),
        ("interface_physical", vec![nic.clone(), format!("{nic}; {moved}")]),
    ] {
        for arguments in steps {
            workspace.config(&on_node(kind, "it", &arguments)).apply().assert_ok();
        }
        assert_eq!(links_of(&maas, "eth0"), [""; 0]);
        workspace.destroy().assert_ok();
        assert_eq!(eth0()["effective_mtu"], before["effective_mtu"], "{kind}");
        assert_eq!(eth0()["vlan"], before["vlan"], "{kind}");
        assert_eq!(links_of(&maas, "eth0"), ["auto"], "{kind}");
    }
}

#[test]
fn a_member_that_leaves_a_bond_does_not_follow_it_to_another_vlan() {
    let maas = seeded(1);
    let other = maas.api.post("fabrics/", &[("name", "other")])["vlans"][0]["id"].clone();
    let vlan_of = |name| maas.api.get(&path_of(&maas, "interfaces", name))["vlan"]["id"].clone();
    let bond = |rest: &str| on_node("interface_bond", "b", &format!("name = 'bond0'; {rest}"));
    let (before, workspace) =
        (vlan_of("eth1"), applied(&maas, &bond("parents = ['eth1', 'eth2']")));
    workspace.config(&bond(&format!("parents = ['eth2']; vlan = {other}"))).apply().assert_ok();
    assert_eq!([vlan_of("eth1"), vlan_of("eth2")], [before, other]);
}

#[test]
fn a_found_tag_that_the_list_dropped_comes_back() {
    let maas = seeded(1);
    let path = path_of(&maas, "interfaces", "eth1");
    let id = maas.api.post(&format!("{path}?op=add_tag"), &[("tag", "sriov")])["id"].clone();
    let workspace = Workspace::new(&maas);
    for lists in [&["'sriov', 'x'", "'x'"][..], &["'sriov'", "'x'", "'sriov'"]] {
        for tags in lists {
            let arguments = format!("interface_id = {id}; tags = [{tags}]");
            workspace
                .config(&on_node("network_interface_tag", "t", &arguments))
                .apply()
                .assert_ok();
        }
        workspace.destroy().assert_ok();
        assert_eq!(maas.api.get(&path)["tags"], json!(["sriov"]));
    }
}

#[test]
fn a_nic_that_moved_between_types_goes_when_it_is_dropped() {
    allow_warnings(&["This takes over maas_interface_physical"]);
    let machine = |macs: &str| {
        format!(
            "resource \"maas_machine\" \"m\" {{\nhostname = \"n\"\npower_type = \"manual\"\n\
             commission = false\npxe_mac_address = local.mac[0]\nmac_addresses = [{macs}]\n}}\n"
        )
    };
    let nic = "resource \"maas_interface_physical\" \"p\" {\nmachine = maas_machine.m.id\n\
        mac_address = local.mac[1]\nname = \"x7\"\n}\n";
    let maas = seeded(0);
    let workspace = applied(&maas, &machine("local.mac[1]"));
    for (config, count) in [(machine("") + nic, 2), (machine("local.mac[1]"), 2), (machine(""), 1)]
    {
        workspace.config(&config).apply().assert_ok();
        assert_eq!(items(&maas.api.machine("n")["interface_set"]).len(), count);
    }
}
