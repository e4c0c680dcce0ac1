//! A layout on one machine: what it would take, making it so, and what MAAS holds of it.
//!
//! `kept` is always the disks that keys have picked before and keep. It is empty the first time.

use std::borrow::Cow;

use super::convert::{devices, pins};
use super::{Devices, Places, StorageLayout};
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::storage::refusals::{on_machine, refused, require_shown_filesystems};
use fleet::MachineGuard;
use fleet::storage::{Detail, Failure, Observed, Request, is_editable};
use layout::storage::profile::{Arrangement, Fault, Pins, Profile, other_orders};
use layout::storage::{Scope, Step};

/// What a layout would take on a machine that is Ready.
pub struct Preview {
    pub devices: Devices,
    /// None if MAAS holds it already.
    pub steps: Vec<Step>,
}

/// What MAAS holds, for the state.
pub struct Compared {
    /// As declared, except where MAAS differs.
    pub layout: StorageLayout,
    pub devices: Devices,
}

/// A key's first disk gets the mount points. Where a key picks anew, and the machine has the layout
/// already with another of those disks first, that counts. Otherwise a host would be reinstalled
/// only to change the order.
fn arrange(
    observed: &Observed,
    layout: &StorageLayout,
    kept: &Devices,
) -> Result<Arrangement, Fault> {
    let profile = layout.profile();
    let with = |pins: &Pins| profile.arrange(&observed.layout, observed.firmware(), pins);
    let arranged = with(&pins(kept))?;
    if arranged.steps.is_empty() {
        return Ok(arranged);
    }
    let orders = other_orders(&arranged.pins, &pins(kept));
    let in_place = orders.iter().find_map(|pins| with(pins).ok().filter(|it| it.steps.is_empty()));
    Ok(in_place.unwrap_or(arranged))
}

/// The storage, with the filesystems that it is `known` to have had in place of any that MAAS hides.
pub fn assuming<'a>(observed: &'a Observed, known: Option<&Compared>) -> Cow<'a, Observed> {
    observed.assuming(|held| {
        known.map(|it| it.layout.profile().lend_filesystems(held, &pins(&it.devices)))
    })
}

fn refusal<M>(observed: &Observed, places: &Places<M>, fault: Fault) -> Diagnostic {
    on_machine(&observed.machine)(places.diagnostic(fault))
}

/// Refuses what the machine's disks rule out, whatever its status. Writes nothing.
pub fn preview<M>(
    observed: &Observed,
    layout: &StorageLayout,
    kept: &Devices,
    places: &Places<M>,
) -> Result<Preview> {
    let arranged = arrange(observed, layout, kept).map_err(|it| refusal(observed, places, it))?;
    Ok(Preview { devices: devices(&arranged.pins), steps: arranged.steps })
}

/// Gives the machine the layout, and checks that it took. Every refusal comes before the first write,
/// and a machine that has the layout already need not be Ready.
///
/// `before_writes` sees the storage as it is under the lock, and what is about to be done to it.
pub async fn apply<M>(
    guard: &mut MachineGuard,
    known: Option<&Compared>,
    layout: &StorageLayout,
    kept: &Devices,
    places: &Places<M>,
    before_writes: impl FnOnce(&Observed, &Preview) -> Result<()>,
) -> Result<(Observed, Devices)> {
    let mut picked = Devices::new();
    let ask = |observed: &Observed| {
        let observed = &*assuming(observed, known);
        let Arrangement { pins, wanted, steps } =
            arrange(observed, layout, kept).map_err(|it| refusal(observed, places, it))?;
        picked = devices(&pins);
        let is_in_place = steps.is_empty();
        if is_in_place || is_editable(&observed.machine) {
            before_writes(observed, &Preview { devices: picked.clone(), steps })?;
        }
        Ok(if is_in_place { Request::nothing() } else { Request { wanted, scope: Scope::Whole } })
    };
    let outcome = Box::pin(guard.reconcile_storage(ask, async { Ok(()) }, Some(Detail::Arrays)));
    let outcome = outcome.await.map_err(|failure| match failure {
        Failure::Request(error) => error,
        Failure::Failed(error) => error.into(),
        Failure::NotReady(machine) => not_ready(&machine).at(places.disks.clone()),
        Failure::Refused(machine, refusal) => on_machine(&machine)(refused(*refusal)),
    })?;
    let after = still_there(still_there(outcome)?.after?)?;
    if !preview(&assuming(&after, known), layout, &picked, places)?.steps.is_empty() {
        let detail = format!(
            "MAAS accepted every request, but the storage of {} is not as configured. The next \
             plan shows the difference.",
            label(&after.machine)
        );
        return Err(
            Diagnostic::error("MAAS did not apply the layout", detail).at(places.disks.clone())
        );
    }
    Ok((after, picked))
}

