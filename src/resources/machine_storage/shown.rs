//! Stores which disks the last plan showed, for the apply in the same working directory.
//!
//! Terraform plans again during the apply, and stops by itself if `devices` has changed. A provider
//! cannot tell that plan from a new one, so all that it can add is the cause.

use plugin::{Backend as _, Memo, ToValue as _};

use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::storage_layout::{Devices, StorageLayout};

pub fn memo(cx: &Context, system_id: &SystemId) -> Memo {
    Memo::about::<Maas>(&format!("disks that {system_id} has picked on {}", cx.origin()))
}

pub fn warn_of_other_disks(
    cx: &Context,
    machine: &api::Machine,
    layout: &StorageLayout,
    devices: &Devices,
) {
    let (memo, now) =
        (memo(cx, &machine.system_id), (layout.digest(), devices.to_value().to_string()));
    if memo.read::<(String, String)>().is_some_and(|last| last.0 == now.0 && last.1 != now.1) {
        let detail = format!(
            "On {}, the same layout now picks other disks than the last plan showed. If Terraform \
             stops at `devices`, nothing was written: plan again.",
            label(machine)
        );
        cx.warn(Diagnostic::warning("The disks changed after the plan", detail));
    }
    memo.write(&now);
}
