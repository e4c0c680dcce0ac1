//! What `terraform query` lists for the interface types.

use super::bond::Bond;
use super::bridge::Bridge;
use super::link::Link;
use super::linking::Linked;
use super::node::{Host, Nic};
use super::physical::Physical;
use super::vlan::VlanInterface;
use crate::plugin::Listed;
use crate::prelude::*;

/// Lists those of one machine, or of all.
#[derive(Model)]
pub struct OfMachine {
    /// The machine, by system id, hostname, FQDN or MAC. If unset, the whole fleet is read.
    machine: Option<String>,
}

impl OfMachine {
    /// Every interface that passes `is_it`, labelled as an import id.
    async fn nics(
        &self,
        cx: &Context,
        is_it: impl Fn(&api::Interface) -> bool,
    ) -> Result<Vec<(String, Nic)>> {
        let machines = match &self.machine {
            Some(name) => vec![to::Machine::get(cx, name).await.at(Self::MACHINE)?],
            None => cx.list_machines(&api::MachineFilter::default()).await?,
        };
        let mut nics = Vec::new();
        for host in machines.iter().map(|machine| Host::from(&**machine)) {
            for interface in host.all.iter().filter(|one| is_it(one)).cloned() {
                let label = format!("{}/{}", host.node.hostname, interface.name);
                nics.push((label, Nic { host: host.clone(), interface }));
            }
        }
        Ok(nics)
    }
}

macro_rules! listed {
    ($($resource:ty: $kind:literal),*) => {$(
        impl Listed<Fleet> for $resource {
            type Filter = OfMachine;

            async fn list(cx: &Context, filter: &OfMachine) -> Result<Vec<(String, Nic)>> {
                filter.nics(cx, |one| one.r#type == $kind).await
            }
        }
    )*};
}

listed!(Physical: "physical", Bond: "bond", VlanInterface: "vlan", Bridge: "bridge");

impl Listed<Fleet> for Link {
    type Filter = OfMachine;

    /// Leaves out the links without a subnet, such as MAAS's own placeholders.
    async fn list(cx: &Context, filter: &OfMachine) -> Result<Vec<(String, Linked)>> {
        let mut listed = Vec::new();
        for (label, nic) in filter.nics(cx, |one| !one.links.is_empty()).await? {
            for link in nic.interface.links.iter().filter(|link| link.subnet.is_some()) {
                let linked = Linked { nic: nic.clone(), link: link.clone(), is_gateway: false };
                listed
                    .push((format!("{label}/{}", link.id), linked.with_gateway(cx, false).await?));
            }
        }
        Ok(listed)
    }
}
