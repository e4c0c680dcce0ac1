//! A machine's arguments in the forms that MAAS takes.

use super::Machine;
use super::spellings::AsParameters as _;
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use plugin::model::Attr as _;

impl Machine {
    /// The configured power settings, if there are any.
    pub(super) fn bmc(&self) -> Option<Bmc> {
        let power_type = self.power_type.clone()?;
        let key = bmc::password_key(&power_type);
        let given = self.power_parameters.iter().chain(&self.power_parameters_wo);
        let parameters = given.flat_map(|json| json.parameters().0).collect();
        let mut bmc = Bmc { power_type, parameters };
        bmc.set(key, self.power_password_wo.as_ref().map(Secret::expose));
        Some(bmc)
    }

    /// The request for the arguments that pass `send` and that `machine` does not have yet.
    pub(super) fn params(
        &self,
        machine: &api::Machine,
        send: impl Fn(&'static str) -> bool,
    ) -> api::MachineParams {
        let differing = |name: &'static str, wanted: Option<&str>, held: &[&str]| {
            wanted.filter(|wanted| send(name) && !held.contains(wanted)).map(str::to_owned)
        };
        let (domain, domain_id) = (self.domain.as_ref().map(Ref::key), machine.domain.id);
        let domain_names: &[&str] = &[&machine.domain.name, &domain_id.to_string()];
        let is_new = machine.system_id.is_empty();
        let host_names: &[&str] = &[&machine.hostname, &machine.fqdn];
        api::MachineParams {
            hostname: differing("hostname", self.hostname.as_deref(), host_names),
            domain: differing("domain", domain.as_deref(), if is_new { &[] } else { domain_names }),
            zone: differing("zone", self.zone.as_deref(), &[&machine.zone.name]),
            pool: differing("pool", self.pool.as_deref(), &[&machine.pool.name]),
            description: differing(
                "description",
                self.description.as_deref(),
                &[&machine.description],
            ),
            architecture: differing(
                "architecture",
                self.architecture.as_deref(),
                &[&machine.architecture],
            ),
            min_hwe_kernel: differing(
                "min_hwe_kernel",
                self.min_hwe_kernel.as_deref(),
                &[&machine.min_hwe_kernel],
            ),
            ..Default::default()
        }
    }

    /// For a new record.
    pub(super) fn require_nic(&self) -> Result<()> {
        let power_type = self.power_type.as_deref();
        let is_bare_host = power_type.is_none() && self.deployed == Some(true);
        if self.macs().is_empty() && power_type != Some("ipmi") && !is_bare_host {
            let advice = "A new machine needs `pxe_mac_address`, unless its power type is `ipmi`.";
            return Err(Diagnostic::error("Missing MAC address", advice).at(Self::PXE_MAC_ADDRESS));
        }
        Ok(())
    }

    pub(super) fn tag_names(&self) -> Vec<String> {
        self.tags.as_ref().map_or(Vec::new(), Set::plain)
    }
}
