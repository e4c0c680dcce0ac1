//! Machines, devices and rack controllers. A node owns its interfaces and disks.

use std::collections::BTreeMap;
use std::time::{Instant, SystemTime};

use serde_json::{Map, Value};

use super::table::row;
use super::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum NodeKind {
    #[default]
    Machine = 0,
    Device = 1,
    Rack = 2,
}

#[derive(Clone, Default)]
pub struct Os {
    pub osystem: String,
    pub distro_series: String,
    pub hwe_kernel: Option<String>,
}

/// With neither, or only `secure` on a disk that cannot do it, the whole disk is overwritten.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Erase {
    pub secure: bool,
    pub quick: bool,
}

/// The server itself, which MAAS knows only through its BMC and its reports.
#[derive(Clone, Default)]
pub struct Host {
    pub on: bool,
    /// Settled when it is first commissioned.
    pub model: Option<Model>,
    /// The MAC addresses of the model's ports, whatever MAAS has on record.
    pub macs: Vec<String>,
    /// Whether its NICs have DHCP leases, as they have for a while after commissioning.
    pub leased: bool,
    /// Overrides the rule that a BMC answers unless its address ends in `.66`.
    pub bmc_reachable: Option<bool>,
    /// Whether a rack controller has logged in to its BMC. MAAS keeps that through a new address.
    pub was_reached: bool,
    /// The only password that the BMC accepts. If there is none, it accepts any.
    pub bmc_password: Option<String>,
    /// How many queries and actions the BMC has turned down for their password.
    pub refused_logins: u32,
    /// For how many requests a rack controller stays busy with each power action.
    pub busy_requests: u32,
    /// The power action that the rack controller is busy with, and for how many more requests.
    pub action_in_progress: Option<(super::PowerAction, u32)>,
    /// For a rack controller: whether it is down.
    pub stopped: bool,
    /// When the host began commissioning, deploying or whatever else its status says.
    pub busy_since: Option<Instant>,
    /// A host that was on before its tests boots again after them.
    pub reboots_after_tests: bool,
    pub composed: bool,
    /// The names and MAC addresses of the NICs that its last commissioning saw.
    pub seen_nics: Vec<(String, String)>,
    /// How it was last told to erase its disks.
    pub erase: Option<Erase>,
    /// What its installer prints, in place of the usual lines.
    pub installation_log: Option<String>,
    /// Fields that a test has set, which replace those of the same names in the machine's replies.
    pub extra: Map<String, Value>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub id: Id,
    pub system_id: String,
    pub kind: NodeKind,
    pub hostname: String,
    pub domain: Id,
    pub zone: Id,
    pub pool: Id,
    pub description: String,
    pub parent: Option<Id>,
    pub tags: Vec<String>,

    pub status: Status,
    pub previous_status: Status,
    pub status_message: Option<String>,
    pub error_description: String,
    pub owner: Option<User>,
    pub agent_name: String,
    pub annotations: BTreeMap<String, String>,
    pub locked: bool,

    pub os: Os,
    pub min_hwe_kernel: String,
    pub user_data: Option<String>,
    /// False while it boots from the network.
    pub boots_from_disk: bool,
    pub ephemeral: bool,
    pub hardware_sync: bool,
    pub last_sync: Option<std::time::SystemTime>,
    pub commissioning: Option<ScriptSet>,
    pub testing: Option<ScriptSet>,
    /// The names of the scripts in `testing`.
    pub tests: Vec<String>,
    pub installation: Option<ScriptSet>,
    pub skip_networking: bool,
    pub skip_storage: bool,

    pub architecture: String,
    pub is_dpu: bool,
    pub cpu_count: u32,
    pub memory: u32,
    pub hardware_uuid: Option<String>,
    pub uefi: bool,
    pub interfaces: Vec<Interface>,
    /// The links chosen as default gateway, at most one for each address family.
    pub gateway_links: Vec<Id>,
    pub storage: Storage,
    pub power: Power,
    pub host: Host,
    pub vm: Option<Vm>,
    /// The types of VM host that it is to become at the end of its deployment.
    pub vm_host_types: Vec<&'static str>,

    /// Events not yet in the log. Saving the node moves them there.
    pub new_events: Vec<Event>,
    /// VLANs that an interface has left since the node was last saved.
    pub vacated_vlans: Vec<Id>,
}

row!(Node, "Node", |node| {
    let mut keys = vec![Key::Name(node.hostname.clone()), Key::SystemId(node.system_id.clone())];
    for interface in &node.interfaces {
        keys.push(Key::Mac(interface.mac.clone()));
        keys.extend(interface.vlan.map(Key::Vlan));
    }
    keys.extend(node.addresses().chain(node.power.bmc_ip()).map(Key::Ip));
    keys.extend(node.tags.iter().cloned().map(Key::Tag));
    keys.extend(node.power.bmc_identity().map(Key::Bmc));
    keys.extend(node.parent.map(Key::Parent));
    keys.extend(node.vm.as_ref().map(|vm| Key::VmHost(vm.host)));
    keys.extend(node.host.busy_since.map(|_| Key::Busy));
    keys
});

impl Node {
    pub fn set_status(&mut self, status: Status) {
        let old = std::mem::replace(&mut self.status, status);
        if old == status {
            return;
        }
        if !old.is_testing_or_rescue() {
            self.previous_status = old;
        }
        if matches!(status, Status::New | Status::Ready) {
            self.owner = None;
        }
        self.host.busy_since = status.is_in_progress().then(Instant::now);
        let change = format!("From '{}' to '{}'", old.name(), status.name());
        self.log(Level::Debug, "Node changed status", change);
    }

    pub fn log(&mut self, level: Level, kind: &'static str, description: impl Into<String>) {
        let description = description.into();
        if level >= Level::Info {
            let separator = if description.is_empty() { "" } else { " - " };
            self.status_message = Some(format!("{kind}{separator}{description}"));
        }
        let (node, created) = (self.id, SystemTime::now());
        self.new_events.push(Event { id: 0, node, level, kind, description, user: None, created });
    }

    /// Logs that a user asked for something.
    pub fn log_request(&mut self, kind: &'static str, user: User, comment: Option<&str>) {
        let comment = comment.map(|comment| format!(" - {comment}")).unwrap_or_default();
        self.log(Level::Debug, kind, format!("({}){comment}", user.name()));
        if let Some(event) = self.new_events.last_mut() {
            event.user = Some(user);
        }
    }

    /// Ends the scripts that have not finished.
    pub fn end_scripts(&mut self, outcome: Outcome) {
        for set in [&mut self.commissioning, &mut self.testing, &mut self.installation] {
            ScriptSet::end(set, outcome);
        }
    }

    /// Whether its disks need a partition for the BIOS boot loader.
    pub fn boots_from_bios(&self) -> bool {
        self.architecture.starts_with("amd64") && !self.uefi
    }
}
