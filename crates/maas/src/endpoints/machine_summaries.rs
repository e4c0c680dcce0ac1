//! An entry of a list of machines, which is of use even if the machine cannot be read in full.

use serde_json::Value;

use super::prelude::*;
use super::{Machine, Pool, Zone};
use crate::Error;
use crate::decode::{Decode, Decoded};

reply! {
    /// What names a machine, and what lists show of it. `None` stands for what cannot be read.
    pub struct MachineSummary {
        pub system_id: String,
        pub hostname: Option<String> => lenient,
        pub fqdn: Option<String> => lenient,
        pub status_name: Option<String> => lenient,
        pub zone: Option<Zone> => lenient,
        pub pool: Option<Pool> => lenient,
        pub tag_names: Option<Vec<String>> => lenient,
        pub ip_addresses: Option<Vec<String>> => lenient,
    }
}

impl MachineSummary {
    /// What to call it in a message.
    pub fn name(&self) -> &str {
        self.hostname.as_ref().unwrap_or(&self.system_id)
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

impl Decode for ListedMachine {
    fn decode(value: &Value) -> Decoded<Self> {
        let summary = MachineSummary::decode(value)?;
        let whole = Machine::decode(value).map_err(|fault| Error::BadReply {
            reason: format!("{fault} for machine {}", summary.name()),
        });
        Ok(Self { summary, whole })
    }
}
