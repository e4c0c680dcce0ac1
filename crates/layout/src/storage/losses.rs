//! What steps take away, where Terraform's own diff may not show it.

use super::{Handle, Layout, Step, Volume};

/// One phrase for each loss, such as "deletes volume group vgroot". The diff of a create shows
/// nothing of what is there already, so more counts as a loss then.
pub fn losses(layout: &Layout, steps: &[Step], is_create: bool) -> Vec<String> {
    let (unmounts, others): (Vec<_>, Vec<_>) =
        steps.iter().partition(|step| matches!(step, Step::Unmount(_)));
    unmounts.into_iter().chain(others).filter_map(|step| loss(layout, step, is_create)).collect()
}

fn loss(layout: &Layout, step: &Step, is_create: bool) -> Option<String> {
    Some(match step {
        Step::DeletePartition(id) => format!("deletes {}", layout.holder(Volume::Partition(*id))?),
        Step::DeleteVolume { id, .. } => format!("deletes {}", layout.device(*id)?.holder()),
        Step::DeleteRaid(id) => format!("deletes RAID {}", layout.raid(*id)?.name),
        Step::DeleteGroup(id) => format!("deletes volume group {}", layout.group(*id)?.name),
        Step::DeleteBcache(id) => format!("deletes bcache {}", layout.bcache(*id)?.name),
        Step::Blank => "deletes all that is on the disks".to_owned(),
        Step::Unformat(volume) | Step::Format { volume: Handle::Held(volume), .. } => {
            let formatted = layout.holder(*volume).filter(|it| it.filesystem().is_some())?;
            format!("removes the filesystem of {formatted}")
        }
        Step::Unmount(volume) => {
            let unseen = layout.holder(*volume).filter(|it| is_create || it.is_default_mount())?;
            format!("unmounts {unseen}")
        }
        Step::RemoveTag(volume, tag) if is_create => {
            format!("removes the tag {tag:?} from {}", layout.holder(*volume)?.name)
        }
        Step::UpdateDevice(id, fields) if is_create => {
            format!("renames {} to {}", layout.device(*id)?.name, fields.name.as_ref()?)
        }
        _ => return None,
    })
}
