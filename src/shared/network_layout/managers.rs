//! Refuses a plan in which a machine's whole network is managed beside another resource for it.
//!
//! Terraform plans every resource, in any order, so whichever is planned second finds the conflict.

use fleet::Manager;

use crate::prelude::*;
use crate::shared::interfaces::blame;

/// Call it once from each plan of a resource. A machine that is not known yet is checked in the apply.
///
/// Says whether the name led to a machine. A miss is not cached, so asking again would cost a request.
pub async fn manage(cx: &Context, machine: Option<Ref<to::Machine>>, how: Manager) -> Result<bool> {
    let Some(machine) = machine.filter(|machine| !machine.is_empty()) else { return Ok(false) };
    let name = machine.spelling();
    let system_id = match machine.id() {
        Some(id) => Some(SystemId::new(id)),
        None => cx.lookup().machine_id(&name).await.map_err(|error| blame(error, "machine"))?,
    };
    let Some(system_id) = system_id else { return Ok(false) };
    let detail = match cx.interfaces().manage(&system_id, how) {
        None => return Ok(true),
        Some(Manager::Whole) if how == Manager::Whole => format!(
            "Two resources manage the whole network of {name}, and each would undo the other. Keep \
             one."
        ),
        Some(_) => format!(
            "The network of {name} is managed both as a whole and by maas_interface_* resources, and \
             each would undo the other. Declare every interface in maas_machine_network. A `removed` \
             block with `destroy = false` lets go of a single one without a write."
        ),
    };
    Err(blame(Diagnostic::error("The network is managed twice", detail), "machine"))
}
