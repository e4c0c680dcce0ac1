//! What a plan shows of the disks and of `layout_id`, and what it refuses.

use super::{APPLIED, Storage, shown};
use crate::prelude::*;
use crate::shared::foresight;
use crate::shared::managers::manage;
use crate::shared::storage::{access, lifecycle};
use crate::shared::storage_layout::{self, Preview, StorageLayout};
use fleet::storage::{Detail, Observed, is_editable};
use fleet::{Aspect, Manager};
use layout::storage::losses;
use maas::Status;

pub async fn adjust(cx: &Context, plan: &mut Plan<Storage>) -> Result<()> {
    let (layout, mut machine) =
        (Storage::drafted(&plan.config), plan.planned.get(Storage::MACHINE));
    if !plan.is_successor() && !manage(cx, machine.clone(), Aspect::Storage, Manager::Whole).await?
    {
        machine = None;
    }
    // For a replacement, Terraform goes on to plan the create.
    if !plan.acts() || plan.replaces() {
        return Ok(());
    }
    let observed = match machine {
        Some(machine) => access::observe(cx, &machine, Detail::Arrays).await?,
        None => None,
    };
    if let Some(observed) = &observed {
        // An unknown id would replace an instance that refers to it.
        plan.set(Storage::ID, Id(&observed.machine.system_id));
    }
    plan.recompute(Storage::DEVICES);
    let Some(layout) = layout else {
        plan.recompute(Storage::LAYOUT_ID);
        return Ok(());
    };
    let (digest, prior) = (layout.digest(), plan.prior.as_ref());
    let is_drift = prior
        .is_some_and(|it| cx.recall(APPLIED).as_ref().or(it.layout_id.known()) == Some(&digest));
    // Commissioning, which may be part of this very apply, has yet to find the disks.
    let observed =
        observed.filter(|it| !matches!(it.machine.status, Status::New | Status::Commissioning));
    let preview = match &observed {
        Some(observed) => preview(cx, observed, &layout, prior, is_drift).await?,
        None => layout.check_boots(&Storage::places()).map(|()| None)?,
    };
    let is_in_place = preview.as_ref().is_some_and(|it| it.steps.is_empty());
    if prior.is_none() || !is_drift && !is_in_place {
        plan.set(Storage::LAYOUT_ID, digest);
    }
    if let Some((observed, preview)) = observed.zip(preview) {
        shown::warn_of_other_disks(cx, &observed.machine, &layout, &preview.devices);
        plan.set(Storage::DEVICES, preview.devices);
    }
    Ok(())
}

pub fn adjust_offline(plan: &mut Plan<Storage>) {
    if plan.acts() {
        plan.recompute(Storage::DEVICES);
    }
    let maps = [
        plan.has(Storage::DISKS),
        plan.has(Storage::RAIDS),
        plan.has(Storage::VOLUME_GROUPS),
        plan.has(Storage::BCACHES),
    ];
    let digest = Storage::drafted(&plan.config).map(|it| it.digest());
    if maps.contains(&true) && digest != plan.planned.get(Storage::LAYOUT_ID) {
        plan.recompute(Storage::LAYOUT_ID);
    }
}

/// Warns of what the apply would refuse or take away. `None` if the disks rule the layout out.
async fn preview(
    cx: &Context,
    observed: &Observed,
    layout: &StorageLayout,
    prior: Option<&Storage>,
    is_drift: bool,
) -> Result<Option<Preview>> {
    let (machine, places) = (&observed.machine, Storage::places());
    let kept = prior.map(|it| it.kept_by(layout)).unwrap_or_default();
    let observed = &*storage_layout::assuming(observed, prior.map(Storage::known).as_ref());
    let verdict = storage_layout::preview(observed, layout, &kept, &places);
    let preview = match verdict {
        // A new `layout_id` may release the host before this resource gets its turn to refuse. And
        // no other disks would make up for a layout that no machine can boot.
        Err(refusal)
            if !is_drift && (machine.owner.is_some() || layout.check_boots(&places).is_err()) =>
        {
            return Err(refusal);
        }
        verdict => warn_if_refused(cx, verdict),
    };
    let Some(steps) = preview.as_ref().map(|it| &it.steps).filter(|it| !it.is_empty()) else {
        return Ok(preview);
    };
    if !is_editable(machine) {
        // The instance that a new `layout_id` replaces is planned after this, and released before.
        let may_be_released = prior.is_some()
            && !is_drift
            && machine.owner.as_deref() == Some(cx.capabilities().username().await?);
        if !may_be_released && !foresight::is_going(cx, &machine.system_id) {
            warn_if_refused::<()>(cx, Err(storage_layout::not_ready(machine).at(Storage::MACHINE)));
        }
    } else if prior.is_none() && !observed.layout.is_as_commissioned() {
        let losses = losses(&observed.layout, steps, true).join("\n  - ");
        if !losses.is_empty() {
            lifecycle::warn_of_loss(
                cx,
                format!("On {}, the apply:\n  - {losses}", machine.hostname),
            );
        }
    }
    Ok(preview)
}
