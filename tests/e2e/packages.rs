//! Runs `scripts/dist` on the binaries under test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use maas_harness::paths;

use crate::programs::{outcome, tool};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const ADDRESS: &str = "terraform.local/maas/maas";
/// Their binaries are stand-ins, which are hashed and never run.
pub const OTHER_PLATFORMS: [&str; 2] = ["darwin_arm64", "windows_amd64"];

/// The release with the usual address. Compressing it is slow, so the tests share it.
pub static DIST: LazyLock<PathBuf> = LazyLock::new(|| {
    let dist = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist");
    package(&dist, "").unwrap();
    dist
});

pub fn script(name: &str) -> Command {
    let mut command = Command::new(paths::repository().join("scripts").join(name));
    command.env("PATH", format!("{}:{}", tool("conda/bin").display(), env::var("PATH").unwrap()));
    command
}

pub fn package(dist: &Path, address: &str) -> Result<String, String> {
    let stand_ins = tempfile::tempdir().unwrap();
    for name in ["terraform-provider-maas", "maas-sandbox"] {
        for file in [name.to_owned(), format!("{name}.exe")] {
            fs::write(stand_ins.path().join(&file), &file).unwrap();
        }
    }
    let mut command = script("dist");
    command.args(OTHER_PLATFORMS.map(|it| format!("{it}={}", stand_ins.path().display())));
    command.arg(paths::provider().parent().unwrap());
    outcome(command.env("DIST_DIR", dist).env("MAAS_PROVIDER_ADDRESS", address))
}

pub fn unzip(archive: &Path, folder: &Path) {
    let mut unzip = Command::new(tool("conda/bin/unzip"));
    outcome(unzip.arg("-o").arg(archive).current_dir(folder)).unwrap();
}
