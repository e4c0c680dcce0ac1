//! Objects that are there already, and other spellings of the same ones.

use maas_harness::{Action::*, Lifecycle, Maas, Step, Workspace, allow_warnings, items, text};

use crate::{block, new_host, nic, nic_path, on_host};

/// Gives the host a bond with a VLAN interface and a static link, and `eth0` an AUTO link.
fn wire_by_hand(maas: &Maas, host: &str) {
    let fabric = maas.api.post("fabrics/", &[("name", &maas.name("a"))]);
    let untagged = text(&fabric["vlans"][0]["id"]);
    let vid = maas.vid(0).to_string();
    let tagged = maas.api.post(&format!("fabrics/{}/vlans/", fabric["id"]), &[("vid", &vid)]);
    let subnet = maas.api.post("subnets/", &[("cidr", &maas.cidr(0)), ("vlan", &untagged)]);
    let ids = ["eth0", "eth1", "eth2"]
        .map(|name| text(&maas.api.put(&nic_path(maas, host, name), &[("vlan", &untagged)])["id"]));
    let call = |path: &str, form: &[(&str, &str)]| {
        text(&maas.api.post(&format!("nodes/{host}/interfaces/{path}"), form)["id"])
    };
    let bond =
        call("?op=create_bond", &[("name", "old"), ("parents", &ids[1]), ("parents", &ids[2])]);
    call(
        "?op=create_vlan",
        &[("parent", &bond), ("vlan", &text(&tagged["id"])), ("name", "tagged")],
    );
    let subnet = ("subnet", &*text(&subnet["id"]));
    call(&format!("{}/?op=link_subnet", ids[0]), &[("mode", "AUTO"), subnet]);
    let address = maas.ip(0, 10);
    call(
        &format!("{bond}/?op=link_subnet"),
        &[("mode", "STATIC"), subnet, ("ip_address", &address)],
    );
}

