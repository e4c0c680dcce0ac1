//! Tries to make the provider harm a machine, lose an object or give a secret away.

mod access;
mod aliases;
mod destroys;
mod kept;
mod kills;
mod latecomers;
mod limits;
mod picture;
mod secrets;
mod sequences;
mod sweep;
mod text;
mod two_runs;
mod unreadable;

use std::path::PathBuf;

use maas_harness::{Maas, Running, Workspace};

const VERSIONS: [&str; 2] = ["3.7", "3.4"];
const MAY_EDIT: &str = "edit_deployed_machines = true";

/// Has MAAS deploy a machine, which is then on, with a BMC, an OS and an AUTO address.
fn deploy(maas: &Maas, system_id: &str) {
    maas.api.put(&format!("machines/{system_id}/"), &[("power_parameters_power_pass", "first")]);
    maas.api.post(&format!("machines/{system_id}/?op=deploy"), &[]);
    maas.api.wait_for_status(system_id, "Deployed");
}

fn wait_until_two_are_held(maas: &Maas, runs: &mut [Running]) {
    while maas.sandbox().wait_until_held().len() < 2 && !runs.iter_mut().any(Running::has_ended) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// The files in the default `recovery_dir`.
fn recovery_files(workspace: &Workspace) -> Vec<PathBuf> {
    let places = [".local/state", "Library/Application Support"];
    let dirs = places.map(|place| workspace.home().join(place).join("terraform-provider-maas"));
    dirs.iter().flat_map(std::fs::read_dir).flatten().map(|entry| entry.unwrap().path()).collect()
}
