//! A private working directory, home and CLI configuration in which Terraform runs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Cli, Maas, Run, Running, State, paths, setting};

pub(crate) const ADDRESS: &str = "terraform.local/maas/maas";
const STATE_FILE: &str = "terraform.tfstate";
const VARIABLES_FILE: &str = "test.auto.tfvars.json";
const PLAN_FILE: &str = "saved.tfplan";

/// The `terraform` block of a module whose `maas` provider has this source.
pub(crate) fn requirement(source: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    maas = {{ source = \"{source}\" }}\n  }}\n}}\n"
    )
}

/// Where a test runs the CLI. The provider finds MAAS through `MAAS_API_URL` and `MAAS_API_KEY`.
pub struct Workspace<'a> {
    pub maas: &'a Maas,
    root: TempDir,
    /// The root module, relative to `root`.
    folder: PathBuf,
    environment: BTreeMap<String, String>,
}

impl<'a> Workspace<'a> {
    /// An empty root module that declares the provider and the test's locals.
    pub fn new(maas: &'a Maas) -> Workspace<'a> {
        let workspace = Workspace::bare(maas, Path::new("tests/root"));
        workspace
            .write("versions.tf", requirement(ADDRESS))
            .write("locals.tf", maas.locals_block())
            .provider("");
        workspace
    }

    /// A copy of a folder of the checkout, such as `examples/lab`, with its modules installed.
    pub fn copy_of(maas: &'a Maas, folder: &str) -> Workspace<'a> {
        let workspace = Workspace::bare(maas, Path::new(folder));
        paths::copy_configuration(&paths::repository().join(folder), &workspace.dir());
        workspace.install_modules();
        workspace
    }

    fn bare(maas: &'a Maas, folder: &Path) -> Workspace<'a> {
        let mut root = TempDir::with_prefix("maas-test-").expect("create a working directory");
        if setting("MAAS_TEST_KEEP").is_some() {
            root.disable_cleanup(true);
            eprintln!("keeping {}", root.path().join(folder).display());
        }
        let environment = [("MAAS_API_URL", &maas.api.url), ("MAAS_API_KEY", &maas.api.key)];
        let mut environment: BTreeMap<_, _> =
            environment.map(|(name, value)| (name.to_owned(), value.clone())).into();
        environment.extend(
            crate::api::ca_file()
                .map(|path| ("MAAS_API_CACERT".into(), path.display().to_string())),
        );
        let workspace = Workspace { maas, root, folder: folder.to_owned(), environment };
        for directory in [workspace.dir(), workspace.home()] {
            fs::create_dir_all(directory).expect("create a working directory");
        }
        workspace.installation("");
        workspace
    }

    /// Another workspace with the same files and environment, but no state and its own home.
    pub fn fork(&self) -> Workspace<'a> {
        let mut fork = Workspace::bare(self.maas, &self.folder);
        fork.environment = self.environment.clone();
        paths::copy_configuration(&self.dir(), &fork.dir());
        if let Ok(values) = fs::read(self.dir().join(VARIABLES_FILE)) {
            fork.write(VARIABLES_FILE, values);
        }
        if self.dir().join(".terraform/modules").exists() {
            fork.install_modules();
        }
        fork
    }

    /// The root module's directory.
    pub fn dir(&self) -> PathBuf {
        self.root.path().join(&self.folder)
    }

    /// `HOME` for the CLI and the provider, whose `recovery_dir` is therefore somewhere below it.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// Writes a file in the root module.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir().join(name);
        path.parent().map(fs::create_dir_all).transpose().expect("create a folder");
        fs::write(path, content).expect("write a file");
        self
    }

    /// Replaces `main.tf`. Modules of the checkout have sources like `../../modules/site`.
    pub fn config(&self, configuration: &str) -> &Self {
        let module_lines = |text: &str| -> Vec<String> {
            let lines = text.lines().map(str::trim);
            lines
                .filter(|line| line.starts_with("module \"") || line.contains("/modules/"))
                .map(str::to_owned)
                .collect()
        };
        let before = fs::read_to_string(self.dir().join("main.tf")).unwrap_or_default();
        self.write("main.tf", configuration);
        if module_lines(&before) != module_lines(configuration) {
            self.install_modules();
        }
        self
    }

    /// Replaces the arguments of the provider block.
    pub fn provider(&self, arguments: &str) -> &Self {
        self.write("provider.tf", format!("provider \"maas\" {{\n{arguments}\n}}\n"))
    }

    /// Replaces the values of the root module's variables, given as a JSON object.
    pub fn variables(&self, values: Value) -> &Self {
        self.write(VARIABLES_FILE, values.to_string())
    }

    /// Sets a variable in the CLI's environment; an empty value unsets it.
    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Adds methods, such as a `filesystem_mirror` block, to the CLI's `provider_installation`.
    /// There is no `direct` method, so nothing is ever downloaded.
    pub fn installation(&self, methods: &str) -> &Self {
        let binary = paths::provider();
        let folder = Value::from(binary.parent().and_then(Path::to_str));
        let config = format!(
            "provider_installation {{\n  dev_overrides {{\n    \"{ADDRESS}\" = {folder}\n  }}\n{methods}\n}}\n"
        );
        fs::write(self.cli_config(), config).expect("write the CLI configuration");
        self
    }

    /// The private CLI configuration file.
    pub fn cli_config(&self) -> PathBuf {
        self.root.path().join("cli.tfrc")
    }

    // `get`, because `init` insists on finding even an overridden provider in a registry.
    fn install_modules(&self) {
        let modules = self.root.path().join("modules");
        paths::copy_configuration(&paths::repository().join("modules"), &modules);
        self.run(&["get", "-no-color"]).assert_ok();
    }

    pub fn plan(&self) -> Run {
        self.run(&["plan", "-json"])
    }

    pub fn apply(&self) -> Run {
        self.run(&["apply", "-json", "-auto-approve"])
    }

    pub fn destroy(&self) -> Run {
        self.run(&["destroy", "-json", "-auto-approve"])
    }

    /// Plans into a file, for [`Workspace::show_plan`] or [`Workspace::apply_saved`].
    pub fn save_plan(&self) -> Run {
        self.run(&["plan", "-json", "-out", PLAN_FILE])
    }

    /// The saved plan in full: `resource_changes` with their values, `configuration` and so on.
    #[track_caller]
    pub fn show_plan(&self) -> Value {
        self.run(&["show", "-json", PLAN_FILE])
            .assert_ok()
            .events
            .last()
            .cloned()
            .unwrap_or_default()
    }

    pub fn apply_saved(&self) -> Run {
        self.run(&["apply", "-json", PLAN_FILE])
    }

    /// Runs the CLI with any arguments. Changes and diagnostics are read from `-json` output.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.start(self.command(arguments), arguments).wait()
    }

