//! The archives of `make dist`, unpacked and used as a user would, with no CLI configuration.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use maas_harness::{lab, paths};

use crate::programs::{outcome, tool};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Packages the binaries under test in `dist`, and unpacks every archive in `unpacked`.
fn package_and_unpack(dist: &Path, unpacked: &Path) {
    let path = format!("{}:{}", tool("conda/bin").display(), env::var("PATH").unwrap());
    let mut package = Command::new(paths::repository().join("scripts/dist"));
    package.arg(paths::provider().parent().unwrap()).env("DIST_DIR", dist).env("PATH", path);
    for name in outcome(&mut package).unwrap().lines() {
        if name.ends_with("SHA256SUMS") {
            outcome(Command::new("sha256sum").args(["--check", name]).current_dir(dist)).unwrap();
        } else if name.ends_with(".zip") {
            let mut unzip = Command::new(tool("conda/bin/unzip"));
            outcome(unzip.arg("-o").arg(dist.join(name)).current_dir(unpacked)).unwrap();
        }
    }
}

fn git(arguments: &[&str]) -> String {
    outcome(Command::new("git").args(arguments).current_dir(paths::repository())).unwrap()
}

#[test]
fn the_archives_are_whole_and_run_the_lab() {
    let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [dist, unpacked, home] = folders.each_ref().map(|folder| folder.path());
    package_and_unpack(dist, unpacked);

    let tracked = git(&["ls-files", "modules", "examples"]);
    let missing: Vec<_> = tracked.lines().filter(|file| !unpacked.join(file).is_file()).collect();
    assert_eq!(missing, [""; 0], "scripts/dist leaves these out");
    assert!(tracked.contains("modules/lb/update-haproxy.sh"));
    let sandbox = outcome(Command::new(unpacked.join("maas-sandbox")).arg("--version")).unwrap();
    assert!(sandbox.contains(VERSION), "{sandbox}");

    let provider = unpacked.join(format!("terraform-provider-maas_v{VERSION}"));
    outcome(Command::new(provider).arg("install").env("HOME", home)).unwrap();
    // Without it, `init` would look for the provider on the network.
    assert!(fs::read_dir(home.join(".terraform.d/plugins/terraform.local")).is_ok());

    let maas = lab::setup().start_sandbox();
    let workspace = lab::workspace(&maas);
    for arguments in [&["init"][..], &["apply", "-auto-approve"], &["plan", "-detailed-exitcode"]] {
        let mut command = workspace.command(arguments);
        command.env_remove("TF_CLI_CONFIG_FILE").env("HOME", home);
        outcome(command.current_dir(unpacked.join("examples/lab"))).unwrap();
    }
    assert_eq!(maas.api.machine("osd001")["status_name"], "Deployed");
}
