//! Works out what a create or an update asks for, and keeps the ledger of the links that it touches.

use std::net::IpAddr;

use super::linked::Linked;
use super::supersedes::superseded;
use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, pick};
use crate::shared::interfaces::{Host, blame, displaced, link_memo, refusal};
use fleet::{Observed, Progress, Request};
use layout::network::{self, Link, Parts, Wanted, WantedLink, Write};

/// A link as it is configured.
pub struct LinkChange {
    pub host: Host,
    pub interface: Ref<Interface>,
    pub subnet: api::Subnet,
    pub mode: LinkMode,
    pub address: Option<IpAddr>,
    pub supersedes: Vec<IpAddr>,
    pub is_gateway: bool,
}

/// The link in the state of an update.
pub struct Held {
    pub id: LinkId,
    pub was_gateway: bool,
    /// Whether the update replaces a link that another edit of the same apply may displace first.
    pub may_be_gone: bool,
}

/// A [`Held`] link, with what becomes of it.
#[derive(Clone, Copy)]
struct Prior {
    id: LinkId,
    was_gateway: bool,
    may_be_gone: bool,
    fate: Fate,
}

/// What an update does with the link in the state, if that no longer fits.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Remove,
    /// It was found, so it is removed and a destroy puts it back.
    Borrow,
    /// It is somebody else's, or another resource needs it.
    Leave,
}

/// The links that a change concerns, out of one read.
struct Concerned<'a> {
    interface: &'a network::Interface,
    /// The link in the state, unless it fits or is to be left.
    removed: Option<&'a Link>,
    /// The link that is as wanted already: the one in the state, or one that an update finds.
    fitting: Option<&'a Link>,
}

impl LinkChange {
    /// Names the link in the record of an edit window, which is a stored format.
    fn key(&self) -> String {
        let (interface, subnet) = (self.interface.spelling(), self.subnet.id);
        serde_json::json!(["link", interface, subnet, self.mode, self.address]).to_string()
    }

    fn wanted(&self) -> WantedLink {
        let (mode, subnet, address) = (self.mode, Some(self.subnet.id), self.address);
        WantedLink { mode, subnet, address, is_gateway: None }
    }

    /// The link's name in ledgers.
    fn thing(&self, id: LinkId, address: Option<IpAddr>, mode: LinkMode) -> String {
        match address.filter(|_| mode == LinkMode::Static) {
            Some(address) => things::static_link(&self.host.node.system_id, &address.to_string()),
            None => things::link(id),
        }
    }

    fn thing_of(&self, link: &Link) -> Option<String> {
        Some(self.thing(link.id?, link.address, link.mode))
    }

    fn thing_of_made(&self, link: &api::Link) -> String {
        self.thing(link.id, super::linked::address_of(link), link.mode)
    }

