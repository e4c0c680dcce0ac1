//! Notes in the remote system that pass things from one resource to another.
//!
//! A provider sees one resource at a time, and cannot write to another's state. So when a resource
//! goes and another still uses what it made, a note tells the other that it is now the owner.
//!
//! Terraform does not call an unchanged resource during the apply, so only the plan can see that it
//! stays. The plan leaves a draft, which counts for nothing unless that plan is applied.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard};

use super::overlaps::Transfer;
use super::{Entries, Relation};
use crate::context::RunId;
use crate::{Backend, Diagnostic, Result};

const PREFIX: &str = "terraform-bequest-";
const VERSION: u64 = 1;
/// How long a draft waits for its plan to be applied.
const DRAFT_LIFE: Duration = Duration::from_secs(90 * 24 * 3600);

/// A note's content. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    things: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    giver: String,
    heir: String,
    /// The plan that wrote it, if it is a draft.
    plan: Option<RunId>,
}

impl Name {
    fn parse(text: &str) -> Option<Self> {
        let (giver, heir, plan) = match Vec::from_iter(text.strip_prefix(PREFIX)?.split('-'))[..] {
            [giver, heir] => (giver, heir, None),
            [giver, heir, "draft", plan] => (giver, heir, Some(RunId(plan.parse().ok()?))),
            _ => return None,
        };
        Some(Self { giver: giver.into(), heir: heir.into(), plan })
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{PREFIX}{}-{}", self.giver, self.heir)?;
        self.plan.map_or(Ok(()), |plan| write!(out, "-draft-{}", plan.0))
    }
}

/// Every note, with its content once that has been read.
type Notes = BTreeMap<Name, Option<Entries>>;

#[derive(Default)]
pub struct Bequests(Mutex<Option<Notes>>);

/// What the notes say to one resource.
#[derive(Default)]
pub struct Bequeathed {
    pub inherited: Vec<(String, Relation)>,
    pub given_away: Vec<String>,
}

fn plans(notes: &Notes, giver: &str) -> impl Iterator<Item = RunId> {
    notes.keys().filter(move |name| name.giver == giver).filter_map(|name| name.plan)
}

