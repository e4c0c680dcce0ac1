//! The plugin process: handshake, socket, TLS, signals and logging.

mod lifetime;
mod logging;
mod socket;
mod tls;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::engine::Engine;
use super::wire::{Controller, GrpcControllerServer, ProviderServer, Service};
use super::{Backend, Registry};
pub use lifetime::cli_is_gone;
pub(crate) use lifetime::has_one_cli;
use socket::Socket;

/// No secret: it only tells a launch by a CLI from one by hand.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PROTOCOL: &str = "6";
/// A plan call holds three copies of the object, and tonic's default is 4 MiB.
const MAX_MESSAGE: usize = 256 << 20;
/// How long cancelled calls get to put things back before the process exits without them.
const CLEAN_UP: Duration = Duration::from_secs(10 * 60);

/// How the process was started.
pub enum Launch {
    /// By a CLI, which reads the handshake and shows its certificate.
    Cli,
    /// By a developer, for CLIs to attach to under this provider address. There is no TLS, so only
    /// the socket's directory keeps other users out.
    Debug { address: &'static str },
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("this is a plugin, which Terraform or OpenTofu starts by itself; see --help")]
    StartedByHand,
    #[error("this CLI does not speak plugin protocol 6; use Terraform or OpenTofu 1.11 or later")]
    OldCli,
    #[error("the CLI gave no client certificate; unset TF_DISABLE_PLUGIN_TLS, or use --debug")]
    NoCertificate,
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    #[error("cannot serve: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot serve: {0}")]
    Transport(#[from] tonic::transport::Error),
}

/// Serves `registry` until the CLI is done or gone.
pub async fn serve<B: Backend>(registry: Registry<B>, launch: Launch) -> Result<(), ServeError> {
    let tls = match launch {
        Launch::Cli => Some(tls::Tls::admitting(&client_certificate()?)?),
        Launch::Debug { .. } => None,
    };
    logging::init(B::LOGGED_CRATES);
    let end = lifetime::end(&launch)?;
    let socket = Socket::bind().await?;
    announce(&launch, &socket, tls.as_ref())?;

    let stop = CancellationToken::new();
    let (engine, calls) = (Arc::new(Engine::new(registry)), TaskTracker::new());
    let provider = ProviderServer::new(Service { engine: engine.clone(), calls: calls.clone() })
        .max_decoding_message_size(MAX_MESSAGE);
    let server = tonic::transport::Server::builder()
        .add_service(provider)
        .add_service(GrpcControllerServer::new(Controller(stop.clone())))
        .serve_with_incoming(socket.connections(tls.map(|tls| tls.acceptor)));
    let outcome = tokio::select! {
        outcome = server => outcome,
        () = stop.cancelled() => Ok(()),
        () = end => Ok(()),
    };

    engine.cancel();
    calls.close();
    if tokio::time::timeout(CLEAN_UP, calls.wait()).await.is_err() {
        tracing::error!("exiting with calls still under way");
    }
    engine.end().await;
    Ok(outcome?)
}

fn client_certificate() -> Result<String, ServeError> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    if variable("TF_PLUGIN_MAGIC_COOKIE") != COOKIE {
        return Err(ServeError::StartedByHand);
    }
    if !variable("PLUGIN_PROTOCOL_VERSIONS").split(',').any(|version| version.trim() == PROTOCOL) {
        return Err(ServeError::OldCli);
    }
    std::env::var("PLUGIN_CLIENT_CERT").map_err(|_| ServeError::NoCertificate)
}

/// The CLI takes the first line of output for the handshake, so nothing may be printed before it.
fn announce(launch: &Launch, socket: &Socket, tls: Option<&tls::Tls>) -> std::io::Result<()> {
    let (network, place) = (Socket::NETWORK, &socket.address);
    let line = match launch {
        Launch::Cli => {
            let certificate = tls.map_or("", |tls| &tls.certificate);
            format!("1|{PROTOCOL}|{network}|{place}|grpc|{certificate}")
        }
        Launch::Debug { address } => {
            let providers = serde_json::json!({ *address: {
                "Protocol": "grpc",
                "ProtocolVersion": 6,
                "Pid": std::process::id(),
                "Test": true,
                "Addr": { "Network": network, "String": place },
            }});
            format!("TF_REATTACH_PROVIDERS='{}'", providers.to_string().replace('\'', "\\u0027"))
        }
    };
    writeln!(std::io::stdout(), "{line}")
}
