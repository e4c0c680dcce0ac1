//! An update of a link ends as configured, and takes no link that is not its own.

use maas_harness::{Action::Replace, Maas, Value, Workspace, allow_warnings, json, text};

use crate::{applied, apply_with, links_of, on_node, path_of, seeded};

const SUBNET: &str = "subnet = '10.20.0.0/16'";

const KEPT: &str = "a maas_interface_link manages";

fn nic(maas: &Maas, name: &str) -> Value {
    maas.api.get(&path_of(maas, "interfaces", name))
}

/// The untagged VLAN of a new fabric that also has VID 100.
fn new_vlan(maas: &Maas) -> Value {
    let fabric = maas.api.post("fabrics/", &[]);
    maas.api.post(&format!("fabrics/{}/vlans/", fabric["id"]), &[("vid", "100")]);
    fabric["vlans"][0]["id"].clone()
}

fn physical(maas: &Maas, name: &str, rest: &str) -> String {
    let mac = &nic(maas, name)["mac_address"];
    on_node("interface_physical", name, &format!("mac_address = {mac}; {rest}"))
}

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
    allow_warnings(&["The interface has another link to this subnet"]);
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
    allow_warnings(&["Links are removed", "This takes over maas_interface_physical"]);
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
            run.assert_errors(&[("", KEPT)]);
        }
        // The conflict is still in the configuration.
        workspace.destroy().assert_ok();
    }

    // A link that the same apply makes counts too, and one that it destroys does not.
    let link = on_node("interface_link", "l", &format!("network_interface = 'eth1'; {SUBNET}"));
    let after_link = on_node("interface_bond", "e", &bond("depends_on = [maas_interface_link.l]"));
    let workspace = Workspace::new(&maas);
    workspace.config(&(link + &after_link)).apply().assert_errors(&[("", KEPT)]);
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

#[test]
fn a_new_link_displaces_one_that_changes_but_none_that_stays() {
    let maas = seeded(1);
    let link = |name, nic, rest: &str| {
        on_node("interface_link", name, &format!("network_interface = '{nic}'; {SUBNET}; {rest}"))
    };
    let first = link("a", "eth1", "mode = 'DHCP'") + &link("b", "eth2", "mode = 'LINK_UP'");
    let added = link("c", "eth1", "mode = 'STATIC'; ip_address = '10.20.9.1'")
        + &link("d", "eth2", "mode = 'STATIC'; ip_address = '10.20.9.2'");
    let workspace = applied(&maas, &first);
    workspace.config(&(first + &added)).save_plan().assert_ok();
    maas.without_writes(|| workspace.apply_saved()).assert_errors(&[("", KEPT), ("", KEPT)]);

    let later = "depends_on = [maas_interface_link.c, maas_interface_link.d]";
    workspace.config(&(link("a", "eth1", later) + &link("b", "eth2", later) + &added));
    workspace.apply().assert_ok();
    assert_eq!(links_of(&maas, "eth1"), ["10.20.9.1", "auto"]);
    assert_eq!(links_of(&maas, "eth2"), ["10.20.9.2", "auto"]);
    workspace.destroy().assert_ok();
    assert_eq!([links_of(&maas, "eth1"), links_of(&maas, "eth2")], [[""; 0]; 2]);
}

#[test]
fn a_link_that_an_earlier_plan_kept_stops_no_later_one() {
    allow_warnings(&["Links are removed"]);
    let maas = seeded(1);
    let bond =
        |name| on_node("interface_bond", name, &format!("name = 'b{name}'; parents = ['{name}']"));
    let link =
        |name| on_node("interface_link", name, &format!("network_interface = '{name}'; {SUBNET}"));
    let workspace = applied(&maas, &(link("eth1") + &link("eth2")));
    let plan_and_forget = |config: String, name: &str| {
        workspace.config(&config).plan().assert_ok().assert_warning("removes the links");
        workspace.run(&["state", "rm", &format!("maas_interface_link.{name}")]).assert_ok();
    };
    plan_and_forget(link("eth1") + &link("eth2") + &bond("eth1"), "eth1");
    workspace.config(&(link("eth2") + &bond("eth1"))).apply().assert_ok();

    // This time the plan cannot tell the machine.
    plan_and_forget(link("eth2") + &bond("eth1") + &bond("eth2"), "eth2");
    let unknown = "resource \"terraform_data\" \"host\" {\ninput = \"node-0001\"\n}\n";
    let late = bond("eth2").replace("\"node-0001\"", "terraform_data.host.output");
    workspace.config(&(bond("eth1") + &late + unknown)).apply().assert_ok();
}

