//! Installs a held machine anew, and keeps a group of such machines available meanwhile.
//!
//! MAAS has no redeploy, so a [`Job`] releases the machine, allocates it again under the same agent
//! name, and deploys it. Its record is written first. It says that the machine is still the
//! instance's while it is Ready, and it holds the machine's place among those that may be down.

mod changes;
mod checks;
mod error;
mod images;
mod job;
mod leftovers;
mod members;
mod pins;
mod queue;
mod readiness;
mod record;
mod survey;
mod turn;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use maas::SystemId;
use tokio::sync::{Notify, watch};

pub use changes::{Departure, Newcomer};
pub use checks::action_obstacle;
pub use error::{Obstacle, ReinstallError};
pub use job::{Job, Order};
pub use readiness::Readiness;
pub use record::{Arguments, Reinstall, Standing, agent_name_for};
pub use turn::Turn;

use crate::{Fleet, Result, locked};

/// The deadline of a wait that does not count against a resource's time limit.
const ENDLESS: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Default)]
pub(crate) struct State {
    planned: Mutex<BTreeMap<SystemId, Planned>>,
    turns: Mutex<BTreeMap<SystemId, turn::Step>>,
    /// Fires when a turn ends or takes a step.
    turned: Notify,
    changes: changes::Changes,
    groups: Mutex<BTreeMap<String, Arc<queue::Group>>>,
    /// How many machines this process has released and not yet allocated again.
    free: watch::Sender<usize>,
    /// The names of the files about groups and finished reinstalls, once they have been listed.
    files: tokio::sync::Mutex<Option<BTreeSet<String>>>,
    /// MAAS's images, and when it listed them.
    images: tokio::sync::Mutex<Option<(tokio::time::Instant, Vec<maas::BootResource>)>>,
}

/// What a plan has decided for a machine. Terraform plans each change again just before it applies it.
#[derive(Clone, Copy)]
pub struct Planned {
    /// False if all that is left is to finish a reinstall whose deployment has begun, or if an action
    /// stands in the way.
    pub wipes: bool,
    /// Whether the instance asks for other links than before.
    pub relinks: bool,
}

/// Installs held machines anew.
#[derive(Clone, Copy)]
pub struct Reinstalls<'a> {
    pub(crate) fleet: &'a Fleet,
}

/// Until it is dropped, no allocation of this process takes whichever machine fits.
struct Free(Fleet);

impl Drop for Free {
    fn drop(&mut self) {
        self.0.shared.reinstalls.free.send_modify(|count| *count -= 1);
    }
}

impl<'a> Reinstalls<'a> {
    fn state(self) -> &'a State {
        &self.fleet.shared.reinstalls
    }

    pub fn note_planned(self, system_id: &SystemId, planned: Option<Planned>) {
        let mut all = locked(&self.state().planned);
        match planned {
            Some(planned) => all.insert(system_id.clone(), planned),
            None => all.remove(system_id),
        };
    }

    pub fn planned(self, system_id: &SystemId) -> Option<Planned> {
        locked(&self.state().planned).get(system_id).copied()
    }

    fn note_free(self) -> Free {
        self.state().free.send_modify(|count| *count += 1);
        Free(self.fleet.clone())
    }

    /// Waits while an allocation could get a machine that this process is reinstalling.
    pub(crate) async fn wait_until_none_is_free(self) -> Result<()> {
        let mut free = self.state().free.subscribe();
        let none = async { drop(free.wait_for(|count| *count == 0).await) };
        self.fleet.wait(|| "a reinstall to take its machine back".into(), none).await
    }
}
