//! `vm-hosts/`

use super::prelude::*;
use crate::Error;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmHost {
    pub name: String,
    pub host: VmHostMachine,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmHostMachine {
    /// `None` if MAAS does not know the machine that it runs on.
    #[serde(deserialize_with = "nullable")]
    pub system_id: Option<SystemId>,
}

impl Endpoint<'_, VmHost> {
    /// The VM hosts that run on this machine.
    pub async fn on(self, system_id: &SystemId) -> Result<Vec<VmHost>> {
        let mut all: Vec<VmHost> = match self.client.read(Path::new("vm-hosts").get()).await {
            // Versions after 3.8 have dropped VM hosts.
            Err(Error::Server { status: 410, .. }) => Vec::new(),
            listed => listed?,
        };
        all.retain(|it| it.host.system_id.as_ref() == Some(system_id));
        Ok(all)
    }
}
