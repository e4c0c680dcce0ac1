//! What becomes of the machine when a create or a deployment fails: `on_failure`.

use std::time::Duration;

use fleet::allocations::{AllocatedMachine, Ownership, PendingAllocation};

use super::steps::Provisioning;
use super::{Instance, erase, reinstall};
use crate::prelude::*;
use crate::shared::machines::{label, release};

/// The least time that a failed create gets to give its machine back.
const UNDO_TIME: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    Release,
    Keep,
    MarkBroken,
}

impl OnFailure {
    /// `on_failure` is for an installation that went wrong. A request that MAAS refused says nothing
    /// about the machine, and leaves nothing to look at.
    fn of(instance: &Instance, allocated: &AllocatedMachine) -> Self {
        let has_failed = allocated.ownership == Ownership::Ours
            && allocated.status == api::Status::FailedDeployment;
        match instance.on_failure.as_deref().filter(|_| has_failed) {
            Some("keep") => Self::Keep,
            Some("mark_broken") => Self::MarkBroken,
            _ => Self::Release,
        }
    }
}

impl Provisioning<'_> {
    /// Deals with the machine of a create that has failed. Gives a note for the error, and whether
    /// the instance still holds the machine.
    pub async fn abandon(&mut self, pending: &mut PendingAllocation) -> (String, bool) {
        let (name, choice) =
            (label(&self.allocated.machine), OnFailure::of(self.want, &self.allocated));
        if choice == OnFailure::Keep {
            let note = format!(
                "As `on_failure` asks, {name} is left as it failed. The instance is in the state, \
                 and tainted, so the next apply or destroy releases the machine."
            );
            return (note, true);
        }
        match self.let_go(pending, choice == OnFailure::MarkBroken).await {
            Ok(true) => {
                (format!("The instance no longer holds the machine. {}", broken(&name)), false)
            }
            Ok(false) => ("The instance no longer holds the machine.".to_owned(), false),
            Err(why) => {
                let note = format!(
                    "The machine could not be given back, so it is in the state, and the next \
                     apply or destroy releases it. {why}"
                );
                (note, true)
            }
        }
    }

    async fn let_go(&mut self, pending: &mut PendingAllocation, sets_aside: bool) -> Result<bool> {
        // Nothing has reached the disks unless the deployment began.
        let request = match self.allocated.status {
            api::Status::Allocated => api::ReleaseParams::default(),
            _ => erase::request(self.cx, self.want.release_params.as_ref()),
        };
        let fleet = self.cx.at_least(UNDO_TIME);
        pending.note_leaving(&fleet, &self.allocated.machine.system_id, sets_aside).await?;
        let_go(self.cx, &fleet, &mut self.allocated, request, sets_aside).await
    }
}

/// Releases the machine, or, with `sets_aside`, marks it broken if it can. Says whether it did that.
pub async fn let_go(
    cx: &Context,
    fleet: &Fleet,
    allocated: &mut AllocatedMachine,
    request: api::ReleaseParams,
    sets_aside: bool,
) -> Result<bool> {
    let on_event = |event| release::report(cx, event);
    let is_set_aside = sets_aside
        && Box::pin(fleet.releases().set_aside(allocated, &on_event))
            .await
            .map_err(release::explain)?;
    if !is_set_aside {
        release::give_back(cx, fleet, allocated, request).await?;
    }
    reinstall::leave_group(cx, fleet, allocated).await?;
    Ok(is_set_aside)
}

/// For a destroy, which meets a deployment that failed after its create had ended. Only a release
/// erases disks or runs scripts, so a destroy that is to do either releases.
pub async fn give_up(
    cx: &Context,
    prior: &Instance,
    allocated: &mut AllocatedMachine,
    request: api::ReleaseParams,
) -> Result<()> {
    let cleans = [request.erase, request.quick_erase, request.secure_erase].contains(&Some(true))
        || request.scripts.as_ref().is_some_and(|scripts| !scripts.is_empty());
    let sets_aside = OnFailure::of(prior, allocated) == OnFailure::MarkBroken && !cleans;
    if let_go(cx, cx, allocated, request, sets_aside).await? {
        let detail = broken(&label(&allocated.machine));
        cx.warn(Diagnostic::warning("The machine was marked broken", detail));
    }
    Ok(())
}

fn broken(name: &str) -> String {
    format!(
        "As `on_failure` asks, {name} is Broken until an administrator marks it fixed. Its disks \
         were not erased."
    )
}
