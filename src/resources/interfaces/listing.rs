//! Lists the interfaces and links of machines for `terraform query`.

use super::bond::Bond;
use super::bridge::Bridge;
use super::cascades::is_placeholder;
use super::link::Link;
use super::linking::Linked;
use super::node::{Host, Nic};
use super::physical::Physical;
use super::vlan::VlanInterface;
use crate::prelude::*;
use crate::shared::machines::listing::Selection;

/// Each interface that `is_wanted`, labelled with its import id.
async fn nics(
    cx: &Context,
    selection: &Selection,
    is_wanted: impl Fn(&api::Interface) -> bool,
) -> Result<Vec<(String, Nic)>> {
    let mut listed = Vec::new();
    for machine in selection.machines(cx).await? {
        let host = Host::from(&*machine);
        for interface in host.all.iter().filter(|one| is_wanted(one) && !is_placeholder(one)) {
            let label = format!("{}/{}", machine.hostname, interface.name);
            listed.push((label, Nic { host: host.clone(), interface: interface.clone() }));
        }
    }
    Ok(listed)
}

macro_rules! listed {
    ($resource:ty, $kind:expr) => {
        impl Listed<Maas> for $resource {
            type Filter = Selection;

            async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Nic)>> {
                nics(cx, selection, |interface| interface.r#type == $kind).await
            }
        }
    };
}

listed!(Physical, InterfaceKind::Physical);
listed!(Bond, InterfaceKind::Bond);
listed!(VlanInterface, InterfaceKind::Vlan);
listed!(Bridge, InterfaceKind::Bridge);

impl Listed<Maas> for Link {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Linked)>> {
        let mut listed = Vec::new();
        for (label, Nic { host, interface }) in nics(cx, selection, |_| true).await? {
            for link in &interface.links {
                // MAAS gives an idle interface a link without a subnet, which nobody can declare.
                let (Some(subnet), Some(mut linked)) = (&link.subnet, Linked::find(&host, link.id))
                else {
                    continue;
                };
                // Any other address is MAAS's choice, and has no place in a configuration.
                linked.link.ip_address.take_if(|_| link.mode != LinkMode::Static);
                let label = format!("{label}/{}", subnet.cidr);
                listed.push((label, linked.with_gateway(cx, false).await?));
            }
        }
        Ok(listed)
    }
}
