//! Accepts connections. It drives hyper itself because `axum::serve` can neither cut a connection
//! in place of a reply, nor close the port for a while, nor speak TLS.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use super::gateway::{self, Cut};
use super::{Backend, front};

const BACKLOG: u32 = 1024;

pub fn tls_acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, Box<dyn Error>> {
    let unreadable = |path: &Path, error| format!("cannot read {}: {error}", path.display());
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|error| unreadable(certificate, error))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, error))?;
    let config = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}

pub struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

/// Holds the port, but refuses connections until it is told to listen.
fn reserve(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

impl Listener {
    pub fn bind(address: SocketAddr, tls: Option<TlsAcceptor>) -> io::Result<Self> {
        let socket = reserve(address)?.listen(BACKLOG)?;
        Ok(Self { address: socket.local_addr()?, socket, tls })
    }

    /// Serves the API, and under `/sandbox` the front's routes and `control`.
    pub async fn serve<B: Backend>(
        mut self,
        backend: Arc<B>,
        control: Router<Arc<B>>,
    ) -> io::Result<()> {
        let mut outage = backend.front().outage.subscribe();
        let control = control.merge(front::routes());
        let control = control.fallback(async || (StatusCode::NOT_FOUND, "No such sandbox route."));
        let app = Router::new().nest("/sandbox", control).fallback(gateway::handle);
        let app = app.with_state(backend);
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.socket.accept() => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(accept(stream, self.tls.clone(), app.clone()))),
                    // An error here, such as running out of file descriptors, is temporary.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
                Some(_) = connections.join_next() => {}
                Ok(()) = outage.changed() => {
                    let duration = *outage.borrow_and_update();
                    drop(self.socket);
                    let reserved = reserve(self.address)?;
                    connections.abort_all();
                    sleep(duration).await;
                    self.socket = reserved.listen(BACKLOG)?;
                }
            }
        }
    }
}

async fn accept(stream: TcpStream, tls: Option<TlsAcceptor>, app: Router) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(tls) => converse(tls.accept(stream).await?, app).await,
        None => converse(stream, app).await,
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, app: Router) -> io::Result<()> {
    let app = TowerToHyperService::new(app);
    let service = service_fn(|request| {
        let answer = app.call(request);
        async {
            let Ok(response) = answer.await;
            let is_cut = response.extensions().get::<Cut>().is_some();
            if is_cut { Err(io::Error::other("cut")) } else { Ok(response) }
        }
    });
    http1::Builder::new()
        .serve_connection(TokioIo::new(stream), service)
        .await
        .map_err(io::Error::other)
}
