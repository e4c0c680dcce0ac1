mod plan;
mod shown;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::prelude::*;
use crate::shared::machines::{self, named};
use crate::shared::storage::access;
use crate::shared::storage::listing::{self, Selection};
use crate::shared::storage_layout::{
    self, Bcache, Compared, Devices, Disks, Places, Preview, Raid, StorageLayout, VolumeGroup,
};
use fleet::storage::{Detail, Observed};
use layout::storage::{Handle, Layout, Step};

/// In private state: the digest of the configuration that was last applied. A refresh writes drift
/// into the arguments, so they cannot tell.
const APPLIED: &str = "applied";
/// In private state: the resource was imported, so its destroy never writes.
const IMPORTED: &str = "imported";

/// A machine's whole storage: disks picked by their traits, and the partitions, RAIDs, LVM and
/// bcaches on them.
///
/// It is authoritative. Whatever it does not declare is removed, and disks that no key picks are
/// left blank. A key keeps the disks that it has picked, by serial number, until its `match` changes
/// or one of them goes. Too few disks, a disk that two keys pick, or a layout that does not fit or
/// cannot boot is refused before the first write.
///
/// MAAS changes storage only on a Ready machine, and writes it to the disks at deployment. On any
/// other machine a change is refused, and a swapped disk is only a warning. To reinstall a host
/// when its layout changes, name `layout_id` in the `replace_triggered_by` of its `maas_instance`.
///
/// Destroy gives a Ready machine MAAS's default layout. It writes nothing to any other, or after an
/// import, or if the machine had this layout already. One machine cannot have two of these, or one
/// beside `maas_block_device`, `maas_raid`, `maas_volume_group` or `maas_logical_volume` resources.
#[derive(Resource)]
#[tf(name = "machine_storage", subcategory = "Storage", reads = Held, waits)]
#[tf(parts(disks, raids, volume_groups, bcaches))]
pub struct Storage {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.machine.system_id))]
    id: Computed<Id<SystemId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The disks to use, under keys of your choice.
    #[tf(update, dynamic, from = it.layout.disks)]
    disks: BTreeMap<String, Disks>,
    /// The software RAIDs, by name.
    #[tf(update, dynamic, unset_is_empty, from = it.layout.raids)]
    raids: BTreeMap<String, Raid>,
    /// The LVM volume groups, by name.
    #[tf(update, dynamic, unset_is_empty, from = it.layout.volume_groups)]
    volume_groups: BTreeMap<String, VolumeGroup>,
    /// The bcaches, by name.
    #[tf(update, dynamic, unset_is_empty, from = it.layout.bcaches)]
    bcaches: BTreeMap<String, Bcache>,
    /// The list of disks that each key has picked. The first has the mount points.
    devices: Computed<Devices>,
    /// Changes only when the configuration asks for another layout than the machine has: not with
    /// drift, a swapped disk, or another way to write the same.
    layout_id: Computed<String>,
}

pub struct Held {
    machine: Arc<api::Machine>,
    layout: StorageLayout,
    devices: Devices,
    layout_id: String,
}

impl Held {
    fn imported(observed: Observed) -> Result<Self> {
        let Compared { layout, devices } = storage_layout::describe(&observed)?;
        Ok(Self { machine: observed.machine, layout_id: layout.digest(), layout, devices })
    }
}

impl Storage {
    fn places() -> Places<Self> {
        Places {
            disks: Self::DISKS.into(),
            raids: Self::RAIDS.into(),
            volume_groups: Self::VOLUME_GROUPS.into(),
            bcaches: Self::BCACHES.into(),
        }
    }

    /// `None` while any of it is unknown.
    fn drafted(config: &Draft<Self>) -> Option<StorageLayout> {
        Some(StorageLayout {
            disks: config.get(Self::DISKS)?,
            raids: config.get(Self::RAIDS)?,
            volume_groups: config.get(Self::VOLUME_GROUPS)?,
            bcaches: config.get(Self::BCACHES)?,
        })
    }

    fn layout(&self) -> StorageLayout {
        StorageLayout {
            disks: self.disks.clone(),
            raids: self.raids.clone(),
            volume_groups: self.volume_groups.clone(),
            bcaches: self.bcaches.clone(),
        }
    }

    /// The disks of this state that `layout` keeps.
    fn kept_by(&self, layout: &StorageLayout) -> Devices {
        self.devices.known().map(|all| layout.kept(&self.layout(), all)).unwrap_or_default()
    }

    /// The layout of this state, and its disks.
    fn known(&self) -> Compared {
        Compared {
            layout: self.layout(),
            devices: self.devices.known().cloned().unwrap_or_default(),
        }
    }

