//! What people have asked of other MAAS tools.

use maas_harness::{Action::*, Lifecycle, Step};

use crate::*;

#[test]
fn a_subnet_is_scanned_and_its_ranges_have_ids() {
    let maas = seeded(0);
    let subnet = |is_scanned: bool, end: u8| {
        let range = |kind: &str, from: u8, to: u8| {
            format!(
                "ip_ranges {{;type = '{kind}'; start_ip = '192.0.2.{from}'; end_ip = '192.0.2.{to}';}}"
            )
        };
        let ranges = [range("reserved", 10, 20), range("dynamic", 200, end)].join(";");
        block(
            "subnet",
            "s",
            &format!("cidr = '192.0.2.0/24'; active_discovery = {is_scanned}; {ranges}"),
        )
    };
    Lifecycle::new(&maas).run([
        Step::apply(subnet(true, 250), &[("*", Create)]),
        Step::apply(subnet(false, 240), &[("*", Update)]),
    ]);
}

#[test]
fn forwarders_are_added_in_place_and_removed_with_their_domain() {
    for version in ["3.7", "3.4"] {
        let maas = Setup::new().version(version).start_sandbox();
        let workspace = Workspace::new(&maas);
        for (servers, action, sends) in [
            ("'192.0.2.53'", Create, 1),
            ("'192.0.2.53:53', '[2001:db8::53]:5353'", Update, 1),
            ("", Replace, 0),
        ] {
            let arguments = format!("name = 'corp.example'; forward_dns_servers = [{servers}]");
            workspace.config(&block("dns_domain", "d", &arguments));
            let (run, requests) = maas.sandbox().record(|| apply_quietly(&workspace));
            run.assert_actions(&[("*", action)]);
            let sent =
                requests.iter().filter(|it| it.fields.iter().any(|f| f == "forward_dns_servers"));
            assert_eq!(sent.count(), sends);
        }
    }
}

#[test]
fn a_devices_nic_is_changed_imported_and_put_back() {
    let maas = seeded(1);
    let address = "52:54:00:77:00:01";
    let id = text(
        &maas.api.post("devices/", &[("hostname", "pdu"), ("mac_addresses", address)])["system_id"],
    );
    let held = || {
        let nic = &maas.api.get(&format!("devices/{id}/"))["interface_set"][0];
        json!([nic["name"], nic["tags"]])
    };
    let nic = |name: &str| {
        let arguments =
            format!("device = 'pdu'; mac_address = '{address}'; name = '{name}'; tags = ['a']");
        block("interface_physical", "n", &arguments)
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&nic("mgmt0")).apply().assert_ok().assert_warning("takes over");
    workspace.config(&nic("mgmt1"));
    apply_quietly(&workspace).assert_actions(&[("*", Update)]);
    assert_eq!(held(), json!(["mgmt1", ["a"]]));
    maas_harness::oracle::assert_matches(&maas, &workspace.state());

    let fork = workspace.fork();
    fork.run(&["import", "maas_interface_physical.n", "pdu/mgmt1"]).assert_ok();
    fork.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(held(), json!(["eth0", []]));
}

#[test]
fn a_default_name_is_too_long_for_a_vlan_that_the_apply_creates() {
    for version in ["3.7", "3.4"] {
        let maas = Setup::new().version(version).machines(1).start_sandbox();
        let path = format!(
            "nodes/{}/interfaces/{}/",
            maas.machines[0],
            interface(&maas, HOST, "eth1")["id"]
        );
        maas.api.put(&path, &[("name", "enp175s0f1np1")]);
        let config = block("vlan", "v", "fabric = 0; vid = 310")
            + &on_host("interface_vlan", "i", "parent = 'enp175s0f1np1'; vlan = maas_vlan.v.id");
        Workspace::new(&maas).config(&config).apply().assert_errors(&[("", "Linux takes 15")]);
        assert_eq!(items(&maas.api.machine(HOST)["interface_set"]).len(), 3);
    }
}
