//! `make demo-cluster`: applies examples/cluster, and then ends its bootstrap.

use maas_harness::{Maas, Workspace, cluster, items, text};

use crate::output::{check, claim, heading, report};
use crate::table::align;

pub fn demonstrate(maas: &Maas) -> Result<(), String> {
    let workspace = &cluster::workspace(maas);
    heading("1. Apply examples/cluster: seven machines in three zones, and two VMs' addresses");
    report(maas, || workspace.apply())?;
    println!("\n{}\n{}\n{}", machines(maas), names(maas), load_balancer(workspace));
    let bootstrap = maas.api.machine("bootstrap-0");

    heading("2. Set bootstrap_complete");
    maas.sandbox().clear_logs();
    cluster::configure(workspace, true);
    report(maas, || workspace.apply())?;
    println!("\n{}\n{}", machines(maas), load_balancer(workspace));

    heading("3. Plan again");
    let is_settled = report(maas, || workspace.plan())?.changes().is_empty();

    heading("4. Check");
    let (id, state) = (text(&bootstrap["system_id"]), workspace.state());
    let backends = cluster::backends(&text(state.output("haproxy_config")), 6443);
    let is_balanced =
        backends.len() == 3 && !backends.contains(&text(&bootstrap["ip_addresses"][0]));
    check(&[
        claim(
            "The bootstrap machine is Ready again",
            maas.api.machine(&id)["status_name"] == "Ready",
        ),
        claim("No other machine changed status or power", cluster::touched(maas) == [id]),
        claim("The API's backends are the control plane", is_balanced),
        claim("The last plan is empty", is_settled),
        claim("No user data is in the state", !state.raw.contains(cluster::JOIN_TOKEN)),
    ])
}

fn machines(maas: &Maas) -> String {
    let row = |machine: &maas_harness::Value| {
        let addresses: Vec<String> = items(&machine["ip_addresses"]).iter().map(text).collect();
        let [fqdn, status, zone] =
            [&machine["fqdn"], &machine["status_name"], &machine["zone"]["name"]].map(text);
        [fqdn, status, zone, addresses.join(", ")]
    };
    let mut rows: Vec<_> = items(&maas.api.get("machines/")).iter().map(row).collect();
    rows.sort();
    rows.insert(0, ["MACHINE", "STATUS", "ZONE", "ADDRESS"].map(str::to_owned));
    align(&rows)
}

fn names(maas: &Maas) -> String {
    let mut rows = vec![["DNS NAME", "ADDRESS"].map(str::to_owned)];
    rows.extend(cluster::dns(&maas.api).into_iter().map(<[String; 2]>::from));
    align(&rows)
}

fn load_balancer(workspace: &Workspace) -> String {
    let config = text(workspace.state().output("haproxy_config"));
    let row = |port: u16| [port.to_string(), cluster::backends(&config, port).join(", ")];
    let mut rows = vec![["HAPROXY PORT", "BACKENDS"].map(str::to_owned)];
    rows.extend([6443, 22623, 80, 443].map(row));
    align(&rows)
}
