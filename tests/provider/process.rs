//! The handshake, mutual TLS, signals, logging and the debug flag.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use base64::Engine;
use maas_harness::{Setup, Workspace};
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::sign;

const PROVIDER: &str = env!("CARGO_BIN_EXE_terraform-provider-maas");
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// A process that ends with the test.
struct Started {
    child: Child,
    first_line: String,
}

impl Started {
    fn new(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut first_line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
        Self { child, first_line: first_line.trim().to_owned() }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

fn as_a_cli<'a>(
    command: &'a mut Command,
    cli: &CertifiedKey<KeyPair>,
    sockets: &tempfile::TempDir,
) -> &'a mut Command {
    command
        .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
        .env("PLUGIN_PROTOCOL_VERSIONS", "6,5")
        .env("PLUGIN_CLIENT_CERT", cli.cert.pem())
        .env("PLUGIN_UNIX_SOCKET_DIR", sockets.path())
}

/// Whether the plugin starts HTTP/2 with a client that shows this certificate and signs with this key.
fn is_admitted(handshake: &str, client: Option<(&CertifiedKey<KeyPair>, &KeyPair)>) -> bool {
    let ["1", "6", "unix", socket, "grpc", own] = handshake.split('|').collect::<Vec<_>>()[..]
    else {
        panic!("not a handshake: {handshake}");
    };
    let mut roots = rustls::RootCertStore::empty();
    let own = base64::engine::general_purpose::STANDARD_NO_PAD.decode(own).unwrap();
    roots.add(CertificateDer::from(own)).unwrap();
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(crypto.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots);
    let config = match client {
        None => builder.with_no_client_auth(),
        Some((shown, key)) => {
            let key = PrivatePkcs8KeyDer::from(key.serialize_der());
            let key = crypto.key_provider.load_private_key(key.into()).unwrap();
            let identity = sign::CertifiedKey::new(vec![shown.cert.der().clone()], key);
            builder.with_client_cert_resolver(Arc::new(sign::SingleCertAndKey::from(identity)))
        }
    };
    let session = rustls::ClientConnection::new(config.into(), "localhost".try_into().unwrap());
    let mut stream =
        rustls::StreamOwned::new(session.unwrap(), UnixStream::connect(socket).unwrap());
    let preface = stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    preface.and_then(|()| stream.read_exact(&mut [0; 9])).is_ok()
}

#[test]
fn only_the_launching_cli_gets_in_and_signals_do_not_end_the_plugin() {
    let (cli, other, sockets) = (certificate(), certificate(), tempfile::tempdir().unwrap());
    let plugin = Started::new(as_a_cli(&mut Command::new(PROVIDER), &cli, &sockets));
    let handshake = &plugin.first_line;
    assert!(!is_admitted(handshake, None));
    assert!(!is_admitted(handshake, Some((&other, &other.signing_key))));
    assert!(!is_admitted(handshake, Some((&cli, &other.signing_key))));
    for signal in [rustix::process::Signal::INT, rustix::process::Signal::TERM] {
        rustix::process::kill_process(rustix::process::Pid::from_child(&plugin.child), signal)
            .unwrap();
    }
    assert!(is_admitted(handshake, Some((&cli, &cli.signing_key))));
}

#[test]
fn the_plugin_exits_when_its_parent_is_gone() {
    let sockets = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", "\"$0\" & read -r _", PROVIDER]);
    let mut parent = Started::new(as_a_cli(&mut shell, &certificate(), &sockets));
    let mut output = parent.child.stdout.take().unwrap();
    drop(parent);
    // The pipe ends when the last process that holds it does.
    let (ended, end) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(output.read_to_end(&mut Vec::new()).is_ok()));
    assert_eq!(end.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
    assert_eq!(sockets.path().read_dir().unwrap().count(), 0);
}

#[test]
fn started_by_hand_it_says_what_it_is() {
    let output = Command::new(PROVIDER).env_remove("TF_PLUGIN_MAGIC_COOKIE").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("this is a plugin"));
}

#[test]
fn in_debug_mode_one_process_serves_several_runs() {
    let (maas, sockets) = (Setup::new().start_sandbox(), tempfile::tempdir().unwrap());
    let mut command = Command::new(PROVIDER);
    command.arg("--debug").env("PLUGIN_UNIX_SOCKET_DIR", sockets.path()).env("NO_PROXY", "*");
    let plugin =
        Started::new(command.env("MAAS_API_URL", &maas.api.url).env("MAAS_API_KEY", &maas.api.key));
    let (variable, providers) = plugin.first_line.split_once('=').unwrap();
    let mut workspace = Workspace::new(&maas);
    // A plugin that the CLI started itself would have no key.
    workspace.env(variable, providers.trim_matches('\'')).env("MAAS_API_KEY", "");
    workspace.config("resource \"maas_space\" \"a\" { name = \"a\" }").apply().assert_ok();
    workspace.plan().assert_empty();
}

#[test]
fn tf_log_shows_the_requests() {
    let maas = Setup::new().start_sandbox();
    let mut workspace = Workspace::new(&maas);
    workspace.env("TF_LOG_PROVIDER", "debug");
    let run = workspace.config("resource \"maas_space\" \"a\" { name = \"a\" }").apply();
    let is_ours = |line: &str| {
        line.contains("[DEBUG] provider.terraform-provider-maas") && line.contains("spaces/")
    };
    run.assert_ok().check(run.stderr.lines().any(is_ours), "no request is logged");
}
