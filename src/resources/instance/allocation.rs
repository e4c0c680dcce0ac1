//! Words why an instance got no machine.

use fleet::allocations::{AllocationError, Stage};
use plugin::ToValue;

use super::constraints::AllocateParams;
use crate::prelude::*;
use crate::shared::machines::label;

/// `params` are the constraints that were asked for, if the error can be about them.
pub fn explain(error: AllocationError, params: Option<&AllocateParams>) -> Diagnostic {
    let detail = match error {
        AllocationError::Fleet(error) => return error.into(),
        AllocationError::Doubtful { machine, stage } => return doubtful(&machine, stage),
        AllocationError::RecordInUse => {
            let detail =
                "Another run is working on the record of this instance's machine. Try again.";
            return Diagnostic::error("The machine may be changing hands", detail);
        }
        AllocationError::NoSuchMachine { name } => format!(
            "There is no machine {name:?}. A key that is not an administrator's does not see other \
             users' machines."
        ),
        AllocationError::OthersKept => format!(
            "{} The machines of the instances that this apply replaces are kept for their successors.",
            no_match(None, params)
        ),
        AllocationError::OthersReinstalling => format!(
            "{} A machine whose reinstall is unfinished is kept for its instance.",
            no_match(None, params)
        ),
        AllocationError::Reinstalling { system_id, file } => {
            let removal = file.map(|file| {
                format!(" If no state has that any more, run `maas PROFILE file delete {file}`.")
            });
            let removal = removal.unwrap_or_default();
            format!(
                "Machine {system_id} is kept for an instance whose reinstall is unfinished.{removal}"
            )
        }
        AllocationError::NoMatch { named } => no_match(named.as_deref(), params),
    };
    Diagnostic::error("No machine matches", detail).note("Nothing was allocated.")
}

fn no_match(named: Option<&api::Machine>, params: Option<&AllocateParams>) -> String {
    let given = params.map(ToValue::to_value).unwrap_or_default();
    let constraints: Vec<String> = (given.object().into_iter().flat_map(|object| &object.0))
        .filter(|(key, value)| !value.is_empty() && *key != "allow_compose")
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    let constraints = constraints.join(", ");
    match named {
        Some(machine) if fleet::commissioning::is_due(machine.status) => format!(
            "Machine {} is {}, and only a Ready machine can be allocated. With `commission = true`, \
             the instance commissions it first.",
            label(machine),
            machine.status,
        ),
        Some(machine) if machine.status == api::Status::Allocated => format!(
            "Machine {} is Allocated by {}, and only a Ready machine can be allocated. MAAS does not \
             show what it is meant for. If you allocated it for this instance, import it, and the \
             apply deploys it:\n\n{}",
            label(machine),
            machine.owner.as_deref().unwrap_or("nobody"),
            import_block(machine),
        ),
        Some(machine) if machine.status != api::Status::Ready => {
            let owner = machine.owner.as_ref().map(|owner| format!(" by {owner}"));
            format!(
                "Machine {} is {}{}, and only a Ready machine can be allocated. To manage a \
                 machine that is deployed already, import it:\n\n{}",
                label(machine),
                machine.status,
                owner.filter(|_| machine.status == api::Status::Deployed).unwrap_or_default(),
                import_block(machine),
            )
        }
        Some(machine) => format!("Machine {} does not satisfy {constraints}.", label(machine)),
        None if constraints.is_empty() => "MAAS has no Ready machine for this key.".to_owned(),
        None => format!("MAAS has no Ready machine with {constraints}."),
    }
}

fn doubtful(machine: &api::Machine, stage: Stage) -> Diagnostic {
    let (doubt, advice) = match stage {
        Stage::Working => (
            "but with other user data or another API key, and in another `recovery_scope`",
            "Set `recovery_scope`, so that the next one is taken over by itself",
        ),
        _ => {
            ("and ended just as it passed the machine to Terraform", "A state may have it already")
        }
    };
    let detail = format!(
        "A killed run allocated {}, which is {}, with these arguments, {doubt}. Nothing was \
         changed. {advice}. If the machine is another instance's, plan that one first, with a \
         refresh. If it is this one's, import it once it is Deployed:\n\n{}",
        label(machine),
        machine.status,
        import_block(machine),
    );
    Diagnostic::error("A killed run's machine may be this instance's", detail)
}

fn import_block(machine: &api::Machine) -> String {
    plugin::import_block("maas_instance", &machine.system_id)
}
