//! A swapped NIC takes the old one's place.

use maas_harness::Action::*;

use crate::*;

const NEW: [&str; 2] = ["52:54:00:77:00:01", "52:54:00:77:00:02"];

fn nic(name: &str, mac: &str) -> String {
    on_host("interface_physical", name, &format!("mac_address = '{mac}'"))
}

#[test]
fn a_nic_keeps_its_links_its_bond_and_its_vlan_interface() {
    maas_harness::allow_warnings(&["This takes over", "has another link to this subnet"]);
    let config = |[boot, member]: [&str; 2]| {
        let link = "subnet = '10.20.0.0/16'; mode = 'STATIC'; ip_address = '10.20.3.3'";
        let (boot_mac, member_mac) =
            ("maas_interface_physical.boot.mac_address", "maas_interface_physical.m.mac_address");
        [
            on_host("interface_physical", "boot", &format!("mac_address = '{boot}'; name = 'pxe'")),
            nic("m", member),
            block("vlan", "v", "fabric = 0; vid = 9"),
            on_host("interface_vlan", "v", &format!("parent = {boot_mac}; vlan = maas_vlan.v.id")),
            on_host("interface_bond", "b", &format!("name = 'bond0'; parents = [{member_mac}]")),
            block(
                "interface_link",
                "l",
                &format!("machine = {boot_mac}; network_interface = {boot_mac}; {link}"),
            ),
        ]
        .concat()
    };
    for is_running in [false, true] {
        let maas = seeded(1);
        let old = ["eth0", "eth1"].map(|name| mac(&maas, HOST, name));
        let workspace = applied(&maas, &config([&old[0], &old[1]]));
        if is_running {
            deploy(&maas, HOST);
        }
        let before = wiring(&maas, HOST);
        workspace.config(&config(NEW));
        let run = apply_quietly(&workspace);
        run.check(run.changes().iter().all(|it| it.action == Update), "all should change in place");
        assert_eq!(wiring(&maas, HOST), before);
        assert_eq!(
            ["pxe", "eth1", "pxe.9"].map(|it| mac(&maas, HOST, it)),
            [NEW[0], NEW[1], NEW[0]]
        );
        if is_running {
            assert_undisturbed(&maas);
        } else {
            // The name goes back, and the repair stays.
            workspace.destroy().assert_ok();
            assert_eq!(mac(&maas, HOST, "eth0"), NEW[0]);
        }
    }
}

#[test]
fn no_record_becomes_another_nics() {
    let maas = seeded(2);
    let [a, b] = ["eth1", "eth2"].map(|name| mac(&maas, HOST, name));
    let workspace = applied(&maas, &(nic("x", &a) + &nic("y", &b)));
    let elsewhere = nic("x", &mac(&maas, "node-0002", "eth1")) + &nic("y", &b);
    workspace.config(&elsewhere).plan().assert_errors(&[("mac_address", "is a NIC of node-0002")]);
    let shifted = workspace.config(&(nic("x", &b) + &nic("y", NEW[0]))).plan();
    let is_refused = shifted.errors().iter().any(|it| it.says("both swapped and kept"));
    shifted.check(is_refused, "a shifted list should be refused");
    let run = maas.without_writes(|| workspace.config(&nic("x", &b)).apply());
    run.assert_ok().assert_actions(&[("maas_interface_physical.x", Replace), ("*", Delete)]);
}

#[test]
fn a_whole_network_follows_its_match() {
    let maas = seeded(2);
    let config = |[one, two]: [&str; 2]| {
        let network = |mac: &str, address: u8| {
            format!(
                "ethernets = {{ eth0 = {{ match = {{ mac_address = '{mac}' }} }} }}; \
                 bonds = {{ bond0 = {{ interfaces = ['eth0'], addresses = ['10.20.3.{address}'] }} }}"
            )
        };
        let instance = "allocate_params { hostname = 'node-0002' }";
        on_host("machine_network", "n", &network(one, 1))
            + &block("instance", "i", &format!("{instance}; network = {{;{};}}", network(two, 2)))
    };
    let hosts = [HOST, "node-0002"];
    let old = hosts.map(|host| mac(&maas, host, "eth0"));
    let workspace = applied(&maas, &config([&old[0], &old[1]]));
    deploy(&maas, HOST);
    let before = hosts.map(|host| wiring(&maas, host));
    workspace.config(&config(NEW));
    apply_quietly(&workspace).assert_actions(&[("*", Update)]);
    assert_eq!(hosts.map(|host| wiring(&maas, host)), before);
    assert_eq!(hosts.map(|host| mac(&maas, host, "eth0")), NEW);
    assert_undisturbed(&maas);
}

#[test]
fn a_device_keeps_its_address() {
    let maas = seeded(1);
    let config = |mac: &str| {
        block(
            "device",
            "d",
            &format!("hostname = 'pdu'; network_interfaces {{ mac_address = '{mac}' }}"),
        ) + &block(
            "interface_link",
            "l",
            "device = maas_device.d.id; network_interface = 'eth0'; subnet = '10.20.0.0/16'; \
                 mode = 'STATIC'; ip_address = '10.20.3.3'",
        )
    };
    let workspace = applied(&maas, &config(NEW[0]));
    workspace.config(&config(NEW[1]));
    apply_quietly(&workspace).assert_actions(&[("maas_device.d", Update)]);
    let nics = maas.api.get("devices/")[0]["interface_set"].clone();
    let seen =
        json!([items(&nics).len(), nics[0]["mac_address"], nics[0]["links"][0]["ip_address"]]);
    assert_eq!(seen, json!([1, NEW[1], "10.20.3.3"]));
}
