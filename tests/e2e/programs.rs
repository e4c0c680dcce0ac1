//! The programs that `make e2e` installs, and servers that end with their test.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use maas_harness::{Workspace, json, paths};

pub fn tool(path: &str) -> PathBuf {
    let path = paths::repository().join(".tools/e2e").join(path);
    assert!(path.exists(), "{} is missing: run `make e2e`", path.display());
    path
}

/// A command that finds the unpacked Debian packages' libraries.
pub fn debian(program: impl AsRef<Path>) -> Command {
    let libraries = tool(&format!("debian/usr/lib/{}-linux-gnu", env::consts::ARCH));
    let mut command = Command::new(program.as_ref());
    command.env("LD_LIBRARY_PATH", libraries);
    command.env("PYTHONPATH", tool("debian/usr/lib/python3/dist-packages"));
    command
}

/// `Server` clears the environment, so `env` gives the program its libraries.
pub fn server(program: &str) -> Command {
    let (program, mut command) = (debian(tool(program)), Command::new("/usr/bin/env"));
    for (name, value) in program.get_envs() {
        command.arg(format!("{}={}", name.to_string_lossy(), value.unwrap().to_string_lossy()));
    }
    command.arg(program.get_program());
    command
}

/// What it printed, or if it failed, an error with that.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let Output { status, stdout, stderr } = command.output().expect("start a program");
    let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    if status.success() { Ok(printed) } else { Err(printed) }
}

/// Asks `cloud-init schema`, which only reads the file.
pub fn check_user_data(user_data: &str) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, user_data).unwrap();
    let mut command = debian(tool("debian/usr/bin/cloud-init"));
    outcome(command.args(["schema", "--config-file"]).arg(file.path()))
}

/// Makes the workspace take each provider from the folder that holds its binary.
pub fn use_providers(workspace: &Workspace, providers: &[(&str, PathBuf)]) {
    let line = |(source, folder): &(&str, PathBuf)| format!("{source:?} = {}\n", json!(folder));
    let lines: String = providers.iter().map(line).collect();
    workspace.installation(&format!("dev_overrides {{\n{lines}}}"));
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A server on loopback, which is killed when this is dropped.
pub struct Server {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Server {
    pub fn start(command: &mut Command) -> Server {
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = File::options().append(true).open(&log).unwrap();
        command.env_clear().stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output);
        Server { child: command.spawn().expect("start a server"), log }
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(180);
        while !is_ready() {
            if self.child.try_wait().unwrap().is_some() || Instant::now() > deadline {
                panic!("the server did not come up:\n{}", fs::read_to_string(&self.log).unwrap());
            }
            thread::sleep(Duration::from_millis(200));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
