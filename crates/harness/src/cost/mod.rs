//! The workloads that the benchmark measures, and that the cost tests run in small.

mod deployments;
mod hosts;
mod types;

pub use deployments::{Deployments, Polling};
pub use hosts::{Form, Hosts, WRITES_MS, floor_ms};
pub use types::Many;

use crate::workspace::{ADDRESS, requirement};
use crate::{Maas, Request, Workspace};

/// What these requests would cost a real MAAS, in milliseconds.
pub fn total_ms(requests: &[Request]) -> f64 {
    requests.iter().map(|request| request.cost_ms).sum()
}

/// The size of the replies to these requests.
pub fn total_bytes<'a>(requests: impl IntoIterator<Item = &'a Request>) -> u64 {
    requests.into_iter().map(|request| request.bytes).sum()
}

/// How many edit windows the sandbox has seen on the host. Each passes through Broken once.
pub fn windows(maas: &Maas, hostname: &str) -> usize {
    let changes = maas.sandbox().status_log().into_iter();
    changes.filter(|change| change.hostname == hostname && change.status == "Broken").count()
}

/// Which provider a workload runs through.
#[derive(Debug, Clone, PartialEq)]
pub enum Provider {
    Ours,
    /// A binary of canonical/maas.
    Official(std::path::PathBuf),
}

impl Provider {
    /// An empty root module that uses this provider.
    fn workspace<'a>(&self, maas: &'a Maas) -> Workspace<'a> {
        let mut workspace = Workspace::new(maas);
        workspace.env("TZ", "UTC").write("versions.tf", requirement(self.source()));
        if let Provider::Official(binary) = self {
            let folder = workspace.home();
            std::fs::copy(binary, folder.join("terraform-provider-maas"))
                .unwrap_or_else(|error| panic!("{}: {error}", binary.display()));
            let folder = crate::Value::from(folder.to_str());
            workspace
                .installation(&format!("dev_overrides {{ \"{}\" = {folder} }}", self.source()));
        }
        workspace
    }

    fn source(&self) -> &'static str {
        match self {
            Provider::Ours => ADDRESS,
            Provider::Official(_) => "canonical/maas",
        }
    }
}
