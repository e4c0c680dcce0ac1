//! What a list leaves out, and what it costs.

use maas_harness::{Api, json};

use super::*;

fn deploy(api: &Api, system_id: &str) {
    api.post("machines/?op=allocate", &[("system_id", system_id)]);
    api.post(&format!("machines/{system_id}/?op=deploy"), &[]);
    api.wait_for_status(system_id, "Deployed");
}

/// The administrator runs node-0001 and has allocated node-0003. Another user runs node-0002.
fn shared_fleet() -> Option<Maas> {
    let setup = Setup::new().needs(Need::Query).needs(Need::Sandbox).needs(Need::UserKey);
    let maas = setup.machines(4).start()?;
    deploy(&maas.api, &maas.machines[0]);
    deploy(&maas.user(), &maas.machines[1]);
    maas.api.post("machines/?op=allocate", &[("system_id", &maas.machines[2])]);
    Some(maas)
}

#[test]
fn filters_select_and_only_own_deployments_are_instances() {
    let Some(maas) = shared_fleet() else { return };
    let api = &maas.api;
    api.post("resourcepools/", &[("name", "gpu")]);
    api.put(&format!("machines/{}/", maas.machines[3]), &[("pool", "gpu")]);
    let fabric = api.post("fabrics/", &[("name", "edge")]);
    let vlan = text(&fabric["vlans"][0]["id"]);
    api.post("subnets/", &[("cidr", "198.51.100.0/24"), ("vlan", &vlan)]);
    for ip in ["198.51.100.9", "10.20.9.9"] {
        api.post("ipaddresses/?op=reserve", &[("ip", ip)]);
    }
    api.post("domains/", &[("name", "edge.example")]);
    api.post("dnsresources/", &[("fqdn", "vip.edge.example"), ("ip_addresses", "10.20.9.9")]);
    for domain in ["edge.example", "maas"] {
        let record = [("name", "vip"), ("domain", domain), ("rrtype", "TXT"), ("rrdata", "x")];
        api.post("dnsresourcerecords/", &record);
    }
    for (index, name) in ["pdu", "switch"].into_iter().enumerate() {
        api.post("devices/", &[("hostname", name), ("mac_addresses", &maas.mac(index as _))]);
    }
    let owner = format!("owner = {}", api.machine("node-0002")["owner"]);

    let cases = [
        ("instance", "", json!(["node-0001"])),
        ("instance", &owner, json!(null)),
        ("machine", &owner, json!(["node-0002"])),
        ("machine", "status = \"deployed\"", json!(["node-0001", "node-0002"])),
        ("machine", "zone = \"zone-b\"", json!(["node-0002"])),
        ("power", "pool = \"gpu\"", json!(["node-0004"])),
        ("block_device", "hostnames = [\"node-0003\"]", json!(["node-0003/sda", "node-0003/sdb"])),
        ("interface_link", "hostnames = []", json!(null)),
        ("device", "hostnames = [\"pdu\"]", json!(["pdu"])),
        ("vlan", "fabric = \"edge\"", json!(["edge:0"])),
        ("subnet", "fabric = \"edge\"", json!(["198.51.100.0/24"])),
        ("ip_address", "subnet = \"198.51.100.0/24\"", json!(["198.51.100.9"])),
        (
            "dns_record",
            "domain = \"edge.example\"",
            json!(["A:vip.edge.example", "TXT:vip.edge.example"]),
        ),
        ("dns_record", "type = \"TXT\"", json!(["TXT:vip.edge.example", "TXT:vip.maas"])),
    ];
    let block = |name: &str, kind: &str, filter: &str| {
        format!(
            "list \"maas_{kind}\" \"{name}\" {{\nprovider = maas\nconfig {{\n{filter}\n}}\n}}\n"
        )
    };
    let blocks =
        cases.iter().enumerate().map(|(index, it)| block(&format!("c{index}"), it.0, it.1));
    let workspace = Workspace::new(&maas);
    let run =
        workspace.write("all.tfquery.hcl", String::from_iter(blocks)).run(&["query", "-json"]);
    let found = labels(assert_quiet(&run));
    for (index, (kind, filter, expected)) in cases.iter().enumerate() {
        assert_eq!(
            json!(found.get(&format!("maas_{kind}.c{index}"))),
            *expected,
            "{kind} {filter}"
        );
    }

    workspace.write("all.tfquery.hcl", block("typo", "machine", "status = \"Running\""));
    workspace.run(&["query", "-json"]).assert_errors(&[("", "Invalid status")]);
}

