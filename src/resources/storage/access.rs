//! Reads a machine's storage once for all its resources, and writes it under the machine's lock.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

use super::layout::Layout;
use super::steps::{Made, Step};
use crate::prelude::*;
use crate::shared::machines;
use fleet::MachineGuard;
use maas::parse_mac;
use plugin::Object;

/// How long the steps of one resource may take. Ctrl-C lets them finish, or a disk would be left
/// with half its partitions.
const STEPS_TIME: Duration = Duration::from_secs(300);
const MAC_LENGTH: usize = 17;

/// Each machine's last layout. It is good for as long as the fleet hands out the same read.
#[derive(Default)]
struct Layouts(Mutex<HashMap<SystemId, Arc<Mutex<Layout>>>>);

/// Adds the RAIDs and volume groups, of which a machine's reply has only the ids.
pub async fn with_groups(cx: &Context, machine: Arc<api::Machine>) -> Result<Layout> {
    let layouts = cx.shared::<Layouts>();
    let slot = layouts.0.lock().await.entry(machine.system_id.clone()).or_default().clone();
    let mut layout = slot.lock().await;
    if !Arc::ptr_eq(&layout.machine, &machine) {
        let (storage, mut fresh) = (cx.maas().storage(&machine.system_id), Layout::default());
        if !machine.raids.is_empty() {
            fresh.raids = storage.raids().await?;
        }
        if !machine.volume_groups.is_empty() {
            fresh.groups = storage.volume_groups().await?;
        }
        *layout = Layout { machine, ..fresh };
    }
    Ok(layout.clone())
}

/// `None` only if MAAS says that there is no such machine.
pub async fn machine(
    cx: &Context,
    reference: &Ref<to::Machine>,
) -> Result<Option<Arc<api::Machine>>> {
    let found = to::Machine::find(cx, reference).await;
    found.map_err(|error| Diagnostic::from(error).at_first_of(["machine"]))
}

pub async fn layout(cx: &Context, reference: &Ref<to::Machine>) -> Result<Option<Layout>> {
    match machine(cx, reference).await? {
        Some(machine) => with_groups(cx, machine).await.map(Some),
        None => Ok(None),
    }
}

impl to::VolumeGroup {
    /// The id of the group that `spelling` names on the machine that `object` refers to.
    pub async fn resolve(fleet: &Fleet, spelling: &str, object: &Object) -> Result<Option<String>> {
        let machine = object.get("machine").text().unwrap_or_default();
        let Some(system_id) = fleet.lookup().machine_id(&machine).await? else { return Ok(None) };
        let groups = fleet.maas().storage(&system_id).volume_groups().await?;
        let layout = Layout { groups, ..Layout::default() };
        Ok(layout.find_group(spelling)?.map(|group| group.id.to_string()))
    }
}

/// MAAS takes a few storage changes in other states too, but ignores or later reverts most.
pub fn check_ready(machine: &api::Machine) -> Result<()> {
    let advice = match machine.status {
        api::Status::Ready => return Ok(()),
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
    Err(Diagnostic::error("The machine's storage cannot change now", detail)
        .at_first_of(["machine"]))
}

/// A machine's lock, and its storage as read under that lock.
pub struct Editor {
    guard: MachineGuard,
    pub layout: Layout,
}

impl Editor {
    /// `None` if the machine is gone.
    pub async fn open(cx: &Context, reference: &Ref<to::Machine>) -> Result<Option<Self>> {
        let system_id = match reference.id() {
            Some(system_id) => Some(SystemId::new(system_id)),
            None => machine(cx, reference).await?.map(|it| it.system_id.clone()),
        };
        let Some(system_id) = system_id else { return Ok(None) };
        let guard = match machines::guard(cx, &system_id).await {
            Err(error) if error.is_gone() => return Ok(None),
            guard => guard?,
        };
        let Some(machine) = guard.find().await? else { return Ok(None) };
        Ok(Some(Self { layout: with_groups(cx, machine).await?, guard }))
    }

    pub async fn run(&mut self, cx: &Context, steps: &[Step], made: &mut Made) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        if cx.is_cancelled() {
            return Err(api::Error::Cancelled.into());
        }
        self.guard.detach(STEPS_TIME);
        let writer = self.guard.writer();
        for step in steps {
            step.run(writer.storage(), made).await?;
        }
        Ok(())
    }

    /// The machine after the last write.
    pub async fn machine(&self) -> Result<Arc<api::Machine>> {
        Ok(self.guard.machine().await?)
    }
}

/// Splits an import id after the machine, which may be a MAC. The rest may be a path.
pub fn split_import_id(id: &str) -> Option<(&str, &str)> {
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
