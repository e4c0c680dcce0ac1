//! Somebody who has a release and a CLI, and no checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use maas_harness::{Cli, Maas, paths, rack};
use tempfile::TempDir;

use crate::packages::{VERSION, unzip};
use crate::programs::outcome;
use crate::web::Web;

pub struct User {
    cli: PathBuf,
    home: TempDir,
    maas: Maas,
}

impl User {
    /// One for the CLI under test and one for OpenTofu, each with the modules and examples of `dist`.
    pub fn of_each_cli(dist: &Path) -> impl Iterator<Item = User> {
        let tofu = paths::repository().join(".tools/opentofu/bin/tofu");
        [Cli::get().path.clone(), tofu].into_iter().map(|cli| {
            println!("with {}", cli.display());
            let home = TempDir::new().unwrap();
            unzip(&dist.join(format!("maas-modules_{VERSION}.zip")), home.path());
            User { cli, home, maas: rack::setup().hardware_millis(50).start_simulator() }
        })
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A file of their copy of `examples/rack`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.home().join("examples/rack").join(name)
    }

    pub fn use_mirror(&self, web: &Web, address: &str) {
        fs::write(self.home().join(".terraformrc"), web.cli_config(address)).unwrap();
        fs::copy(web.file("ca.pem"), self.home().join("ca.pem")).unwrap();
    }

    pub fn run(&self, arguments: &str) -> Result<String, String> {
        let mut command = Command::new(&self.cli);
        command.args(arguments.split(' ')).current_dir(self.file("")).env_clear();
        command.env("HOME", self.home()).env("SSL_CERT_FILE", self.home().join("ca.pem"));
        outcome(command.envs([
            ("PATH", std::env::var("PATH").unwrap().as_str()),
            ("CHECKPOINT_DISABLE", "1"),
            ("TF_CLI_ARGS", "-no-color"),
            ("MAAS_API_URL", &self.maas.api.url),
            ("MAAS_API_KEY", &self.maas.api.key),
            ("TF_VAR_bmc_username", "admin"),
            ("TF_VAR_bmc_password", rack::BMC_PASSWORD),
        ]))
    }

    pub fn deploy_the_rack(&self) {
        self.run("apply -auto-approve").unwrap();
        assert_eq!(rack::HOSTS.map(|host| rack::is_deployed(&self.maas, host)), [true; 5]);
        self.run("plan -detailed-exitcode").unwrap();
    }
}
