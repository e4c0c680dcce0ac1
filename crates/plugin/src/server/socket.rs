//! The local socket, and the connections that get past TLS.

use std::io;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use tokio_rustls::TlsAcceptor;

#[cfg(not(unix))]
use tokio::net::{TcpListener as Listener, TcpStream as Raw};
#[cfg(unix)]
use tokio::net::{UnixListener as Listener, UnixStream as Raw};
use tokio_util::either::Either;

/// Long enough for a CLI on a computer that is short of CPU.
const HANDSHAKE: Duration = Duration::from_secs(60);

pub struct Socket {
    listener: Listener,
    pub address: String,
    /// Removes the socket when the process ends.
    #[cfg(unix)]
    _directory: tempfile::TempDir,
}

impl Socket {
    pub const NETWORK: &str = if cfg!(unix) { "unix" } else { "tcp" };

    #[cfg(unix)]
    pub async fn bind() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let bind_in = |parent: std::path::PathBuf| -> io::Result<Self> {
            let owner_only = std::fs::Permissions::from_mode(0o700);
            let directory = tempfile::Builder::new()
                .prefix("plugin")
                .permissions(owner_only)
                .tempdir_in(parent)?;
            let path = directory.path().join("s");
            let (listener, address) = (Listener::bind(&path)?, path.display().to_string());
            Ok(Self { listener, address, _directory: directory })
        };
        match std::env::var_os("PLUGIN_UNIX_SOCKET_DIR") {
            Some(chosen) => bind_in(chosen.into()),
            // A socket's path must fit in about 100 bytes, which a deep TMPDIR does not leave.
            None => bind_in(std::env::temp_dir()).or_else(|_| bind_in("/tmp".into())),
        }
    }

    #[cfg(not(unix))]
    pub async fn bind() -> io::Result<Self> {
        let listener = Listener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { address: listener.local_addr()?.to_string(), listener })
    }

    /// Handshakes run side by side and only the successes come out, so that a client which is
    /// refused, or stalls, disturbs nothing.
    pub fn connections(
        self,
        tls: Option<TlsAcceptor>,
    ) -> impl Stream<Item = io::Result<Connection>> {
        let accepted = stream::unfold(self, async |socket| {
            let (raw, _) = socket.listener.accept().await.ok()?;
            Some((raw, socket))
        });
        (accepted.map(move |raw| admit(raw, tls.clone()))).buffer_unordered(usize::MAX).filter_map(
            async |admitted| {
                admitted
                    .inspect_err(|error| tracing::warn!(%error, "refused a client"))
                    .ok()
                    .map(Ok)
            },
        )
    }
}

async fn admit(raw: Raw, tls: Option<TlsAcceptor>) -> io::Result<Connection> {
    Ok(Connection(match tls {
        Some(tls) => Either::Left(tokio::time::timeout(HANDSHAKE, tls.accept(raw)).await??),
        None => Either::Right(raw),
    }))
}

/// Exists because tonic wants its own trait on a connection.
pub struct Connection(Either<tokio_rustls::server::TlsStream<Raw>, Raw>);

impl tonic::transport::server::Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

mod forwarding {
    use std::io::Result;
    use std::pin::Pin;
    use std::task::{Context, Poll};

    use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

    impl AsyncRead for super::Connection {
        fn poll_read(
            mut self: Pin<&mut Self>,
            cx: &mut Context,
            buffer: &mut ReadBuf,
        ) -> Poll<Result<()>> {
            Pin::new(&mut self.0).poll_read(cx, buffer)
        }
    }

    impl AsyncWrite for super::Connection {
        fn poll_write(
            mut self: Pin<&mut Self>,
            cx: &mut Context,
            bytes: &[u8],
        ) -> Poll<Result<usize>> {
            Pin::new(&mut self.0).poll_write(cx, bytes)
        }

        fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<()>> {
            Pin::new(&mut self.0).poll_flush(cx)
        }

        fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<()>> {
            Pin::new(&mut self.0).poll_shutdown(cx)
        }
    }
}
