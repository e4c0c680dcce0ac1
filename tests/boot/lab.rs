//! The lab that `MAAS_TEST_GUESTS` describes.

use std::collections::BTreeMap;
use std::ops::Deref;

use maas_harness::{Maas, Need, Setup, Value, Workspace, json, report_skip, setting};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lab {
    pub subnet: String,
    pub address: String,
    pub image: String,
    pub name_server: String,
    pub guests: Vec<Guest>,
    pub vm_host: Option<VmHost>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Guest {
    pub power_type: String,
    pub power_parameters: BTreeMap<String, String>,
    pub power_password: String,
    pub macs: Vec<String>,
    pub disks: Vec<String>,
    #[serde(default)]
    pub uefi: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct VmHost {
    pub power_address: String,
    pub power_pass: Option<String>,
}

/// The lab and its MAAS, or `None` when the test must be skipped.
pub fn start() -> Option<(Lab, Maas)> {
    let (Some(path), Some(_)) = (setting("MAAS_TEST_GUESTS"), setting("MAAS_TEST_URL")) else {
        report_skip("it needs MAAS_TEST_URL and MAAS_TEST_GUESTS");
        return None;
    };
    assert!(
        setting("MAAS_TEST_CONTROL_URL").is_none(),
        "MAAS_TEST_CONTROL_URL would empty the lab"
    );
    let file = std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let lab = serde_json::from_slice(&file).unwrap_or_else(|error| panic!("{path}: {error}"));
    Some((lab, Setup::new().needs(Need::Actions).start()?))
}

impl Guest {
    /// A mistake in `MAAS_TEST_GUESTS` must not wipe a machine that somebody has registered.
    pub fn assert_unknown_to(&self, maas: &Maas) {
        for mac in &self.macs {
            let known = maas.api.find_machine(mac).map(|machine| machine["hostname"].clone());
            assert_eq!(known, None, "MAAS has a machine with {mac}: delete it first");
        }
    }
}

/// A workspace that is destroyed when its test fails. The harness only deletes records, which
/// would leave a guest running, and a VM on its host.
pub struct Site<'a> {
    workspace: Workspace<'a>,
    variables: Value,
}

impl<'a> Site<'a> {
    pub fn new(maas: &'a Maas, config: &str, variables: Value) -> Site<'a> {
        let workspace = Workspace::new(maas);
        workspace.config(config).variables(variables.clone());
        Site { workspace, variables }
    }

    /// Changes one variable.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> &Self {
        self.variables[name] = json!(value);
        self.workspace.variables(self.variables.clone());
        self
    }
}

impl<'a> Deref for Site<'a> {
    type Target = Workspace<'a>;

    fn deref(&self) -> &Workspace<'a> {
        &self.workspace
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let run = self.workspace.destroy();
            if !run.succeeded() {
                eprintln!("the destroy after the failure left something behind:\n{run}");
            }
        }
    }
}
