//! Lists machines.

use std::sync::Arc;

use super::{Machine, ObservedMachine};
use crate::prelude::*;
use crate::shared::machines::listing::Selection;

impl Listed<Maas> for Machine {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, ObservedMachine)>> {
        let listed = |machine: Arc<api::Machine>| {
            let is_open = cx.windows().is_left_open(&machine);
            (machine.hostname.clone(), ObservedMachine::bare(machine, is_open))
        };
        Ok(selection.machines(cx).await?.into_iter().map(listed).collect())
    }

    /// MAAS finds out what the hardware is, and power is for `maas_power`.
    async fn generate(
        _: &Context,
        _: &ObservedMachine,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        config.omit(Self::ARCHITECTURE);
        config.omit(Self::IS_DPU);
        config.omit(Self::PXE_MAC_ADDRESS);
        config.omit(Self::POWER_TYPE);
        Ok(())
    }
}
