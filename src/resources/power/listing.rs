//! Lists the power settings of machines.

use futures_util::future::try_join_all;

use super::{ObservedPower, Power};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use crate::shared::machines::listing::Selection;

impl Listed<Maas> for Power {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, ObservedPower)>> {
        // MAAS shows power settings to nobody else.
        if !cx.capabilities().is_admin().await? {
            return Ok(Vec::new());
        }
        let mut machines = selection.machines(cx).await?;
        // The manual power of an edit window or a fallback stands in for settings that MAAS lacks.
        machines.retain(|it| {
            !it.power_type.is_empty()
                && !cx.windows().is_left_open(it)
                && !fleet::bmc::has_fallen_back(it)
        });
        // Reads that are under way together share a request.
        let held = try_join_all(machines.iter().map(|machine| Bmc::cached(cx, machine))).await?;
        let all = machines.into_iter().zip(held);
        Ok(all.map(|(it, held)| (it.hostname.clone(), ObservedPower::bare(it, &held))).collect())
    }

    /// An address that is shown without its password or its query would one day be sent like that.
    async fn generate(
        cx: &Context,
        power: &ObservedPower,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        let held = Bmc::cached(cx, &power.machine).await?;
        let is_whole = held.parameters.text(bmc::ADDRESS) == power.address.as_deref();
        config.omit_if(Self::ADDRESS, !is_whole);
        Ok(())
    }
}
