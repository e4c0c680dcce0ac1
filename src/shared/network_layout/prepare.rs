//! Checks a network against one machine, gives the request that builds it, and puts the machine back.

use std::collections::BTreeSet;
use std::net::IpAddr;

use fleet::{Clash, Failure, MachineGuard, Observed, Outcome, Request, label};
use layout::network::declared::{Declared, FaultKind, Picks, Pin, Survey};
use layout::network::{self, Layout, Refusal, Rewiring};

use super::Places;
use super::places::holder;
use crate::prelude::*;
use crate::shared::interfaces::explain;
use crate::shared::interfaces::swap;

/// A network that has passed every check for one machine. Nothing is written yet.
pub struct Prepared {
    pub declared: Declared,
    pub survey: Survey,
    pub picks: Picks,
    /// The steps from the machine as it was given.
    pub plan: network::Plan,
    so_far: Rewiring,
}

impl Prepared {
    /// `earlier` are the NICs that keys have had, the latest first. `so_far` is what the resource has
    /// made of the machine until now. It takes no lock.
    pub async fn new<M>(
        fleet: &Fleet,
        places: &Places<M>,
        declared: Declared,
        machine: &api::Machine,
        earlier: &[Pin],
        so_far: Option<Rewiring>,
    ) -> Result<Self> {
        let name_machine = |error: Diagnostic| {
            error.note(format!("The network of {} was not changed.", label(machine)))
        };
        let mut survey = fleet::survey(fleet.lists(), machine, &declared).await?;
        let picks = declared.pick(&survey.nics, earlier);
        if declared.wanted(&survey, &picks).is_err_and(|it| it.kind == FaultKind::Misplaced) {
            // Another tool may have made the subnet earlier in this run.
            survey = fleet::survey(fleet.lists().fresh(), machine, &declared).await?;
        }
        let so_far = so_far.unwrap_or_default();
        let plan = declared
            .wanted_in_place(&survey, &picks)
            .map_err(|fault| places.fault(&declared, fault))
            .and_then(|mut wanted| {
                so_far.lower_mtus(&survey.layout, &mut wanted);
                let plan = fleet.interfaces().plan(&survey.layout, &Request::whole(wanted));
                plan.map_err(|why| places.refusal(&declared, why))
            })
            .map_err(name_machine)?;
        match fleet.interfaces().clash(machine, &plan).await? {
            None => Ok(Self { declared, survey, picks, plan, so_far }),
            Some(clash) => Err(name_machine(refuse_clash(places, &declared, &picks, clash))),
        }
    }

    /// For `reconcile_with_gateways`, of the fleet or of a guard.
    pub fn request<M>(&self, places: &Places<M>, now: &Observed) -> Result<Request> {
        let mut survey = Survey { layout: now.layout.clone(), ..self.survey.clone() };
        survey.layout.site.extend(&self.survey.layout.site);
        let wanted = self.declared.wanted(&survey, &self.picks);
        let mut wanted = wanted.map_err(|fault| places.fault(&self.declared, fault))?;
        self.so_far.lower_mtus(&survey.layout, &mut wanted);
        Ok(Request::whole(wanted))
    }

    /// Adds to `rewiring` what the plan is going to do.
    pub fn enter(&self, rewiring: &mut Rewiring) {
        self.enter_edit(rewiring, &self.survey.layout, &self.plan.result);
    }

    /// Like [`enter`](Self::enter), for the steps that were planned under the lock.
    pub fn enter_edit(&self, rewiring: &mut Rewiring, old: &Layout, new: &Layout) {
        rewiring.add(old, new, &Vec::from_iter(self.picks.pins.iter().map(|pin| pin.mac.as_str())));
    }

    /// The assigned addresses that `old` has and `new` lacks.
    pub fn lost(old: &Layout, new: &Layout) -> BTreeSet<IpAddr> {
        let all = |it: &Layout| BTreeSet::from_iter(it.links().filter_map(|it| it.1.assigned()));
        &all(old) - &all(new)
    }
}

pub fn refuse_clash<M>(
    places: &Places<M>,
    declared: &Declared,
    picks: &Picks,
    clash: Clash,
) -> Diagnostic {
    let (key, argument, summary, detail) = match clash {
        Clash::Address(address, reason) => {
            let mut detail = format!("{address} {reason}.");
            if reason.starts_with(Clash::IN_USE) {
                detail += " To swap addresses, first apply with a spare one on one side.";
            }
            (holder(declared, address), "addresses", "The address is taken", detail)
        }
        Clash::Mac { mac, hostname, borrower } => {
            let key = picks.pins.iter().find(|pin| pin.mac == mac).map(|pin| pin.key.clone());
            let detail = match borrower {
                None => format!("{mac} is a NIC of {hostname}."),
                Some(name) => swap::borrowed(&mac, &name, &hostname),
            };
            (key.unwrap_or_default(), "match", "The MAC is taken", detail)
        }
    };
    places.blame(Diagnostic::error(summary, detail), declared, (&key, argument))
}

/// Undoes a network on a machine whose status allows that. What others have changed since stays.
pub async fn put_back(guard: &MachineGuard, rewiring: &Rewiring) -> Result<Outcome> {
    let reason = match guard.undo_rewiring(rewiring).await {
        Ok(outcome) => return Ok(outcome),
        Err(Failure::Refused(why)) => match *why {
            Refusal::InUse { name, children } => {
                format!("{} has since been built on {name}", children.join(", "))
            }
            Refusal::AddressesLost(loss) if !loss.addresses.is_empty() => {
                let addresses = Vec::from_iter(loss.addresses.iter().map(ToString::to_string));
                format!("{} has since been given {}", loss.name, addresses.join(", "))
            }
            Refusal::LinksLost(loss) | Refusal::ClaimedLinksLost(loss) => {
                format!("{} has since been linked: {}", loss.name, loss.links.join(", "))
            }
            other => return Err(explain(other.into())),
        },
        Err(failure) => return Err(explain(failure)),
    };
    let detail = format!(
        "On {}, {reason}, which would be lost. Remove that first, or set `keep_on_destroy = true` to \
         leave the network as it is. Nothing was changed.",
        label(&*guard.recent_machine().await?)
    );
    Err(Diagnostic::error("The earlier network cannot be put back", detail))
}
