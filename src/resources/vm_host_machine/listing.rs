//! Lists the VMs of MAAS's VM hosts.

use super::{Vm, VmHostMachine};
use crate::prelude::*;
use crate::shared::machines::listing::Selection;

impl Listed<Maas> for VmHostMachine {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Vm)>> {
        let vms = selection.machines(cx).await?.into_iter().filter(|it| it.pod.is_some());
        Ok(vms.map(|it| (it.hostname.clone(), Vm::measured(it))).collect())
    }
}