impl Bequests {
    /// The notes, listed once in a run.
    async fn open(&self, backend: &impl Backend) -> Result<MutexGuard<'_, Option<Notes>>> {
        let mut notes = self.0.lock().await;
        if notes.is_none() {
            let names = backend.list_notes(PREFIX).await?;
            *notes = Some(names.iter().filter_map(|it| Some((Name::parse(it)?, None))).collect());
        }
        Ok(notes)
    }

    pub async fn concerning(&self, backend: &impl Backend, holder: &str) -> Result<Bequeathed> {
        let (mut notes, mut bequeathed) = (self.open(backend).await?, Bequeathed::default());
        for (name, content) in notes.iter_mut().flatten().filter(|(name, _)| name.plan.is_none()) {
            if name.giver == holder {
                bequeathed.given_away.extend(load(backend, name, content).await?.keys().cloned());
            } else if name.heir == holder {
                bequeathed.inherited.extend(load(backend, name, content).await?.clone());
            }
        }
        Ok(bequeathed)
    }

    /// What `plan` saw that others need of the giver's things. Terraform does not tell an update
    /// which plan it comes from, so without one the last counts. That is never this `run`, which
    /// plans the update once more and sees no unchanged resource.
    pub async fn drafts(
        &self,
        backend: &impl Backend,
        giver: &str,
        plan: Option<RunId>,
        run: RunId,
    ) -> Result<Vec<Transfer>> {
        let (mut notes, mut transfers) = (self.open(backend).await?, Vec::new());
        let notes = notes.get_or_insert_default();
        let last = plans(notes, giver).filter(|plan| *plan != run).max();
        let Some(plan) = plan.or(last) else { return Ok(transfers) };
        for (name, content) in notes {
            if name.giver == giver && name.plan == Some(plan) {
                for (thing, relation) in load(backend, name, content).await?.clone() {
                    let (giver, heir) = (name.giver.clone(), name.heir.clone());
                    transfers.push(Transfer { giver, heir, thing, relation });
                }
            }
        }
        Ok(transfers)
    }

    /// Makes `plan` the giver's last, even if it has nothing to pass on.
    pub async fn outdate_drafts(
        &self,
        backend: &impl Backend,
        giver: &str,
        plan: RunId,
    ) -> Result<()> {
        let mut notes = self.open(backend).await?;
        let notes = notes.get_or_insert_default();
        if plans(notes, giver).max().is_some_and(|last| last < plan) {
            let name = Name { giver: giver.into(), heir: giver.into(), plan: Some(plan) };
            store(backend, &name, &Entries::new()).await?;
            notes.insert(name, Some(Entries::new()));
        }
        Ok(())
    }

    /// Writes the transfers down, unless they are already. With a `plan` they are its drafts.
    pub async fn record(
        &self,
        backend: &impl Backend,
        transfers: Vec<Transfer>,
        plan: Option<RunId>,
    ) -> Result<()> {
        let mut added = BTreeMap::<Name, Entries>::new();
        for Transfer { giver, heir, thing, relation } in transfers {
            added.entry(Name { giver, heir, plan }).or_default().insert(thing, relation);
        }
        for (name, entries) in added {
            let mut notes = self.open(backend).await?;
            let content = notes.get_or_insert_default().entry(name.clone());
            let held = load(backend, &name, content.or_insert(Some(Entries::new()))).await?;
            let all: Entries = held.clone().into_iter().chain(entries).collect();
            if all != *held {
                store(backend, &name, &all).await?;
                *held = all;
            }
        }
        Ok(())
    }

    /// Deletes what `holder` has inherited, its drafts, and those of plans that were never applied.
    /// Adds the first of these to `inherited`.
    pub async fn close(
        &self,
        backend: &impl Backend,
        holder: &str,
        inherited: &mut Vec<(String, Relation)>,
    ) -> Result<()> {
        let mut notes = self.open(backend).await?;
        let notes = notes.get_or_insert_default();
        let is_obsolete = |name: &&Name| match name.plan {
            Some(plan) => name.giver == holder || plan.age() > DRAFT_LIFE,
            None => name.heir == holder,
        };
        for name in Vec::from_iter(notes.keys().filter(is_obsolete).cloned()) {
            if let Some(content) = notes.get_mut(&name).filter(|_| name.plan.is_none()) {
                inherited.extend(load(backend, &name, content).await?.clone());
            }
            backend.delete_note(&name.to_string()).await?;
            notes.remove(&name);
        }
        Ok(())
    }
}

async fn store(backend: &impl Backend, name: &Name, entries: &Entries) -> Result<()> {
    let things = entries.iter().map(|(thing, it)| (thing.clone(), it.to_string())).collect();
    let bytes =
        serde_json::to_vec(&Stored { version: VERSION, things }).map_err(Diagnostic::bug)?;
    backend.write_note(&name.to_string(), bytes).await
}

async fn load<'a, B: Backend>(
    backend: &B,
    name: &Name,
    content: &'a mut Option<Entries>,
) -> Result<&'a mut Entries> {
    if content.is_none()
        && let Some(bytes) = backend.read_note(&name.to_string()).await?
    {
        *content = Some(parse(&bytes).ok_or_else(|| {
            let detail = format!(
                "The file {name} in {} says what this resource shares with another, but is damaged \
                 or from a newer provider. Nothing was changed. Upgrade the provider, or delete \
                 the file.",
                B::SYSTEM,
            );
            Diagnostic::error("Unreadable ownership note", detail)
        })?);
    }
    Ok(content.get_or_insert_default())
}

fn parse(bytes: &[u8]) -> Option<Entries> {
    let stored = serde_json::from_slice::<Stored>(bytes).ok().filter(|it| it.version == VERSION)?;
    stored.things.into_iter().map(|(thing, text)| Some((thing, Relation::parse(&text)?))).collect()
}
