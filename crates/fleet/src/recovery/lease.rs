//! This run's lease: the file that shows it to be alive, and the gate that stops its writes once
//! another run may have taken it for dead.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::names::{self, Name, PREFIX};
use super::{Work, lives, record};
use crate::{Fleet, locked, window};
use maas::{Client, Error, Gate, Result};

/// How long after its last renewal a run counts as dead.
pub const DEFAULT_LEASE: Duration = Duration::from_secs(60);
const RENEWALS_PER_LEASE: u32 = 6;

/// A lease's content. This is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub computer: String,
    /// By MAAS's clock.
    pub expires: SystemTime,
}

pub(super) struct Lease {
    pub run: String,
    time: Duration,
    state: Mutex<State>,
    renewing: tokio::sync::Mutex<()>,
    renewer: OnceLock<(AbortOnDropHandle<()>, Option<std::fs::File>)>,
}

#[derive(Default)]
struct State {
    held: BTreeSet<Name>,
    /// How many records are being written. Other runs may see them already, so they need the lease.
    being_written: usize,
    /// When the last renewal that succeeded was sent.
    renewed: Option<Moment>,
    /// How often the lease has been renewed too late.
    lapses: u64,
    is_lost: bool,
}

/// A time by two clocks, since the monotonic one stops while the computer sleeps, and the system
/// clock can be set back.
#[derive(Clone, Copy)]
struct Moment(Instant, SystemTime);

impl Moment {
    fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

impl Lease {
    /// Writes nothing until there is a record to keep.
    pub fn guarding(client: &Client, time: Duration) -> Arc<Self> {
        let lease = Arc::new(Self {
            run: names::new_id(),
            time,
            state: Mutex::default(),
            renewing: tokio::sync::Mutex::default(),
            renewer: OnceLock::new(),
        });
        client.guard_writes(lease.clone());
        lease
    }

    /// Runs `write`, which makes the record this run's, and keeps the lease for it from then on.
    pub async fn hold<T>(
        self: &Arc<Self>,
        fleet: &Fleet,
        name: &Name,
        write: impl Future<Output = crate::Result<T>>,
    ) -> crate::Result<T> {
        self.renewer.get_or_init(|| {
            let renewals = tokio::spawn(self.clone().keep(fleet.clone()));
            (AbortOnDropHandle::new(renewals), lives::create_run_file(fleet, &self.run))
        });
        self.renew(fleet.maas(), self.time / RENEWALS_PER_LEASE).await?;
        let lapses = locked(&self.state).lapses;
        locked(&self.state).being_written += 1;
        let written = write.await;
        let mut state = locked(&self.state);
        state.being_written -= 1;
        let written = written?;
        state.held.insert(name.clone());
        // The lease lapsed during the write, and the check that followed did not cover this record.
        if state.lapses != lapses {
            state.renewed = None;
        }
        Ok(written)
    }

    pub fn let_go(&self, name: &Name) {
        locked(&self.state).held.remove(name);
    }

    pub fn is_lost(&self) -> bool {
        locked(&self.state).is_lost
    }

    pub async fn end(&self, fleet: &Fleet) {
        let Some((renewals, _)) = self.renewer.get() else { return };
        renewals.abort();
        match fleet.maas().ungated().files().delete(&names::lease(&self.run)).await {
            Ok(()) => lives::remove_run_file(fleet, &self.run),
            Err(error) => tracing::warn!("cannot remove this run's lease: {error}"),
        }
    }

    async fn keep(self: Arc<Self>, fleet: Fleet) {
        let pause = self.time / RENEWALS_PER_LEASE;
        while !self.is_lost() {
            tokio::time::sleep(pause).await;
            let is_needed = {
                let state = locked(&self.state);
                state.being_written > 0 || !state.held.is_empty()
            };
            if is_needed
                && let Err(error) = self.renew(fleet.detached(self.time).maas(), pause / 2).await
            {
                tracing::warn!("cannot renew this run's lease: {error}");
            }
        }
    }

    fn age(&self) -> Duration {
        locked(&self.state).renewed.map_or(Duration::MAX, Moment::elapsed)
    }

    /// Renews the lease if it is older than `limit`.
    ///
    /// A run that takes a record over first writes its copy and then reads this lease. Here the
    /// lease is written first and the records are read second, so one of the two sees the other.
    async fn renew(&self, client: &Client, limit: Duration) -> Result<()> {
        let _turn = client.unless_stopped(self.renewing.lock()).await?;
        if self.is_lost() {
            return Err(Error::Superseded);
        }
        if self.age() < limit {
            return Ok(());
        }
        let (client, began) =
            (client.ungated().urgent(), Moment(Instant::now(), SystemTime::now()));
        let computer = gethostname::gethostname().to_string_lossy().into_owned();
        let terms = Terms { computer, expires: client.now() + self.time };
        client.files().put(&names::lease(&self.run), record::encode(&terms)).await?;
        if self.age() >= self.time / 2 {
            locked(&self.state).lapses += 1;
            if !self.has_its_records(&client).await? {
                locked(&self.state).is_lost = true;
                return Err(Error::Superseded);
            }
        }
        locked(&self.state).renewed = Some(began);
        Ok(())
    }

    async fn has_its_records(&self, client: &Client) -> Result<bool> {
        let (held, renewed) = {
            let state = locked(&self.state);
            (state.held.clone(), state.renewed)
        };
        if held.is_empty() {
            return Ok(true);
        }
        // Another user cannot see these records, and takes a window over by its tag alone.
        let has_window = held.iter().any(|name| name.kind == window::WindowIntent::KIND);
        if has_window && renewed.is_some_and(|it| it.elapsed() >= window::SAFE_SILENCE) {
            return Ok(false);
        }
        let files = client.files().list(PREFIX).await?;
        let names = Vec::from_iter(files.iter().filter_map(|file| Name::parse(file)));
        let is_sole = |own: &Name| names.iter().filter(|name| name.id == own.id).eq([own]);
        Ok(locked(&self.state).held.intersection(&held).all(is_sole))
    }
}

impl Gate for Lease {
    fn is_open(&self) -> bool {
        let holds_no_record = locked(&self.state).held.is_empty();
        !self.is_lost() && (holds_no_record || self.age() < self.time / 2)
    }

    fn open<'a>(&'a self, client: &'a Client) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.renew(client, self.time / 2))
    }
}