#[test]
fn a_key_that_is_not_an_administrators_imports_what_it_may_see() {
    let Some(maas) = shared_fleet() else { return };
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key);
    import_all(&maas, &workspace, &single_types(&maas));
    let state = workspace.state();
    let ids =
        |kind| Vec::from_iter(state.managed().filter(|it| it.type_name == kind).map(|it| it.id()));
    assert_eq!(ids("maas_instance"), [maas.machines[1].as_str()]);
    assert_eq!(ids("maas_power"), [""; 0]);
}

#[test]
fn an_object_that_no_configuration_can_describe_is_left_out_by_name() {
    let Some(maas) = Setup::new().needs(Need::Query).needs(Need::Sandbox).start() else { return };
    for (name, data) in
        [("good", "1 1 ".to_owned() + &"ab".repeat(20)), ("short", "1 1 ab".to_owned())]
    {
        let record = [("name", name), ("domain", "maas"), ("rrtype", "SSHFP"), ("rrdata", &data)];
        maas.api.post("dnsresourcerecords/", &record);
    }
    let workspace = Workspace::new(&maas);
    write_lists(&workspace, &["maas_dns_record"]);
    generate(&workspace).assert_ok().assert_warning("can describe SSHFP:short.maas");
    workspace.plan().assert_ok().assert_actions(&[("maas_dns_record.all_0", Import)]);
}

#[test]
fn a_query_of_a_large_fleet_reads_no_machine_by_itself() {
    let setup = Setup::new().needs(Need::Query).needs(Need::Sandbox);
    let Some(maas) = setup.machines(40).start() else { return };
    deploy(&maas.api, &maas.machines[0]);
    for types in [single_types(&maas), WHOLE.map(str::to_owned).to_vec()] {
        let workspace = Workspace::new(&maas);
        write_lists(&workspace, &types);
        let (run, requests) = maas.sandbox().record(|| generate(&workspace));
        let of_fleet = requests.iter().filter(|it| it.path == "machines/" && it.op.is_none());
        // MAAS gives its settings one by one, however small the fleet.
        let others = requests.iter().filter(|it| it.path != "maas/");
        let is_cheap = of_fleet.count() == 1 && others.count() <= 40;
        assert_quiet(&run).check(is_cheap, format!("it took {requests:#?}"));
    }
}

#[test]
fn a_bmc_address_that_holds_a_password_is_not_generated() {
    let setup = Setup::new().needs(Need::Query).needs(Need::Sandbox);
    let Some(maas) = setup.machines(1).start() else { return };
    let bmc = [
        ("power_type", "virsh"),
        ("power_parameters_power_address", "qemu+ssh://root:made-up@192.0.2.12/system"),
        ("power_parameters_power_id", "vm"),
    ];
    maas.api.put(&format!("machines/{}/", maas.machines[0]), &bmc);
    let workspace = Workspace::new(&maas);
    write_lists(&workspace, &["maas_power"]);
    assert_quiet(&generate(&workspace));
    let power = &resources(&workspace, "main.tf")["maas_power.all_0"];
    assert!(power.contains("virsh") && !power.contains("qemu+ssh"), "{power}");
    workspace.plan().assert_ok().assert_actions(&[("*", Import)]);
}
