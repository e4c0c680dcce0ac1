//! What dead runs have left: one survey for a plan, and one recovery for an apply.
//!
//! A machine, a range or an address goes to the create that asks for it again.

use crate::prelude::*;

use crate::shared::leftovers;

/// Warnings. It waits for no run, and writes nothing.
pub async fn survey(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    fleet.recovery().require_known_records().await?;
    let mut warnings =
        Vec::from_iter(fleet.allocations().leaks().await?.into_iter().map(leftovers::machine));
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
    let mut outcomes =
        vec![fleet.dns().finish_handovers().await.map(|()| Vec::new()).map_err(Into::into)];
    outcomes.push(
        fleet
            .recovery()
            .once_in_a_run(async { Box::pin(once(fleet)).await })
            .await
            .unwrap_or(Ok(Vec::new())),
    );
    fleet.recovery().require_readable_records()?;
    let warnings = |outcome: Result<_>| outcome.unwrap_or_else(|it| vec![it.into_warning()]);
    Ok(outcomes.into_iter().flat_map(warnings).collect())
}

async fn once(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    let stuck = fleet.windows().close_abandoned().await.err();
    let mut warnings = Vec::from_iter(stuck.map(|it| Diagnostic::from(it).into_warning()));
    let lost = fleet.bmcs().undo_trials().await?;
    warnings.extend(lost.into_iter().map(|it| Diagnostic::from(it).into_warning()));
    fleet.allocations().tidy().await?;
    fleet.ranges().tidy().await?;
    fleet.interfaces().tidy().await?;
    warnings
        .extend(fleet.dns().tidy_reservations().await?.into_iter().map(leftovers::suspect_address));
    fleet.recovery().tidy_creates().await?;
    fleet.recovery().tidy_leases().await?;
    Ok(warnings)
}
