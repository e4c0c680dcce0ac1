//! From a reference to a machine, or an import id, to its storage or its lock.

use std::sync::Arc;

use crate::prelude::*;
use crate::shared::machines;
use fleet::MachineGuard;
use fleet::storage::{Detail, Observed};
use maas::parse_mac;

const MAC_LENGTH: usize = 17;

/// `None` only if MAAS says that there is no such machine.
pub async fn machine(
    cx: &Context,
    reference: &Ref<to::Machine>,
) -> Result<Option<Arc<api::Machine>>> {
    let found = to::Machine::find(cx, reference).await;
    found.map_err(|error| Diagnostic::from(error).at_first_of(["machine"]))
}

/// `None` if the machine is gone.
pub async fn observe(
    cx: &Context,
    reference: &Ref<to::Machine>,
    detail: Detail,
) -> Result<Option<Observed>> {
    let Some(machine) = machine(cx, reference).await? else { return Ok(None) };
    Ok(Some(cx.storage().of(machine, detail).await?))
}

/// `None` if the machine is gone.
pub async fn lock(cx: &Context, reference: &Ref<to::Machine>) -> Result<Option<MachineGuard>> {
    let system_id = match reference.id() {
        Some(system_id) => Some(SystemId::new(system_id)),
        None => machine(cx, reference).await?.map(|it| it.system_id.clone()),
    };
    let Some(system_id) = system_id else { return Ok(None) };
    match machines::guard(cx, &system_id).await {
        Err(error) if error.is_gone() => Ok(None),
        guard => Ok(Some(guard?)),
    }
}

/// Splits an import id after the machine, which may be a MAC. The rest may be a path.
pub(super) fn split_import_id(id: &str) -> Option<(&str, &str)> {
    let has_mac = id.get(..MAC_LENGTH).and_then(parse_mac).is_some();
    let (machine, rest) = id.split_at(if has_mac { MAC_LENGTH } else { id.find([':', '/'])? });
    let rest = rest.strip_prefix([':', '/'])?;
    (!machine.is_empty() && !rest.is_empty()).then_some((machine, rest))
}

#[cfg(test)]
mod tests {
    use super::split_import_id as split;

    #[test]
    fn import_ids_split_around_macs_and_paths() {
        let (mac, path) = ("52:54:00:00:00:01", "/dev/disk/by-path/pci-0000:00:1f.2");
        assert_eq!(split(&format!("{mac}:{path}")), Some((mac, path)));
        assert_eq!(split(&format!("host:{path}")), Some(("host", path)));
        assert_eq!(split("abc123/7"), Some(("abc123", "7")));
        for id in ["", "host", "host:", "/sda", mac, "éééééééééé"] {
            assert_eq!(split(id), None, "{id}");
        }
    }
}
