//! Tells the plan of one resource what the same plan does to others.
//!
//! Terraform says nothing of that. It plans a resource after those that it depends on, and in
//! `terraform destroy` before them. Blocks that were deleted from the configuration come in any
//! order. So what has not been seen yet may still be in the plan.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::context::lock;
use super::{Backend, Context};

/// Long enough for Terraform to start the calls that have just become possible.
const LULL: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Terraform makes ten calls at a time, and some must be left for those that are waited for.
const CROWD: usize = 4;

/// What a plan does to an object of the state. A replaced one counts as kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Kept,
    Deleted,
}

#[derive(Default)]
pub(super) struct Foresight {
    /// By the object's name in ledgers.
    fates: HashMap<String, Fate>,
    /// The types of which the plan creates an object.
    created: HashSet<&'static str>,
    /// The objects that are replaced, other than for a taint.
    replaced: HashSet<String>,
    subjects: HashSet<String>,
    /// The type of each object that has been refreshed and not planned, by the object's name.
    unplanned: HashMap<String, &'static str>,
    /// Those of them that have been waited for in vain.
    tainted: HashSet<String>,
    /// How many refreshes and plans are under way, and how many of them only wait for the others.
    running: usize,
    waiting: usize,
    last_end: Option<Instant>,
}

/// Counts a refresh or a plan as under way, until it is dropped.
pub(super) struct Underway(Arc<Mutex<Foresight>>);

impl Underway {
    pub fn new(foresight: Arc<Mutex<Foresight>>) -> Self {
        lock(&foresight).running += 1;
        Self(foresight)
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        let mut foresight = lock(&self.0);
        foresight.running -= 1;
        foresight.last_end = Some(Instant::now());
    }
}

impl<B: Backend> Context<B> {
    fn foresight<T>(&self, visit: impl FnOnce(&mut Foresight) -> T) -> T {
        visit(&mut lock(&self.shared::<Mutex<Foresight>>()))
    }

    /// Enters what the call plans for the object in its ledger. The engine does so after the plan of
    /// a destroy, so a type that foresees a refusal there says [`Fate::Kept`].
    pub fn note_fate(&self, fate: Fate) {
        let object = self.notes().ledger.object.clone();
        self.foresight(|it| {
            // An object that one resource gives up and another keeps stays.
            let known = it.fates.entry(object).or_insert(fate);
            if fate == Fate::Kept {
                *known = fate;
            }
        });
    }

    pub(super) fn note_refreshed(&self, object: String) {
        self.foresight(|it| it.unplanned.insert(object, self.kind));
    }

    pub(super) fn note_planned(&self, object: &str) {
        self.foresight(|it| it.unplanned.remove(object));
    }

    /// In the plan of a create: the names of the tainted objects of its type, one of which it may
    /// replace. Terraform refreshes such an object like any other, and then plans only a create.
    pub async fn tainted(&self) -> Vec<String> {
        let mut suspects = self.foresight(|it| {
            let own = it.unplanned.iter().filter(|(_, kind)| **kind == self.kind);
            Vec::from_iter(own.map(|(object, _)| object.clone()))
        });
        let is_clear = |it: &mut Foresight| {
            suspects
                .iter()
                .all(|name| it.tainted.contains(name) || !it.unplanned.contains_key(name))
        };
        self.turns_out(|| self.foresight(is_clear)).await;
        self.foresight(|it| {
            suspects.retain(|name| it.unplanned.contains_key(name));
            it.tainted.extend(suspects.iter().cloned());
        });
        suspects
    }

    /// Whether so many calls wait in [`turns_out`](Self::turns_out) that no other should.
    pub fn is_crowded(&self) -> bool {
        self.foresight(|it| it.waiting >= CROWD)
    }

    pub(super) fn note_create(&self) {
        self.notes().plans_create = true;
        self.foresight(|it| it.created.insert(self.kind));
    }

    pub(super) fn note_replaced(&self, object: &str) {
        self.foresight(|it| it.replaced.insert(object.to_owned()));
    }

    /// Whether the plan replaces or deletes an object that the caller depends on. One that was
    /// refreshed and not planned is tainted.
    pub fn is_lost(&self, object: &str) -> bool {
        self.fate(object) == Some(Fate::Deleted)
            || self
                .foresight(|it| it.replaced.contains(object) || it.unplanned.contains_key(object))
    }

    /// What the plan does to the object that ledgers call so, if Terraform has got to it.
    pub fn fate(&self, object: &str) -> Option<Fate> {
        self.foresight(|it| it.fates.get(object).copied())
    }

    /// Whether the plan so far creates a resource of this type, named without the provider's prefix.
    pub fn plans_new(&self, kind: &str) -> bool {
        self.foresight(|it| it.created.contains(kind))
    }

    /// True for the run's first call that asks about `subject`.
    pub fn is_first_about(&self, subject: String) -> bool {
        self.foresight(|it| it.subjects.insert(subject))
    }

    /// Lets Terraform plan what it can without this resource, until `holds`. Says whether it does.
    pub async fn turns_out(&self, holds: impl Fn() -> bool) -> bool {
        let began = Instant::now();
        let is_over = |it: &mut Foresight| {
            let last_end = it.last_end.unwrap_or(began).max(began);
            it.running <= it.waiting && last_end.elapsed() > LULL || began.elapsed() > LONGEST_WAIT
        };
        self.foresight(|it| it.waiting += 1);
        while !(holds() || self.is_applying() || self.is_cancelled() || self.foresight(is_over)) {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        self.foresight(|it| it.waiting -= 1);
        holds()
    }
}
