//! A machine's whole network in one resource.

mod addresses;
mod bad_input;
mod imports;
mod instances;
mod leases;
mod lifecycle;
mod matches;
mod mtus;
mod pairs;
mod singles;
mod swaps;

use maas_harness::{Maas, Request, Run, Setup, Value, Workspace, items, json, oracle, text};

const ADDRESS: &str = "maas_machine_network.n";

/// A bond with two VLANs and a bridge, beside the boot NIC as commissioning leaves it.
const PROFILE: &str = r#"
    ethernets = {
      eth0  = { auto = ["10.20.0.0/16"] }
      fast0 = { match = { name = "eth1" } }
      fast1 = { match = { name = "eth2" } }
    }
    bonds = { bond0 = { interfaces = ["fast0", "fast1"], mode = "802.3ad", mtu = 9000 } }
    vlans = {
      "bond0.41" = { link = "bond0", id = 41, addresses = ["198.51.100.10/24", "2001:DB8:41::1:10"], default_gateway = true }
      "bond0.42" = { link = "bond0", id = 42 }
    }
    bridges = { br0 = { interfaces = ["bond0.42"], addresses = ["203.0.113.10"] } }
"#;

/// A sandbox whose first fabric has the VLANs 41, with two subnets, and 42, with one.
fn site(setup: Setup) -> Maas {
    let maas = setup.start_sandbox();
    let vlan = |vid| text(&maas.api.post("fabrics/0/vlans/", &[("vid", vid)])["id"]);
    let (first, second) = (vlan("41"), vlan("42"));
    for (cidr, gateway, vlan) in [
        ("198.51.100.0/24", "198.51.100.1", &first),
        ("2001:db8:41::/64", "2001:db8:41::1", &first),
        ("203.0.113.0/24", "", &second),
    ] {
        maas.api.post("subnets/", &[("cidr", cidr), ("gateway_ip", gateway), ("vlan", vlan)]);
    }
    maas
}

fn one_machine() -> Maas {
    site(Setup::new().machines(1))
}

fn deploy(maas: &Maas, system_id: &str) {
    maas.api.post(&format!("machines/{system_id}/?op=deploy"), &[]);
    maas.api.wait_for_status(system_id, "Deployed");
}

/// The resource for the first machine.
fn network(arguments: &str) -> String {
    format!(
        "resource \"maas_machine_network\" \"n\" {{\nmachine = \"node-0001\"\n{arguments}\n}}\n"
    )
}

fn workspace<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    workspace.provider("edit_deployed_machines = true").config(config);
    workspace
}

/// Applies, and checks that MAAS holds the state and that nothing is left to plan.
#[track_caller]
fn converge(workspace: &Workspace) -> (Run, Vec<Request>) {
    let (run, requests) = workspace.maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    oracle::assert_matches(workspace.maas, &workspace.state());
    workspace.plan().assert_empty();
    (run, requests)
}

/// The interface of the first machine, or null.
fn nic(maas: &Maas, name: &str) -> Value {
    let machine = maas.api.machine("node-0001");
    let found = items(&machine["interface_set"]).iter().find(|one| one["name"] == name);
    found.cloned().unwrap_or_default()
}

fn nic_path(maas: &Maas, name: &str) -> String {
    format!("nodes/{}/interfaces/{}/", maas.machines[0], nic(maas, name)["id"])
}

fn addresses(maas: &Maas, name: &str) -> Vec<String> {
    let nic = nic(maas, name);
    let all = items(&nic["links"]).iter().filter_map(|link| link["ip_address"].as_str());
    all.map(str::to_owned).collect()
}

fn link(maas: &Maas, name: &str, subnet: &str, address: &str) {
    let form = [("mode", "STATIC"), ("subnet", subnet), ("ip_address", address)];
    maas.api.post(&format!("{}?op=link_subnet", nic_path(maas, name)), &form);
}

/// All that a put-back must restore of a machine's interfaces.
fn wiring(maas: &Maas, machine: &str) -> Vec<String> {
    let machine = maas.api.machine(machine);
    let describe = |one: &Value| {
        let links = items(&one["links"]).iter().filter(|link| link["mode"] != "link_up");
        let links = links.map(|it| json!([it["mode"], it["subnet"]["cidr"], it["ip_address"]]));
        let mut links = Vec::from_iter(links.map(|link| link.to_string()));
        links.sort();
        let fields = ["name", "type", "mac_address", "parents", "tags"].map(|field| &one[field]);
        json!([fields, one["vlan"]["id"], one["params"]["mtu"], links]).to_string()
    };
    let mut all = Vec::from_iter(items(&machine["interface_set"]).iter().map(describe));
    all.sort();
    all
}

fn windows(requests: &[Request], system_id: &str) -> usize {
    let opens =
        |it: &&Request| it.op.as_deref() == Some("mark_broken") && it.path.contains(system_id);
    requests.iter().filter(opens).count()
}

/// What the saved plan gives the resource. An unknown value is left out.
fn planned(workspace: &Workspace) -> Value {
    let plan = workspace.show_plan();
    let change = items(&plan["resource_changes"]).iter().find(|it| it["address"] == ADDRESS);
    change.unwrap()["change"]["after"].clone()
}
