//! Selects the machines that `terraform query` lists, or whose parts it lists.

use std::collections::BTreeSet;
use std::sync::Arc;

use fleet::{Aspect, Manager};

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
    /// Only machines in this status, such as `Ready` or `Deployed`, in any case.
    status: Option<String>,
    /// Only machines that the MAAS user with this name has.
    owner: Option<String>,
}

/// Lists the devices that pass every filter. A key that is not an administrator's sees only its own.
#[derive(Model)]
pub struct DeviceSelection {
    /// Only the devices with these hostnames, without the domain.
    hostnames: Option<Vec<String>>,
    /// Only devices in the zone with this name.
    zone: Option<String>,
    /// Only devices in the domain with this name.
    domain: Option<String>,
    /// Only devices of the MAAS user with this name.
    owner: Option<String>,
}

type Machines = Vec<Arc<api::Machine>>;

impl Selection {
    /// In order of hostname.
    pub async fn machines(&self, cx: &Context) -> Result<Machines> {
        let nodes = self.of_any_node();
        let Some(filter) = nodes.filter() else { return Ok(Vec::new()) };
        let status = self.status.as_deref().map(status_named).transpose().at(Self::STATUS)?;
        let filter = api::MachineFilter {
            pool: Vec::from_iter(self.pool.clone()),
            tags: self.tags.clone().unwrap_or_default(),
            status: Vec::from_iter(status),
            ..filter
        };
        let mut machines = listed(cx, filter).await?;
        machines.retain(|machine| nodes.fits_owner(&machine.owner));
        Ok(machines)
    }

    /// For the types that a device can have too. None passes a filter that is only for machines.
    pub async fn devices(&self, cx: &Context) -> Result<Vec<api::Device>> {
        if self.pool.is_some() || self.status.is_some() || self.tags.is_some() {
            return Ok(Vec::new());
        }
        self.of_any_node().devices(cx).await
    }

    fn of_any_node(&self) -> DeviceSelection {
        DeviceSelection {
            hostnames: self.hostnames.clone(),
            zone: self.zone.clone(),
            domain: self.domain.clone(),
            owner: self.owner.clone(),
        }
    }
}

impl DeviceSelection {
    /// In order of hostname.
    pub async fn devices(&self, cx: &Context) -> Result<Vec<api::Device>> {
        let Some(filter) = self.filter() else { return Ok(Vec::new()) };
        let mut devices = cx.maas().devices().list(&filter).await?;
        devices.retain(|device| self.fits_owner(&device.owner));
        devices.sort_by(|one, other| one.hostname.cmp(&other.hostname));
        Ok(devices)
    }

    /// `None` for an empty list of hostnames, which MAAS would take for every node.
    fn filter(&self) -> Option<api::MachineFilter> {
        let filter = api::MachineFilter {
            hostname: self.hostnames.clone().unwrap_or_default(),
            zone: Vec::from_iter(self.zone.clone()),
            domain: Vec::from_iter(self.domain.clone()),
            ..Default::default()
        };
        (self.hostnames.is_none() || !filter.hostname.is_empty()).then_some(filter)
    }

    fn fits_owner(&self, owner: &Option<String>) -> bool {
        self.owner.is_none() || self.owner == *owner
    }
}

/// The machines in order of hostname. All lists with this filter share one request.
pub async fn listed(cx: &Context, filter: api::MachineFilter) -> Result<Machines> {
    let left_out = |error: api::Error| {
        cx.warn(Diagnostic::warning("A machine is left out", error.to_string()))
    };
    Ok(cx.machines().list_once(filter, left_out).await?)
}

pub fn status_named(name: &str) -> Result<api::Status> {
    api::Status::from_name(name).ok_or_else(|| {
        let known = Vec::from_iter(api::Status::known().map(|status| status.to_string()));
        let detail = format!("{name:?} is not one of: {}.", known.join(", "));
        Diagnostic::error("Invalid status", detail)
    })
}

/// Notes whose network or storage a list covers, each by system id and hostname. It warns where a
/// plan would refuse that beside another list of the query.
pub fn claim<'a>(
    cx: &Context,
    machines: impl Iterator<Item = (&'a SystemId, &'a String)>,
    aspect: Aspect,
    how: Manager,
) {
    let twice = machines.filter(|(id, _)| cx.managers().add(id, aspect, how).is_some());
    let hostnames = BTreeSet::from_iter(twice.map(|(_, hostname)| hostname));
    let Some(first) = hostnames.first() else { return };
    let subject = match aspect {
        Aspect::Network => "network",
        Aspect::Storage => "storage",
    };
    let others = match hostnames.len() - 1 {
        0 => String::new(),
        count => format!(" and of {count} more"),
    };
    let detail = format!(
        "The query lists the {subject} of {first}{others} both as a maas_machine_{subject} and in \
         another list. A plan refuses a configuration that has both. Drop one of the lists, or give \
         them filters that pick different machines."
    );
    cx.warn(Diagnostic::warning(format!("The {subject} is listed twice"), detail));
}
