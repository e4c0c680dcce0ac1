//! Refuses a plan in which a machine's whole network or storage is managed beside another resource
//! for it.
//!
//! Terraform plans every resource, in any order, so whichever is planned second finds the conflict.
//! It plans a replacement twice, so a whole one must not claim as a [successor](Plan::is_successor).

use fleet::{Aspect, Manager};

use crate::prelude::*;
use crate::shared::interfaces::blame;

/// Like [`claim`], by a reference. A machine that is not known yet is checked in the apply.
///
/// Says whether the name led to a machine. A miss is not cached, so asking again would cost a request.
pub async fn manage(
    cx: &Context,
    machine: Option<Ref<to::Machine>>,
    aspect: Aspect,
    how: Manager,
) -> Result<bool> {
    let Some(machine) = machine.filter(|machine| !machine.is_empty()) else { return Ok(false) };
    let name = machine.spelling();
    let system_id = match machine.id() {
        Some(id) => Some(SystemId::new(id)),
        None => cx.lookup().machine_id(&name).await.map_err(|error| blame(error, "machine"))?,
    };
    let Some(system_id) = system_id else { return Ok(false) };
    let rival = cx.managers().add(&system_id, aspect, how);
    rival.map_or(Ok(true), |rival| Err(conflict(&name, aspect, [rival, how])))
}

pub fn claim(cx: &Context, system_id: &SystemId, aspect: Aspect, how: Manager) -> Result<()> {
    let rival = cx.managers().add(system_id, aspect, how);
    rival.map_or(Ok(()), |rival| Err(conflict(system_id.as_str(), aspect, [rival, how])))
}

fn conflict(machine: &str, aspect: Aspect, managers: [Manager; 2]) -> Diagnostic {
    let (noun, parts) = match aspect {
        Aspect::Network => ("network", "`maas_interface_*`"),
        Aspect::Storage => (
            "storage",
            "`maas_block_device`, `maas_raid`, `maas_volume_group` or `maas_logical_volume`",
        ),
    };
    let detail = match managers {
        [Manager::Whole, Manager::Whole] => format!(
            "Two resources manage the whole {noun} of {machine}, and each would undo the other. \
             Keep one."
        ),
        _ => format!(
            "The {noun} of {machine} is managed both as a whole and by {parts} resources, and each \
             would undo the other. Keep one or the other. A `removed` block with `destroy = false` \
             lets go of a resource without a write."
        ),
    };
    blame(Diagnostic::error(format!("The {noun} is managed twice"), detail), "machine")
}
