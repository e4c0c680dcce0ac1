//! A login on a deployed guest, with a key made for the test.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use maas_harness::Value;

use crate::wait::until;

/// Long enough for a boot under software emulation.
const BOOT_SECONDS: u64 = 900;
/// Each installation has a new host key, so none is checked or kept.
const OPTIONS: [&str; 7] = [
    "BatchMode=yes",
    "ConnectTimeout=10",
    "IdentitiesOnly=yes",
    "LogLevel=ERROR",
    "ServerAliveInterval=15",
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
];

pub struct Ssh {
    key: PathBuf,
    address: String,
}

impl Ssh {
    pub fn new(folder: &Path, address: &str) -> Ssh {
        let key = folder.join("key");
        let mut keygen = Command::new("ssh-keygen");
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "tester", "-f"]).arg(&key);
        assert!(keygen.status().expect("run ssh-keygen").success());
        Ssh { key, address: address.to_owned() }
    }

    pub fn public_key(&self) -> String {
        let key = std::fs::read_to_string(self.key.with_extension("pub"));
        key.expect("read the public key").trim().to_owned()
    }

    /// Waits until cloud-init has finished, and returns the id of this boot.
    #[track_caller]
    pub fn boot_id(&self) -> String {
        let command = "test -e /run/cloud-init/result.json && cat /proc/sys/kernel/random/boot_id";
        until(BOOT_SECONDS, || self.try_run(command))
    }

    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        self.try_run(command).unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    pub fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.run(command)).expect("the command prints JSON")
    }

    fn try_run(&self, command: &str) -> Result<String, String> {
        let mut ssh = Command::new("ssh");
        ssh.args(["-F", "/dev/null", "-l", "tester", "-i"]).arg(&self.key);
        ssh.args(OPTIONS.iter().flat_map(|option| ["-o", option]));
        let output = ssh.args([&self.address, command]).stdin(Stdio::null()).output();
        let output = output.expect("run ssh");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(format!("`{command}` on {}: {}", self.address, text(&output.stderr)))
        }
    }
}
