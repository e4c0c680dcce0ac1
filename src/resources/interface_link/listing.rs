//! Lists the links of machines and devices.

use fleet::Manager;

use super::{Link, Linked};
use crate::prelude::*;
use crate::shared::interfaces::Nic;
use crate::shared::interfaces::listing::{self, Selection};

impl Listed<Maas> for Link {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Linked)>> {
        let mut listed = Vec::new();
        for (label, Nic { host, interface }) in listing::of_all_nodes(cx, selection).await? {
            let links = interface.links.iter();
            for link in links.filter(|it| !host.node.is_device || it.mode == LinkMode::Static) {
                // MAAS gives an idle interface a link without a subnet, which nobody can declare.
                let (Some(subnet), Some(linked)) = (&link.subnet, Linked::find(&host, link.id))
                else {
                    continue;
                };
                let label = format!("{label}/{}", subnet.cidr);
                listed.push((label, linked.with_gateway(cx, false).await?));
            }
        }
        listing::claim(cx, listed.iter().map(|(_, it)| &it.nic.host.node), Manager::Part);
        Ok(listed)
    }

    async fn generate(_: &Context, linked: &Linked, config: &mut Generated<Self>) -> Result<()> {
        // Any other address is MAAS's choice.
        config.omit_if(Self::IP_ADDRESS, linked.link.mode != LinkMode::Static);
        config.omit_if(Self::DEFAULT_GATEWAY, !linked.is_gateway);
        Ok(())
    }
}
