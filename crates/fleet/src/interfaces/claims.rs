//! What the resources of one run have said about links, so that no edit takes another's along.
//!
//! MAAS does not tell a link that commissioning left from one that a resource manages. Terraform
//! does not call an unchanged resource during an apply, so the plan leaves what it saw in a memo.
//!
//! A run cannot tell whether it is a plan or an apply, since an apply plans each change again. So
//! every run reads a machine's memo before it writes its own, and only an apply acts on what it read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::SystemTime;

use layout::network::{self, Layout, Plan, Refusal, Scope};
use maas::{LinkId, SystemId};
use serde::{Deserialize, Serialize};

use super::{Interfaces, Request};
use crate::locked;

/// What a plan has seen of one machine's links.
#[derive(Default, Deserialize, Serialize)]
pub struct PlannedLinks {
    /// Those that their resources keep as they are.
    pub kept: BTreeSet<LinkId>,
    /// Those that their resources would delete on destroy.
    pub owned: BTreeSet<LinkId>,
}

/// Carries one machine's [`PlannedLinks`] from a plan to its apply.
pub trait LinkMemo {
    fn system_id(&self) -> &SystemId;
    fn load(&self) -> Option<PlannedLinks>;
    fn save(&self, links: &PlannedLinks);
}

pub(crate) struct Claims {
    began: SystemTime,
    state: Mutex<State>,
}

impl Default for Claims {
    fn default() -> Self {
        Self { began: SystemTime::now(), state: Mutex::default() }
    }
}

#[derive(Default)]
struct State {
    /// What this run has planned.
    planned: BTreeMap<SystemId, PlannedLinks>,
    /// The machines that this run edits. No other has its memo read or written.
    edited: BTreeSet<SystemId>,
    /// What the memos of those machines said.
    recalled: PlannedLinks,
    claimed: BTreeSet<LinkId>,
    /// The links that count as kept no longer, whatever a memo says.
    released: BTreeSet<LinkId>,
    abandoned: BTreeSet<LinkId>,
    taken_over: BTreeSet<SystemId>,
}

impl State {
    fn is_claimed(&self, id: &LinkId) -> bool {
        self.claimed.contains(id) || self.recalled.kept.contains(id) && !self.released.contains(id)
    }
}

impl Interfaces<'_> {
    fn claims<T>(self, with: impl FnOnce(&mut State) -> T) -> T {
        with(&mut locked(&self.fleet.shared.link_claims.state))
    }

    /// The steps that `reconcile` would take from this layout. Reads and writes nothing.
    pub fn plan(self, now: &Layout, request: &Request) -> Result<Plan, Refusal> {
        let mut scope = request.scope.clone();
        if let Scope::Parts(parts) = &mut scope {
            let here = || now.links().filter_map(|(_, link)| link.id);
            self.claims(|state| {
                parts.claimed.extend(here().filter(|id| state.is_claimed(id)));
                parts.abandoned.extend(here().filter(|id| state.abandoned.contains(id)));
            });
        }
        network::plan(now, &request.wanted, &scope)
    }

    pub fn run_began(self) -> SystemTime {
        self.fleet.shared.link_claims.began
    }

    /// Says that this run edits the machine's network. The first call replaces its memo.
    pub fn note_edited(self, memo: &impl LinkMemo) {
        self.claims(|state| {
            if state.edited.insert(memo.system_id().clone()) {
                let PlannedLinks { kept, owned } = memo.load().unwrap_or_default();
                state.recalled.kept.extend(kept);
                state.recalled.owned.extend(owned);
                memo.save(state.planned.entry(memo.system_id().clone()).or_default());
            }
        });
    }

    /// Changes what this run has planned for the machine's links.
    pub fn note_planned(self, memo: &impl LinkMemo, change: impl FnOnce(&mut PlannedLinks)) {
        self.claims(|state| {
            let links = state.planned.entry(memo.system_id().clone()).or_default();
            change(links);
            if state.edited.contains(memo.system_id()) {
                memo.save(links);
            }
        });
    }

    /// The machine on which this run has planned to keep such a link.
    pub fn machine_keeping(self, is_it: impl Fn(&LinkId) -> bool) -> Option<SystemId> {
        self.claims(|state| {
            let found = state.planned.iter().find(|(_, links)| links.kept.iter().any(&is_it));
            found.map(|(system_id, _)| system_id.clone())
        })
    }

    /// Whether the plan of this apply saw a resource that would delete the link on destroy.
    pub fn is_link_owned(self, id: LinkId) -> bool {
        self.claims(|state| state.recalled.owned.contains(&id))
    }

    /// Says that a resource of this apply has made or found the link, and keeps it.
    pub fn claim_link(self, id: LinkId) {
        self.claims(|state| state.claimed.insert(id));
    }

    /// Says that the link's resource is about to remove or replace it.
    pub fn release_link(self, id: LinkId) {
        self.claims(|state| state.released.insert(id));
    }

    /// Says that the link's resource is destroyed and leaves it, so it no longer holds anything up.
    pub fn abandon_link(self, id: LinkId) {
        self.claims(|state| {
            state.claimed.remove(&id);
            state.released.insert(id);
            state.abandoned.insert(id);
        });
    }

    /// Says that this apply takes the machine over, so that its plan could not show the links.
    pub fn note_taken_over(self, system_id: &SystemId) {
        self.claims(|state| state.taken_over.insert(system_id.clone()));
    }

    pub fn is_taken_over(self, system_id: &SystemId) -> bool {
        self.claims(|state| state.taken_over.contains(system_id))
    }
}
