//! `make demo`: applies examples/lab, and then changes a bond on its running hosts.

use maas_harness::{Maas, items, lab, text};

use crate::output::{check, claim, heading, report};
use crate::table;

const NEW_MTU: u32 = 8000;

pub fn demonstrate(maas: &Maas) -> Result<(), String> {
    let workspace = &lab::workspace(maas);
    heading("1. Apply examples/lab: a site's networks, and eight hosts that are already running");
    let first = report(maas, || workspace.apply())?;
    print!("\n{}\n{}", table::networks(&maas.api), table::hosts(&maas.api));

    heading("2. Plan again");
    if !report(maas, || workspace.plan())?.changes().is_empty() {
        return Err("the second plan is not empty".to_owned());
    }

    heading(&format!("3. Change bond0's MTU from 9000 to {NEW_MTU} on the running hosts"));
    workspace.write("lab.yaml", lab::with_bond_mtu(NEW_MTU));
    report(maas, || workspace.apply())?;
    let mtus = bond_mtus(maas);
    for (host, mtu) in &mtus {
        println!("  {host} bond0: MTU {mtu}");
    }

    heading("4. Check");
    let mut promises = lab::promises(workspace);
    let has_mtu = !mtus.is_empty() && mtus.iter().all(|(_, mtu)| *mtu == NEW_MTU.to_string());
    let is_warned =
        first.warnings().iter().any(|it| it.address.contains("mon001") && it.says("manual"));
    let is_manual = maas.api.machine("mon001")["power_type"] == "manual";
    promises.extend([
        claim("MAAS holds the new MTU", has_mtu),
        claim("The host whose BMC is dead got a warning and manual power", is_warned && is_manual),
    ]);
    check(&promises)
}

fn bond_mtus(maas: &Maas) -> Vec<(String, String)> {
    let machines = maas.api.get("machines/");
    let mut mtus = Vec::new();
    for machine in items(&machines) {
        let bonds =
            items(&machine["interface_set"]).iter().filter(|interface| interface["type"] == "bond");
        mtus.extend(bonds.map(|bond| (text(&machine["hostname"]), text(&bond["params"]["mtu"]))));
    }
    mtus.sort();
    mtus
}