    async fn write(cx: &Context, want: &Self, prior: Option<&Self>) -> Result<Held> {
        let machine = &prior.unwrap_or(want).machine;
        let mut guard = still_there(access::lock(cx, machine).await?)?;
        let (layout, places) = (want.layout(), Self::places());
        let kept = prior.map(|it| it.kept_by(&layout)).unwrap_or_default();
        let before_writes = |observed: &Observed, preview: &Preview| {
            if want.devices.known().is_some_and(|planned| *planned != preview.devices) {
                let detail = "The keys now pick other disks. Nothing was changed. Plan again.";
                return Err(
                    Diagnostic::error("The disks changed after the plan", detail).at(Self::DISKS)
                );
            }
            if preview.steps.is_empty() || cx.recall(IMPORTED) == Some(true) {
                return Ok(());
            }
            cx.enter(things::storage(&observed.machine.system_id), Relation::Made);
            for step in &preview.steps {
                if let (Step::SetBootDisk(Handle::Held(new)), Some(old)) =
                    (step, observed.layout.boot_disk)
                {
                    cx.borrow(things::boot_disk(&observed.machine.system_id), old, new);
                }
            }
            Ok(())
        };
        let known = prior.map(Self::known);
        let (after, devices) = storage_layout::apply(
            &mut guard,
            known.as_ref(),
            &layout,
            &kept,
            &places,
            before_writes,
        )
        .await?;
        cx.remember(APPLIED, layout.digest());
        shown::memo(cx, &after.machine.system_id).discard();
        let layout_id = want.layout_id.known().cloned().unwrap_or_else(|| layout.digest());
        Ok(Held { machine: after.machine, layout, devices, layout_id })
    }
}

/// The names in ledgers of what the single-disk types may have made on a machine.
fn parts(layout: &Layout) -> Vec<String> {
    let partitions = layout.devices.iter().flat_map(|it| &it.partitions);
    let volumes = layout.groups.iter().flat_map(|it| &it.volumes);
    (partitions.map(|it| things::partition(it.id)))
        .chain(layout.raids.iter().flat_map(|it| things::raid(it.id)))
        .chain(layout.groups.iter().flat_map(|it| things::volume_group(it.id)))
        .chain(volumes.map(things::logical_volume))
        .collect()
}

impl Lifecycle<Maas> for Storage {
    fn validate(config: &Draft<Self>) -> Result<()> {
        Self::drafted(config).map_or(Ok(()), |layout| layout.validate(&Self::places()))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::adjust_offline(plan);
    }

    /// A machine always has storage, so every create is a takeover, which owns the layout once it
    /// writes. One that fails leaves no state to taint, and the next apply goes on from what it finds.
    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Held>>> {
        let machine = named(cx, &want.machine).await.at(Self::MACHINE)?;
        if !cx.is_planning() {
            // Resources that this run destroys must leave what the layout may build on.
            let observed = cx.storage().of(machine.clone(), Detail::Arrays).await?;
            cx.need(parts(&observed.layout)).await?;
        }
        let (layout, devices, layout_id) = Default::default();
        Ok(Some(Existing::UseAndKeep(Held { machine, layout, devices, layout_id })))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Held> {
        Self::write(cx, want, None).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Held>> {
        let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(None) };
        let observed = cx.storage().of(machine, Detail::Arrays).await?;
        let Compared { layout, devices } = storage_layout::compare(cx, &observed, &prior.known());
        Ok(Some(Held {
            machine: observed.machine,
            layout,
            devices,
            layout_id: prior.layout_id.get()?,
        }))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Held> {
        Self::write(cx, &change.want, Some(&change.prior)).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let mut guard = match machines::guard(cx, &prior.id.get()?).await {
            Err(error) if error.is_gone() => return Ok(()),
            guard => guard?,
        };
        let moved_boot = cx.borrowed(&things::boot_disk(""))?.pop();
        Ok(guard.restore_default_storage(moved_boot.map(|(_, old, new)| (old, new))).await?)
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn needs(&self) -> Vec<String> {
        self.id.known().map(|id| things::boot_disk(&id.0)).into_iter().collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<Held> {
        cx.remember(IMPORTED, true);
        Held::imported(cx.storage().of(to::Machine::imported(cx, id).await?, Detail::Arrays).await?)
    }
}

impl Listed<Maas> for Storage {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Held)>> {
        let mut all = Vec::new();
        let has_disks = |machine: &api::Machine| machine.boot_disk.is_some();
        for observed in listing::observe(cx, selection, Detail::Arrays, has_disks).await? {
            match Held::imported(observed) {
                Ok(held) => all.push((held.machine.hostname.clone(), held)),
                Err(error) => cx.warn(error.note("It is left out.")),
            }
        }
        listing::claim(cx, all.iter().map(|(_, it)| &it.machine), fleet::Manager::Whole);
        Ok(all)
    }
}
