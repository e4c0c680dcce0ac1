//! `maas_instance`, through a real CLI.

mod changing_site;
mod doomed;
mod erasing;
mod failures;
mod giving_back;
mod group_rights;
mod imports;
mod interruptions;
mod lifecycle;
mod listed;
mod new_server;
mod on_failure;
mod ownership;
mod preparing;
mod renaming;
mod saved_erases;
mod succession;
mod unknown_imports;
mod user_data;
mod waiting;
mod whole_network;

use maas_harness::{Maas, Need, Request, Setup, Value, Workspace, items, json, text};

/// The subnet that the sandbox's machines are on.
const SUBNET: &str = "10.20.0.0/16";

fn seeded(machines: usize) -> Setup {
    Setup::new().needs(Need::Seed).machines(machines)
}

fn sandbox(machines: usize) -> Setup {
    seeded(machines).needs(Need::Sandbox)
}

/// An instance on the test's machine number `index`, with a name, a tag and a static address.
fn dressed(name: &str, index: usize) -> String {
    format!(
        r#"
        resource "maas_instance" "{name}" {{
          hostname    = "{name}"
          tags_to_add = ["held"]
          allocate_params {{ system_id = local.machines[{index}] }}
          network_interfaces {{
            subnet_cidr = "{SUBNET}"
            ip_address  = "10.20.9.{}"
          }}
        }}"#,
        index + 1
    )
}

/// What an instance may change on a machine, and must put back.
fn looks(maas: &Maas, system_id: &str) -> Value {
    let machine = maas.api.machine(system_id);
    let nic = |nic: &Value| {
        let link =
            |it: &Value| format!("{} {} {}", it["mode"], it["subnet"]["id"], it["ip_address"]);
        let mut links: Vec<String> = items(&nic["links"]).iter().map(link).collect();
        // MAAS adds and drops this placeholder by itself.
        links.retain(|link| !link.contains("link_up"));
        links.sort();
        json!([nic["name"], nic["vlan"]["id"], links])
    };
    let nics: Vec<Value> = items(&machine["interface_set"]).iter().map(nic).collect();
    json!([machine["status_name"], machine["fqdn"], machine["tag_names"], nics])
}

fn all_looks(maas: &Maas) -> Vec<Value> {
    maas.machines.iter().map(|id| looks(maas, id)).collect()
}

fn status(maas: &Maas, system_id: &str) -> String {
    text(&maas.api.machine(system_id)["status_name"])
}

fn operate(maas: &Maas, system_id: &str, op: &str) {
    maas.api.post(&format!("machines/{system_id}/?op={op}"), &[]);
}

/// What the sandbox knows of the server itself.
fn host(maas: &Maas, system_id: &str) -> Value {
    maas.sandbox().control("GET", &format!("machines/{system_id}"), Value::Null)
}

fn change_host(maas: &Maas, system_id: &str, change: Value) {
    maas.sandbox().control("POST", &format!("machines/{system_id}"), change);
}

/// Adds arguments to a [`dressed`] instance.
fn with(config: &str, more: &str) -> String {
    config.replace("tags_to_add", &format!("{more}\ntags_to_add"))
}

fn count(requests: &[Request], op: &str) -> usize {
    requests.iter().filter(|request| request.op.as_deref() == Some(op)).count()
}

/// A workspace that keeps its recovery files where [`assert_no_notes`] looks.
fn workspace<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    workspace.provider(r#"recovery_dir = "recovery""#).config(config);
    workspace
}

#[track_caller]
fn assert_no_notes(workspace: &Workspace) {
    let left: Vec<_> = workspace.dir().join("recovery").read_dir().into_iter().flatten().collect();
    assert!(left.is_empty(), "{left:?}");
    assert_eq!(workspace.maas.api.records(), [""; 0]);
}
