//! A working directory in which the CLI runs this test program as its provider.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use maas_harness::Cli;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::provider::{REMOTE_FILE, Remote};

const REQUIREMENT: &str =
    "terraform {\n required_providers {\n demo = { source = \"example.com/test/demo\" }\n }\n}\n";

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        let provider = workspace.path("terraform-provider-demo");
        std::os::unix::fs::symlink(env::current_exe().unwrap(), provider).unwrap();
        let folder = workspace.0.path();
        let overrides = format!("dev_overrides {{ \"example.com/test/demo\" = {folder:?} }}");
        workspace.write("cli.tfrc", &format!("provider_installation {{\n{overrides}\n}}\n"));
        workspace.write("versions.tf", REQUIREMENT);
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Configures `demo_host.it` with these arguments.
    pub fn host(&self, arguments: &str) -> &Self {
        self.write("main.tf", &format!("resource \"demo_host\" \"it\" {{\n{arguments}\n}}\n"))
    }

    pub fn remote(&self) -> Remote {
        serde_json::from_str(&self.read(REMOTE_FILE)).unwrap()
    }

    pub fn edit_remote(&self, edit: impl FnOnce(&mut Remote)) {
        let mut remote = self.remote();
        edit(&mut remote);
        self.write(REMOTE_FILE, &serde_json::to_string(&remote).unwrap());
    }

    fn output(&self, arguments: &str) -> Output {
        let mut command = Command::new(&Cli::get().path);
        command.args(arguments.split(' ')).current_dir(&self.0).env_clear();
        command.env("HOME", self.0.path()).env("TF_CLI_CONFIG_FILE", self.path("cli.tfrc"));
        command.envs([("CHECKPOINT_DISABLE", "1"), ("TF_INPUT", "0")]).output().unwrap()
    }

    /// Runs a command that must succeed, and gives its output.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.output(arguments);
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{arguments}:\n{stdout}{stderr}");
        stdout
    }

    /// Runs a command that must fail, and gives its errors.
    #[track_caller]
    pub fn errors(&self, arguments: &str) -> Vec<Json> {
        let Output { status, stdout, stderr } = self.output(&format!("{arguments} -json"));
        assert_eq!(status.code(), Some(1), "{}", String::from_utf8_lossy(&stderr));
        let lines = serde_json::Deserializer::from_slice(&stdout).into_iter::<Json>();
        let diagnostics = lines.map(|line| line.unwrap()["diagnostic"].take());
        diagnostics.filter(|it| it["severity"] == "error").collect()
    }

    /// Applies, and checks that nothing is left to do.
    #[track_caller]
    pub fn apply(&self) {
        self.run("apply -auto-approve");
        self.assert_no_change();
    }

    #[track_caller]
    pub fn assert_no_change(&self) {
        self.run("plan -detailed-exitcode");
    }

    /// Saves a plan as `saved`, and gives its change of `demo_host.it`.
    #[track_caller]
    pub fn plan(&self) -> Json {
        self.run("plan -out=saved");
        let plan: Json = serde_json::from_str(&self.run("show -json saved")).unwrap();
        let mut changes = plan["resource_changes"].as_array().unwrap().iter();
        changes.find(|it| it["address"] == "demo_host.it").unwrap()["change"].clone()
    }

    /// The stored attributes of the host.
    pub fn state(&self) -> Json {
        let state: Json = serde_json::from_str(&self.read("terraform.tfstate")).unwrap();
        let mut resources = state["resources"].as_array().unwrap().iter();
        resources.find(|it| it["name"] == "it").unwrap()["instances"][0]["attributes"].clone()
    }
}
