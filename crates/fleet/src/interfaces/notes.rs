//! What one run knows of each machine's network as a whole.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use layout::network::Rewiring;
use layout::network::declared::Pin;
use maas::{Machine, SystemId};

use super::Interfaces;
use crate::locked;

/// What a destroy leaves for a create that replaces it in the same run.
#[derive(Clone, Default)]
pub struct Handover {
    pub pins: Vec<Pin>,
    /// The addresses that the destroy put back, which no plan could show on the machine.
    pub put_back: BTreeSet<IpAddr>,
    /// The addresses in the destroyed resource's state, which the plan showed going with it.
    pub held: BTreeSet<IpAddr>,
}

#[derive(Default)]
pub(crate) struct Notes {
    machines: Mutex<HashMap<SystemId, Known>>,
}

#[derive(Default)]
struct Known {
    before: Option<Arc<Machine>>,
    handover: Handover,
    held: Option<Rewiring>,
}

impl Interfaces<'_> {
    fn known<T>(self, system_id: &SystemId, with: impl FnOnce(&mut Known) -> T) -> T {
        with(
            locked(&self.fleet.shared.network_notes.machines).entry(system_id.clone()).or_default(),
        )
    }

    /// Keeps a machine that is about to be written to.
    pub(crate) fn note_before(self, machine: &Arc<Machine>) {
        self.known(&machine.system_id, |known| {
            known.before.get_or_insert_with(|| machine.clone());
        });
    }

    /// The machine as it was before this run wrote to it, and so as the run's plan saw it.
    pub fn as_planned(self, now: &Arc<Machine>) -> Arc<Machine> {
        self.known(&now.system_id, |known| known.before.clone()).unwrap_or_else(|| now.clone())
    }

    /// Says that an instance of this state holds the machine, and what its release would put back.
    /// Terraform does not tell the plan of a replacement's create what it replaces.
    pub fn note_held(self, system_id: &SystemId, rewiring: Option<Rewiring>) {
        self.known(system_id, |known| known.held = Some(rewiring.unwrap_or_default()));
    }

    pub fn held(self, system_id: &SystemId) -> Option<Rewiring> {
        self.known(system_id, |known| known.held.clone())
    }

    /// The machines of the instances that the run has come across in its state.
    pub fn all_held(self) -> Vec<SystemId> {
        let machines = locked(&self.fleet.shared.network_notes.machines);
        machines.iter().filter(|(_, it)| it.held.is_some()).map(|(id, _)| id.clone()).collect()
    }

    /// Notes the NICs that a resource of this state has, for a create that replaces it.
    pub fn note_pins(self, system_id: &SystemId, pins: Vec<Pin>) {
        self.known(system_id, |known| known.handover.pins = pins);
    }

    pub fn hand_over(self, system_id: &SystemId, handover: Handover) {
        self.known(system_id, |known| known.handover = handover);
    }

    pub fn handover(self, system_id: &SystemId) -> Handover {
        self.known(system_id, |known| known.handover.clone())
    }
}
