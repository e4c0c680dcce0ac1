//! The one rule of ownership: a destroy undoes what the resource's [`Ledger`] lists, except what
//! another resource still needs.
//!
//! The engine enters the resource's own object and its fields. A type enters the parts that it adds
//! elsewhere, such as a tag on a machine, through the methods here.
//!
//! A *thing* is the name of an object, a field or a part. When a resource, the *giver*, lets go of a
//! thing that another, the *heir*, still needs, a *bequest* passes the thing on.

mod bequests;
mod ledger;
mod overlaps;
mod unclaimed;

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use ledger::{Entries, Ledger, Relation, field};
pub(super) use overlaps::Undoing;

use self::bequests::Bequests;
use self::overlaps::{Heir, Overlaps, Transfer};
use super::{Backend, Context, Diagnostic, Result};

impl<B: Backend> Context<B> {
    /// Whether the resource made the thing or was given it, and so is to delete it.
    pub fn owns(&self, thing: &str) -> bool {
        self.notes().ledger.relation(thing).is_owned()
    }

    /// The relation to the resource's own object.
    pub fn own_relation(&self) -> Relation {
        self.notes().ledger.own()
    }

    /// The rest of the name of each thing that the resource owns, and whose name begins so.
    pub fn owned(&self, prefix: &str) -> BTreeSet<String> {
        let entries = &self.notes().ledger.entries;
        let owned = entries.iter().filter(|(_, relation)| relation.is_owned());
        owned.filter_map(|(thing, _)| Some(thing.strip_prefix(prefix)?.to_owned())).collect()
    }

    /// Whether the ledger has an entry for the thing.
    pub fn holds(&self, thing: &str) -> bool {
        self.notes().ledger.entries.contains_key(thing)
    }

    /// Enters a thing. If the resource owns it already, it stays owned.
    pub fn enter(&self, thing: String, relation: Relation) {
        if relation.is_owned() {
            self.shared::<Overlaps>().note_owned(&thing, self.kind);
        }
        self.notes().ledger.inherit(thing, relation);
    }

    /// Takes a thing out of the ledger, once it has been undone.
    pub fn forget(&self, thing: &str) {
        self.notes().ledger.entries.remove(thing);
    }

    /// Enters that the value `now` is about to become `after`.
    pub fn borrow(&self, thing: String, now: impl Serialize, after: impl Serialize) {
        let json = |value| serde_json::Result::unwrap_or_default(value);
        let (now, after) = (json(serde_json::to_value(now)), json(serde_json::to_value(after)));
        self.notes().ledger.borrow(thing, now, after);
    }

