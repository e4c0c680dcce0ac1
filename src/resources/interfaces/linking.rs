//! Finds, makes, changes and removes one link without disturbing the others.

use std::net::IpAddr;

use ipnet::IpNet;

use super::cascades::master;
use super::displaced;
use super::node::{Host, Nic, blame};
use super::references::{self, Interface, pick};
use super::superseding::superseded;
use crate::prelude::*;
use fleet::{EditKind, InterfaceEdit, MachineGuard};
use maas::parse_cidr;

/// A link as MAAS holds it.
pub struct Linked {
    pub nic: Nic,
    pub link: api::Link,
    pub is_gateway: bool,
}

/// A link as it is configured.
pub struct WantedLink {
    pub host: Host,
    pub interface: Ref<Interface>,
    pub subnet: api::Subnet,
    /// In lower case, as MAAS shows it.
    pub mode: LinkMode,
    pub address: Option<IpAddr>,
    pub supersedes: Vec<IpAddr>,
    pub is_gateway: bool,
}

/// What an update does with the link that it moves away from.
#[derive(Clone, Copy, PartialEq)]
enum Parting {
    Remove,
    /// It was found, so a destroy puts it back.
    Borrow,
    /// It is somebody else's, or another resource needs it.
    Leave,
}

fn address_of(link: &api::Link) -> Option<IpAddr> {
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
        let interface = references::pick(&host.all, &Ref::named(interface, "", []))?;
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
        let work = async |edit: &mut InterfaceEdit| {
            let host = Host { all: edit.interfaces().await?, node: host.node.clone() };
            if let Some(Self { nic, link, .. }) = Self::find(&host, id) {
                edit.open(EditKind::NeedsWindow)
                    .await?
                    .remove_link(nic.interface.id, &link)
                    .await?;
            }
            Ok(())
        };
        host.edit(cx, work).await
    }
}

impl WantedLink {
    /// Names the link in the window's record.
    fn key(&self) -> String {
        let (interface, subnet) = (self.interface.spelling(), self.subnet.id);
        serde_json::json!(["link", interface, subnet, self.mode, self.address]).to_string()
    }

    fn fits(&self, link: &api::Link) -> bool {
        link.mode == self.mode
            && link.subnet.as_ref().is_some_and(|subnet| subnet.id == self.subnet.id)
            && self.address.is_none_or(|address| address_of(link) == Some(address))
    }

