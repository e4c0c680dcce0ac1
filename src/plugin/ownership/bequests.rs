//! Notes in the remote system that pass things from one resource to another.
//!
//! A provider sees one resource at a time, and cannot write to another's state. So when a resource
//! goes and another still uses what it made, a note tells the one to leave it, and the other that
//! it is now the owner. It is deleted once neither has anything left to learn from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard};

use super::meetings::Transfer;
use super::{Entries, Relation};
use crate::plugin::{Backend, Diagnostic, Result};

const PREFIX: &str = "terraform-bequest-";
const VERSION: u64 = 1;

/// A note's content. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    things: BTreeMap<String, String>,
}

/// The giver and the heir.
type Parties = (String, String);

/// Every note, with its content once that has been read.
type Notes = BTreeMap<Parties, Option<Entries>>;

#[derive(Default)]
pub struct Bequests(Mutex<Option<Notes>>);

/// What the notes say to one resource.
#[derive(Default)]
pub struct Will {
    pub inherited: Vec<(String, Relation)>,
    pub given_away: Vec<String>,
}

fn name((giver, heir): &Parties) -> String {
    format!("{PREFIX}{giver}-{heir}")
}

impl Bequests {
    /// The notes, listed once in a run.
    async fn open(&self, backend: &impl Backend) -> Result<MutexGuard<'_, Option<Notes>>> {
        let mut notes = self.0.lock().await;
        if notes.is_none() {
            let parties = |name: &String| {
                let (giver, heir) = name.strip_prefix(PREFIX)?.split_once('-')?;
                Some(((giver.to_owned(), heir.to_owned()), None))
            };
            *notes = Some(backend.list_notes(PREFIX).await?.iter().filter_map(parties).collect());
        }
        Ok(notes)
    }

    pub async fn will_of(&self, backend: &impl Backend, holder: &str) -> Result<Will> {
        let (mut notes, mut will) = (self.open(backend).await?, Will::default());
        for (parties, content) in notes.iter_mut().flatten() {
            if parties.0 == holder {
                will.given_away.extend(load(backend, parties, content).await?.keys().cloned());
            } else if parties.1 == holder {
                will.inherited.extend(load(backend, parties, content).await?.clone());
            }
        }
        Ok(will)
    }

    /// Writes the transfers down, unless they are already.
    pub async fn record(&self, backend: &impl Backend, transfers: Vec<Transfer>) -> Result<()> {
        let mut added = BTreeMap::<Parties, Entries>::new();
        for Transfer { giver, heir, thing, relation } in transfers {
            added.entry((giver, heir)).or_default().insert(thing, relation);
        }
        for (parties, entries) in added {
            let mut notes = self.open(backend).await?;
            let content = notes.get_or_insert_default().entry(parties.clone());
            let held = load(backend, &parties, content.or_insert(Some(Entries::new()))).await?;
            let all: Entries = held.clone().into_iter().chain(entries).collect();
            if all != *held {
                let things = all.iter().map(|(thing, it)| (thing.clone(), it.to_string()));
                let stored = Stored { version: VERSION, things: things.collect() };
                let bytes = serde_json::to_vec(&stored).map_err(Diagnostic::bug)?;
                backend.write_note(&name(&parties), bytes).await?;
                *held = all;
            }
        }
        Ok(())
    }

    /// Deletes the notes that `holder` has acted on, and that nobody else needs.
    pub async fn close(&self, backend: &impl Backend, holder: &str) -> Result<()> {
        let (mut notes, mut spent) = (self.open(backend).await?, Vec::new());
        let notes = notes.get_or_insert_default();
        for (parties, content) in notes.iter_mut() {
            let says_nothing = |all: &mut Entries| all.values().all(|it| *it == Relation::Found);
            if parties.1 == holder
                || parties.0 == holder && says_nothing(load(backend, parties, content).await?)
            {
                spent.push(parties.clone());
            }
        }
        for parties in spent {
            backend.delete_note(&name(&parties)).await?;
            notes.remove(&parties);
        }
        Ok(())
    }
}

async fn load<'a, B: Backend>(
    backend: &B,
    parties: &Parties,
    content: &'a mut Option<Entries>,
) -> Result<&'a mut Entries> {
    if content.is_none()
        && let Some(bytes) = backend.read_note(&name(parties)).await?
    {
        *content = Some(parse(&bytes).ok_or_else(|| {
            let detail = format!(
                "The file {} in {} says what this resource shares with another, but is damaged or \
                 from a newer provider. Nothing was changed. Upgrade the provider, or delete the \
                 file.",
                name(parties),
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