    /// Each borrowed thing whose name begins so: the rest of its name, and its value before and after.
    pub fn borrowed<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T, T)>> {
        let mut all = Vec::new();
        for (thing, relation) in &self.notes().ledger.entries {
            if let (Some(rest), Relation::Borrowed { before, after }) =
                (thing.strip_prefix(prefix), relation)
            {
                let read = |value| T::deserialize(value).map_err(|why| unreadable(thing, why));
                all.push((rest.to_owned(), read(before)?, read(after)?));
            }
        }
        Ok(all)
    }

    /// What tells the resource's own object from a later one with the same id.
    pub fn proof(&self) -> Option<String> {
        self.notes().ledger.proof.clone()
    }

    pub fn set_proof(&self, proof: Option<String>) {
        self.notes().ledger.proof = proof;
    }

    /// Whether another resource of this type, in this run, owns the thing or has given it up. Where
    /// several share one thing, each is then an owner, and the last to go deletes it.
    pub fn is_owned_alongside(&self, thing: &str) -> bool {
        self.shared::<Overlaps>().is_owned(thing, self.kind)
    }

    /// Notes the value that this resource wants for a thing that has only one. Says whether each
    /// other resource that this run has planned wants the same.
    pub fn agrees_on(&self, thing: String, wanted: String) -> bool {
        self.shared::<Overlaps>().agrees_on(thing, wanted)
    }

    /// Keeps this run's destroys off the things. Call it before looking whether they exist, and
    /// before taking any lock. Says whether a destroy came first.
    pub async fn need(&self, things: impl IntoIterator<Item = String>) -> Result<bool> {
        let needs = self.as_heir(things, false);
        self.in_time(self.shared::<Overlaps>().need(&needs)).await
    }

    /// Of things that the resource no longer wants, those that no other resource needs. The others
    /// pass to that resource, and leave the ledger.
    pub async fn give_up(&self, things: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
        let mut things = Vec::from_iter(things);
        if things.is_empty() {
            return Ok(things);
        }
        let given_away = self.read_bequests().await?;
        things.retain(|thing| !given_away.contains(thing));
        let (overlaps, ledger) = (self.shared::<Overlaps>(), self.notes().ledger.clone());
        let (bequests, plan) = (self.shared::<Bequests>(), self.notes().plan);
        let mut transfers = bequests.drafts(&**self, &ledger.holder, plan, self.run_id()).await?;
        transfers.retain(|transfer| things.contains(&transfer.thing));
        things.retain(|thing| transfers.iter().all(|transfer| transfer.thing != *thing));
        // Skips what this call is undoing already. A resource that needs such a thing waits for it.
        let is_new = |thing: &&String| !self.notes().undoing.iter().any(|it| it.has(thing));
        let entries = things.iter().filter(is_new).map(|it| (it.clone(), ledger.relation(it)));
        let (needed, undoing) = overlaps.give_up(&ledger.holder, entries.collect());
        transfers.extend(needed);
        self.notes().undoing.push(undoing);
        let left = BTreeSet::from_iter(transfers.iter().map(|transfer| transfer.thing.clone()));
        transfers.retain(|transfer| transfer.relation != Relation::Found);
        bequests.record(&**self, transfers, None).await?;
        left.iter().for_each(|thing| self.forget(thing));
        things.retain(|thing| !left.contains(thing));
        for thing in things.iter().filter(|thing| ledger.relation(thing).is_owned()) {
            overlaps.note_owned(thing, self.kind);
        }
        Ok(things)
    }

    /// Adds to the ledger what the resource has inherited, and removes what it has given away. Gives
    /// the names of what it has given away.
    pub(super) async fn read_bequests(&self) -> Result<BTreeSet<String>> {
        let holder = self.notes().ledger.holder.clone();
        let bequeathed = self.shared::<Bequests>().concerning(&**self, &holder).await?;
        let mut notes = self.notes();
        notes.has_read_bequests = true;
        notes.inherit(
            bequeathed.inherited.into_iter().filter(|(it, _)| !bequeathed.given_away.contains(it)),
        );
        notes.ledger.entries.retain(|thing, _| !bequeathed.given_away.contains(thing));
        Ok(bequeathed.given_away.into_iter().collect())
    }

    /// Deletes the notes that this call has acted on. A failure only leaves one behind.
    pub(super) async fn delete_bequests(&self) {
        let holder = self.notes().ledger.holder.clone();
        // A resource that runs side by side may have added to them since they were read.
        let mut inherited = Vec::new();
        let closed = self.shared::<Bequests>().close(&**self, &holder, &mut inherited).await;
        self.notes().inherit(inherited);
        if let Err(error) = closed {
            self.warn(error.note("A file whose name begins with terraform-bequest may be left."));
        }
    }

    /// Tells the resources that this plan destroys what this one keeps. If its own object
    /// `is_in_use` by then, no destroy would take that anyway.
    pub async fn plan_to_keep(&self, things: Vec<String>, is_in_use: bool) -> Result<()> {
        self.draft(self.shared::<Overlaps>().stays(&self.as_heir(things, is_in_use))).await
    }

    /// Like [`plan_to_keep`](Self::plan_to_keep), for a resource that is to be forgotten. It will not
    /// be there to inherit anything.
    pub(super) async fn plan_to_leave_standing(&self, things: Vec<String>) -> Result<()> {
        if self.is_applying() {
            return Ok(());
        }
        let mut needs = self.as_heir(things, false);
        needs.iter_mut().for_each(|(_, heir)| heir.owns = true);
        self.draft(self.shared::<Overlaps>().stays(&needs)).await
    }

    async fn draft(&self, transfers: Vec<Transfer>) -> Result<()> {
        // No later apply would read the draft, and the giver, who deletes it, may be gone already.
        if self.is_applying() {
            return Ok(());
        }
        self.shared::<Bequests>().record(&**self, transfers, Some(self.run_id())).await
    }

    /// Tells the resources that this plan keeps which parts an update of this one drops.
    pub async fn plan_to_drop(&self, mut things: Vec<String>) -> Result<()> {
        if things.is_empty() {
            return Ok(());
        }
        // A thing that was given away is no longer in the ledger, and must not be given again as found.
        let given_away = self.read_bequests().await?;
        things.retain(|thing| !given_away.contains(thing));
        let ledger = self.notes().ledger.clone();
        if !self.is_applying() {
            self.shared::<Bequests>()
                .outdate_drafts(&**self, &ledger.holder, self.run_id())
                .await?;
        }
        self.plan_to_give_up(
            things.into_iter().map(|it| (it.clone(), ledger.relation(&it))).collect(),
        )
        .await
    }

    /// Tells the resources that this plan keeps what this one gives up.
    pub(super) async fn plan_to_give_up(&self, entries: Entries) -> Result<()> {
        // The first plan wrote the drafts, and `give_up` handles what this apply changes.
        if self.is_applying() {
            return Ok(());
        }
        let holder = self.notes().ledger.holder.clone();
        self.draft(self.shared::<Overlaps>().goes(&holder, entries)).await
    }

    /// Waits for a destroy of this run that is deleting the thing, and says whether there was one.
    pub(super) async fn wait_until_undone(&self, thing: &str) -> Result<bool> {
        self.in_time(self.shared::<Overlaps>().wait_for(&[thing])).await
    }

    pub(super) fn withdraw_needs(&self) {
        self.shared::<Overlaps>().withdraw(&self.notes().ledger.holder);
    }

    fn as_heir(
        &self,
        things: impl IntoIterator<Item = String>,
        is_in_use: bool,
    ) -> Vec<(String, Heir)> {
        let ledger = self.notes().ledger.clone();
        let need = |thing: String| {
            let (holder, owns) = (ledger.holder.clone(), ledger.relation(&thing).is_owned());
            let is_visibly_in_use = is_in_use && owns && thing == ledger.object;
            (thing, Heir { holder, owns, is_visibly_in_use })
        };
        things.into_iter().map(need).collect()
    }
}

/// The error for an entry of a ledger that cannot be read.
pub fn unreadable(what: &str, why: impl std::fmt::Display) -> Diagnostic {
    let detail = format!(
        "What the state says about who owns {what} cannot be read: {why}. Nothing was changed. \
         Restore the state, or remove the resource from it and import it again."
    );
    Diagnostic::error("Unreadable state", detail)
}
