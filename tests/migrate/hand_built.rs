//! An empty state takes over a MAAS that it did not build.

use std::collections::BTreeMap;

use maas_harness::Action::{Create, Import};
use maas_harness::recording::read;
use maas_harness::{Cli, Maas, Need, Setup, State, Workspace, json, lab, oracle, text};

const LISTED: [&str; 16] = [
    "maas_dns_domain",
    "maas_fabric",
    "maas_interface_bond",
    "maas_interface_bridge",
    "maas_interface_link",
    "maas_interface_physical",
    "maas_interface_vlan",
    "maas_iprange",
    "maas_machine",
    "maas_reserved_ip",
    "maas_resource_pool",
    "maas_space",
    "maas_static_route",
    "maas_subnet",
    "maas_vlan",
    "maas_zone",
];

#[test]
fn the_lab_is_taken_over_by_adoption_and_by_a_query() {
    let Some(maas) = lab::setup().start() else { return };
    let built = lab::workspace(&maas);
    built.apply().assert_ok();

    let adopting = built.fork();
    maas.without_writes(|| adopting.apply()).assert_ok().assert_actions(&[("*", Create)]);
    adopting.plan().assert_empty();
    assert_eq!(objects(&adopting.state()), objects(&built.state()));

    if Cli::get().has_query() {
        let imported = objects(&import_all(&maas).state());
        let mut expected = objects(&built.state());
        expected.retain(|it| LISTED.contains(&it.0.as_str()) && !imported.contains(it));
        assert_eq!(expected, [], "the query left these out");
    }
}

/// What the lab lacks: a bridge, an address that MAAS picked, a machine that is only enlisted, a
/// route, a reserved IP, a pool, and text that means something in HCL.
#[test]
fn a_query_covers_what_people_build_by_hand() {
    let Some(maas) = Setup::new().needs(Need::Query).needs(Need::Sandbox).machines(3).start()
    else {
        return;
    };
    let (api, awkward) = (&maas.api, "\"${file(\"x\")}\" %{ if }\n\\n");
    let nics = maas.api.machine("node-0002")["interface_set"].clone();
    let bridge = [("name", "br0"), ("parent", &text(&nics[1]["id"]))];
    api.post(&format!("nodes/{}/interfaces/?op=create_bridge", maas.machines[1]), &bridge);
    api.post("machines/?op=allocate", &[("system_id", &maas.machines[0])]);
    api.post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    api.wait_for_status(&maas.machines[0], "Deployed");
    let enlisted = [("mac_addresses", &*maas.mac(0)), ("architecture", "amd64/generic")];
    let manual = [("power_type", "manual"), ("commission", "false"), ("description", awkward)];
    api.post("machines/", &[&enlisted[..], &manual].concat());

    for cidr in ["198.51.100.0/24", "203.0.113.0/24"] {
        api.post("subnets/", &[("cidr", cidr)]);
    }
    let ends = [("source", "198.51.100.0/24"), ("destination", "203.0.113.0/24")];
    api.post("static-routes/", &[&ends[..], &[("gateway_ip", "198.51.100.1")]].concat());
    let reservation = [("ip", "198.51.100.9"), ("mac_address", &maas.mac(1))];
    let is_reserved = api.send("POST", "reservedips/", &reservation).is_ok();
    api.post("resourcepools/", &[("name", "gpu")]);

    let workspace = import_all(&maas);
    let state = workspace.state();
    let counts = count(state.managed().map(|it| it.type_name.clone()));
    assert_eq!((counts["maas_machine"], counts["maas_interface_bridge"]), (4, 1));
    assert_eq!((counts["maas_static_route"], counts["maas_resource_pool"]), (1, 2));
    assert_eq!(counts["maas_zone"], api.get("zones/").as_array().unwrap().len());
    // MAAS has reserved IPs from 3.6 on. Before that, their list is empty.
    assert_eq!(counts.get("maas_reserved_ip"), is_reserved.then_some(&1));
    assert!(state.managed().any(|it| it["description"] == awkward));

    let filters = [
        ("maas_machine", "zone", json!("zone-b")),
        ("maas_interface_physical", "hostnames", json!(["node-0001", "node-0003"])),
        ("maas_interface_link", "hostnames", json!([])),
    ];
    let block = |(kind, name, value)| {
        format!("list \"{kind}\" \"some\" {{\nprovider = maas\nconfig {{ {name} = {value} }}\n}}\n")
    };
    let run =
        workspace.write("all.tfquery.hcl", filters.map(block).concat()).run(&["query", "-json"]);
    let found = run.assert_ok().events_of("list_resource_found");
    let host = |label: String| label.split('/').next().map(str::to_owned).unwrap_or_default();
    let hosts = count(found.map(|it| host(text(&it["list_resource_found"]["display_name"]))));
    assert_eq!(json!(hosts), json!({"node-0001": 3, "node-0002": 1, "node-0003": 3}));
}

/// Generates the configuration for everything that can be listed, and applies it.
fn import_all(maas: &Maas) -> Workspace<'_> {
    let workspace = Workspace::new(maas);
    let list = |kind| format!("list \"{kind}\" \"all\" {{\nprovider = maas\nlimit = 1000\n}}\n");
    workspace.write("all.tfquery.hcl", LISTED.map(list).concat());
    maas.without_writes(|| {
        let query = || workspace.run(&["query", "-json", "-generate-config-out=main.tf"]);
        if let Some((run, requests)) = maas.try_sandbox().map(|sandbox| sandbox.record(query)) {
            let reads = requests.iter().filter(|it| it.path.starts_with("machines/")).count();
            run.assert_ok().check(reads == 1, format!("the machines were read {reads} times"));
        } else {
            query().assert_ok();
        }
        workspace.apply().assert_ok().assert_actions(&[("*", Import)]);
        workspace.plan().assert_empty();
    });
    oracle::assert_matches(maas, &workspace.state());
    for written in [read(&workspace.dir().join("main.tf")), workspace.state().raw] {
        assert!(!written.contains(lab::BMC_PASSWORD) && !written.contains("power_pass\\\""));
    }
    workspace
}

/// The type and id of each object, in order.
fn objects(state: &State) -> Vec<(String, String)> {
    let mut objects: Vec<_> = state.managed().map(|it| (it.type_name.clone(), it.id())).collect();
    objects.sort();
    objects
}

fn count(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}
