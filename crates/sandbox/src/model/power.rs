//! A machine's power settings, and the drivers that define them.

use std::net::IpAddr;

use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum PowerState {
    On,
    Off,
    #[default]
    Unknown,
    Error,
}

impl PowerState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PowerAction {
    On,
    Off,
    Cycle,
}

/// An action that reached a BMC.
#[derive(Clone, Serialize)]
pub struct PowerEntry {
    pub system_id: String,
    pub action: PowerAction,
    /// The OS was asked to shut down. Any other `off` cuts the power.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub soft: bool,
}

#[derive(Clone, Default)]
pub struct Power {
    pub driver: Option<&'static Driver>,
    pub parameters: Map<String, Value>,
    /// The state at the last contact with the BMC. The host may have been switched since.
    pub state: PowerState,
    /// Whether a power type was set and then removed. MAAS then keeps a BMC with no type and no
    /// settings.
    pub cleared: bool,
}

impl Power {
    pub fn type_name(&self) -> &'static str {
        self.driver.map_or("", |driver| driver.name)
    }

    pub fn has_bmc(&self) -> bool {
        self.driver.is_some_and(|driver| !driver.settings.is_empty())
    }

    /// The host part of the BMC's address, which may be a URL.
    pub fn bmc_host(&self) -> Option<&str> {
        let address = self.parameters.get("power_address")?.as_str()?;
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let host = address.split('/').next()?.rsplit('@').next()?;
        Some(match host.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next()?,
            None if host.matches(':').count() == 1 => host.split(':').next()?,
            None => host,
        })
    }

    pub fn bmc_ip(&self) -> Option<IpAddr> {
        self.bmc_host()?.parse().ok()
    }

    /// What MAAS's unique index on BMCs covers: the type and the BMC's non-secret settings.
    pub fn bmc_identity(&self) -> Option<String> {
        if self.cleared {
            return Some(String::new());
        }
        let driver = self.driver.filter(|_| self.has_bmc())?;
        let public = driver.settings.iter().filter(|setting| !setting.per_node && !setting.secret);
        let values = public.map(|setting| self.parameters.get(setting.name));
        Some(format!("{} {:?}", driver.name, values.collect::<Vec<_>>()))
    }
}

pub struct Driver {
    pub name: &'static str,
    /// Whether several machines may share one BMC.
    pub chassis: bool,
    pub settings: &'static [Setting],
}

#[derive(Clone, Copy)]
pub struct Setting {
    pub name: &'static str,
    pub label: &'static str,
    pub required: bool,
    pub secret: bool,
    /// Belongs to the machine, not to a BMC that others may share.
    pub per_node: bool,
    pub default: &'static str,
    pub choices: &'static [&'static str],
}
