//! An entry of a list of machines, which is of use even if the machine cannot be read in full.

use serde_json::Value;

use super::prelude::*;
use super::{Machine, Pool, Zone};
use crate::Error;
use crate::decode::{Payload, Unreadable, each_entry, from_value};

/// What names a machine, and what lists show of it. `None` stands for what cannot be read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct MachineSummary {
    pub system_id: SystemId,
    #[serde(default, deserialize_with = "lenient")]
    pub hostname: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub fqdn: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub status_name: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub zone: Option<Zone>,
    #[serde(default, deserialize_with = "lenient")]
    pub pool: Option<Pool>,
    #[serde(default, deserialize_with = "lenient")]
    pub tag_names: Option<Vec<String>>,
    #[serde(default, deserialize_with = "lenient")]
    pub ip_addresses: Option<Vec<String>>,
}

impl MachineSummary {
    /// What to call it in a message.
    pub fn name(&self) -> &str {
        self.hostname.as_deref().unwrap_or(&self.system_id)
    }
}

impl From<&Machine> for MachineSummary {
    fn from(machine: &Machine) -> Self {
        Self {
            system_id: machine.system_id.clone(),
            hostname: Some(machine.hostname.clone()),
            fqdn: Some(machine.fqdn.clone()),
            status_name: Some(machine.status_name.clone()),
            zone: Some(machine.zone.clone()),
            pool: Some(machine.pool.clone()),
            tag_names: Some(machine.tag_names.clone()),
            ip_addresses: Some(machine.ip_addresses.clone()),
        }
    }
}

pub struct ListedMachine<M = Machine> {
    pub summary: MachineSummary,
    pub whole: Result<M>,
}

impl ListedMachine {
    fn decode(value: &Value) -> Result<Self, Unreadable> {
        let summary: MachineSummary = from_value(value)?;
        let whole = from_value(value).map_err(|fault| Error::BadReply {
            reason: format!("{fault} for machine {}", summary.name()),
        });
        Ok(Self { summary, whole })
    }
}

pub(super) struct MachineList(pub Vec<ListedMachine>);

impl Payload for MachineList {
    fn from_body(body: &[u8]) -> Result<Self, Unreadable> {
        each_entry(body, ListedMachine::decode).map(Self)
    }
}
