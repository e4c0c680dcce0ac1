//! `machines/?op=allocate`

use super::machines::machines;
use super::prelude::*;
use super::{Machine, MachineFilter};
use crate::{Error, WriteKey};

/// Comes before the agent name in an allocation's comment. The event log so keeps that name, which
/// the machine loses when it is marked broken.
pub const ALLOCATED_AS: &str = "Allocated as ";

/// Constraints. Without `system_id`, MAAS may compose a VM when no machine matches.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, Deserialize)]
pub struct AllocateParams {
    /// Required, and unique to this allocation: it finds the machine if the reply is lost.
    pub agent_name: Option<String>,
    pub system_id: Option<SystemId>,
    pub hostname: Option<String>,
    pub architecture: Option<String>,
    pub min_cpu_count: Option<i64>,
    /// In MiB.
    pub min_memory: Option<i64>,
    pub zone: Option<String>,
    pub not_in_zone: Option<Vec<String>>,
    pub pool: Option<String>,
    pub tags: Option<Vec<String>>,
    pub not_tags: Option<Vec<String>>,
    /// The machine is on all the subnets that these specifiers match.
    pub subnets: Option<Vec<String>>,
    /// It is on any of the VLANs that these match.
    pub vlans: Option<Vec<String>>,
    pub storage: Option<String>,
    /// Leaves out the machines of these types of VM host, and keeps those hosts from composing.
    pub not_pod_type: Option<Vec<String>>,
}

impl AllocateParams {
    fn form(&self) -> Form {
        let text = |value: &Option<String>| value.clone().filter(|text| !text.is_empty());
        Form::new()
            .set("agent_name", &self.agent_name)
            .set("comment", &self.agent_name.as_ref().map(|name| format!("{ALLOCATED_AS}{name}")))
            .set("system_id", &self.system_id.as_ref().filter(|id| !id.is_empty()))
            .set("name", &text(&self.hostname))
            .set("arch", &text(&self.architecture))
            .set("cpu_count", &self.min_cpu_count.filter(|count| *count != 0))
            .set("mem", &self.min_memory.filter(|memory| *memory != 0))
            .set("zone", &text(&self.zone))
            .repeated("not_in_zone", &self.not_in_zone)
            .set("pool", &text(&self.pool))
            .repeated("tags", &self.tags)
            .repeated("not_tags", &self.not_tags)
            .repeated("subnets", &self.subnets)
            .repeated("vlans", &self.vlans)
            .set("storage", &text(&self.storage))
            .repeated("not_pod_type", &self.not_pod_type)
    }
}

impl Endpoint<'_, Machine> {
    /// Takes a Ready machine. When none matches, the error `is_conflict`.
    pub async fn allocate(self, _key: &WriteKey, params: &AllocateParams) -> Result<Machine> {
        let request = machines().post(params.form()).op("allocate");
        let Some(agent_name) = params.agent_name.as_deref().filter(|name| !name.is_empty()) else {
            return Err(Error::invalid(Some("agent_name"), "An allocation needs a unique name."));
        };
        // A second copy takes a second machine, unless both name the same one.
        let resend = Resend::if_unique(params.system_id.as_ref().is_some_and(|id| !id.is_empty()));
        let doubt = format!("a machine may be allocated with the agent name {agent_name}");
        let effect = |client: Client| async move {
            Ok(client.machines().held_by(agent_name, None).await?.pop())
        };
        self.client.write(Write { doubt, ..Write::new(request, resend) }, effect).await
    }

    /// The machines allocated under this agent name, or only the one with this id. A machine's
    /// reply does not show the name, so this is the only way to check it.
    pub async fn held_by(
        self,
        agent_name: &str,
        system_id: Option<&SystemId>,
    ) -> Result<Vec<Machine>> {
        let filter = MachineFilter {
            agent_name: vec![agent_name.to_owned()],
            id: Vec::from_iter(system_id.cloned()),
            ..MachineFilter::default()
        };
        self.list(&filter).await
    }
}
