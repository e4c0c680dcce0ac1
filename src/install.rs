//! Copies the running binary to where Terraform and OpenTofu look for local providers.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::io::{Error, Result};
use std::path::PathBuf;

use crate::provider::ADDRESS;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Installs under `mirror`, or in the user's plugin directory, and gives the new file's path.
pub fn install(mirror: Option<PathBuf>) -> Result<PathBuf> {
    let mirror =
        mirror.or_else(user_mirror).ok_or_else(|| Error::other("there is no home directory"))?;
    let folder = mirror.join(ADDRESS).join(VERSION).join(platform());
    let target = folder.join(format!("terraform-provider-maas_v{VERSION}{EXE_SUFFIX}"));
    fs::create_dir_all(&folder)?;
    // By a rename, since a CLI may be running the old file, or it may be this very binary.
    let copy = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
    fs::copy(std::env::current_exe()?, &copy)?;
    copy.persist(&target)?;
    Ok(target)
}

fn user_mirror() -> Option<PathBuf> {
    if cfg!(windows) {
        Some(dirs::config_dir()?.join("terraform.d/plugins"))
    } else {
        Some(dirs::home_dir()?.join(".terraform.d/plugins"))
    }
}

/// In Go's names, which the CLIs use.
fn platform() -> String {
    let os = if OS == "macos" { "darwin" } else { OS };
    let arch = match ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{os}_{arch}")
}