    fn interface_in<'a>(&self, all: &'a [api::Interface]) -> Result<&'a api::Interface> {
        pick(all, &self.interface).map_err(|error| blame(error, "network_interface"))
    }

    pub async fn existing(&self, cx: &Context) -> Result<Option<Existing<Linked>>> {
        let node = self.host.node.clone();
        let is_orphan = !cx.is_planning() && cx.windows().take_orphan(&node, &self.key()).await?;
        let host = Host { all: cx.machines().interfaces(&node).await?, node };
        let links = self.interface_in(&host.all)?.links.iter().filter(|link| self.fits(link));
        let Some(found) = links.map(|link| link.id).max().and_then(|id| Linked::find(&host, id))
        else {
            return Ok(None);
        };
        let found = found.with_gateway(cx, false).await?;
        Ok(match self.mode {
            _ if is_orphan => Some(Existing::Adopt(found)),
            // Without an address nothing says that it is the same link: it may be a second one.
            LinkMode::Static if self.address.is_none() && !cx.settings().adopt_existing => None,
            LinkMode::Static => Some(Existing::Conflict(found)),
            _ => Some(Existing::UseAndKeep(found)),
        })
    }

    /// The link's name in ledgers.
    fn thing(&self, link: &api::Link) -> String {
        match link.ip_address.as_ref().filter(|_| link.mode == LinkMode::Static) {
            Some(address) => things::static_link(&self.host.node.system_id, address),
            None => things::link(link.id),
        }
    }

    /// A link other than `old` that is as wanted already. Without an address, a STATIC link may be
    /// anybody's second one.
    fn in_place<'a>(&self, on: &'a api::Interface, old: &api::Link) -> Option<&'a api::Link> {
        let is_certain = self.address.is_some() || self.mode != LinkMode::Static;
        on.links.iter().find(|link| is_certain && link.id != old.id && self.fits(link))
    }

    /// Settles with the run's other resources who keeps which link, before any lock is taken.
    async fn part_with(&self, cx: &Context, id: LinkId) -> Result<Parting> {
        let old = Linked::find(&self.host, id).filter(|old| !self.fits(&old.link));
        let Some(Linked { nic, link: old, .. }) = old else { return Ok(Parting::Remove) };
        self.check(&self.host.all, &nic.interface)?;
        cx.need(self.in_place(&nic.interface, &old).map(|link| self.thing(link))).await?;
        let is_free = !cx.give_up([self.thing(&old)]).await?.is_empty();
        Ok(match cx.own_relation().is_owned() {
            true if is_free => Parting::Remove,
            false if is_free && old.mode != LinkMode::Static => Parting::Borrow,
            _ => Parting::Leave,
        })
    }

    /// Makes the link. `held` is the one that it replaces, and whether that was a default gateway.
    pub async fn apply(&self, cx: &Context, held: Option<(LinkId, bool)>) -> Result<Linked> {
        let (mut parting, mut is_orphan) = (Parting::Remove, false);
        if let Some((id, _)) = held {
            is_orphan = cx.windows().take_orphan(&self.host.node, &self.key()).await?;
            parting = self.part_with(cx, id).await?;
        }
        let work = async |edit: &mut InterfaceEdit| {
            let mut all = edit.interfaces().await?;
            let mut interface = self.interface_in(&all)?.clone();
            let old = interface.links.iter().find(|link| Some(link.id) == held.map(|held| held.0));
            let link = match old.cloned() {
                Some(old) if self.fits(&old) => old,
                None if held.is_some() => still_there(None)?,
                old => {
                    self.check(&all, &interface)?;
                    let listed = if held.is_none() { &self.supersedes[..] } else { &[] };
                    let moved_from = superseded(&all, &interface, &self.subnet, listed)?;
                    let guard = edit.open_to_create(&self.key()).await?;
                    // The old address goes first, so that an interrupted move is taken up again.
                    if let Some((id, link)) = &moved_from {
                        guard.remove_link(*id, link).await?;
                    }
                    let found =
                        old.as_ref().and_then(|old| self.in_place(&interface, old)).cloned();
                    if let Some(link) = &found {
                        // Only a record says that an interrupted apply made it.
                        let is_ours = is_orphan || cx.owns(&self.thing(link));
                        cx.move_to(if is_ours { Relation::Made } else { Relation::Found });
                    }
                    let old = old.filter(|_| parting != Parting::Leave);
                    if let Some(old) = old.as_ref().filter(|_| parting == Parting::Borrow) {
                        displaced::by_link(cx, &interface, self.subnet.id, old);
                    }
                    let made = self.relink(cx, guard, &interface, old, found).await;
                    let made = match (made, moved_from) {
                        (Err(error), Some((id, link))) => {
                            return Err(put_back(guard, id, &link, error).await);
                        }
                        (made, _) => made?,
                    };
                    interface = made.interface;
                    self.warn_of_second_address(cx, &interface);
                    made.link
                }
            };
            let mut is_gateway = self.is_gateway;
            if !self.host.node.is_device && (is_gateway || held.is_some_and(|held| held.1)) {
                is_gateway = self.settle_gateway(edit, interface.id, link.id).await?;
            }
            all.retain(|one| one.id != interface.id);
            all.push(interface.clone());
            let host = Host { all, node: self.host.node.clone() };
            Ok(Linked { nic: Nic { host, interface }, link, is_gateway })
        };
        let linked = self.host.edit(cx, work).await?;
        if held.is_some_and(|(id, _)| id != linked.link.id) {
            // From here on it is the resource's own object, and no part beside that.
            cx.forget(&self.thing(&linked.link));
        }
        Ok(linked)
    }

    /// Says plainly what MAAS would refuse obscurely, or undo later.
    fn check(&self, all: &[api::Interface], interface: &api::Interface) -> Result<()> {
        let (name, subnet) = (&interface.name, &self.subnet);
        let is_inside = |ip| subnet.cidr.parse().is_ok_and(|network: IpNet| network.contains(&ip));
        let (attribute, detail) = if let Some(master) = master(all, interface) {
            ("network_interface", format!("{name} is part of {}. Link that instead.", master.name))
        } else if let Some(vlan) = interface.vlan.as_ref().filter(|v| v.id != subnet.vlan.id) {
            let detail = format!(
                "{} is on VID {} of {}, but {name} is on VID {} of {}. Set the interface's `vlan`, \
                 or link a VLAN interface.",
                subnet.cidr, subnet.vlan.vid, subnet.vlan.fabric, vlan.vid, vlan.fabric
            );
            ("subnet", detail)
        } else if let Some(address) = self.address.filter(|address| !is_inside(*address)) {
            ("ip_address", format!("{address} is not in {}.", subnet.cidr))
        } else if self.is_gateway && subnet.gateway_ip.is_none() {
            ("default_gateway", format!("{} has no `gateway_ip`.", subnet.cidr))
        } else {
            return Ok(());
        };
        Err(blame(Diagnostic::error("The interface cannot be linked like this", detail), attribute))
    }

    /// The new link comes first where MAAS allows both, so that a refusal loses nothing.
    async fn relink(
        &self,
        cx: &Context,
        guard: &MachineGuard,
        interface: &api::Interface,
        old: Option<api::Link>,
        found: Option<api::Link>,
    ) -> Result<api::Linked> {
        let kept = old.as_ref().and_then(address_of).filter(|_| self.mode == LinkMode::Static);
        let address = self.address.or(kept);
        let params = api::LinkParams {
            mode: Some(self.mode),
            subnet: Some(self.subnet.id),
            ip_address: address.map(|address| address.to_string()),
            default_gateway: self.is_gateway.then_some(true),
        };
        let id = interface.id;
        let Some(old) = old.filter(|old| old.mode != LinkMode::LinkUp) else {
            return match found {
                Some(link) => Ok(api::Linked { interface: interface.clone(), link }),
                None => guard.add_link(id, &params).await.map_err(refusal),
            };
        };
        if self.mode == LinkMode::LinkUp || kept.is_some() && address == kept {
            guard.remove_link(id, &old).await?;
            return match guard.add_link(id, &params).await {
                Ok(made) => Ok(made),
                Err(error) => Err(put_back(guard, id, &old, refusal(error)).await),
            };
        }
        let link = match found {
            Some(link) => link,
            None => {
                let link = guard.add_link(id, &params).await.map_err(refusal)?.link;
                // If the old one cannot be removed, the next apply knows whose the new one is.
                cx.enter(self.thing(&link), Relation::Made);
                link
            }
        };
        Ok(api::Linked { interface: guard.remove_link(id, &old).await?, link })
    }

    /// Makes the link the default gateway, or no longer so. Gives what MAAS then says.
    async fn settle_gateway(
        &self,
        edit: &mut InterfaceEdit,
        interface: InterfaceId,
        link: LinkId,
    ) -> Result<bool> {
        let machine = edit.machine().await?;
        let chosen = machine.gateway_links();
        if chosen.contains(&link) == self.is_gateway {
            return Ok(self.is_gateway);
        }
        let guard = edit.open(EditKind::NeedsWindow).await?;
        if self.is_gateway {
            guard.interface_writer().interfaces().set_default_gateway(interface, link).await?;
        } else {
            // MAAS clears only both families at once.
            guard.writer().clear_default_gateways().await?;
            for one in &machine.interface_set {
                for other in one.links.iter().filter(|l| l.id != link && chosen.contains(&l.id)) {
                    guard
                        .interface_writer()
                        .interfaces()
                        .set_default_gateway(one.id, other.id)
                        .await?;
                }
            }
        }
        Ok(edit.machine().await?.gateway_links().contains(&link))
    }

    fn warn_of_second_address(&self, cx: &Context, interface: &api::Interface) {
        let is_auto = |link: &&api::Link| {
            link.mode == LinkMode::Auto
                && link.subnet.as_ref().is_some_and(|s| s.id == self.subnet.id)
        };
        if let Some(auto) =
            interface.links.iter().find(is_auto).filter(|_| self.mode != LinkMode::Auto)
        {
            let detail = format!(
                "{} keeps its AUTO link to {}, so a deployment gives it a second address there. To \
                 change that link instead, import it as \"{}/{}/{}\".",
                interface.name, self.subnet.cidr, self.host.node.system_id, interface.name, auto.id
            );
            cx.warn(Diagnostic::warning("The interface has another link to this subnet", detail));
        }
    }
}

/// MAAS names no field when the address is taken.
fn refusal(error: fleet::Error) -> Diagnostic {
    let is_taken = error.maas().is_some_and(api::Error::is_taken);
    if is_taken { blame(error, "ip_address") } else { error.into() }
}

async fn put_back(
    guard: &MachineGuard,
    interface: InterfaceId,
    old: &api::Link,
    error: Diagnostic,
) -> Diagnostic {
    let params = api::LinkParams {
        mode: Some(old.mode),
        subnet: old.subnet.as_ref().map(|subnet| subnet.id),
        ip_address: old.ip_address.clone().filter(|_| old.mode == LinkMode::Static),
        default_gateway: None,
    };
    match guard.add_link(interface, &params).await {
        Ok(back) => {
            error.note(format!("The earlier link is back in place, with the id {}.", back.link.id))
        }
        Err(cause) => {
            error.note(format!("The earlier link is gone, and cannot be put back: {cause}."))
        }
    }
}
