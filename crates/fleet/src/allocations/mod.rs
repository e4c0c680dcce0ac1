//! Allocates machines, and tells whether one is still held under its agent name.

mod allocate;
mod allocated;
mod candidates;
mod constraints;
mod failures;
mod holding;
mod intent;
mod intervention;
mod leftovers;
mod originals;
mod ownership;
mod pending;
mod succession;
pub(crate) mod wiring;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

pub use allocate::Miss;
pub use allocated::{AllocatedMachine, Sighting};
pub use constraints::{is_another, satisfies};
pub use intent::{AllocationRequest, Stage};
pub use leftovers::Leak;
pub use originals::{NetworkKeys, Originals, Swap};
pub use ownership::Ownership;
pub(crate) use ownership::RELEASING;
pub use pending::PendingAllocation;
pub use succession::KeptMachine;
pub use wiring::{Wire, Wiring, WiringFailure, apply_wirings};

use crate::reads::batch::Batcher;
use crate::{Error, Fleet, MachineGuard, Result, locked};
use maas::{Machine, MachineFilter, SystemId};

#[derive(Debug)]
pub enum AllocationError {
    Fleet(Error),
    /// The constraints name a machine that this key does not see.
    NoSuchMachine {
        name: String,
    },
    /// No Ready machine satisfies the constraints. `named` is the one that they name, if any.
    NoMatch {
        named: Option<Arc<Machine>>,
    },
    /// No Ready machine satisfies them, unless it is one that this run keeps for a successor.
    OthersKept,
    /// No Ready machine satisfies them, unless it is one that a reinstall has released.
    OthersReinstalling,
    /// The constraints name a machine that a reinstall keeps. `file` is its record, unless this run has that.
    Reinstalling {
        system_id: SystemId,
        file: Option<String>,
    },
    /// A killed run allocated this machine for the same arguments, but perhaps for another instance.
    Doubtful {
        machine: Box<Machine>,
        stage: Stage,
    },
    /// Another run is working on the allocation's record.
    RecordInUse,
}

impl<E: Into<Error>> From<E> for AllocationError {
    fn from(error: E) -> Self {
        Self::Fleet(error.into())
    }
}

/// A system id and an agent name.
pub(crate) type AllocationKey = (SystemId, String);

#[derive(Default)]
pub(crate) struct State {
    pub(crate) batch: Batcher<AllocationKey, Arc<Machine>>,
    /// What a refresh has found to be held before it was asked.
    read_ahead: Mutex<HashMap<AllocationKey, Arc<Machine>>>,
    /// The agent names of allocations that do not have their machine's lock yet.
    in_flight: Mutex<BTreeSet<String>>,
    candidates: candidates::Candidates,
    failures: failures::Failures,
    successions: succession::Successions,
}

/// Until it is dropped, a release in this process knows that the allocation may be waiting for its
/// machine.
pub struct AllocationInFlight(Fleet, String);

impl Drop for AllocationInFlight {
    fn drop(&mut self) {
        locked(&self.0.shared.allocations.in_flight).remove(&self.1);
    }
}

/// Allocates machines, and tells whether one is still held.
#[derive(Clone, Copy)]
pub struct Allocations<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Allocations<'_> {
    /// Announces an allocation. Keep the result until the machine's lock is taken.
    pub fn announce(self, agent_name: &str) -> AllocationInFlight {
        locked(&self.fleet.shared.allocations.in_flight).insert(agent_name.to_owned());
        AllocationInFlight(self.fleet.clone(), agent_name.to_owned())
    }

    /// Whether an allocation of this process may have taken a machine that it has not locked yet.
    pub(crate) fn is_allocating(self) -> bool {
        !locked(&self.fleet.shared.allocations.in_flight).is_empty()
    }
}

impl MachineGuard {
    /// Whether this process has just allocated the machine, and is waiting for this lock to use it.
    pub async fn is_awaited(&self) -> Result<bool> {
        let fleet = &self.access.fleet;
        let names = Vec::from_iter(locked(&fleet.shared.allocations.in_flight).iter().cloned());
        for names in names.chunks(100) {
            let (id, agent_name) = (vec![self.system_id().to_owned()], names.to_vec());
            let filter = MachineFilter { id, agent_name, ..MachineFilter::default() };
            if !fleet.machines().list_each(&filter).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
