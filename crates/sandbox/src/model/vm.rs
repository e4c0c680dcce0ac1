//! VM hosts as MAAS records them, and the hypervisors that they stand for.

use serde::Serialize;

use super::table::row;
use super::{Id, Key, Power};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Capacity {
    pub cores: u32,
    /// In MiB.
    pub memory: u32,
    /// In bytes.
    pub local_storage: u64,
}

#[derive(Clone, Default)]
pub struct VmHost {
    pub id: Id,
    pub name: String,
    /// Its type, address and credentials, which its VMs share.
    pub power: Power,
    pub tags: Vec<String>,
    pub zone: Id,
    pub pool: Id,
    pub cpu_over_commit: f64,
    pub memory_over_commit: f64,
    pub macvlan_mode: Option<String>,
    /// The node that it runs on, if MAAS knows it.
    pub machine: Option<Id>,
    /// Unknown until MAAS has reached it.
    pub total: Option<Capacity>,
}
row!(VmHost, "Pod");

impl VmHost {
    pub fn address(&self) -> &str {
        self.power.bmc_host().unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.power.parameters.get(name).and_then(|value| value.as_str()).unwrap_or_default()
    }
}

/// What makes a machine a VM.
#[derive(Clone)]
pub struct Vm {
    pub host: Id,
    pub guest: Id,
    /// Whether it was composed for an allocation. Its release deletes it.
    pub is_dynamic: bool,
    pub is_released: bool,
}

/// The server behind a VM host's address. It is there whether or not MAAS knows of it.
#[derive(Clone)]
pub struct Hypervisor {
    pub id: Id,
    pub address: String,
    pub reachable: bool,
    /// The only password that it accepts. If there is none, it accepts any.
    pub password: Option<String>,
    /// The certificates that came to LXD with its password.
    pub trusted: Vec<String>,
    pub capacity: Capacity,
}
row!(Hypervisor, "Hypervisor", |it| vec![Key::Name(it.address.clone())]);

/// A VM as its hypervisor has it, which outlives MAAS's record unless it is decomposed.
#[derive(Clone)]
pub struct Guest {
    pub id: Id,
    pub hypervisor: Id,
    /// Empty on virsh.
    pub project: String,
    pub name: String,
    pub cores: u32,
    pub memory: u32,
    /// Their sizes in bytes.
    pub disks: Vec<u64>,
}
row!(Guest, "VirtualMachine", |guest| vec![Key::Parent(guest.hypervisor)]);
