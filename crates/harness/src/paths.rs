//! Where the checkout and the built binaries are.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::setting;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("crates/harness has a root")
}

/// The built provider.
pub fn provider() -> PathBuf {
    binary("terraform-provider-maas")
}

/// The built sandbox.
pub fn sandbox() -> PathBuf {
    binary("maas-sandbox")
}

/// The built relay.
pub(crate) fn relay() -> PathBuf {
    binary("maas-relay")
}

fn binary(name: &str) -> PathBuf {
    let directories: Vec<PathBuf> = match setting("MAAS_TEST_BIN_DIR") {
        Some(directory) => vec![repository().join(directory)],
        None => {
            // Programs sit beside the binaries, and tests one level down, in `deps`.
            let this = env::current_exe().expect("the path of this program");
            let near = this.ancestors().skip(1).take(2).map(Path::to_owned);
            near.chain([repository().join("target/debug")]).collect()
        }
    };
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    directories
        .iter()
        .map(|directory| directory.join(&file))
        .find(|path| path.is_file())
        .unwrap_or_else(|| {
            panic!("{file} is in none of {directories:?}: run `cargo build --workspace` first")
        })
}

/// Copies a folder of configuration, without what a CLI run by hand may have left in it.
pub(crate) fn copy_configuration(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("create a working directory");
    for entry in fs::read_dir(from).unwrap_or_else(|error| panic!("{}: {error}", from.display())) {
        let name = entry.expect("list a folder").file_name();
        let shown = name.to_string_lossy();
        if shown.starts_with('.') || shown.contains(".tfstate") || shown.contains(".tfvars") {
            continue;
        }
        if from.join(&name).is_dir() {
            copy_configuration(&from.join(&name), &to.join(&name));
        } else {
            fs::copy(from.join(&name), to.join(&name)).expect("copy a file");
        }
    }
}
