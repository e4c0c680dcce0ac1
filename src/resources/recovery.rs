//! What dead runs have left: one survey for a plan, and one recovery for an apply.
//!
//! A window is closed by whoever next locks its machine. A machine, a range or an address goes to
//! the create that asks for it again.

use super::dns::NextAddress;
use super::instance;
use super::machines::bmc::Trial;
use super::network::Pick;
use crate::prelude::*;

/// Warnings. It waits for no run, and writes nothing.
pub async fn survey(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    fleet.require_known_records().await?;
    let mut warnings = instance::leaks(fleet).await?;
    warnings.extend(Pick::leaks(fleet).await?);
    warnings.extend(NextAddress::leaks(fleet).await?);
    warnings.extend(fleet.unfinished_handovers().await?.into_iter().map(|name| {
        let detail = format!(
            "A run took an address out of {name} to hand it over, and was killed. The next apply \
             that changes anything in MAAS as this user puts it back."
        );
        Diagnostic::warning("A DNS name may lack an address", detail)
    }));
    Ok(warnings)
}

/// Runs before each change. Only a record that cannot be read is a reason to refuse that.
pub async fn recover(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    fleet.require_known_records().await?;
    let mut outcomes =
        vec![fleet.finish_handovers().await.map(|()| Vec::new()).map_err(Into::into)];
    outcomes.push(
        fleet.once_in_a_run(async { Box::pin(once(fleet)).await }).await.unwrap_or(Ok(Vec::new())),
    );
    fleet.require_readable_records()?;
    let warnings = |outcome: Result<_>| outcome.unwrap_or_else(|it| vec![it.into_warning()]);
    Ok(outcomes.into_iter().flat_map(warnings).collect())
}

async fn once(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
    let mut warnings = Trial::undo_all(fleet).await?;
    instance::tidy(fleet).await?;
    Pick::tidy(fleet).await?;
    warnings.extend(NextAddress::tidy(fleet).await?);
    fleet.tidy_creates().await?;
    fleet.tidy_leases().await?;
    Ok(warnings)
}
