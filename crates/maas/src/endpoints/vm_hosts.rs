//! `vm-hosts/`

use super::prelude::*;
use crate::Error;

reply! {
    pub struct VmHost {
        pub name: String,
        pub host: VmHostMachine,
    }
}

reply! {
    pub struct VmHostMachine {
        /// `None` if MAAS does not know the machine that it runs on.
        pub system_id: Option<String>,
    }
}

impl Endpoint<'_, VmHost> {
    /// The VM hosts that run on this machine.
    pub async fn on(self, system_id: &str) -> Result<Vec<VmHost>> {
        let mut all: Vec<VmHost> = match self.client.read(Path::new("vm-hosts").get()).await {
            // Versions after 3.8 have dropped VM hosts.
            Err(Error::Server { status: 410, .. }) => Vec::new(),
            listed => listed?,
        };
        all.retain(|it| it.host.system_id.as_deref() == Some(system_id));
        Ok(all)
    }
}
