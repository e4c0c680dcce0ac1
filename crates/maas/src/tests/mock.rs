//! A scripted HTTP server, which can also misbehave in ways that no HTTP library allows.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::{Client, Config, MachineWriter, SystemId};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio_rustls::TlsAcceptor;

pub const KEY: &str = "canaryconsumer:canarytoken:canarysecret";

/// A request as the server saw it.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// Such as `GET fabrics/?op=x`, without the API prefix.
    pub line: String,
    pub authorization: String,
    pub form: Vec<(String, String)>,
}

impl Seen {
    pub fn is_write(&self) -> bool {
        !self.line.starts_with("GET")
    }

    /// The form, decoded, as `a=1&b=2`.
    pub fn fields(&self) -> String {
        self.form.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("&")
    }
}

#[derive(Clone)]
pub struct Reply {
    bytes: Vec<u8>,
    gate: Option<Arc<Semaphore>>,
}

impl Reply {
    /// These bytes, and then the connection is closed.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), gate: None }
    }

    pub fn cut() -> Self {
        Self::raw("")
    }

    /// Each header ends in CRLF.
    pub fn with_headers(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Self {
        let length = body.as_ref().len();
        let head = format!(
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        Self::raw([head.as_bytes(), body.as_ref()].concat())
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::with_headers(status, "", body)
    }

    pub fn json(body: Value) -> Self {
        Self::text(200, &body.to_string())
    }

    pub fn machine(status: i64) -> Self {
        let changes = json!({"system_id": "abc123", "hostname": "one", "status": status});
        Self::json(super::recordings::whole("machines", changes))
    }

    /// Waits for a permit of `gate` before it is sent.
    pub fn behind(self, gate: &Arc<Semaphore>) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Every way in which a reply can leave open whether the request was applied.
    pub fn unclear() -> Vec<Self> {
        vec![
            Self::cut(),
            Self::text(502, "<html>Bad Gateway</html>"),
            Self::text(503, "Service unavailable"),
            Self::text(504, "<html>Gateway Time-out</html>"),
            Self::text(200, "<html>Log in</html>"),
            Self::text(200, r#"{"id": 1, "na"#),
            Self::raw("HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{\"id\": 1}"),
        ]
    }
}

type Script = Arc<Mutex<dyn FnMut(&Seen) -> Reply + Send>>;

pub struct Mock {
    pub url: String,
    log: watch::Receiver<Vec<Seen>>,
}

impl Mock {
    pub async fn start(script: impl FnMut(&Seen) -> Reply + Send + 'static) -> Self {
        Self::serve(None, Arc::new(Mutex::new(script))).await
    }

    /// Gives these replies in turn, and then the last one for ever.
    pub async fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies: Vec<_> = replies.into_iter().collect();
        Self::start(move |_| if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() })
            .await
    }

    pub async fn https(tls: TlsAcceptor, reply: Reply) -> Self {
        Self::serve(Some(tls), Arc::new(Mutex::new(move |_: &Seen| reply.clone()))).await
    }

    async fn serve(tls: Option<TlsAcceptor>, script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}/MAAS", listener.local_addr().unwrap());
        let (record, log) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (tls, script, record) = (tls.clone(), script.clone(), record.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => answer(tls.accept(stream).await?, script, record).await,
                        None => answer(stream, script, record).await,
                    }
                });
            }
        });
        Self { url, log }
    }

    pub fn config(&self) -> Config {
        Config { settle_time: Duration::from_millis(200), ..Config::new(&self.url, KEY) }
    }

    pub fn client(&self) -> Client {
        client(self.config())
    }

    pub fn writer(&self) -> MachineWriter {
        let (client, key) = Client::new(self.config()).unwrap();
        client.machine_writer(&key, &abc123())
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.log.borrow().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }

    pub fn writes(&self) -> Vec<Seen> {
        self.seen().into_iter().filter(Seen::is_write).collect()
    }

    pub async fn until_seen(&self, count: usize) {
        self.log.clone().wait_for(|log| log.len() >= count).await.unwrap();
    }
}

pub fn client(config: Config) -> Client {
    Client::new(config).unwrap().0
}

pub fn closed_gate() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(0))
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    script: Script,
    record: watch::Sender<Vec<Seen>>,
) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    if !stream.fill_buf().await?.first().is_some_and(u8::is_ascii_uppercase) {
        return stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await;
    }
    let (mut seen, mut length) = (Seen::default(), 0);
    loop {
        let mut line = String::new();
        stream.read_line(&mut line).await?;
        match line.trim_end().split_once(' ') {
            None => break,
            Some(("content-length:", value)) => length = value.parse().unwrap(),
            Some(("authorization:", value)) => seen.authorization = value.into(),
            Some(_) if seen.line.is_empty() => {
                seen.line = line.replace("/MAAS/api/2.0/", "").replace(" HTTP/1.1\r\n", "");
            }
            Some(_) => {}
        }
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await?;
    seen.form = url::form_urlencoded::parse(&body).into_owned().collect();
    let reply = script.lock().unwrap()(&seen);
    record.send_modify(|log| log.push(seen));
    if let Some(gate) = reply.gate {
        gate.acquire().await.unwrap().forget();
    }
    stream.write_all(&reply.bytes).await?;
    stream.shutdown().await
}

/// The machine that [`Mock::writer`] writes to.
pub fn abc123() -> SystemId {
    SystemId::new("abc123")
}

pub fn key() -> crate::WriteKey {
    Client::new(Config::new("http://127.0.0.1", "a:b:c")).unwrap().1
}
