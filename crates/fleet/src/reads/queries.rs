//! The machine lists of a `terraform query`, which asks for several types with one filter.

use std::sync::Arc;

use maas::{Machine, MachineFilter};
use tokio::sync::Mutex;

use crate::{Machines, Result};

#[derive(Default)]
pub(crate) struct Answers(Mutex<Vec<(MachineFilter, Vec<Arc<Machine>>)>>);

impl Machines<'_> {
    /// The machines in order of hostname, read once in a run. No write outdates the answer, so it is
    /// only for a run that writes nothing. `left_out` hears once of each that cannot be read.
    pub async fn list_once(
        self,
        filter: MachineFilter,
        left_out: impl Fn(maas::Error),
    ) -> Result<Vec<Arc<Machine>>> {
        let mut answers = self.fleet.shared.queries.0.lock().await;
        if let Some((_, machines)) = answers.iter().find(|(asked, _)| *asked == filter) {
            return Ok(machines.clone());
        }
        let listed = self.list_each(&filter).await?.into_iter();
        let mut machines = Vec::from_iter(listed.filter_map(|it| it.whole.map_err(&left_out).ok()));
        machines.sort_by(|one, other| one.hostname.cmp(&other.hostname));
        answers.push((filter, machines.clone()));
        Ok(machines)
    }
}
