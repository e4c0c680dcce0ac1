//! Every argument is set, changed and cleared, and bad ones are refused.

use maas_harness::{Action::*, Lifecycle, Maas, Step, Workspace, allow_warnings, json};

use crate::{NETWORK, block, new_host, nic, on_host};

/// A NIC with two links, and a bond under a VLAN interface under a bridge with a link.
fn stack([physical, bond, vlan, bridge, v4, v6, under_vlan, under_bridge]: [&str; 8]) -> String {
    let on_nic = "network_interface = maas_interface_physical.found.id";
    [
        // The NICs that were found stay on the fabric, so MAAS would not delete it.
        NETWORK.replacen("-a\"\n", "-a\"\nkeep_on_destroy = true\n", 1),
        on_host("physical", "found", &format!(
            "mac_address = upper(local.mac[0]); vlan = maas_fabric.a.default_vlan_id; {physical}"
        )),
        on_host("physical", "made", r#"mac_address = local.mac[9]; name = "extra"; mtu = 9000
            tags = ["a"]; link_connected = true; link_speed = 100"#),
        on_host("physical", "last", "mac_address = local.mac[10]; vlan = maas_fabric.a.default_vlan_id"),
        on_host("bond", "b", r#"name = "bond9"; parents = [maas_interface_physical.last.id]
            vlan = maas_fabric.a.default_vlan_id; mac_address = local.mac[11]; link_connected = true"#),
        on_host("vlan", "b", &format!(r#"name = "nine"; parent = {under_vlan}.id; vlan = maas_vlan.a.id"#)),
        on_host("physical", "free", r#"count = 3; mac_address = local.mac[13 + count.index]
            name = "free${count.index}"; vlan = maas_fabric.a.default_vlan_id"#),
        on_host("bridge", "c", &format!(r#"name = "br8"; parent = {under_bridge}.id"#)),
        on_host("bridge", "b", r#"name = "br9"; parent = maas_interface_vlan.b.id; vlan = maas_vlan.a.id
            mac_address = local.mac[12]; bridge_type = "ovs""#),
        on_host("physical", "member", "mac_address = local.mac[2]"),
        on_host("bond", "a", &format!("vlan = maas_fabric.a.default_vlan_id; {bond}")),
        on_host("vlan", "a", &format!("parent = maas_interface_bond.a.id; vlan = maas_vlan.a.id; {vlan}")),
        on_host("bridge", "a", &format!("parent = maas_interface_vlan.a.id; {bridge}")),
        on_host("link", "v4", &format!("{on_nic}; subnet = maas_subnet.v4.id; {v4}")),
        on_host("link", "v6", &format!("{on_nic}; subnet = maas_subnet.v6.cidr; {v6}")),
        on_host("link", "bridge", r#"network_interface = maas_interface_bridge.a.id
            subnet = maas_subnet.tagged.id; mode = "STATIC""#),
    ]
    .concat()
}

#[test]
fn a_whole_stack_is_made_changed_and_cleared_in_place() {
    allow_warnings(&["This takes over maas_interface_physical", "Other MTUs change too"]);
    let maas = Maas::start();
    let host = new_host(&maas);
    let set = stack([
        r#"name = "lan0"; mtu = 1400; tags = ["a", "b"]; link_speed = 1000"#,
        r#"name = "bond0"; parents = ["eth1", maas_interface_physical.member.id]; mtu = 9000
           tags = ["a", "b"]; accept_ra = true; link_speed = 25000; bond_mode = "802.3ad"
           bond_lacp_rate = "slow"; bond_xmit_hash_policy = "layer3+4"; bond_miimon = 200
           bond_updelay = 400; bond_downdelay = 600; bond_num_grat_arp = 3"#,
        r#"mtu = 8000; tags = ["a"]; accept_ra = true"#,
        r#"mtu = 7000; tags = ["a"]; accept_ra = true; bridge_stp = true; bridge_fd = 5"#,
        r#"mode = "STATIC"; ip_address = cidrhost(local.cidr[0], 10); default_gateway = true"#,
        r#"mode = "static"; ip_address = upper(cidrhost(local.cidr6[0], 171)); default_gateway = true"#,
        "maas_interface_bond.b",
        "maas_interface_physical.free[0]",
    ]);
    let changed = stack([
        r#"name = "lan1"; mtu = 0; tags = []; link_connected = false"#,
        r#"name = "bond1"; parents = [maas_interface_physical.member.id, local.mac[3]]; mtu = 4000
           mac_address = local.mac[1]; tags = ["a", "b"]; accept_ra = false; link_speed = 0
           bond_mode = "active-backup"; bond_lacp_rate = "fast"; bond_xmit_hash_policy = "layer2"
           bond_miimon = 0; bond_updelay = 0; bond_downdelay = 0; bond_num_grat_arp = 0"#,
        r#"name = "tagged"; mtu = 3000; tags = []; accept_ra = false"#,
        r#"name = "br0"; mtu = 0; tags = ["b"]; accept_ra = false; bridge_stp = false; bridge_fd = 0
           bridge_type = "ovs"; mac_address = local.mac[8]"#,
        r#"mode = "AUTO""#,
        r#"mode = "STATIC"; ip_address = cidrhost(local.cidr6[0], 172); default_gateway = true"#,
        "maas_interface_physical.free[2]",
        "maas_interface_physical.free[1]",
    ]);
    let updates = [
        ("maas_interface_physical.found", Update),
        ("maas_interface_bond.a", Update),
        ("maas_interface_vlan.*", Update),
        ("maas_interface_bridge.c", Update),
        ("maas_interface_bridge.a", Update),
        ("maas_interface_link.v*", Update),
    ];
    Lifecycle::new(&maas).run([
        Step::apply(set, &[("*", Create)]),
        Step::check(|_| assert_eq!(nic(&maas, &host, "eth2")["params"]["mtu"], 9000)),
        Step::apply(changed, &updates),
        Step::check(|at| {
            assert_eq!(nic(&maas, &host, "bond1")["parents"], json!(["eth2", "eth3"]));
            assert_eq!(nic(&maas, &host, "lan1")["links"].as_array().unwrap().len(), 2);
            let gateways = &maas.api.machine(&host)["default_gateways"];
            assert_eq!(gateways["ipv4"]["link_id"], json!(null));
            let v6 = at.state["maas_interface_link.v6"].id();
            assert_eq!(gateways["ipv6"]["link_id"].to_string(), v6);
        }),
    ]);
}

#[test]
fn bad_arguments_are_refused_at_the_attribute() {
    allow_warnings(&["This takes over maas_interface_physical"]);
    let maas = Maas::start();
    let host = new_host(&maas);
    let workspace = Workspace::new(&maas);
    let link = |name, rest| on_host("link", name, &format!("network_interface = \"eth0\"; {rest}"));
    workspace.config(
        &[
            on_host("physical", "mac", r#"mac_address = "52:54:00""#),
            on_host("physical", "mtu", "mac_address = local.mac[0]; mtu = 551"),
            on_host("physical", "tag", r#"mac_address = local.mac[0]; tags = ["a,b"]"#),
            on_host(
                "physical",
                "speed",
                "mac_address = local.mac[0]; link_speed = 1; link_connected = false",
            ),
            on_host("bond", "empty", r#"name = "b"; parents = []"#),
            on_host("vlan", "none", r#"parent = "eth0""#),
            on_host("vlan", "vid", r#"parent = "eth0"; vid = 4095"#),
            link("mode", r#"subnet = "1"; mode = "manual""#),
            link("auto", r#"subnet = "1"; ip_address = "192.0.2.1""#),
            block("link", "nowhere", r#"network_interface = "eth0"; subnet = "1""#),
        ]
        .concat(),
    );
    workspace.plan().assert_errors(&[
        ("mac_address", "not a MAC"),
        ("mtu", "552"),
        ("tags", "without commas"),
        ("link_speed", "link_connected"),
        ("parents", "at least one"),
        ("", "either `vlan` or `vid`"),
        ("vid", "4094"),
        ("mode", "LINK_UP"),
        ("ip_address", "STATIC"),
        ("", "either `machine` or `device`"),
    ]);

    let on_eth1 = |name, rest: &str| {
        on_host("link", name, &format!("network_interface = maas_interface_physical.a.id; {rest}"))
    };
    let fixed = r#"subnet = maas_subnet.v4.id; mode = "STATIC"; ip_address"#;
    let (held, outside) =
        (format!("{fixed} = cidrhost(local.cidr[0], 9)"), format!("{fixed} = \"10.9.9.9\""));
    workspace.config(
        &[
            NETWORK.to_owned(),
            on_host(
                "physical",
                "a",
                "mac_address = local.mac[1]; vlan = maas_fabric.a.default_vlan_id",
            ),
            on_eth1("held", &held),
            link("taken", &format!("{held}; depends_on = [maas_interface_link.held]")),
            on_eth1("outside", &outside),
            on_eth1("elsewhere", "subnet = maas_subnet.tagged.id"),
            block("physical", "machine", r#"machine = "no-such-host"; mac_address = local.mac[9]"#),
            on_host("physical", "vlan", "mac_address = local.mac[2]; vlan = 999999"),
            on_host("physical", "name", r#"mac_address = local.mac[3]; name = "eth0""#),
            on_host("bond", "parent", r#"name = "b"; parents = ["eth2", "eth9"]"#),
            on_host("vlan", "loose", r#"parent = "eth3"; vlan = maas_vlan.a.id"#),
            on_host(
                "vlan",
                "untagged",
                "parent = maas_interface_physical.a.id; vlan = maas_fabric.a.default_vlan_id",
            ),
        ]
        .concat(),
    );
    workspace.apply().assert_errors(&[
        ("ip_address", "already in use"),
        ("ip_address", "10.9.9.9 is not in"),
        ("subnet", "link a VLAN interface"),
        ("machine", "no-such-host"),
        ("vlan", "999999"),
        ("name", "another interface named"),
        ("parents", "eth9"),
        ("parent", "on no VLAN"),
        ("vlan", "only tagged VLANs"),
    ]);
    assert_eq!(maas.api.machine(&host)["interface_set"].as_array().unwrap().len(), 4);
}
