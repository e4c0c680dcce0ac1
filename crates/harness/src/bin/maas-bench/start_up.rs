//! The time from starting the provider to its handshake, which includes making its TLS key.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use maas_harness::paths;

const RUNS: usize = 31;
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// The provider only compares a client's certificate with these bytes, and no client comes.
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

pub fn median() -> Duration {
    let mut times: Vec<Duration> = (0..RUNS).map(|_| once()).collect();
    times.sort();
    times[RUNS / 2]
}

fn once() -> Duration {
    let sockets = tempfile::tempdir().expect("create a directory");
    let mut command = Command::new(paths::provider());
    command.env_clear().env("TMPDIR", sockets.path()).stdout(Stdio::piped()).envs([
        ("TF_PLUGIN_MAGIC_COOKIE", COOKIE),
        ("PLUGIN_PROTOCOL_VERSIONS", "6"),
        ("PLUGIN_CLIENT_CERT", CERTIFICATE),
    ]);
    let (began, mut line) = (Instant::now(), String::new());
    let mut child = command.spawn().expect("start the provider");
    let stdout = child.stdout.as_mut().expect("stdout is piped");
    BufReader::new(stdout).read_line(&mut line).expect("read from the provider");
    let time = began.elapsed();
    child.kill().and_then(|()| child.wait()).expect("end the provider");
    assert!(line.starts_with("1|6|"), "no handshake: {line:?}");
    time
}
