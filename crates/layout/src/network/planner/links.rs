//! Decides which links stay, and orders the links, unlinks and default gateways.

use types::{LinkMode, SubnetId};

use super::Planner;
use crate::network::{Handle, Link, Refusal, WantedLink, Write};

/// Each link is given with its interface.
#[derive(Default)]
pub struct LinkChanges {
    kept: Vec<(Handle, Link, WantedLink)>,
    added: Vec<(Handle, WantedLink)>,
    removed: Vec<(Handle, Link)>,
}

impl LinkChanges {
    /// Whether the steps depend on which links are default gateways now.
    pub fn depends_on_gateways(&self) -> bool {
        self.kept.iter().any(|(.., wanted)| wanted.is_gateway.is_some())
    }

    fn wanted(&self) -> impl Iterator<Item = (Handle, &WantedLink)> {
        let kept = self.kept.iter().map(|(on, _, wanted)| (*on, wanted));
        kept.chain(self.added.iter().map(|(on, wanted)| (*on, wanted)))
    }

    /// The subnets of the links that are to be default gateways.
    fn gateways(&self) -> impl Iterator<Item = (Handle, Option<SubnetId>)> {
        let chosen = self.wanted().filter(|(_, wanted)| wanted.is_gateway == Some(true));
        chosen.map(|(on, wanted)| (on, wanted.subnet))
    }
}

impl Planner<'_> {
    pub(super) fn match_links(&self) -> Result<LinkChanges, Refusal> {
        let mut changes = LinkChanges::default();
        let is_owned = |link: &Link| link.id.is_some_and(|id| self.owned.links.contains(&id));
        let owned = self.now.links().filter(|(_, link)| is_owned(link));
        changes.removed = owned.map(|(on, link)| (on.handle, link.clone())).collect();

        let all = self.target.wanted.interfaces.iter();
        let mut wanted =
            Vec::from_iter(all.flat_map(|on| on.links.iter().map(|it| (on.handle, it))));
        // A link with an address picks first, since one without would fit its link too.
        wanted.sort_by_key(|(_, link)| (link.address.is_none(), link.is_gateway != Some(true)));
        for (on, link) in wanted {
            let candidates = changes.removed.iter().enumerate();
            let fitting =
                candidates.filter(|(_, (held_on, held))| *held_on == on && link.fits(held));
            let best =
                fitting.min_by_key(|(_, (_, held))| Some(held.is_gateway) != link.is_gateway);
            match best.map(|(index, _)| index).filter(|_| !self.loses_links(on)) {
                Some(index) => {
                    changes.kept.push((on, changes.removed.remove(index).1, link.clone()))
                }
                None => changes.added.push((on, link.clone())),
            }
        }

        let site = &self.now.site;
        for (index, (on, subnet)) in changes.gateways().enumerate() {
            let is_known = |subnet| site.subnet(subnet).is_some();
            let is_rival =
                |other| is_known(subnet) && is_known(other) && site.may_share_family(subnet, other);
            if changes.gateways().take(index).any(|(_, other)| is_rival(other)) {
                let name = self.target.layout.get(on).ok_or(Refusal::Gone)?.name.clone();
                return Err(Refusal::BadGateway { name });
            }
        }
        Ok(changes)
    }

    /// Whether MAAS clears the interface's links on its way to the target.
    fn loses_links(&self, handle: Handle) -> bool {
        let (held, wanted) = (self.now.get(handle), self.target.layout.get(handle));
        held.zip(wanted).is_none_or(|(held, wanted)| held.vlan != wanted.vlan)
            || self.target.layout.master(handle).is_some()
    }

    /// Removes the links that are in the way. They are not left for MAAS to take along, since only an
    /// unlink keeps their DNS names.
    pub(super) fn unlink_early(&mut self, changes: &LinkChanges) -> Result<(), Refusal> {
        for (interface, link) in changes.removed.iter().cloned() {
            let is_in_the_way_of = |(on, new): &(Handle, WantedLink)| {
                let excludes =
                    new.mode == LinkMode::LinkUp || [new.mode, link.mode] == [LinkMode::Dhcp; 2];
                *on == interface && excludes || new.address.is_some() && new.address == link.address
            };
            let is_early = self.owned.unlinks_first
                || self.loses_links(interface)
                || changes.added.iter().any(is_in_the_way_of);
            if is_early && link.mode != LinkMode::LinkUp {
                self.write(Write::Unlink { interface, link })?;
            }
        }
        Ok(())
    }

    pub(super) fn finish_links(&mut self, changes: &LinkChanges) -> Result<(), Refusal> {
        self.clear_gateways(changes)?;
        // Any other link displaces a DHCP link of its address family, so those come last.
        let (dhcp, others): (Vec<_>, Vec<_>) =
            changes.added.iter().cloned().partition(|(_, link)| link.mode == LinkMode::Dhcp);
        for (interface, link) in others.into_iter().chain(dhcp) {
            self.write(Write::Link { interface, link })?;
        }
        for (interface, held, link) in changes.kept.iter().cloned() {
            match (self.current(&held), held.id) {
                (None, _) => self.write(Write::Link { interface, link })?,
                (Some(now), Some(id)) if link.is_gateway == Some(true) && !now.is_gateway => {
                    self.write(Write::SetGateway { interface, link: id })?;
                }
                _ => {}
            }
        }
        for (interface, link) in changes.removed.iter().cloned() {
            if self.current(&link).is_some() {
                self.write(Write::Unlink { interface, link })?;
            }
        }
        Ok(())
    }

    /// The link after the steps so far, unless they have removed it.
    fn current(&self, link: &Link) -> Option<&Link> {
        self.now.links().map(|(_, held)| held).find(|held| held.id == link.id)
    }

    /// Clears a default gateway that no other replaces, and chooses that of the other family again.
    fn clear_gateways(&mut self, changes: &LinkChanges) -> Result<(), Refusal> {
        let is_replaced = |link: &Link| {
            changes.gateways().any(|(_, it)| self.now.site.may_share_family(it, link.subnet))
                || changes.removed.iter().any(|(_, removed)| removed.id == link.id)
        };
        let is_unwanted = |link: &Link| {
            changes
                .kept
                .iter()
                .any(|(_, held, it)| held.id == link.id && it.is_gateway == Some(false))
        };
        let chosen = self.now.links().filter(|(_, link)| link.is_gateway && !is_replaced(link));
        let (unwanted, staying): (Vec<_>, Vec<_>) = chosen.partition(|(_, link)| is_unwanted(link));
        if unwanted.is_empty() {
            return Ok(());
        }
        let staying =
            Vec::from_iter(staying.iter().filter_map(|(on, it)| Some((on.handle, it.id?))));
        self.write(Write::ClearGateways)?;
        staying
            .into_iter()
            .try_for_each(|(interface, link)| self.write(Write::SetGateway { interface, link }))
    }
}
