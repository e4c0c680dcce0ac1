//! The provider binary.

use std::error::Error;
use std::io::{Write, stderr, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use terraform_provider_maas::{self as provider, Launch};

/// An unoptimised build copies each nested future onto the stack, and outgrows the usual 2 MiB.
const STACK_BYTES: usize = 16 << 20;

/// With musl's own allocator, the provider takes twice the CPU time.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A Terraform provider for Canonical MAAS. Terraform and OpenTofu start it by themselves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Run on its own, for a debugger, and print the variable with which a CLI attaches to it
    #[arg(long)]
    debug: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Copy this binary to where Terraform and OpenTofu find it with no CLI configuration
    Install {
        /// A filesystem mirror to use instead of ~/.terraform.d/plugins
        #[arg(long, value_name = "DIR")]
        mirror: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse() {
        Arguments { command: Some(Command::Install { mirror }), .. } => install_to(mirror),
        Arguments { debug: true, .. } => serve(Launch::Debug { address: provider::ADDRESS }),
        Arguments { debug: false, .. } => serve(Launch::Cli),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // Unlike `eprintln!`, this does not panic if the CLI has closed the pipe.
    let _ = writeln!(stderr(), "terraform-provider-maas: {error}");
    ExitCode::FAILURE
}

fn install_to(mirror: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
    let path = provider::install(mirror).map_err(|error| format!("cannot install: {error}"))?;
    Ok(writeln!(
        stdout(),
        "Installed {}\nUse it with source = \"{}\". If a configuration has locked another build of \
         this version, remove that entry from its .terraform.lock.hcl.",
        path.display(),
        provider::ADDRESS,
    )?)
}

fn serve(launch: Launch) -> Result<(), Box<dyn Error>> {
    // The work is waiting for MAAS, so more threads would only cost start-up time and memory.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(provider::serve(provider::registry(), launch));
    runtime.shutdown_background();
    Ok(outcome?)
}
