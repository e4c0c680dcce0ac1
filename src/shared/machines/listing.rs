//! Selects the machines that `terraform query` lists, or whose parts it lists.

use std::sync::Arc;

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
        let left_out = |error: api::Error| {
            cx.warn(Diagnostic::warning("A machine is left out", error.to_string()))
        };
        Ok(cx.machines().list_once(filter, left_out).await?)
    }
}
