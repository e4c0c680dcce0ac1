//! Notices when two resources of one run hold the same thing.
//!
//! Terraform calls them in any order, or at once, so the second call is the one that sees the overlap.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::{Entries, Relation};
use crate::context::lock;

/// A resource that is to go on using a thing.
#[derive(Clone, Debug, PartialEq)]
pub struct Heir {
    pub holder: String,
    /// Whether it will delete the thing in any case.
    pub owns: bool,
    /// Whether its use shows in the remote system, so that no destroy takes the thing anyway.
    pub is_visibly_in_use: bool,
}

/// One thing that passes from a resource that goes to one that stays.
#[derive(Debug, PartialEq)]
pub struct Transfer {
    pub giver: String,
    pub heir: String,
    pub thing: String,
    /// `Found` if the heir has nothing to learn, and the giver only has to leave the thing.
    pub relation: Relation,
}

impl Transfer {
    fn new(giver: &str, heir: &Heir, thing: &str, relation: &Relation) -> Self {
        let relation = if heir.owns { Relation::Found } else { relation.clone() };
        Self { giver: giver.into(), heir: heir.holder.clone(), thing: thing.into(), relation }
    }
}

#[derive(Default)]
pub struct Overlaps {
    state: Mutex<State>,
    finished: Notify,
}

#[derive(Default)]
struct State {
    needed: HashMap<String, Vec<Heir>>,
    /// What the plan has resources give up, each with its holder.
    going: HashMap<String, Vec<(String, Relation)>>,
    /// How many calls are deleting or putting back each thing. It stays listed afterwards.
    undoing: HashMap<String, usize>,
    /// What a resource of this run owned, with that resource's type.
    owned: HashSet<(String, &'static str)>,
    /// The value that the first resource to be planned wants for a thing.
    wanted: HashMap<String, String>,
}

/// Marks things as being deleted or put back. Calls that need them wait until it is dropped.
pub struct Undoing(Arc<Overlaps>, HashSet<String>);

impl Undoing {
    pub fn has(&self, thing: &str) -> bool {
        self.1.contains(thing)
    }
}

impl Drop for Undoing {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        for thing in &self.1 {
            state.undoing.entry(thing.clone()).and_modify(|calls| *calls -= 1);
        }
        self.0.finished.notify_waiters();
    }
}

impl State {
    fn need(&mut self, thing: &str, heir: &Heir) {
        let heirs = self.needed.entry(thing.to_owned()).or_default();
        heirs.retain(|other| other.holder != heir.holder);
        heirs.push(heir.clone());
    }
}

impl Overlaps {
    /// Notes what a plan keeps. Gives what must pass to it from the resources that go.
    pub fn stays(&self, needs: &[(String, Heir)]) -> Vec<Transfer> {
        let (mut state, mut transfers) = (lock(&self.state), Vec::new());
        for (thing, heir) in needs {
            state.need(thing, heir);
            if !heir.is_visibly_in_use {
                let Some(going) = state.going.get_mut(thing) else { continue };
                let givers = going.extract_if(.., |(giver, _)| *giver != heir.holder);
                transfers.extend(givers.map(|(giver, it)| Transfer::new(&giver, heir, thing, &it)));
            }
        }
        transfers
    }

    /// Notes what a plan gives up. Gives what must pass to the resources that stay.
    pub fn goes(&self, giver: &str, entries: Entries) -> Vec<Transfer> {
        let (mut state, mut transfers) = (lock(&self.state), Vec::new());
        for (thing, relation) in entries {
            let mut heirs = state.needed.get(&thing).into_iter().flatten();
            match heirs.find(|heir| !heir.is_visibly_in_use && heir.holder != giver) {
                Some(heir) => transfers.push(Transfer::new(giver, heir, &thing, &relation)),
                None => state.going.entry(thing).or_default().push((giver.into(), relation)),
            }
        }
        transfers
    }

    /// Keeps the things from being undone from now on, and waits for what has begun already.
    pub async fn need(&self, needs: &[(String, Heir)]) -> bool {
        needs.iter().for_each(|(thing, heir)| lock(&self.state).need(thing, heir));
        self.wait_for(&Vec::from_iter(needs.iter().map(|(thing, _)| thing.as_str()))).await
    }

    /// Waits until no call is undoing the things. Says whether any call of this run has.
    pub async fn wait_for(&self, things: &[&str]) -> bool {
        loop {
            let finished = self.finished.notified();
            let calls = {
                let state = lock(&self.state);
                things.iter().filter_map(|thing| state.undoing.get(*thing)).copied().max()
            };
            match calls {
                Some(1..) => finished.await,
                calls => return calls.is_some(),
            }
        }
    }

    /// Takes back the needs of a resource whose create failed.
    pub fn withdraw(&self, holder: &str) {
        for heirs in lock(&self.state).needed.values_mut() {
            heirs.retain(|heir| heir.holder != holder);
        }
    }

    /// Splits what a resource gives up into what others need, and what it may now undo.
    pub fn give_up(self: &Arc<Self>, giver: &str, entries: Entries) -> (Vec<Transfer>, Undoing) {
        let (mut state, mut transfers, mut free) = (lock(&self.state), Vec::new(), HashSet::new());
        for (thing, relation) in entries {
            let heirs = state.needed.entry(thing.clone()).or_default();
            heirs.retain(|heir| heir.holder != giver);
            match heirs.first() {
                Some(heir) => transfers.push(Transfer::new(giver, heir, &thing, &relation)),
                None => {
                    *state.undoing.entry(thing.clone()).or_default() += 1;
                    free.insert(thing);
                }
            }
        }
        (transfers, Undoing(self.clone(), free))
    }

    pub fn agrees_on(&self, thing: String, wanted: String) -> bool {
        *lock(&self.state).wanted.entry(thing).or_insert_with(|| wanted.clone()) == wanted
    }

    pub fn note_owned(&self, thing: &str, kind: &'static str) {
        lock(&self.state).owned.insert((thing.to_owned(), kind));
    }

    pub fn is_owned(&self, thing: &str, kind: &'static str) -> bool {
        lock(&self.state).owned.contains(&(thing.to_owned(), kind))
    }
}
