//! VM hosts, and the VMs that they compose.

mod composing;
mod hosts;
mod removal;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use maas::VmHostId;
use tokio::sync::OwnedMutexGuard;

pub use composing::{ComposeError, PendingVm, has_size};
pub use hosts::ConnectedHost;
pub use removal::{Removal, is_idle};

use crate::{Fleet, Result, locked};

#[derive(Default)]
pub(crate) struct State {
    turns: Mutex<HashMap<VmHostId, Arc<tokio::sync::Mutex<()>>>>,
}

/// Registers and removes VM hosts, and composes VMs.
#[derive(Clone, Copy)]
pub struct Vms<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Vms<'_> {
    /// MAAS checks a host's free room and then composes, with no lock between the two. So the calls
    /// of a run change a host's VMs one at a time.
    async fn turn(self, id: VmHostId) -> Result<OwnedMutexGuard<()>> {
        let turn = locked(&self.fleet.shared.vms.turns).entry(id).or_default().clone();
        self.fleet.wait(|| format!("another change to VM host {id}"), turn.lock_owned()).await
    }
}
