//! Bequests without an heir.
//!
//! A resource may have to leave what it made because something still uses it, and not know which
//! resource that is, if any. A note then lets whichever resource meets the thing next claim it.

use std::collections::BTreeSet;

use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::{Backend, Context, Result};

/// The thing's name follows, and the content is its proof. This is a stored format.
const PREFIX: &str = "terraform-unclaimed-";

/// The names of the notes, listed once in a run.
#[derive(Default)]
struct Unclaimed(Mutex<Option<BTreeSet<String>>>);

impl Unclaimed {
    async fn names(
        &self,
        backend: &impl Backend,
    ) -> Result<MappedMutexGuard<'_, BTreeSet<String>>> {
        let mut names = self.0.lock().await;
        if names.is_none() {
            *names = Some(backend.list_notes(PREFIX).await?.into_iter().collect());
        }
        Ok(MutexGuard::map(names, Option::get_or_insert_default))
    }
}

fn name(thing: &str) -> String {
    format!("{PREFIX}{}", thing.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

impl<B: Backend> Context<B> {
    /// Leaves a thing to whoever meets it next. `proof` tells it from a later one of the same name.
    pub async fn leave_unclaimed(&self, thing: &str, proof: &str) -> Result<()> {
        let unclaimed = self.shared::<Unclaimed>();
        let mut names = unclaimed.names(&**self).await?;
        self.write_note(&name(thing), proof.into()).await?;
        names.insert(name(thing));
        Ok(())
    }

    /// The proof with which the thing was left, if it was.
    pub async fn unclaimed(&self, thing: &str) -> Result<Option<String>> {
        let unclaimed = self.shared::<Unclaimed>();
        if !unclaimed.names(&**self).await?.contains(&name(thing)) {
            return Ok(None);
        }
        let proof = self.read_note(&name(thing)).await?;
        Ok(proof.map(|proof| String::from_utf8_lossy(&proof).into_owned()))
    }

    /// Deletes the note, if there is one, once the thing is gone or has an owner again.
    pub async fn close_unclaimed(&self, thing: &str) -> Result<()> {
        let unclaimed = self.shared::<Unclaimed>();
        let mut names = unclaimed.names(&**self).await?;
        if names.contains(&name(thing)) {
            self.delete_note(&name(thing)).await?;
            names.remove(&name(thing));
        }
        Ok(())
    }
}
