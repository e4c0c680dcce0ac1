//! Keeps the machine of an instance that is being replaced for its successor, within one apply.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use maas::SystemId;
use tokio::sync::{Notify, RwLock, RwLockReadGuard};
use tokio::time::{Instant, timeout_at};

use super::Allocations;
use crate::{Fleet, Result, locked};

/// How long a successor may take to begin before the destroys of its twins stop waiting for it.
const TURN: Duration = Duration::from_secs(5);

/// Digests of a create's arguments. A plan knows some of them, and the create all.
type Arguments = BTreeSet<u64>;

#[derive(Default)]
pub(super) struct Successions {
    all: Mutex<Vec<Succession>>,
    claimed: Notify,
    /// Read while MAAS picks a machine, so that no release of a kept one overtakes the request.
    picking: RwLock<()>,
}

struct Succession {
    system_id: SystemId,
    successor: Arguments,
    /// Set from the end of the release until a create claims the machine.
    waiting_since: Option<Instant>,
}

/// Until it is dropped, only an allocation that names the machine can get it.
pub struct KeptMachine {
    fleet: Fleet,
    pub system_id: SystemId,
    is_handed_over: bool,
}

impl<'a> Allocations<'a> {
    fn successions(self) -> &'a Successions {
        &self.fleet.shared.allocations.successions
    }

    fn kept(self, system_id: SystemId) -> KeptMachine {
        KeptMachine { fleet: self.fleet.clone(), system_id, is_handed_over: false }
    }

    /// Keeps a machine that is about to be released for the create with these arguments.
    pub async fn keep_for(self, system_id: &SystemId, successor: Arguments) -> Result<KeptMachine> {
        let what = || "another allocation".to_owned();
        let _alone = self.fleet.wait(what, self.successions().picking.write()).await?;
        let succession =
            Succession { system_id: system_id.clone(), successor, waiting_since: None };
        locked(&self.successions().all).push(succession);
        Ok(self.kept(system_id.clone()))
    }

    /// The machine that waits for a create with these arguments. The closest match counts, and then
    /// the earliest.
    pub fn inherit(self, arguments: &Arguments) -> Option<KeptMachine> {
        let mut all = locked(&self.successions().all);
        let fitting = all
            .iter_mut()
            .filter(|it| it.waiting_since.is_some() && it.successor.is_subset(arguments));
        let own =
            fitting.min_by_key(|it| (arguments.len() - it.successor.len(), it.waiting_since))?;
        own.waiting_since = None;
        self.successions().claimed.notify_waiters();
        Some(self.kept(own.system_id.clone()))
    }

    pub(super) fn kept_machines(self) -> Vec<SystemId> {
        locked(&self.successions().all).iter().map(|it| it.system_id.clone()).collect()
    }

    /// The right to let MAAS pick a machine. `None` while it could pick one that is kept.
    pub(super) async fn free_pick(self) -> Result<Option<RwLockReadGuard<'a, ()>>> {
        let what = || "another allocation".to_owned();
        let picking = self.fleet.wait(what, self.successions().picking.read()).await?;
        Ok(self.kept_machines().is_empty().then_some(picking))
    }
}

impl KeptMachine {
    /// Leaves the released machine to its successor, which Terraform starts when the destroy ends.
    /// Only that order tells twins apart, whose arguments are the same, so they end one at a time.
    pub async fn hand_over(mut self) {
        let fleet = self.fleet.clone();
        loop {
            let claimed = fleet.allocations().successions().claimed.notified();
            let Some(end) = self.begin_waiting() else { break };
            // However the wait ends, the next look decides.
            let _ = timeout_at(end, claimed).await;
        }
        self.is_handed_over = true;
    }

    /// If it is a twin's turn instead, gives the end of that.
    fn begin_waiting(&self) -> Option<Instant> {
        let mut all = locked(&self.fleet.allocations().successions().all);
        let own = all.iter().find(|it| it.system_id == self.system_id)?;
        let twins = all.iter().filter(|it| it.successor == own.successor);
        let end = twins.filter_map(|it| it.waiting_since).min().map(|since| since + TURN);
        if end.is_some_and(|end| Instant::now() < end) {
            return end;
        }
        all.iter_mut().find(|it| it.system_id == self.system_id)?.waiting_since =
            Some(Instant::now());
        None
    }
}

impl Drop for KeptMachine {
    fn drop(&mut self) {
        if !self.is_handed_over {
            let all = &self.fleet.allocations().successions().all;
            locked(all).retain(|it| it.system_id != self.system_id);
        }
    }
}
