//! Starts commissioning, waits for it, and explains a failure.

use std::sync::Arc;

use explain::Explain;
use maas::Status::{self, *};
use maas::{CommissionParams, InterfaceKind, LinkMode, Machine};

use crate::{Error, Fleet, MachineGuard, OnStep, label};

#[derive(Debug, thiserror::Error)]
pub enum CommissioningError {
    #[error("{}", .0.detail())]
    Fleet(#[from] Error),
    #[error("{}\n\nCommissioning of {machine} did not start.", cause.detail())]
    NotStarted { machine: String, cause: maas::Error },
    #[error("Machine {machine} is {status}. {}\n\n{events}", advice(*status))]
    Failed { machine: String, status: Status, events: String },
}

fn advice(status: Status) -> &'static str {
    match status {
        FailedTesting => "Correct the fault and test it again in MAAS, or override the failure.",
        New => "Somebody aborted it. Apply again to start over.",
        _ => "The script output is on the machine's Commissioning tab in MAAS.",
    }
}

impl Explain for CommissioningError {
    fn summary(&self) -> String {
        self.wrapped().map_or_else(|| "Commissioning failed".into(), Explain::summary)
    }

    fn detail(&self) -> String {
        self.to_string()
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Fleet(cause) => Some(cause),
            Self::NotStarted { cause, .. } => Some(cause),
            Self::Failed { .. } => None,
        }
    }
}

/// Whether a machine has yet to be commissioned, and nothing is under way.
pub fn is_due(status: Status) -> bool {
    matches!(status, New | FailedCommissioning)
}

/// Whether the machine is somewhere between New and its first Ready.
pub fn is_unfinished(machine: &Machine) -> bool {
    match machine.status {
        // A running host can be tested too. It has an OS, or was never commissioned by MAAS.
        Testing | FailedTesting => {
            machine.osystem.is_empty() && machine.current_commissioning_result_id.is_some()
        }
        status => status == Commissioning || is_due(status),
    }
}

/// Commissions machines.
#[derive(Clone, Copy)]
pub struct Commissioner<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Commissioner<'_> {
    /// Brings a machine to Ready from wherever an earlier attempt left it. One that is past
    /// commissioning is left alone.
    pub async fn complete(
        self,
        guard: &MachineGuard,
        params: CommissionParams,
        on_step: OnStep<'_>,
    ) -> Result<Arc<Machine>, CommissioningError> {
        // No machine gets from New into use within moments, so the reply to its create will do.
        let mut machine = guard.recent_machine().await?;
        if !is_unfinished(&machine) {
            return Ok(machine);
        }
        if matches!(machine.status, Commissioning | Testing) {
            // If this is MAAS enlisting the machine, it ends in New.
            machine = self
                .fleet
                .poller()
                .wait_while(guard.system_id(), &[Commissioning, Testing])
                .await?;
        }
        if !is_due(machine.status) {
            return self.require_success(machine).await;
        }
        // Commissioning would otherwise clear what the interface resources have made.
        let is_configured = machine.interface_set.iter().any(|interface| {
            interface.r#type != InterfaceKind::Physical
                || interface.links.iter().any(|link| link.mode == LinkMode::Static)
        });
        let skip_networking = is_configured.then_some(true);
        self.run(guard, &machine, &CommissionParams { skip_networking, ..params }, on_step).await
    }

    /// Commissions the machine, which power-cycles it, and waits until it is Ready.
    pub async fn run(
        self,
        guard: &MachineGuard,
        machine: &Machine,
        params: &CommissionParams,
        on_step: OnStep<'_>,
    ) -> Result<Arc<Machine>, CommissioningError> {
        let name = label(machine);
        guard
            .writer()
            .commission(machine, params)
            .await
            .map_err(|cause| CommissioningError::NotStarted { machine: name.clone(), cause })?;
        on_step(format!("{name}: Commissioning"));
        let mut now = self.fleet.poller().wait_while(&machine.system_id, &[Commissioning]).await?;
        if now.status == Testing {
            on_step(format!("{name}: Testing"));
            now = self
                .fleet
                .poller()
                .wait_while(&machine.system_id, &[Commissioning, Testing])
                .await?;
        }
        on_step(format!("{name}: {}", now.status));
        self.require_success(now).await
    }

    async fn require_success(
        self,
        machine: Arc<Machine>,
    ) -> Result<Arc<Machine>, CommissioningError> {
        // Somebody may allocate it the moment that it is Ready.
        if matches!(machine.status, Ready | Allocated | Deploying | Deployed) {
            return Ok(machine);
        }
        let events = match machine.status {
            FailedTesting => self.fleet.machines().failed_tests_and_events(&machine).await,
            _ => self.fleet.machines().last_events(&machine).await,
        };
        Err(CommissioningError::Failed { machine: label(&machine), status: machine.status, events })
    }
}
