//! `maas-sandbox`: serves the simulator.

use std::error::Error;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum, value_parser};
use maas_sandbox::api::Keys;
use maas_sandbox::model::{Model, ModelChoices, Version};
use maas_sandbox::rules::node::models;
use maas_sandbox::rules::seed::{MAX_MACHINES, Seed};
use maas_sandbox::server::{self, Hardware, Latency, Listener, Sandbox, Settings};
use serde_json::json;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Serve the API. The first line of output is JSON with its URL and two API keys
    Serve(Serve),
}

#[derive(Args)]
struct Serve {
    /// Address and port to listen on; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The MAAS release to behave like
    #[arg(long, value_enum, default_value = "3.7")]
    maas_version: Version,
    /// Number of Ready machines to start with
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u32).range(..=MAX_MACHINES))]
    machines: u32,
    /// Start as a new installation does: without images, so that nothing can be deployed yet
    #[arg(long, conflicts_with = "machines")]
    empty: bool,
    /// Start with an uploaded image of Windows, win2019, so that MAAS takes a license key for it
    #[arg(long)]
    windows: bool,
    /// VIDs that both racks have an interface on, so that they can serve DHCP there
    #[arg(long, value_delimiter = ',', value_parser = value_parser!(u16).range(..=4094))]
    rack_vids: Vec<u16>,
    /// The server model that commissioning finds: default, storage, compute or legacy. HOST is a MAC
    /// address, a hostname, or the start of one and *. May be repeated
    #[arg(long, value_name = "[HOST=]MODEL", value_parser = model_choice)]
    model: Vec<(Option<String>, Model)>,
    /// Who finishes what a host has begun
    #[arg(long, value_enum, default_value = "auto")]
    hardware: Hardware,
    /// How long auto hardware takes, in milliseconds
    #[arg(long, default_value_t = 300)]
    hardware_millis: u32,
    /// How long requests take
    #[arg(long, value_enum, default_value = "none")]
    latency: Latency,
    /// With one seed, the same requests give the same system ids, tokens and made-up hostnames in every run
    #[arg(long)]
    seed: Option<u64>,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of that certificate
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Exit when standard input closes, so as not to outlive the parent process
    #[arg(long)]
    exit_with_stdin: bool,
}

fn model_choice(text: &str) -> Result<(Option<String>, Model), String> {
    let (host, model) =
        text.split_once('=').map_or((None, text), |(host, model)| (Some(host), model));
    Ok((host.map(models::host_key).transpose()?, Model::from_str(model, false)?))
}

// Two threads, so that connections are still accepted while one renders a large fleet.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let Command::Serve(options) = Command::parse();
    match serve(options).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("maas-sandbox: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn serve(options: Serve) -> Result<(), Box<dyn Error>> {
    let Serve { listen, machines, rack_vids, hardware, hardware_millis, latency, .. } = options;
    let tls = options.tls_cert.zip(options.tls_key);
    let tls = tls.map(|(certificate, key)| server::tls_acceptor(&certificate, &key)).transpose()?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    let listener = Listener::bind(listen, tls)
        .map_err(|error| format!("cannot listen on {listen}: {error}"))?;
    if !listen.ip().is_loopback() {
        eprintln!(
            "maas-sandbox: warning: anyone who can reach {listen} can control this sandbox without a key"
        );
    }
    if options.exit_with_stdin {
        server::exit_with_stdin();
    }

    let keys = Keys::generate();
    let greeting = json!({
        "url": format!("{scheme}://{}/MAAS", listener.address),
        "admin_key": keys.admin.to_string(),
        "user_key": keys.user.to_string(),
    });
    let mut models = ModelChoices::default();
    for (host, model) in options.model {
        match host {
            Some(host) => _ = models.hosts.insert(host, model),
            None => models.default = model,
        }
    }
    let seed = Seed {
        version: options.maas_version,
        is_empty: options.empty,
        has_windows: options.windows,
        machines,
        rack_vids,
        models,
        random: options.seed.unwrap_or_else(|| fastrand::u64(..)),
        is_repeatable: options.seed.is_some(),
    };
    let sandbox = Sandbox::new(seed, keys, Settings { hardware, hardware_millis, latency });
    writeln!(io::stdout(), "{greeting}")?;
    Ok(listener.serve(sandbox, server::control_routes()).await?)
}
