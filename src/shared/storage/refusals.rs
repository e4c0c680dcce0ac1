//! Diagnostics for what the planner and the executor refuse.

use super::lifecycle::Stored;
use crate::prelude::*;
use fleet::storage::{Failure, is_editable};
use layout::storage::Refusal;

pub fn refused(refusal: Refusal) -> Diagnostic {
    Diagnostic::error(refusal.summary(), refusal.to_string()).at_first_of(refusal.attributes())
}

/// Names the machine in a refusal that speaks only of disks.
pub fn on_machine(machine: &api::Machine) -> impl Fn(Diagnostic) -> Diagnostic {
    |error| error.note(format!("Machine: {}.", machine.hostname))
}

pub(super) fn failed<R: Stored>(failure: Failure<Diagnostic>) -> Diagnostic {
    match failure {
        Failure::Request(error) => error,
        Failure::Failed(error) => error.into(),
        Failure::NotReady(machine) => not_ready(&machine),
        Failure::Refused(machine, refusal) => on_machine(&machine)(match refusal.partition() {
            Some(index) => R::at_partition(refused(*refusal), index),
            None => refused(*refusal),
        }),
    }
}

pub(super) fn check_ready(machine: &api::Machine) -> Result<()> {
    if is_editable(machine) { Ok(()) } else { Err(not_ready(machine)) }
}

fn not_ready(machine: &api::Machine) -> Diagnostic {
    let advice = match machine.status {
        api::Status::New | api::Status::Commissioning => "Let it be commissioned first.",
        api::Status::Deployed | api::Status::Deploying | api::Status::Allocated => {
            "The layout is written to the disks at deployment, so release the machine first. A \
             `maas_instance` needs `depends_on` on its storage. To forget a resource without a \
             write, set `keep_on_destroy = true`."
        }
        _ => "Bring it back to Ready first.",
    };
    let (hostname, status) = (&machine.hostname, &machine.status);
    let detail = format!("{hostname} is {status}, and storage changes need Ready. {advice}");
    Diagnostic::error("The machine's storage cannot change now", detail).at_first_of(["machine"])
}

/// An import would take hidden filesystems for none, and its configuration would later remove them.
pub fn require_shown_filesystems(observed: &fleet::storage::Observed) -> Result<()> {
    if !observed.hides_filesystems() {
        return Ok(());
    }
    let detail = format!(
        "MAAS shows no filesystem of {}, which is {}. It hides them while a machine that was Ready is \
         tested or rescued, and from `mark_broken` until the machine is Ready. Import it then.",
        fleet::label(&observed.machine),
        observed.machine.status
    );
    Err(Diagnostic::error("The filesystems cannot be imported now", detail))
}
