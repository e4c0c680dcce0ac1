//! The provider binary.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use terraform_provider_maas::plugin::{self, Launch, ServeError};
use terraform_provider_maas::provider;

/// A Terraform provider for Canonical MAAS. Terraform and OpenTofu start it by themselves.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Run on its own, for a debugger, and print the variable with which a CLI attaches to it
    #[arg(long)]
    debug: bool,
}

fn main() -> ExitCode {
    let launch = match Arguments::parse() {
        Arguments { debug: true } => Launch::Debug { address: provider::ADDRESS },
        Arguments { debug: false } => Launch::Cli,
    };
    let Err(error) = run(launch) else { return ExitCode::SUCCESS };
    // Unlike `eprintln!`, this does not panic if the CLI has closed the pipe.
    let _ = writeln!(std::io::stderr(), "terraform-provider-maas: {error}");
    ExitCode::FAILURE
}

fn run(launch: Launch) -> Result<(), ServeError> {
    // The work is waiting for MAAS, so more threads would only cost start-up time and memory.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(plugin::serve(provider::registry(), launch));
    runtime.shutdown_background();
    outcome
}
