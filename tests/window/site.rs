//! A sandbox with running hosts, and the check that none of them was harmed.

use std::path::PathBuf;

use maas_harness::{Maas, Running, Setup, Signal, Value, Workspace, items, json, text};

pub const BMC_PASSWORD: &str = "canary &+%\"é";

pub struct Site {
    pub maas: Maas,
    /// System ids.
    pub hosts: Vec<String>,
    before: Vec<Value>,
}

impl Site {
    /// `count` hosts that MAAS has deployed: on, with a BMC, an OS and an AUTO address.
    pub fn start(version: &str, count: usize) -> Self {
        let maas = Setup::new().version(version).machines(count).manual_hardware().start_sandbox();
        for id in &maas.machines {
            maas.api
                .put(&format!("machines/{id}/"), &[("power_parameters_power_pass", BMC_PASSWORD)]);
            maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
            maas.hardware(&[id, "deployed"]);
        }
        let mut site = Self { hosts: maas.machines.clone(), maas, before: Vec::new() };
        site.mark();
        site
    }

    /// Takes the hosts as they are now for what they must stay.
    pub fn mark(&mut self) {
        self.before = self.hosts.iter().map(|id| self.essentials(id)).collect();
        self.maas.sandbox().clear_logs();
    }

    /// A workspace that may edit the hosts, and has their system ids in `local.hosts`.
    pub fn workspace(&self, config: &str) -> Workspace<'_> {
        let workspace = Workspace::new(&self.maas);
        workspace.write("hosts.tf", format!("locals {{ hosts = {} }}", json!(self.hosts)));
        workspace.provider("edit_deployed_machines = true").config(config);
        workspace
    }

    pub fn machine(&self, index: usize) -> Value {
        self.maas.api.machine(&self.hosts[index])
    }

    pub fn act(&self, index: usize, op: &str) {
        self.maas.api.post(&format!("machines/{}/?op={op}", self.hosts[index]), &[]);
    }

    /// The host's interface of this name, or null.
    pub fn nic(&self, index: usize, name: &str) -> Value {
        let machine = self.machine(index);
        items(&machine["interface_set"])
            .iter()
            .find(|nic| nic["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    /// Starts an apply, and returns when the request that `rule` selects is held.
    pub fn apply_until(&self, workspace: &Workspace, mut rule: Value) -> Running {
        rule["fault"] = "hold".into();
        self.maas.sandbox().inject(rule);
        let running = workspace.spawn_apply();
        self.maas.sandbox().wait_until_held();
        running
    }

    /// Kills an apply when MAAS has carried out the request that `rule` selects.
    pub fn kill_after(&self, workspace: &Workspace, mut rule: Value) {
        rule["when"] = "after".into();
        let mut running = self.apply_until(workspace, rule);
        running.signal(Signal::KILL);
        running.wait();
        self.maas.sandbox().clear_faults();
    }

    pub fn windows_opened(&self) -> usize {
        let requests = self.maas.sandbox().requests();
        requests.iter().filter(|request| request.op.as_deref() == Some("mark_broken")).count()
    }

    pub fn window_tags(&self) -> Vec<Value> {
        let tags = self.maas.api.get("tags/");
        items(&tags)
            .iter()
            .filter(|tag| text(&tag["name"]).starts_with("tf-edit-"))
            .cloned()
            .collect()
    }

    #[track_caller]
    pub fn assert_unharmed(&self, workspace: &Workspace) {
        let sandbox = self.maas.sandbox();
        assert_eq!(sandbox.power_log(), []);
        for change in sandbox.status_log() {
            let on_the_way = ["Deployed", "Testing", "Failed testing", "Broken"];
            assert!(on_the_way.contains(&change.status.as_str()), "{change:?}");
        }
        for (id, before) in self.hosts.iter().zip(&self.before) {
            assert_eq!(self.essentials(id), *before);
        }
        assert_eq!(self.window_tags(), Vec::<Value>::new());
        assert_eq!(recovery_files(workspace), Vec::<PathBuf>::new());
        assert_eq!(self.maas.api.records(), [""; 0]);
    }

    fn essentials(&self, id: &str) -> Value {
        let machine = self.maas.api.machine(id);
        let fields =
            ["status_name", "owner", "osystem", "distro_series", "hwe_kernel", "tag_names"];
        let links = items(&machine["interface_set"]).iter().flat_map(|nic| items(&nic["links"]));
        let auto: Vec<_> =
            links.filter(|link| link["mode"] == "auto").map(|link| &link["ip_address"]).collect();
        let bmc = self.maas.api.get(&format!("machines/{id}/?op=power_parameters"));
        // A window leaves manual power where there was no power type.
        let power_type = maas_harness::text(&machine["power_type"]).replace("manual", "");
        json!([fields.map(|field| &machine[field]), power_type, auto, bmc])
    }
}

/// The files in the default `recovery_dir`.
pub fn recovery_files(workspace: &Workspace) -> Vec<PathBuf> {
    let places = [".local/state", "Library/Application Support"];
    let dirs = places.map(|place| workspace.home().join(place).join("terraform-provider-maas"));
    dirs.iter().flat_map(std::fs::read_dir).flatten().map(|entry| entry.unwrap().path()).collect()
}

/// A bond of `eth1` and `eth2` on the host with this index.
pub fn bond(index: usize, mtu: u32) -> String {
    format!(
        r#"resource "maas_interface_bond" "host{index}" {{
             machine = local.hosts[{index}]
             name    = "bond0"
             parents = ["eth1", "eth2"]
             mtu     = {mtu}
           }}
        "#
    )
}