#[test]
fn a_link_that_is_replaced_after_its_nic_has_moved_is_not_kept_and_not_put_back() {
    allow_warnings(&["Links are removed"]);
    let maas = seeded(1);
    let (vlans, before) = ([new_vlan(&maas), new_vlan(&maas)], nic(&maas, "eth1")["vlan"].clone());
    let subnet = |vlan: &Value| {
        format!("resource \"maas_subnet\" \"s\" {{\ncidr = \"192.0.2.0/24\"\nvlan = {vlan}\n}}\n")
    };
    let link = "network_interface = maas_interface_physical.eth1.id; subnet = maas_subnet.s.id
        lifecycle {;create_before_destroy = true;replace_triggered_by = [maas_interface_physical.eth1.vlan];}";
    let workspace = Workspace::new(&maas);
    for vlan in [&before["id"], &vlans[0], &vlans[1]] {
        let moved = physical(&maas, "eth1", &format!("vlan = {vlan}"));
        workspace.config(&(subnet(vlan) + &moved + &on_node("interface_link", "l", link)));
        workspace.apply().assert_ok();
        assert_eq!(links_of(&maas, "eth1"), ["auto"]);
    }
    let ledger = workspace.state()["maas_interface_physical.eth1"]["ownership"].to_string();
    assert!(!ledger.contains("wiring"), "{ledger}");

    // Nor does a link that was added by hand tie the NIC to a VLAN that it was only moved to.
    let form = [("mode", "DHCP"), ("subnet", "192.0.2.0/24")];
    maas.api.post(&(path_of(&maas, "interfaces", "eth1") + "?op=link_subnet"), &form);
    let moved = physical(&maas, "eth1", &format!("vlan = {}", vlans[0]));
    workspace.config(&(subnet(&vlans[1]) + &moved)).apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(nic(&maas, "eth1")["vlan"]["id"], before["id"]);
    assert_eq!(links_of(&maas, "eth1"), [""; 0]);
}

#[test]
fn a_vlan_interface_follows_its_parent_to_another_fabric() {
    allow_warnings(&["The parent is on another fabric"]);
    let maas = seeded(1);
    let config = |vlan: Value| {
        on_node("interface_bond", "b", &format!("name = 'b'; parents = ['eth1']; vlan = {vlan}"))
            + &on_node("interface_vlan", "v", "parent = maas_interface_bond.b.id; vid = 100")
    };
    let workspace = applied(&maas, &config(new_vlan(&maas)));
    workspace.config(&config(new_vlan(&maas))).apply().assert_ok();
    workspace.apply().assert_ok().assert_actions(&[("maas_interface_vlan.v", Replace)]);
    assert_eq!(nic(&maas, "b.100")["vlan"]["fabric"], nic(&maas, "b")["vlan"]["fabric"]);
    workspace.plan().assert_empty();
}

#[test]
fn an_instance_may_name_the_interfaces_under_bonds_and_bridges() {
    allow_warnings(&["Links are removed"]);
    let maas = seeded(1);
    maas.api.post("fabrics/0/vlans/", &[("vid", "100")]);
    let built = on_node("interface_bond", "b", "name = 'b'; parents = ['eth1']")
        + &on_node("interface_bridge", "r", "name = 'r'; parent = 'eth0'")
        + &on_node("interface_bridge", "s", "name = 's'; parent = 'eth2'")
        + &on_node("interface_vlan", "v", "parent = maas_interface_bond.b.id; vid = 100")
        + &on_node("interface_bridge", "t", "name = 't'; parent = maas_interface_vlan.v.id");
    let workspace = applied(&maas, &built);
    let block = |name: &str| {
        let subnet = if ["b", "eth2"].contains(&name) { "\"10.20.0.0/16\"" } else { "null" };
        format!("network_interfaces {{\nname = \"{name}\"\nsubnet_cidr = {subnet}\n}}\n")
    };
    let blocks = ["eth0", "eth1", "eth2", "b", "t"].map(block).concat();
    let instance = format!("resource \"maas_instance\" \"i\" {{\n{blocks}}}\n");
    workspace.config(&(built.clone() + &instance)).apply().assert_ok();
    let counts = || ["eth0", "eth1", "eth2", "b"].map(|name| links_of(&maas, name).len());
    assert_eq!(counts(), [0, 0, 1, 1]);
    assert_eq!(text(&nic(&maas, "t")["vlan"]["vid"]), "100");
    workspace.plan().assert_empty();
    workspace.config(&built).apply().assert_ok();
    assert_eq!(counts(), [0; 4]);
}
