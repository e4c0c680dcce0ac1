//! What the resources of one run have said about links, so that no edit takes another's along.
//!
//! MAAS does not tell a link that commissioning left from one that a resource manages. Terraform
//! plans every resource, in any order, so whichever of the two is planned second finds the conflict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use layout::network::{self, Layout, Plan, Refusal, Scope};
use maas::{LinkId, SystemId};

use super::{Interfaces, Request};
use crate::locked;

#[derive(Default)]
pub(crate) struct Claims(Mutex<State>);

#[derive(Default)]
struct State {
    claimed: BTreeSet<LinkId>,
    abandoned: BTreeSet<LinkId>,
    /// The links that a previewed edit takes along, each with the refusal that a claim would cause.
    threatened: BTreeMap<LinkId, Refusal>,
    taken_over: BTreeSet<SystemId>,
}

impl State {
    /// Plans as if `also_claimed` were claimed too.
    fn plan(
        &self,
        now: &Layout,
        request: &Request,
        also_claimed: Option<LinkId>,
    ) -> Result<Plan, Refusal> {
        let mut scope = request.scope.clone();
        if let Scope::Parts(parts) = &mut scope {
            let here = BTreeSet::from_iter(now.links().filter_map(|(_, link)| link.id));
            parts.claimed.extend(here.intersection(&self.claimed).chain(&also_claimed));
            parts.abandoned.extend(here.intersection(&self.abandoned));
        }
        network::plan(now, &request.wanted, &scope)
    }
}

impl Interfaces<'_> {
    /// The steps that `reconcile` would take from this layout. Reads and writes nothing.
    pub fn plan(self, now: &Layout, request: &Request) -> Result<Plan, Refusal> {
        locked(&self.fleet.shared.link_claims.0).plan(now, request, None)
    }

    /// Like [`plan`](Self::plan), for an edit that is going to be applied. A link that it takes along
    /// cannot be claimed afterwards.
    pub fn announce(self, now: &Layout, request: &Request) -> Result<Plan, Refusal> {
        let mut state = locked(&self.fleet.shared.link_claims.0);
        let plan = state.plan(now, request, None)?;
        let is_lost = |id: &LinkId| plan.result.links().all(|(_, link)| link.id != Some(*id));
        for id in now.links().filter_map(|(_, link)| link.id).filter(is_lost) {
            if let Err(refusal) = state.plan(now, request, Some(id)) {
                state.threatened.insert(id, refusal);
            }
        }
        Ok(plan)
    }

    /// Says that a resource manages the link and keeps it. Gives the refusal of an edit that has
    /// announced that it takes the link along.
    pub fn claim_link(self, id: LinkId) -> Option<Refusal> {
        let mut state = locked(&self.fleet.shared.link_claims.0);
        state.claimed.insert(id);
        state.threatened.get(&id).cloned()
    }

    /// Says that the link's resource is destroyed and leaves it, so it no longer holds anything up.
    pub fn abandon_link(self, id: LinkId) {
        let mut state = locked(&self.fleet.shared.link_claims.0);
        state.claimed.remove(&id);
        state.abandoned.insert(id);
    }

    /// Says that this apply takes the machine over, so that its plan could not show the links.
    pub fn note_taken_over(self, system_id: &SystemId) {
        locked(&self.fleet.shared.link_claims.0).taken_over.insert(system_id.clone());
    }

    pub fn is_taken_over(self, system_id: &SystemId) -> bool {
        locked(&self.fleet.shared.link_claims.0).taken_over.contains(system_id)
    }
}
