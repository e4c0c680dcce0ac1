//! Selects the machines that `terraform query` lists, or whose parts it lists.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::prelude::*;

/// Lists what is on the machines that pass every filter. Without a filter, that is the whole fleet.
///
/// A zone, pool or tag that does not exist is an error.
#[derive(Model)]
pub struct Selection {
    /// Only the machines with these hostnames, without the domain.
    hostnames: Option<Vec<String>>,
    /// Only machines in the zone with this name.
    zone: Option<String>,
    /// Only machines in the resource pool with this name.
    pool: Option<String>,
    /// Only machines in the domain with this name.
    domain: Option<String>,
    /// Only machines that have all of these tags.
    tags: Option<Vec<String>>,
}

type Machines = Vec<Arc<api::Machine>>;

/// The answers of this run. A query lists several types with one filter, and a fleet is slow to read.
#[derive(Default)]
struct Answers(Mutex<Vec<(api::MachineFilter, Machines)>>);

impl Selection {
    /// In order of hostname.
    pub async fn machines(&self, cx: &Context) -> Result<Machines> {
        // To MAAS, no names mean every machine.
        if self.hostnames.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let filter = api::MachineFilter {
            hostname: self.hostnames.clone().unwrap_or_default(),
            zone: Vec::from_iter(self.zone.clone()),
            pool: Vec::from_iter(self.pool.clone()),
            domain: Vec::from_iter(self.domain.clone()),
            tags: self.tags.clone().unwrap_or_default(),
            ..Default::default()
        };
        let answers = cx.shared::<Answers>();
        let mut answers = answers.0.lock().await;
        if let Some((_, machines)) = answers.iter().find(|(asked, _)| *asked == filter) {
            return Ok(machines.clone());
        }
        let mut machines = Vec::new();
        for listed in cx.machines().list_each(&filter).await? {
            match listed.whole {
                Ok(machine) => machines.push(machine),
                Err(error) => {
                    cx.warn(Diagnostic::warning("A machine is left out", error.to_string()));
                }
            }
        }
        machines.sort_by(|one, other| one.hostname.cmp(&other.hostname));
        answers.push((filter, machines.clone()));
        Ok(machines)
    }
}