    /// Starts the CLI in a process group of its own, so that the test can signal it.
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        let mut command = self.command(arguments);
        command.process_group(0);
        self.start(command, arguments)
    }

    pub fn spawn_apply(&self) -> Running {
        self.spawn(&["apply", "-json", "-auto-approve"])
    }

    /// The CLI command for this workspace, for callers that run it in their own way.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Cli::get().command();
        command.args(arguments).current_dir(self.dir());
        command.env("HOME", self.home()).env("TF_CLI_CONFIG_FILE", self.cli_config());
        command.envs(self.environment.iter().filter(|(_, value)| !value.is_empty()));
        command
    }

    fn start(&self, command: Command, arguments: &[&str]) -> Running {
        let mut context = format!(
            "---- {} {} (MAAS {}) ----",
            Cli::get().name,
            arguments.join(" "),
            self.maas.version
        );
        for file in ["provider.tf", "main.tf", "imports.tf"] {
            context += &fs::read_to_string(self.dir().join(file))
                .map_or(String::new(), |text| format!("\n{text}"));
        }
        let minutes = if self.maas.try_sandbox().is_some() { 10 } else { 90 };
        let limit = Duration::from_secs(minutes * 60);
        Running::start(command, context, limit, self.maas.allowed_warnings.clone())
    }

    pub fn state(&self) -> State {
        State::parse(fs::read_to_string(self.dir().join(STATE_FILE)).unwrap_or_default())
    }

    /// Replaces the state file.
    pub fn set_state(&self, raw: &str) -> &Self {
        self.write(STATE_FILE, raw)
    }
}
