//! scripts/find-cli on machines that lack a CLI, with a loopback stand-in for the release server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs, thread};

use maas_harness::paths;
use tempfile::TempDir;

/// Holds LICENSE.txt, and a `terraform` that only prints its version.
const ARCHIVE: &[u8] = include_bytes!("fixtures/release.zip");
const CHECKSUM: &str = "fed2a02cf197d561b461c0683a3f1d3d193073cb569e1b625ec843a0802d39ea";

/// A machine whose PATH has only the basic tools.
struct Machine(TempDir);

impl Machine {
    fn new(extra: &[&str]) -> Machine {
        let machine = Machine(TempDir::new().unwrap());
        fs::create_dir(machine.path("bin")).unwrap();
        let basics = "basename chmod cut dirname env grep gzip head mkdir mktemp mv rm tail tr uname curl wget sha256sum shasum";
        for tool in basics.split(' ').chain(extra.iter().copied()) {
            let mut found = env::split_paths(&env::var_os("PATH").unwrap())
                .map(|folder| folder.join(tool))
                .collect::<Vec<_>>();
            found.retain(|path| path.is_file());
            found.first().inspect(|path| symlink(path, machine.path("bin").join(tool)).unwrap());
        }
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn install(&self, name: &str, banner: &str) {
        fs::write(self.path(name), format!("#!/bin/sh\necho '{banner}'\n")).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn can_download(&self) -> bool {
        ["bin/curl", "bin/wget"].iter().any(|tool| self.path(tool).exists())
    }

    fn find_cli(&self, published_checksum: &'static str) -> Output {
        Command::new(paths::repository().join("scripts/find-cli"))
            .env_clear()
            .env("PATH", self.path("bin"))
            .env("TOOLS_DIR", self.path("tools"))
            .env("TERRAFORM_VERSION", "1.15.5")
            .env("TERRAFORM_RELEASES_URL", serve_release(published_checksum))
            .output()
            .unwrap()
    }

    #[track_caller]
    fn assert_finds(&self, published_checksum: &'static str, name: &str) {
        let output = self.find_cli(published_checksum);
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).trim(),
            self.path(name).to_str().unwrap(),
            "{output:?}"
        );
    }
}

fn serve_release(checksum: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let platforms = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"];
    let sums =
        platforms.map(|platform| format!("{checksum}  terraform_1.15.5_{platform}.zip\n")).concat();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let body = if head[0].contains("/1.15.5/terraform_1.15.5_SHA256SUMS ") {
                sums.as_bytes()
            } else {
                ARCHIVE
            };
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        }
    });
    url
}

#[test]
fn a_cli_on_path_is_used_only_if_it_is_new_enough() {
    let machine = Machine::new(&[]);
    machine.install("bin/terraform", "Terraform v1.9.8");
    machine.install("bin/tofu", "OpenTofu v1.11.0");
    machine.assert_finds(CHECKSUM, "bin/tofu");
    machine.install("bin/terraform", "Terraform v1.20.1");
    machine.assert_finds(CHECKSUM, "bin/terraform");
}

#[test]
fn the_release_is_installed_once_and_only_with_its_published_checksum() {
    for extra in [&["unzip"][..], &[]] {
        let machine = Machine::new(extra);
        let refusal = machine.find_cli("0123");
        let reason =
            if machine.can_download() { "published checksum" } else { "needs curl or wget" };
        assert!(
            !refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains(reason),
            "{refusal:?}"
        );
        assert_eq!(fs::read_dir(machine.path("tools/terraform/bin")).unwrap().count(), 0);

        if machine.can_download() {
            machine.assert_finds(CHECKSUM, "tools/terraform/bin/terraform");
            // A second download would fail.
            machine.assert_finds("0123", "tools/terraform/bin/terraform");
        }
    }
}
