//! Machines and devices alike, as the owners of interfaces.

use tokio::time::Instant;

use super::slot::Slot;
use crate::Machines;
use crate::Result;
use maas::{Device, Interface, Machine, SystemId};

/// The identity of a machine or a device.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub system_id: SystemId,
    pub hostname: String,
    pub fqdn: String,
    /// A device has no status, so its interfaces can always be changed.
    pub is_device: bool,
}

impl From<&Machine> for Node {
    fn from(machine: &Machine) -> Self {
        let Machine { system_id, hostname, fqdn, .. } = machine;
        let (system_id, hostname, fqdn) = (system_id.clone(), hostname.clone(), fqdn.clone());
        Self { system_id, hostname, fqdn, is_device: false }
    }
}

impl From<Device> for Node {
    fn from(Device { system_id, hostname, fqdn, .. }: Device) -> Self {
        Self { system_id, hostname, fqdn, is_device: true }
    }
}

impl Machines<'_> {
    /// The machine with this system id. `None` only if MAAS says that it is gone.
    pub async fn node(self, system_id: &SystemId) -> Result<Option<Node>> {
        Ok(self.head(&self.slot(system_id)).await?.as_deref().map(Node::from))
    }

    /// The interfaces, read at most once between writes.
    pub async fn interfaces(self, node: &Node) -> Result<Vec<Interface>> {
        self.read_interfaces(&self.slot(&node.system_id), None).await
    }

    /// Out of the shared machine while that is good, else from a read at a fifth of its cost.
    pub(crate) async fn read_interfaces(
        self,
        slot: &Slot,
        since: Option<Instant>,
    ) -> Result<Vec<Interface>> {
        let _reading = self.fleet.turn(&slot.reading).await?;
        let cached = {
            let state = slot.state();
            let since = self.horizon(since).max(state.interfaces_written);
            let machine = state.machine.get(since).flatten();
            machine.map(|machine| machine.interface_set.clone()).or(state.interfaces.get(since))
        };
        if let Some(interfaces) = cached {
            return Ok(interfaces);
        }
        let began = Instant::now();
        let interfaces = self.fleet.client.interfaces(&slot.system_id).list().await?;
        slot.state().interfaces.store(began, interfaces.clone());
        Ok(interfaces)
    }
}
