//! The Terraform or OpenTofu under test, and what it can do.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{paths, setting};

/// A Terraform or OpenTofu binary.
#[derive(Debug)]
pub struct Cli {
    pub path: PathBuf,
    /// As it introduces itself, such as `Terraform v1.11.4`.
    pub name: String,
    version: (u32, u32),
}

static CLI: LazyLock<Cli> = LazyLock::new(|| {
    let path = match setting("MAAS_TEST_CLI") {
        Some(path) if path.contains('/') => paths::repository().join(path),
        // A bare name is looked up in `PATH` when it is run.
        Some(name) => name.into(),
        None => paths::repository().join(".tools/terraform/bin/terraform"),
    };
    Cli::at(path)
});

impl Cli {
    /// The one that `MAAS_TEST_CLI` names, else the one that `make tools` installs.
    pub fn get() -> &'static Cli {
        &CLI
    }

    fn at(path: PathBuf) -> Cli {
        let mut cli = Cli { path, name: String::new(), version: (0, 0) };
        let home = tempfile::tempdir().expect("create a directory");
        let output =
            cli.command().env("HOME", home.path()).current_dir(&home).arg("version").output();
        let output = output.unwrap_or_else(|error| {
            panic!("{}: {error}. Run `make tools`, or set MAAS_TEST_CLI.", cli.path.display())
        });
        cli.name = String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or("").to_owned();
        cli.version = parse_version(&cli.name).unwrap_or_default();
        assert!(
            cli.version >= (1, 11),
            "{} is {:?}: 1.11 or later is needed",
            cli.path.display(),
            cli.name
        );
        cli
    }

    pub fn is_tofu(&self) -> bool {
        self.name.starts_with("OpenTofu")
    }

    /// Whether resources have identities, and can be imported by them.
    pub fn has_identity(&self) -> bool {
        !self.is_tofu() && self.version >= (1, 12)
    }

    /// Whether `terraform query` exists.
    pub fn has_query(&self) -> bool {
        !self.is_tofu() && self.version >= (1, 14)
    }

    /// Whether `action` blocks exist. They came with `terraform query`.
    pub fn has_actions(&self) -> bool {
        self.has_query()
    }

    /// A command that inherits none of the user's Terraform, MAAS or proxy settings.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        let inherited = ["PATH", "TMPDIR", "LLVM_PROFILE_FILE"];
        command
            .env_clear()
            .envs(inherited.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.envs([("CHECKPOINT_DISABLE", "1"), ("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0")]);
        // The runs are short, so memory is cheaper than collecting it.
        command.env("GOGC", "400");
        command
    }
}

fn parse_version(banner: &str) -> Option<(u32, u32)> {
    let mut numbers = banner.split_once(" v")?.1.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