pub fn not_ready(machine: &api::Machine) -> Diagnostic {
    let advice = match machine.status {
        api::Status::New | api::Status::Commissioning => "Let it be commissioned first.",
        api::Status::Deployed | api::Status::Deploying | api::Status::Allocated => {
            "The layout is written to the disks at deployment, so release the machine first. To \
             reinstall it in the same apply, name `layout_id` in the `replace_triggered_by` of its \
             `maas_instance`."
        }
        _ => "Bring it back to Ready first.",
    };
    let (name, status) = (label(machine), &machine.status);
    let detail = format!("{name} is {status}, and storage changes need Ready. {advice}");
    Diagnostic::error("The machine's storage cannot change now", detail)
}

/// For a refresh. A disk that was swapped while the machine is not Ready is a warning and no
/// difference, since only a new installation could do anything about it.
pub fn compare(cx: &Context, observed: &Observed, known: &Compared) -> Compared {
    let Compared { layout: declared, devices: kept } = known;
    let observed = &*assuming(observed, Some(known));
    let Observed { machine, layout } = observed;
    let pins = pins(kept);
    let gone = pins.values().flatten().filter(|it| it.find(layout).is_none());
    let gone: Vec<_> = gone.map(|it| format!("{} (serial {:?})", it.name, it.serial)).collect();
    if !gone.is_empty() && !is_editable(machine) {
        let detail = format!(
            "{} no longer has {}. Nothing is planned while it is {}. Once it is Ready, the next \
             apply picks a disk in its place.",
            label(machine),
            gone.join(" or "),
            machine.status
        );
        cx.warn(Diagnostic::warning("A disk was swapped or removed", detail).unless_destroyed());
        return Compared { layout: declared.clone(), devices: kept.clone() };
    }
    if let Ok(arranged) = arrange(observed, declared, kept)
        && arranged.steps.is_empty()
    {
        return Compared { layout: declared.clone(), devices: devices(&arranged.pins) };
    }
    let (held, pins) = declared.profile().describe(layout, &pins);
    Compared { layout: StorageLayout::of(held), devices: devices(&pins) }
}

/// For an import: a layout that asks for no change.
pub fn describe(observed: &Observed) -> Result<Compared> {
    require_shown_filesystems(observed)?;
    let (profile, pins) = Profile::default().describe(&observed.layout, &Pins::new());
    let name = label(&observed.machine);
    if profile.disks.is_empty() {
        return Err(Diagnostic::error("Nothing to import", format!("{name} has no disks in use.")));
    }
    let held = Compared { layout: StorageLayout::of(profile.clone()), devices: devices(&pins) };
    let arranged = profile.check().and_then(|()| arrange(observed, &held.layout, &held.devices));
    if arranged.is_ok_and(|it| it.steps.is_empty()) {
        return Ok(held);
    }
    let detail = format!(
        "{name} has storage that this type cannot express, such as a VMFS datastore, partitions on \
         a RAID, an unused cache set or a RAID that lacks members."
    );
    Err(Diagnostic::error("The layout cannot be imported", detail))
}
