//! Repairs to a running fleet, each in one apply: new VIDs, NICs and motherboards.

mod identities;
mod mistakes;
mod modules;
mod motherboards;
mod never_applies;
mod nics;
mod reports;
mod vlans;

use maas_harness::{Maas, Setup, Value, Workspace, items, json, text};

const HOST: &str = "node-0001";

/// `;` separates arguments, and `'` stands for `"`.
fn block(kind: &str, name: &str, arguments: &str) -> String {
    let arguments = arguments.replace(';', "\n").replace('\'', "\"");
    format!("resource \"maas_{kind}\" \"{name}\" {{\n{arguments}\n}}\n")
}

fn on_host(kind: &str, name: &str, arguments: &str) -> String {
    block(kind, name, &format!("machine = '{HOST}'; {arguments}"))
}

fn seeded(machines: usize) -> Maas {
    Setup::new().machines(machines).start_sandbox()
}

#[track_caller]
fn applied<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    workspace.provider("edit_deployed_machines = true").config(config).apply().assert_ok();
    workspace
}

/// Deploys the machine without Terraform, and clears the logs.
fn deploy(maas: &Maas, hostname: &str) {
    let id = text(&maas.api.machine(hostname)["system_id"]);
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(&id, "Deployed");
    maas.sandbox().clear_logs();
}

fn interface(maas: &Maas, hostname: &str, name: &str) -> Value {
    let machine = maas.api.machine(hostname);
    let found = items(&machine["interface_set"]).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("{hostname} has no {name}")).clone()
}

fn mac(maas: &Maas, hostname: &str, name: &str) -> String {
    text(&interface(maas, hostname, name)["mac_address"])
}

/// All that a repair must keep. The ids show that nothing was removed and made again.
fn wiring(maas: &Maas, hostname: &str) -> Value {
    let machine = maas.api.machine(hostname);
    let one = |it: &Value| {
        let links = items(&it["links"]).iter().map(|link| json!([link["id"], link["ip_address"]]));
        json!([it["id"], it["name"], it["parents"], it["vlan"]["id"], Vec::from_iter(links)])
    };
    let all = Vec::from_iter(items(&machine["interface_set"]).iter().map(one));
    json!([machine["system_id"], machine["status_name"], machine["boot_interface"]["id"], all])
}

/// No host was switched, and no edit window opened, since the logs were cleared.
#[track_caller]
fn assert_undisturbed(maas: &Maas) {
    let (power, statuses) = (maas.sandbox().power_log(), maas.sandbox().status_log());
    assert!(power.is_empty() && statuses.is_empty(), "{power:?} {statuses:?}");
}

/// Applies with no warning, and leaves an empty plan.
#[track_caller]
fn apply_quietly(workspace: &Workspace) -> maas_harness::Run {
    let run = workspace.apply();
    run.assert_ok().check(run.warnings().is_empty(), "the apply should be quiet");
    workspace.plan().assert_empty();
    run
}
