//! `make demo`: applies examples/lab to a sandbox, and shows what MAAS then holds.
//! With the argument `cluster`, it does so for examples/cluster.

mod cluster;
mod table;

use std::process::ExitCode;
use std::time::Instant;

use maas_harness::{Cli, Maas, Run, Workspace, items, lab, text};

const NEW_MTU: u32 = 8000;

fn main() -> ExitCode {
    let is_cluster = std::env::args().nth(1).is_some_and(|name| name == "cluster");
    let setup = if is_cluster { maas_harness::cluster::setup() } else { lab::setup() };
    let maas = setup.start_sandbox();
    println!("{}, and maas-sandbox as MAAS {} at {}", Cli::get().name, maas.version, maas.api.url);
    let outcome = if is_cluster {
        cluster::demonstrate(&maas, &maas_harness::cluster::workspace(&maas))
    } else {
        demonstrate(&maas, &lab::workspace(&maas))
    };
    drop(maas);
    println!("\nThe sandbox is stopped, and the working directory removed.");
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("\nThe demo failed: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn demonstrate(maas: &Maas, workspace: &Workspace) -> Result<(), String> {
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
    let mut promise = |claim, holds: bool| {
        promises.push(lab::Promise {
            claim,
            breaches: if holds { vec![] } else { vec!["see above".to_owned()] },
        });
    };
    promise(
        "MAAS holds the new MTU",
        !mtus.is_empty() && mtus.iter().all(|(_, mtu)| *mtu == NEW_MTU.to_string()),
    );
    let warned = first
        .warnings()
        .iter()
        .any(|warning| warning.address.contains("mon001") && warning.says("manual"));
    promise(
        "The host whose BMC is dead got a warning and manual power",
        warned && maas.api.machine("mon001")["power_type"] == "manual",
    );
    for lab::Promise { claim, breaches } in &promises {
        println!("  {:6} {claim}", if breaches.is_empty() { "ok" } else { "FAILED" });
        breaches.iter().for_each(|breach| println!("         {breach}"));
    }
    if promises.iter().all(|promise| promise.breaches.is_empty()) {
        Ok(())
    } else {
        Err("a check failed".to_owned())
    }
}

fn heading(title: &str) {
    println!("\n== {title}\n");
}

/// Runs the CLI, and prints its warnings, its summary and what it asked of MAAS.
fn report(maas: &Maas, run: impl FnOnce() -> Run) -> Result<Run, String> {
    let started = Instant::now();
    let (run, requests) = maas.sandbox().record(run);
    if !run.succeeded() {
        return Err(run.to_string());
    }
    for warning in run.distinct_warnings() {
        println!("  Warning: {}\n{}\n", warning.summary, wrap(&warning.detail));
    }
    let summary = run.events_of("change_summary").last().map(|event| text(&event["@message"]));
    println!("  {}", summary.unwrap_or_default());
    let writes = requests.iter().filter(|request| request.is_write()).count();
    println!(
        "  {} requests to MAAS, {writes} of them writes, in {:.1} s.",
        requests.len(),
        started.elapsed().as_secs_f32()
    );
    Ok(run)
}

fn wrap(paragraph: &str) -> String {
    let mut lines = vec!["   ".to_owned()];
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 100 => *line += &format!(" {word}"),
            _ => lines.push(format!("    {word}")),
        }
    }
    lines.join("\n")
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
