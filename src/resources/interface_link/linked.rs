//! Finds and removes one link.

use std::net::IpAddr;

use crate::prelude::*;
use crate::shared::interfaces::{Host, Nic, references};
use fleet::{Observed, Request};
use layout::network::{Parts, Wanted};
use maas::parse_cidr;

/// A link as MAAS holds it.
pub struct Linked {
    pub nic: Nic,
    pub link: api::Link,
    pub is_gateway: bool,
}

pub fn address_of(link: &api::Link) -> Option<IpAddr> {
    link.ip_address.as_ref()?.parse().ok()
}

impl Linked {
    pub fn find(host: &Host, id: LinkId) -> Option<Self> {
        let nic = host.nic(|one| one.links.iter().any(|link| link.id == id))?;
        let link = nic.interface.links.iter().find(|link| link.id == id)?.clone();
        Some(Self { nic, link, is_gateway: false })
    }

    pub async fn import(cx: &Context, id: &str) -> Result<Self> {
        let forms = "NODE/INTERFACE/LINK, where LINK is the link's id, address or subnet's CIDR";
        let (host, [interface, name]) = Host::imported(cx, id, forms).await?;
        let known = if cx.imports_identity() { interface } else { "" };
        let interface = references::pick(&host.all, &Ref::named(interface, known, []))?;
        let fits = |link: &&api::Link| {
            link.id.to_string() == name
                || name.parse().is_ok_and(|address| address_of(link) == Some(address))
                || link
                    .subnet
                    .as_ref()
                    .is_some_and(|subnet| parse_cidr(&subnet.cidr) == parse_cidr(name))
        };
        let describe = |link: &&api::Link| format!("the {} link {}", link.mode, link.id);
        let link = fleet::only("link", name, interface.links.iter().filter(fits), describe)?;
        link.and_then(|link| Self::find(&host, link.id)).ok_or_else(|| {
            let detail = format!("{} has no link {name:?}. Use {forms}.", interface.name);
            Diagnostic::error("Nothing to import", detail)
        })
    }

    /// Reads whether it is a default gateway. A device does not tell, and keeps what is `assumed`.
    pub async fn with_gateway(mut self, cx: &Context, assumed: bool) -> Result<Self> {
        let node = &self.nic.host.node;
        let machine =
            if node.is_device { None } else { cx.machines().get(&node.system_id).await? };
        self.is_gateway = machine.map_or(assumed, |m| m.gateway_links().contains(&self.link.id));
        Ok(self)
    }

    pub async fn remove(cx: &Context, host: &Host, id: LinkId) -> Result<()> {
        let owned = Parts { links: [id].into(), ..Parts::default() };
        let ask = |_: &Observed| Ok(Request::parts(Wanted::default(), owned.clone()));
        host.reconcile(cx, &ask, &mut |_| ()).await.map(drop)
    }
}
