//! A replacement destroys first, so what would stop the new host must stop the old one's destroy.

use serde::{Deserialize, Serialize};

use super::{VmHost, deployment};
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::replacing::APPLY_FIRST;

/// What the plan knows of the host that follows.
#[derive(Serialize, Deserialize)]
pub struct Successor {
    machine: Option<String>,
    distro_series: Option<String>,
    hwe_kernel: Option<String>,
}

impl Successor {
    pub fn of(plan: &Plan<VmHost>) -> Self {
        let params = plan.config.known_part().map(|it| it.deploy_request()).unwrap_or_default();
        let machine = plan.config.get(VmHost::MACHINE).map(|it| it.key());
        Self { machine, distro_series: params.distro_series, hwe_kernel: params.hwe_kernel }
    }

    pub async fn require_installable(self, cx: &Context, prior: &VmHost) -> Result<()> {
        let Some(name) = &self.machine else { return Ok(()) };
        let machine = to::Machine::get(cx, name).await.at(VmHost::MACHINE)?;
        let freed = deployment::held(cx, prior).await?.map(|it| it.machine.system_id.clone());
        let obstacle =
            if machine.status != api::Status::Ready && freed.as_ref() != Some(&machine.system_id) {
                format!("it is {}, and this resource does not release it.", machine.status)
            } else {
                let Self { distro_series, hwe_kernel, .. } = self;
                let params = api::DeployParams { distro_series, hwe_kernel, ..Default::default() };
                match cx.reinstalls().image_obstacle(&machine, &params).await? {
                    Some(obstacle) => format!("{obstacle}. {APPLY_FIRST}"),
                    None => return Ok(()),
                }
            };
        let detail = format!(
            "The new host could not be installed on {}: {obstacle} The old one was left alone.",
            label(&machine)
        );
        Err(Diagnostic::error("The VM host cannot be replaced", detail))
    }
}
