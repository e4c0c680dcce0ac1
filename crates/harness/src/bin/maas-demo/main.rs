//! Applies an example to a sandbox, and shows what MAAS then holds.

mod cluster;
mod lab;
mod output;
mod rack;
mod table;

use std::process::ExitCode;

use maas_harness::{Cli, Maas, Setup};

fn main() -> ExitCode {
    // A demo prints its warnings, and leaves it to the tests to judge them.
    maas_harness::allow_warnings(&[""]);
    match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [] => run(&maas_harness::lab::setup(), lab::demonstrate),
        [name] if name == "cluster" => run(&maas_harness::cluster::setup(), cluster::demonstrate),
        [name] if name == "rack" => run(&maas_harness::rack::setup(), rack::demonstrate),
        _ => {
            eprintln!("usage: maas-demo [cluster|rack]");
            ExitCode::from(2)
        }
    }
}

fn run(setup: &Setup, demonstrate: fn(&Maas) -> Result<(), String>) -> ExitCode {
    let maas = setup.start_simulator();
    println!("{}, and maas-sandbox as MAAS {} at {}", Cli::get().name, maas.version, maas.api.url);
    let outcome = demonstrate(&maas);
    drop(maas);
    println!("\nThe sandbox is stopped, and the working directory removed.");
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    eprintln!("\nThe demo failed: {failure}");
    ExitCode::FAILURE
}
