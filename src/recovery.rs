//! What dead runs have left: one survey for a plan, and one recovery for an apply.
//!
//! A machine, a VM, a range or an address goes to the create that asks for it again.

use crate::prelude::*;

use crate::shared::leftovers;

/// Warnings. It waits for no run, and writes nothing.
pub async fn survey(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    fleet.recovery().require_known_records().await?;
    let mut warnings =
        Vec::from_iter(fleet.allocations().leaks().await?.into_iter().map(leftovers::machine));
    warnings.extend(fleet.vms().abandoned().await?.iter().map(|vm| leftovers::vm(vm)));
    warnings.extend(fleet.ranges().abandoned().await?.into_iter().map(leftovers::range));
    warnings
        .extend(fleet.dns().abandoned_reservations().await?.into_iter().map(leftovers::address));
    warnings.extend(fleet.dns().unfinished_handovers().await?.into_iter().map(|name| {
        let detail = format!(
            "A run took an address out of {name} to hand it over, and was killed. The next apply \
             that changes anything in MAAS as this user puts it back."
        );
        Diagnostic::warning("A DNS name may lack an address", detail)
    }));
    if fleet.dns().has_unpublished().await? {
        let detail = "It was killed just after it wrote a DNS record. The next apply that changes \
                      anything in MAAS as this user has MAAS reload its zones.";
        warnings.push(Diagnostic::warning("A killed run left a DNS record unserved", detail));
    }
    warnings.extend(fleet.windows().abandoned().await?.into_iter().map(|system_id| {
        let detail = format!(
            "MAAS may show machine {system_id} as Testing or Broken, and without its BMC. The next \
             apply that changes anything in MAAS as this user puts that right."
        );
        Diagnostic::warning("A killed run left an edit window open", detail)
    }));
    Ok(warnings)
}

/// Runs before each change. Only a record that cannot be read is a reason to refuse that.
pub async fn recover(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    fleet.recovery().require_known_records().await?;
    let mut warnings = Vec::new();
    let handovers = fleet.dns().finish_handovers().await.map_err(Diagnostic::from);
    let rest = fleet.recovery().once_in_a_run(Box::pin(once(fleet, &mut warnings))).await;
    fleet.recovery().require_readable_records()?;
    let failures = handovers.err().into_iter().chain(rest.and_then(Result::err));
    Ok(failures.chain(warnings).map(Diagnostic::into_warning).collect())
}

/// Adds to `warnings` as it goes, so that a step that fails does not hide those of earlier ones.
async fn once(fleet: &Fleet, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    warnings.extend(fleet.windows().close_abandoned().await.err().map(Diagnostic::from));
    fleet.bmcs().undo_trials(|lost| warnings.push(lost.into())).await?;
    fleet.reinstalls().tidy().await?;
    fleet.allocations().tidy().await?;
    fleet.vms().tidy().await?;
    fleet.ranges().tidy().await?;
    fleet.interfaces().tidy().await?;
    let suspects = fleet.dns().tidy_reservations().await?;
    warnings.extend(suspects.into_iter().map(leftovers::suspect_address));
    fleet.recovery().tidy_creates().await?;
    Ok(fleet.recovery().tidy_leases().await?)
}
