//! Lists the interfaces of nodes for `terraform query`.

use fleet::{Aspect, Manager, Node};
use layout::network::is_placeholder;
use plugin::model::Key;

use super::{Host, Nic};
use crate::prelude::*;
use crate::shared::machines::listing as machines;
pub use crate::shared::machines::listing::Selection;

/// Implements [`Listed`] for the type of one kind of interface.
macro_rules! list_kind {
    ($type:ty, $kind:expr) => {
        impl Listed<Maas> for $type {
            type Filter = listing::Selection;

            async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Nic)>> {
                listing::of_kind(cx, selection, $kind).await
            }

            async fn generate(_: &Context, nic: &Nic, config: &mut Generated<Self>) -> Result<()> {
                listing::trim(nic, config);
                Ok(())
            }
        }
    };
}
pub(crate) use list_kind;

/// The interfaces of the hosts, each labelled with its import id.
fn nics(hosts: impl IntoIterator<Item = Host>) -> Vec<(String, Nic)> {
    let mut listed = Vec::new();
    for host in hosts {
        for interface in host.all.iter().filter(|it| !is_placeholder(&it.name, &it.mac_address)) {
            let label = format!("{}/{}", host.node.hostname, interface.name);
            listed.push((label, Nic { host: host.clone(), interface: interface.clone() }));
        }
    }
    listed
}

/// Those of machines.
pub async fn of_kind(
    cx: &Context,
    selection: &Selection,
    kind: InterfaceKind,
) -> Result<Vec<(String, Nic)>> {
    let mut listed = nics(selection.machines(cx).await?.iter().map(|it| Host::from(&**it)));
    listed.retain(|(_, nic)| nic.interface.r#type == kind);
    claim(cx, listed.iter().map(|(_, nic)| &nic.host.node), Manager::Part);
    Ok(listed)
}

/// Those of machines, and then those of devices.
pub async fn of_all_nodes(cx: &Context, selection: &Selection) -> Result<Vec<(String, Nic)>> {
    let (machines, devices) = (selection.machines(cx).await?, selection.devices(cx).await?);
    let machines = machines.iter().map(|it| Host::from(&**it));
    Ok(nics(machines.chain(devices.into_iter().map(Host::of_device))))
}

/// See [`machines::claim`].
pub fn claim<'a>(cx: &Context, nodes: impl Iterator<Item = &'a Node>, how: Manager) {
    machines::claim(cx, nodes.map(|it| (&it.system_id, &it.hostname)), Aspect::Network, how);
}

/// MAAS finds out the VLAN and the link's state, and gives an interface the MAC of a parent. The tags
/// are for `maas_network_interface_tag`.
pub fn trim<R>(nic: &Nic, config: &mut Generated<R>) {
    let key = Key::<R, ()>::new;
    for name in ["vlan", "link_speed", "link_connected", "tags"] {
        config.omit(key(name));
    }
    config.omit_if(key("machine"), nic.host.node.is_device);
    let own = &nic.interface;
    let mut parents = nic.host.all.iter().filter(|one| own.parents.contains(&one.name));
    config.omit_if(key("mac_address"), parents.any(|one| one.mac_address == own.mac_address));
}