    fn interface_in<'a>(
        &self,
        now: &'a Observed,
    ) -> Result<(&'a api::Interface, &'a network::Interface)> {
        let picked = pick(&now.interfaces, &self.interface)
            .map_err(|error| blame(error, "network_interface"))?;
        Ok((picked, still_there(now.layout.get(picked.id))?))
    }

    pub async fn existing(&self, cx: &Context) -> Result<Option<Existing<Linked>>> {
        let node = self.host.node.clone();
        let is_orphan = !cx.is_planning() && cx.windows().take_orphan(&node, &self.key()).await?;
        let host = Host { all: cx.machines().interfaces(&node).await?, node };
        let now = host.observed();
        let fitting = self.interface_in(&now)?.1.links.iter().filter(|it| self.wanted().fits(it));
        let newest = fitting.filter_map(|link| link.id).max();
        let Some(found) = newest.and_then(|id| Linked::find(&host, id)) else { return Ok(None) };
        let found = found.with_gateway(cx, false).await?;
        if !cx.is_planning() {
            cx.interfaces().claim_link(found.link.id);
        }
        Ok(match self.mode {
            _ if is_orphan => Some(Existing::Adopt(found)),
            // Without an address nothing says that it is the same link: it may be a second one.
            LinkMode::Static if self.address.is_none() && !cx.settings().adopt_existing => None,
            LinkMode::Static => Some(Existing::Conflict(found)),
            _ => Some(Existing::UseAndKeep(found)),
        })
    }

    fn concerned<'a>(&self, now: &'a Observed, prior: Option<Prior>) -> Result<Concerned<'a>> {
        let interface = self.interface_in(now)?.1;
        let Some(prior) = prior else {
            return Ok(Concerned { interface, removed: None, fitting: None });
        };
        let old = interface.links.iter().find(|link| link.id == Some(prior.id));
        if !prior.may_be_gone {
            still_there(old)?;
        }
        if old.is_some_and(|old| self.wanted().fits(old)) {
            return Ok(Concerned { interface, removed: None, fitting: old });
        }
        // Without an address, a STATIC link that fits may be anybody's second one.
        let is_certain = self.address.is_some() || self.mode != LinkMode::Static;
        let fitting = interface.links.iter().find(|link| is_certain && self.wanted().fits(link));
        Ok(Concerned { interface, removed: old.filter(|_| prior.fate != Fate::Leave), fitting })
    }

    /// A device does not tell its gateways, so only a new link of one can be made the default.
    fn checks_gateway(&self, prior: Option<Prior>) -> bool {
        !self.host.node.is_device && (self.is_gateway || prior.is_some_and(|it| it.was_gateway))
    }

    fn request(&self, now: &Observed, prior: Option<Prior>) -> Result<Request> {
        let Concerned { interface, removed, fitting } = self.concerned(now, prior)?;
        let mut owned = Parts::default();
        owned.links.extend([removed, fitting].into_iter().flatten().filter_map(|link| link.id));
        if prior.is_none() {
            let picked = self.interface_in(now)?.0;
            owned.links.extend(superseded(
                &now.interfaces,
                picked,
                &self.subnet,
                &self.supersedes,
            )?);
            // The old address goes first, so that the next apply takes up an interrupted move.
            owned.unlinks_first = true;
        }
        let reads_gateways = self.checks_gateway(prior);
        // A link that becomes STATIC keeps the address that it has.
        let kept = removed.and_then(|old| old.address).filter(|_| self.mode == LinkMode::Static);
        let is_gateway = (reads_gateways || fitting.is_none()).then_some(self.is_gateway);
        let link = WantedLink { address: self.address.or(kept), is_gateway, ..self.wanted() };
        let mut wanted = Wanted::default();
        fleet::add_subnet(&mut wanted.site, &self.subnet);
        wanted.entry(interface, |it| it.links.push(link));
        let creates =
            fitting.is_none_or(|link| link.id != prior.map(|it| it.id)).then(|| self.key());
        Ok(Request {
            creates,
            relinks_on_failure: true,
            reads_gateways,
            ..Request::parts(wanted, owned)
        })
    }

    /// Agrees with the run's other resources who keeps which link, before any lock is taken.
    async fn decide_fate(&self, cx: &Context, prior: Prior) -> Result<Fate> {
        let now = self.host.observed();
        let Ok(Concerned { removed: Some(old), fitting, .. }) = self.concerned(&now, Some(prior))
        else {
            return Ok(Fate::Remove);
        };
        // An update that is going to be refused must not give its link away. What is in the way of
        // the new link may yet be removed by another resource.
        match cx.interfaces().plan(&now.layout, &self.request(&now, Some(prior))?) {
            Ok(_)
            | Err(network::Refusal::AddressTaken { .. } | network::Refusal::ModeInTheWay { .. }) => {
            }
            Err(why) => return Err(refusal(why)),
        }
        cx.need(fitting.and_then(|link| self.thing_of(link))).await?;
        let is_free = !cx.give_up(self.thing_of(old)).await?.is_empty();
        Ok(match cx.own_relation().is_owned() {
            true if is_free => Fate::Remove,
            false if is_free && old.mode != LinkMode::Static => Fate::Borrow,
            _ => Fate::Leave,
        })
    }

    /// Makes the link. `held` is the one that it replaces.
    pub async fn apply(&self, cx: &Context, held: Option<Held>) -> Result<Linked> {
        let mut prior = held.map(|Held { id, was_gateway, may_be_gone }| Prior {
            id,
            was_gateway,
            may_be_gone,
            fate: Fate::Remove,
        });
        let seen = self.host.observed();
        link_memo::wait_for_destroys(cx, &seen, self.request(&seen, prior)).await;
        let mut is_orphan = false;
        if let Some(prior) = &mut prior {
            is_orphan = cx.windows().take_orphan(&self.host.node, &self.key()).await?;
            prior.fate = self.decide_fate(cx, *prior).await?;
        }
        let (mut id, mut replaces) = (None, false);
        let mut keep_ledger = |progress: Progress| match progress {
            Progress::Planned(now, _) => {
                let Ok(concerned) = self.concerned(now, prior) else { return };
                (id, replaces) =
                    (concerned.fitting.and_then(|it| it.id), concerned.removed.is_some());
                id.inspect(|id| cx.interfaces().claim_link(*id));
                prior.inspect(|prior| self.enter_parting(cx, &concerned, *prior, is_orphan));
            }
            Progress::Written(Write::Link { .. }, outcome) => {
                id = outcome.new_links.last().copied();
                let Some(made) = id.and_then(|id| Linked::find(&self.host.after(outcome), id))
                else {
                    return;
                };
                cx.interfaces().claim_link(made.link.id);
                if replaces {
                    // If the old one cannot be removed, the next apply knows whose the new one is.
                    cx.enter(self.thing_of_made(&made.link), Relation::Made);
                }
            }
            Progress::Written(..) => {}
        };
        let outcome =
            self.host.reconcile(cx, &|now| self.request(now, prior), &mut keep_ledger).await?;

        let mut linked =
            still_there(id.and_then(|id| Linked::find(&self.host.after(&outcome), id)))?;
        linked.is_gateway = match self.checks_gateway(prior) {
            true => outcome.gateways.contains(&linked.link.id),
            false => self.is_gateway,
        };
        if prior.is_none_or(|prior| prior.id != linked.link.id) {
            self.warn_of_second_address(cx, &linked.nic.interface);
        }
        if prior.is_some_and(|prior| prior.id != linked.link.id) {
            // From here on it is the resource's own object, which the engine enters.
            cx.forget(&self.thing_of_made(&linked.link));
        }
        Ok(linked)
    }

    /// Enters how an update stands to the link that it finds, and to the one that it replaces.
    fn enter_parting(&self, cx: &Context, concerned: &Concerned, prior: Prior, is_orphan: bool) {
        if let Some(found) = concerned.fitting.filter(|link| link.id != Some(prior.id)) {
            // Only a record or the ledger says that an interrupted apply made it.
            let is_ours = is_orphan || self.thing_of(found).is_some_and(|thing| cx.owns(&thing));
            cx.move_to(if is_ours { Relation::Made } else { Relation::Found });
        }
        if let Some(old) = concerned.removed.filter(|_| prior.fate == Fate::Borrow) {
            displaced::enter_link(cx, concerned.interface, self.subnet.id, old);
        }
    }

    fn warn_of_second_address(&self, cx: &Context, interface: &api::Interface) {
        let is_auto = |link: &&api::Link| {
            link.mode == LinkMode::Auto
                && link.subnet.as_ref().is_some_and(|it| it.id == self.subnet.id)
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
