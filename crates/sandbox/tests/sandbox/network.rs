//! Sequences on networks and interfaces that the recordings do not have.

use serde_json::json;

use crate::support::{Sandbox, column};

/// A sandbox with one machine, its system id, and the path of its interfaces.
fn start(options: &str) -> (Sandbox, String, String) {
    let sandbox = Sandbox::start(&format!("--machines 1 --hardware manual {options}"));
    let id = sandbox.machine(1);
    let nics = format!("nodes/{id}/interfaces/");
    (sandbox, id, nics)
}

#[test]
fn deleting_a_vlan_reaches_into_a_locked_machine_and_its_dns() {
    let (sandbox, id, nics) = start("");
    let vlan = sandbox.id("POST fabrics/0/vlans/ vid=10");
    let subnet = sandbox.id(&format!("POST subnets/ cidr=192.0.2.0/24 vlan={vlan}"));
    let parent = sandbox.id(&format!("GET {nics}eth0/"));
    sandbox.ok(&format!("POST {nics}?op=create_vlan parent={parent} vlan={vlan}"));
    sandbox.ok(&format!(
        "POST {nics}eth0.10/?op=link_subnet mode=STATIC subnet={subnet} ip_address=192.0.2.9"
    ));
    sandbox.ok("POST dnsresources/ fqdn=web.maas ip_addresses=192.0.2.9");
    let used = sandbox.ok(&format!("GET subnets/{subnet}/?op=ip_addresses"));
    assert_eq!(
        [&used[0]["node_summary"]["via"], &used[0]["dns_records"][0]["name"]],
        ["eth0.10", "web"]
    );
    sandbox.deployed(1);
    sandbox.ok(&format!("POST machines/{id}/?op=lock"));

    sandbox.ok(&format!("DELETE vlans/{vlan}/"));
    assert_eq!(sandbox.each(&format!("GET {nics}"), "name"), json!(["eth0", "eth1", "eth2"]));
    assert_eq!(sandbox.ok("GET dnsresources/"), json!([]));
}

#[test]
fn a_bond_decides_the_vlan_of_its_members() {
    let (sandbox, _, nics) = start("");
    let [one, two] = ["eth1", "eth2"].map(|name| sandbox.id(&format!("GET {nics}{name}/")));
    sandbox.ok(&format!("POST {nics}?op=create_bond name=bond0 parents={one} parents={two}"));
    let other = sandbox.id("POST fabrics/0/vlans/ vid=10");
    assert_eq!(sandbox.ok(&format!("PUT {nics}eth1/ vlan={other}"))["vlan"]["vid"], 0);
    sandbox.ok(&format!("PUT {nics}bond0/ vlan={other}"));
    assert_eq!(
        column(&sandbox.each(&format!("GET {nics}"), "vlan"), "vid"),
        json!([0, 10, 10, 10])
    );
}

#[test]
fn a_fabric_goes_only_with_its_last_interface_and_without_subnets() {
    let (sandbox, _, nics) = start("");
    for (name, has_subnet) in [("bare", false), ("addressed", true)] {
        let vlan = sandbox.ok(&format!("POST fabrics/ name={name}"))["vlans"][0]["id"].clone();
        if has_subnet {
            sandbox.ok(&format!("POST subnets/ cidr=192.0.2.0/24 vlan={vlan}"));
        }
        for nic in ["eth1", "eth2"] {
            sandbox.ok(&format!("PUT {nics}{nic}/ vlan={vlan}"));
        }
        for (nic, survives) in [("eth1", true), ("eth2", has_subnet)] {
            sandbox.ok(&format!("POST {nics}{nic}/?op=disconnect"));
            assert_eq!(sandbox.call(&format!("GET fabrics/{name}/")).status == 200, survives);
        }
    }
}

#[test]
fn a_bridge_made_while_allocated_borrows_the_links_until_the_release() {
    let (sandbox, id, nics) = start("");
    let parent = sandbox.ok(&format!("GET {nics}eth0/"));
    sandbox.ok("POST machines/?op=allocate");
    let bridge =
        sandbox.ok(&format!("POST {nics}?op=create_bridge name=br0 parent={}", parent["id"]));
    assert_eq!(bridge["links"], parent["links"]);
    sandbox.ok(&format!("POST machines/{id}/?op=release"));
    assert_eq!(sandbox.ok(&format!("GET {nics}eth0/")), parent);
}

#[test]
fn addresses_run_out_and_come_from_reserved_ranges_when_unmanaged() {
    let (sandbox, ..) = start("");
    let small = sandbox.id("POST subnets/ cidr=192.0.2.0/30 gateway_ip=192.0.2.1");
    let unmanaged = sandbox.id("POST subnets/ cidr=198.51.100.0/24 managed=false");
    let six = sandbox.id("POST subnets/ cidr=2001:db8::/64");
    sandbox.ok("POST ipranges/ type=reserved start_ip=198.51.100.7 end_ip=198.51.100.7");
    let reserve = |subnet| format!("POST ipaddresses/?op=reserve subnet={subnet}");
    for (subnet, only) in [(&small, "192.0.2.2"), (&unmanaged, "198.51.100.7")] {
        assert_eq!(sandbox.ok(&reserve(subnet))["ip"], only);
        sandbox.refused(&reserve(subnet), 503, "No more IPs");
    }
    assert_eq!(sandbox.ok(&reserve(&six))["ip"], "2001:db8::1:0:0");
    let used = sandbox.each(&format!("GET subnets/{small}/?op=reserved_ip_ranges"), "purpose");
    assert_eq!(used, json!([["gateway-ip"], ["assigned-ip"]]));
}

#[test]
fn a_reserved_ip_binds_its_mac_and_its_address() {
    let (sandbox, id, nics) = start("");
    sandbox.ok("POST reservedips/ ip=10.20.0.50 mac_address=52:54:01:00:01:00");
    let link = "op=link_subnet mode=STATIC subnet=10.20.0.0/16 ip_address=10.20.0.50";
    sandbox.refused(&format!("POST {nics}eth1/?{link}"), 409, "already reserved for the MAC");
    sandbox.deployed(1);
    assert_eq!(sandbox.ok(&format!("GET machines/{id}/"))["ip_addresses"], json!(["10.20.0.50"]));
}

#[test]
fn racks_serve_the_vids_given_at_the_start_on_any_fabric() {
    let (sandbox, ..) = start("--rack-vids 100,200");
    sandbox.ok("POST fabrics/ name=lab");
    for (vid, status) in [(200, 200), (300, 400)] {
        let vlan = sandbox.id(&format!("POST fabrics/lab/vlans/ vid={vid}"));
        assert_eq!(sandbox.call(&format!("PUT vlans/{vlan}/ primary_rack=rack-2")).status, status);
    }
}
