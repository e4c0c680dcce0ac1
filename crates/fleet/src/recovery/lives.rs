//! Whether other runs are alive.
//!
//! A run's lease says so to every computer, up to a minute late. It also locks a file on its own
//! computer, which the system lets go of the moment that the process ends.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use super::lease::Terms;
use super::{names, record, released};
use crate::recovery::dir;
use crate::{Fleet, Recovery, Result, locked};

/// How long one read of another run's lease is reused.
pub(super) const LEASE_READ_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    Dead,
    /// Its lease has not run out, and has not been seen to be renewed.
    Unknown,
    Alive,
}

#[derive(Default)]
pub(super) struct Lives {
    reading: Mutex<HashMap<String, LeaseReading>>,
    looking: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct LeaseReading {
    terms: Option<Terms>,
    life: Life,
    at: Instant,
}

impl Lives {
    /// A run that held no record has let its lease run out, and renews it for its next one.
    pub fn forget_the_dead(&self) {
        locked(&self.reading).retain(|_, reading| reading.life != Life::Dead);
    }

    pub fn was_alive(&self, run: &str) -> bool {
        locked(&self.reading).get(run).is_some_and(|reading| reading.life == Life::Alive)
    }
}

impl Recovery<'_> {
    pub(crate) async fn life_of(self, run: &str) -> Result<Life> {
        self.read_life(run, false).await
    }

    /// Whether a new read of its lease still shows the run to be dead.
    pub(super) async fn is_still_dead(self, run: &str) -> Result<bool> {
        Ok(self.read_life(run, true).await? == Life::Dead)
    }

    async fn read_life(self, run: &str, fresh: bool) -> Result<Life> {
        let store = self.store();
        // This run's own records are in the index only once it has dropped them, so they can be taken.
        if run == store.lease.run || run == released::RUN {
            return Ok(Life::Dead);
        }
        let _turn = self.fleet.wait(|| "MAAS".into(), store.lives.looking.lock()).await?;
        let earlier = locked(&store.lives.reading).get(run).cloned();
        let is_good =
            |it: &&LeaseReading| it.life == Life::Dead || it.at.elapsed() < LEASE_READ_INTERVAL;
        if let Some(reading) = earlier.as_ref().filter(is_good).filter(|_| !fresh) {
            return Ok(reading.life);
        }
        let (name, now) = (names::lease(run), self.fleet.client.now());
        let bytes = self.fleet.client.files().find(&name).await?;
        let terms: Option<Terms> = bytes.map(|it| record::decode(&name, &it)).transpose()?;
        let was_renewed =
            |reading: &LeaseReading| reading.life == Life::Alive || reading.terms != terms;
        let life = match (
            terms.as_ref().filter(|it| it.expires > now),
            is_running_here(self.fleet, run),
        ) {
            (None, _) | (_, Some(false)) => Life::Dead,
            (_, Some(true)) => Life::Alive,
            _ if earlier.as_ref().is_some_and(was_renewed) => Life::Alive,
            _ => Life::Unknown,
        };
        if life == Life::Dead && earlier.is_none_or(|reading| reading.life != Life::Dead) {
            // It may have changed its records since they were read.
            store.contents.lock().await.retain(|name, _| name.run != run);
        }
        locked(&store.lives.reading)
            .insert(run.to_owned(), LeaseReading { terms, life, at: Instant::now() });
        Ok(life)
    }
}

fn run_file(fleet: &Fleet, run: &str) -> Option<PathBuf> {
    Some(fleet.recovery().dir()?.join(format!("{run}.run")))
}

/// Creates and locks the file that shows this run to be alive. If that fails, the next run on this
/// computer has to wait for the lease to end, like a run on any other.
pub(super) fn create_run_file(fleet: &Fleet, run: &str) -> Option<File> {
    let path = run_file(fleet, run)?;
    let file = dir::create(path.parent()?)
        .and_then(|()| dir::private().write(true).create_new(true).open(&path))
        .and_then(|file| file.lock().map(|()| file));
    if let Err(error) = &file {
        tracing::warn!("cannot use {}: {error}", path.display());
        // A file that is not locked would say that this run is dead.
        remove_run_file(fleet, run);
    }
    file.ok()
}

pub(super) fn remove_run_file(fleet: &Fleet, run: &str) {
    // A file that cannot be removed is unlocked, and so still shows the run to be dead.
    let _ = run_file(fleet, run).map(fs::remove_file);
}

/// `None` if the run was not started on this computer.
fn is_running_here(fleet: &Fleet, run: &str) -> Option<bool> {
    // A shared lock, so that two runs which check at once do not mistake each other for the owner.
    match File::open(run_file(fleet, run)?).ok()?.try_lock_shared() {
        Ok(()) => Some(false),
        Err(TryLockError::WouldBlock) => Some(true),
        Err(TryLockError::Error(_)) => None,
    }
}