#[test]
fn existing_objects_are_adopted_only_when_asked_and_spelling_changes_nothing() {
    allow_warnings(&["This takes over maas_interface_bond"]);
    let maas = Maas::start();
    let host = new_host(&maas);
    wire_by_hand(&maas, &host);
    let config = |machine: &str, parents: &str, bond: &str, vlan: &str, subnet: &str| {
        let on =
            |kind, name, rest: String| block(kind, name, &format!("machine = {machine}; {rest}"));
        let fixed = r#"mode = "STATIC"; ip_address = cidrhost(local.cidr[0], 10)"#;
        [
            on("bond", "a", format!("name = \"bond0\"; parents = [{parents}]")),
            on("vlan", "a", format!("parent = {bond}; {vlan}")),
            on("link", "fixed", format!("network_interface = {bond}; subnet = {subnet}; {fixed}")),
            on("link", "auto", format!("network_interface = \"eth0\"; subnet = {subnet}")),
        ]
        .concat()
    };
    let by_name = |bond| {
        config(
            "\"${local.prefix}-host\"",
            r#""eth1", "eth2""#,
            bond,
            "vid = local.vid[0]",
            "local.cidr[0]",
        )
    };
    let (workspace, bond) = (Workspace::new(&maas), nic(&maas, &host, "old")["id"].clone());
    workspace.config(&by_name("\"old\""));
    let import = format!("id = \"{host}:{bond}\"");
    let link = format!("id = \"{host}:{bond}:");
    let refused = maas.without_writes(|| workspace.apply());
    refused.assert_errors(&[("", &import), ("", "maas_interface_vlan"), ("", &link)]);

    workspace.provider("adopt_existing = true").config(&by_name("maas_interface_bond.a.id"));
    workspace.apply().assert_ok();
    assert_eq!(nic(&maas, &host, "bond0")["id"], bond);

    let parents = format!("upper(local.mac[1]), {}", nic(&maas, &host, "eth2")["id"]);
    let vlan = r#"fabric = "${local.prefix}-a"; vlan = local.vid[0]"#;
    let (mac, subnet) =
        (r#"replace(local.mac[3], ":", "-")"#, "\"${cidrhost(local.cidr[0], 7)}/24\"");
    workspace.config(&config(mac, &parents, "maas_interface_bond.a.name", vlan, subnet));
    let run = maas.without_writes(|| workspace.apply());
    run.assert_ok()
        .check(run.changes().iter().all(|change| change.action == Update), "a replacement");
    workspace.plan().assert_empty();

    let fork = workspace.fork();
    let name = maas.name("host");
    let imports = [
        ("bond.a", format!("{name}:{bond}")),
        ("vlan.a", format!("{}/tagged", maas.mac(0))),
        ("link.fixed", format!("{host}/bond0/{}", maas.ip(0, 10))),
        ("link.auto", format!("{name}/{}/{}", maas.mac(0), maas.cidr(0))),
    ];
    let imports =
        imports.map(|(to, id)| format!("import {{\nto = maas_interface_{to}\nid = \"{id}\"\n}}\n"));
    maas.without_writes(|| fork.write("imports.tf", imports.concat()).apply()).assert_ok();
    let ids =
        |workspace: &Workspace| workspace.state().managed().map(|one| one.id()).collect::<Vec<_>>();
    assert_eq!(ids(&fork), ids(&workspace));

    workspace.destroy().assert_ok();
    assert_eq!(items(&maas.api.machine(&host)["interface_set"]).len(), 4);
    assert_eq!(nic(&maas, &host, "eth0")["links"][0]["mode"], "auto");
}

#[test]
fn links_of_devices_and_in_every_mode_come_and_go_one_by_one() {
    let maas = Maas::start();
    let host = new_host(&maas);
    for cidr in [maas.cidr(0), maas.cidr6(0)] {
        maas.api.post("subnets/", &[("cidr", &cidr)]);
    }
    maas.api.post("devices/", &[("hostname", &maas.name("pdu")), ("mac_addresses", &maas.mac(9))]);
    let device = |address: u8| {
        block(
            "link",
            "device",
            &format!(
                r#"device = "${{local.prefix}}-pdu"; network_interface = local.mac[9]
            subnet = local.cidr[0]; mode = "STATIC"; ip_address = cidrhost(local.cidr[0], {address})"#
            ),
        )
    };
    let link = |name, nic: &str, subnet: &str, mode: &str| {
        on_host(
            "link",
            name,
            &format!(
                "network_interface = \"{nic}\"; subnet = local.{subnet}[0]; mode = \"{mode}\""
            ),
        )
    };
    let v4 = link("v4", "eth0", "cidr", "STATIC");
    let first = [
        device(5),
        v4.clone(),
        link("v6", "eth0", "cidr6", "AUTO"),
        link("a", "eth1", "cidr", "DHCP"),
        link("b", "eth2", "cidr", "LINK_UP"),
    ];
    let second =
        [device(6), v4, link("a", "eth1", "cidr", "LINK_UP"), link("b", "eth2", "cidr", "DHCP")];
    let actions =
        [("maas_interface_link.v4", NoOp), ("maas_interface_link.v6", Delete), ("*", Update)];
    Lifecycle::new(&maas).run([
        Step::apply(first.concat(), &[("*", Create)]),
        Step::apply(second.concat(), &actions),
        Step::check(|_| assert_eq!(items(&nic(&maas, &host, "eth0")["links"]).len(), 1)),
    ]);
}

#[test]
fn the_default_gateway_moves_between_links_that_stay() {
    let maas = Maas::start();
    let host = new_host(&maas);
    let subnets = [0, 1].map(|network| {
        maas.api.post(
            "subnets/",
            &[("cidr", &maas.cidr(network)), ("gateway_ip", &maas.ip(network, 1))],
        )
    });
    let workspace = Workspace::new(&maas);
    for gateway in [0, 1] {
        let links = format!(
            r#"count = 2; network_interface = "eth0"; subnet = local.cidr[count.index]; mode = "STATIC"
               default_gateway = count.index == {gateway}"#
        );
        workspace.config(&on_host("link", "a", &links)).apply().assert_ok();
        let chosen = &maas.api.machine(&host)["default_gateways"]["ipv4"];
        assert_eq!(chosen["gateway_ip"], subnets[gateway]["gateway_ip"]);
    }
}
