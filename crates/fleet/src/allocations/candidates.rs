//! Picks a machine while some are to be passed over. MAAS cannot be told to leave a machine out, so
//! the Ready ones are listed, and asked for one by one.

use std::collections::BTreeSet;
use std::sync::Arc;

use maas::{AllocateParams, Machine, MachineFilter, Status, SystemId};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Allocations;
use super::constraints::{by_place, satisfies};
use crate::Result;
use crate::reads::machines::readable;

/// The allocations of a run share each list, and take the machines out of it.
#[derive(Default)]
pub(super) struct Candidates(Mutex<Vec<List>>);

struct List {
    filter: MachineFilter,
    began: Instant,
    machines: Vec<Arc<Machine>>,
}

/// MAAS's own measure: it hands out the smallest machine that fits.
pub(super) fn size(machine: &Machine) -> i64 {
    machine.cpu_count.saturating_mul(1024).saturating_add(machine.memory)
}

impl Allocations<'_> {
    /// Takes no machine that is kept for a successor or a reinstall, and one that has `failed` only as the last.
    pub(super) async fn allocate_choosily(
        self,
        want: &AllocateParams,
        may_compose: bool,
        failed: &BTreeSet<SystemId>,
    ) -> Result<Option<Arc<Machine>>> {
        let now = Some(Instant::now());
        for (since, takes_failed) in [(None, false), (now, false), (now, true)] {
            let is_free = |it: &Machine| {
                (takes_failed || !failed.contains(&it.system_id))
                    && !self.kept_machines().contains(&it.system_id)
                    && !self.fleet.reinstalls().keeps(&it.system_id)
            };
            while let Some(next) = self.next_candidate(want, since, &is_free).await? {
                if let Some(machine) = self.attempt_one(want, &next).await? {
                    return Ok(Some(machine));
                }
            }
        }
        // MAAS composes only if no machine fits, and would take a kept one first.
        if may_compose && self.next_candidate(want, now, &|_| true).await?.is_none() {
            return self.attempt(want).await;
        }
        Ok(None)
    }

    /// From a list begun after `since`. With `None`, any will do.
    async fn next_candidate(
        self,
        want: &AllocateParams,
        since: Option<Instant>,
        is_free: &(dyn Fn(&Machine) -> bool + Sync),
    ) -> Result<Option<SystemId>> {
        let filter = MachineFilter {
            status: vec![Status::Ready],
            subnets: want.subnets.clone().unwrap_or_default(),
            vlans: want.vlans.clone().unwrap_or_default(),
            storage: want.storage.clone(),
            ..by_place(want)
        };
        let mut lists = self.fleet.turn(&self.fleet.shared.allocations.candidates.0).await?;
        lists.retain(|list| list.filter != filter || Some(list.began) >= since);
        if lists.iter().all(|list| list.filter != filter) {
            let began = Instant::now();
            let mut machines = readable(self.fleet.machines().list_each(&filter).await?);
            machines.sort_by_key(|it| (it.pod.is_some(), size(it)));
            lists.push(List { filter: filter.clone(), began, machines });
        }
        Ok(lists.iter_mut().find(|list| list.filter == filter).and_then(|list| {
            let index = list.machines.iter().position(|it| is_free(it) && satisfies(want, it))?;
            Some(list.machines.remove(index).system_id.clone())
        }))
    }
}
