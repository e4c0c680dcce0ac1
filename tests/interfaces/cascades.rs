//! What MAAS would take along with an edit is kept.

use maas_harness::{Action::*, Maas, Workspace, allow_warnings, items, json, text};

use crate::{NETWORK, new_host, nic, nic_path, on_host};

#[test]
fn addresses_and_children_of_others_are_never_lost() {
    allow_warnings(&["This takes over maas_interface_physical"]);
    let maas = Maas::start();
    let host = new_host(&maas);
    let workspace = Workspace::new(&maas);
    let link = |name: &str, index, address: u8| {
        let subnet = r#"subnet = maas_subnet.v4.id; mode = "STATIC""#;
        let address = format!("ip_address = cidrhost(local.cidr[0], {address})");
        on_host("link", name, &format!("network_interface = \"eth{index}\"; {subnet}; {address}"))
    };
    let bond = r#"name = "bond0"; parents = ["eth3"]; vlan = maas_fabric.a.default_vlan_id"#;
    let (first, second) = (link("a", 0, 10), link("b", 1, 11));
    workspace.config(
        &[NETWORK, &first, &second, &link("c", 1, 12), &on_host("bond", "a", bond)].concat(),
    );
    workspace.apply().assert_ok();
    let (bond, vlan) =
        (text(&nic(&maas, &host, "bond0")["id"]), workspace.state()["maas_vlan.a"].id());
    maas.api.post(
        &format!("nodes/{host}/interfaces/?op=create_vlan"),
        &[("parent", &bond), ("vlan", &vlan)],
    );

    let before = maas.api.machine(&host)["interface_set"].clone();
    workspace.config(
        &[
            NETWORK,
            &first,
            &second,
            &link("c", 1, 10),
            &on_host("physical", "moved", "mac_address = local.mac[0]; vlan = maas_vlan.a.id"),
            &on_host("bond", "enslaving", r#"name = "bond1"; parents = ["eth1", "eth2"]"#),
            &on_host("bridge", "enslaving", r#"parent = "eth0""#),
        ]
        .concat(),
    );
    workspace.apply().assert_warning("unless this plan removes them").assert_errors(&[
        ("ip_address", "already in use"),
        ("vlan", &maas.ip(0, 10)),
        ("parents", &maas.ip(0, 11)),
        ("parent", &maas.ip(0, 10)),
        ("", "MAAS would delete or change bond0."),
    ]);
    assert_eq!(maas.api.machine(&host)["interface_set"], before);
}

#[test]
fn a_fabric_outlives_its_last_nic_and_members_never_disagree_with_their_bond() {
    allow_warnings(&["This takes over maas_interface_physical", "A member's VLAN has no effect"]);
    let maas = Maas::start();
    let host = new_host(&maas);
    let spare = ["x", "y"].map(|name| maas.api.post("fabrics/", &[("name", &maas.name(name))]));
    for (name, fabric) in [("eth0", &spare[0]), ("eth1", &spare[1])] {
        maas.api.put(&nic_path(&maas, &host, name), &[("vlan", &text(&fabric["vlans"][0]["id"]))]);
    }
    let config = |vlan: &str, mtu: u32| {
        let member = on_host(
            "physical",
            "member",
            &format!("mac_address = local.mac[2]; vlan = {vlan}; mtu = 1500"),
        );
        let parents = r#"parents = ["eth1", maas_interface_physical.member.name]"#;
        let bond = on_host(
            "bond",
            "a",
            &format!("name = \"bond0\"; {parents}; vlan = {vlan}; mtu = {mtu}"),
        );
        [NETWORK, &on_host("physical", "a", "mac_address = local.mac[0]; vlan = 0"), &member, &bond]
            .concat()
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&config("maas_fabric.a.default_vlan_id", 9000)).apply().assert_ok();
    for fabric in &spare {
        assert!(maas.api.find(&format!("fabrics/{}/", fabric["id"])).is_some(), "{fabric}");
    }
    assert_eq!(items(&maas.api.machine(&host)["interface_set"]).len(), 5, "a placeholder stayed");
    assert_eq!(nic(&maas, &host, "eth0")["vlan"], json!(null));

    let run = workspace.config(&config("maas_vlan.a.id", 9000)).apply();
    run.assert_ok().assert_actions(&[
        ("maas_interface_physical.member", Update),
        ("maas_interface_bond.a", Update),
    ]);
    assert_eq!(nic(&maas, &host, "eth2")["vlan"]["vid"], maas.vid(0));
    assert_eq!(nic(&maas, &host, "eth2")["params"]["mtu"], 9000);
    workspace.plan().assert_empty();
}
