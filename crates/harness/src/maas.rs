//! The MAAS that one test runs against.

use std::ops::Deref;

use serde_json::json;

use crate::needs::RACK_VID;
use crate::real::RealMaas;
use crate::real::relayed::Turn;
use crate::run::Allowed;
use crate::{Api, Names, Sandbox, items, report_skip, text};

enum Server {
    Sandbox(Box<Sandbox>),
    Real(Box<RealMaas>),
}

/// A sandbox of the test's own, or its share of a real MAAS, which is cleaned up on drop.
///
/// It dereferences to the test's [`Names`]: `maas.name("a")`, `maas.cidr(0)`, `maas.mac(1)`.
pub struct Maas {
    server: Server,
    names: Names,
    /// The API, as an admin.
    pub api: Api,
    /// Such as `3.7`.
    pub version: String,
    /// System ids of the Ready machines that `Setup::machines` asked for.
    pub machines: Vec<String>,
    /// Hostnames of the rack controllers.
    pub racks: Vec<String>,
    pub(crate) allowed_warnings: Allowed,
    _turn: Option<Turn>,
}

impl Maas {
    pub(crate) fn own(sandbox: Sandbox, version: String, seeded: bool, turn: Option<Turn>) -> Maas {
        let api = sandbox.admin.clone();
        let machines = if seeded { sorted(&api, "machines/", "system_id") } else { Vec::new() };
        let racks = sorted(&api, "rackcontrollers/", "hostname");
        sandbox.clear_logs();
        let server = Server::Sandbox(Box::new(sandbox));
        let allowed_warnings = Allowed::of_this_test();
        Maas {
            server,
            names: Names::new(0),
            api,
            version,
            machines,
            racks,
            allowed_warnings,
            _turn: turn,
        }
    }

    pub(crate) fn real(real: RealMaas) -> Maas {
        Maas {
            names: real.names.clone(),
            api: real.api.clone(),
            version: real.version.clone(),
            machines: real.machines.clone(),
            racks: sorted(&real.api, "rackcontrollers/", "hostname"),
            server: Server::Real(Box::new(real)),
            allowed_warnings: Allowed::of_this_test(),
            _turn: None,
        }
    }

    /// The sandbox's own routes. The test must have declared `Need::Sandbox`.
    #[track_caller]
    pub fn sandbox(&self) -> &Sandbox {
        self.try_sandbox().expect("this test must declare Need::Sandbox")
    }

    /// The sandbox, for further checks in a test that also runs on a real MAAS.
    pub fn try_sandbox(&self) -> Option<&Sandbox> {
        match &self.server {
            Server::Sandbox(sandbox) => Some(sandbox),
            Server::Real(_) => None,
        }
    }

    /// Whether this is a real MAAS, in which case the test, or the rest of it, counts as skipped.
    /// `feature` is what only the simulator has.
    pub fn lacks(&self, feature: &str) -> bool {
        let is_real = self.try_sandbox().is_none_or(Sandbox::is_relay);
        if is_real {
            report_skip(&format!("it needs the simulator's {feature}"));
        }
        is_real
    }

    /// The API as a user who is not an admin. The test must have declared `Need::UserKey`.
    #[track_caller]
    pub fn user(&self) -> Api {
        match &self.server {
            Server::Sandbox(sandbox) => sandbox.user.clone(),
            Server::Real(real) => real.user().expect("this test must declare Need::UserKey"),
        }
    }

    /// Reports a hardware event: `[system_id, "deployed"]` or `[rack, "sees-vlan", vlan_id]`.
    #[track_caller]
    pub fn hardware(&self, event: &[&str]) {
        self.sandbox().hardware(event);
    }

    /// Ends `Setup::manual_hardware`: from now on, machines finish booting by themselves.
    pub fn automatic_hardware(&self) {
        self.sandbox().control("POST", "settings", json!({"hardware": "auto"}));
    }

    /// Runs `work`, and fails if MAAS got a write meanwhile. Only the sandbox can tell.
    #[track_caller]
    pub fn without_writes<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(sandbox) = self.try_sandbox() else { return work() };
        let (result, mut requests) = sandbox.record(work);
        requests.retain(|request| request.is_write());
        assert!(requests.is_empty(), "MAAS should have got no write, but got {requests:#?}");
        result
    }

    /// The size of MAAS's reply for one machine, which is the unit for bounds on what a run reads.
    #[track_caller]
    pub fn machine_bytes(&self, reference: &str) -> u64 {
        let path = format!("machines/{}/", text(&self.api.machine(reference)["system_id"]));
        let (_, requests) = self.sandbox().record(|| self.api.get(&path));
        requests.iter().map(|request| request.bytes).sum()
    }

    /// A `locals` block with the test's names, machines and racks.
    pub(crate) fn locals_block(&self) -> String {
        let mut locals = self.names.locals();
        locals.push(("machines", self.machines.clone().into()));
        locals.push(("racks", self.racks.clone().into()));
        locals.push(("rack_vid", RACK_VID.into()));
        let lines: String =
            locals.iter().map(|(name, value)| format!("  {name} = {value}\n")).collect();
        format!("locals {{\n{lines}}}\n")
    }
}

impl Deref for Maas {
    type Target = Names;

    fn deref(&self) -> &Names {
        &self.names
    }
}

/// One field of each node in a list, in order of hostname.
fn sorted(api: &Api, path: &str, field: &str) -> Vec<String> {
    let mut nodes = items(&api.get(path)).to_vec();
    nodes.sort_by_key(|node| text(&node["hostname"]));
    nodes.iter().map(|node| text(&node[field])).collect()
}
