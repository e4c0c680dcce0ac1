//! What the plan of a disk decides and shows besides its steps.

use super::{BlockDevice, Partition, ledger, plain};
use crate::prelude::*;
use crate::shared::pins::{listed, pin};
use crate::shared::storage::ids::Sort;
use crate::shared::storage::refusals::{on_machine, refused};
use crate::shared::storage::{access, lifecycle};
use fleet::storage::{Detail, Leaving};
use fleet::{Hardware, KnownDisk};
use layout::storage::WantedDisk;
use plugin::model::{Key, Model as _};
use plugin::{ToValue as _, Value};

/// The arguments that say which disk is meant.
const MARKS: [Key<BlockDevice, Text>; 3] =
    [BlockDevice::NAME, BlockDevice::SERIAL, BlockDevice::ID_PATH];

/// A disk with only those arguments.
fn marked(config: &Draft<BlockDevice>) -> WantedDisk {
    let [name, serial, id_path] = MARKS.map(|key| plain(&config.get(key)));
    WantedDisk { name: name.unwrap_or_default(), serial, id_path, ..WantedDisk::default() }
}

impl Partition {
    /// Whether the partition can become `config` without being recreated.
    fn survives(&self, config: &Draft<Self>) -> bool {
        config.get(Self::SIZE_GIGABYTES) == Some(self.size_gigabytes)
            && (!config.is_set(Self::BOOTABLE) || config.get(Self::BOOTABLE) == self.bootable)
    }
}

impl BlockDevice {
    /// Replaces the resource if the configuration now means another disk than the state's.
    pub(super) async fn plan_replacement(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let changed: Vec<_> = MARKS.into_iter().filter(|key| plan.has(*key)).collect();
        // An unknown may prove to be the same. If it does not, the apply stops.
        let is_known = MARKS.into_iter().all(|key| plan.config.is_known(key));
        let is_open = is_known && !changed.is_empty() && !plan.replaces();
        let Some(prior) = plan.prior.as_ref().filter(|_| is_open) else { return Ok(()) };
        let Some(mut observed) = access::observe(cx, &prior.machine, Detail::Devices).await? else {
            return Ok(());
        };
        let (wanted, layout) = (marked(&plan.config), &mut observed.layout);
        let held = layout.device(prior.id.get()?);
        let Some(held) = held.filter(|held| wanted.is_other_than(layout, held)) else {
            return Ok(());
        };
        let leaving = Leaving(ledger::made(cx, held));
        leaving.take_from(layout);
        // A replacement destroys first, so a typo must not get that far.
        let verdict = match plan.config.whole() {
            Some(want) => want.wanted().check_creatable(layout),
            None => wanted.locate(layout).map(drop),
        };
        verdict.map_err(refused).map_err(on_machine(&observed.machine))?;
        cx.storage().note_leaving(leaving);
        changed.into_iter().for_each(|key| plan.replace(key));
        Ok(())
    }

    /// Ties a saved plan to the disk, and to what declared partitions would replace on it.
    pub(super) async fn pin_disk(cx: &Context, plan: &Plan<Self>) -> Result<()> {
        let (config, wanted) = (&plan.config, marked(&plan.config));
        let id = plan.prior.as_ref().map(|prior| prior.id.get()).transpose()?;
        let is_named = id.is_some() || MARKS.into_iter().all(|key| config.is_known(key));
        let may_wipe = !config.blocks(Self::PARTITIONS).is_empty();
        // Blocks that are not known yet may turn out to be none.
        let is_known = is_named && (may_wipe || config.is_known(Self::PARTITIONS));
        let fact = |all: &Hardware| is_known.then(|| describe(all, id, &wanted, may_wipe));
        pin(cx, plan, ("disk", Self::MACHINE), fact).await
    }

    /// For a plan that cannot list what a first declaration of partitions replaces.
    pub(super) fn warn_of_unseen_loss(cx: &Context, plan: &Plan<Self>) {
        let is_first = plan.prior.as_ref().is_none_or(|prior| prior.partitions.is_empty());
        let declares = !plan.config.is_known(Self::PARTITIONS)
            || !plan.config.blocks(Self::PARTITIONS).is_empty();
        if plan.acts() && !plan.replaces() && is_first && declares {
            let what = "The declared partitions replace whatever is on the disk at apply time, \
                        such as the layout that commissioning leaves.";
            lifecycle::warn_of_loss(cx, what.to_owned());
        }
    }

    /// Tells the RAIDs and volume groups which partitions go: one of another size, and all after it.
    pub(super) fn note_resized(cx: &Context, plan: &Plan<Self>) {
        let Some(prior) = &plan.prior else { return };
        let Some(system_id) = prior.machine.id().map(SystemId::new) else { return };
        let is_resized = |(old, new): (&Partition, &Draft<Partition>)| {
            new.get(Partition::SIZE_GIGABYTES).is_some_and(|size| size != old.size_gigabytes)
        };
        let config = plan.config.blocks(Self::PARTITIONS);
        let Some(first) = prior.partitions.iter().zip(&config).position(is_resized) else { return };
        let ids = prior.partitions.iter().skip(first).filter_map(|it| it.id.get().ok());
        cx.storage()
            .note_remade(&system_id, ids.map(|id: PartitionId| (Sort::Partition, id.into())));
    }

    /// Plans the ids of the partitions that stay, so that the RAIDs on them are left alone, and
    /// nothing of those that are recreated.
    pub(super) fn plan_partitions(plan: &mut Plan<Self>) {
        let config = plan.config.blocks(Self::PARTITIONS);
        let prior = plan.prior.iter().flat_map(|prior| &prior.partitions).zip(&config);
        let kept = prior.take_while(|(old, new)| old.survives(new));
        let kept: Vec<_> = kept.map(|(old, _)| (old.id.to_value(), old.path.to_value())).collect();
        let is_renamed = plan.has(Self::NAME);
        for index in 0..config.len() {
            let mut set = |name: &str, value| plan.set_in(Self::PARTITIONS, index, name, value);
            match kept.get(index).cloned() {
                Some((id, path)) => {
                    set(Partition::ID.name(), id);
                    set(Partition::PATH.name(), if is_renamed { Value::Unknown } else { path });
                }
                None => Partition::schema().attributes.iter().for_each(|attribute| {
                    set(attribute.name, Value::Unknown);
                }),
            }
        }
    }
}

/// The disk with the `id` that a state has, or else each that `wanted` could mean.
fn describe(
    hardware: &Hardware,
    id: Option<BlockDeviceId>,
    wanted: &WantedDisk,
    may_wipe: bool,
) -> String {
    let is = |mark: &Option<String>, held: &String| !held.is_empty() && mark.as_ref() == Some(held);
    let is_meant = |it: &&KnownDisk| match id {
        Some(id) => it.id == id,
        None => {
            it.name == wanted.name
                || is(&wanted.serial, &it.serial)
                || is(&wanted.id_path, &it.id_path)
        }
    };
    // An update checks the serial number against the state, with a clearer error than a pin gives.
    let words = |it: &KnownDisk| {
        let disk = id.map_or_else(|| it.identity(), |id| format!("id {id}"));
        if may_wipe { format!("{disk}: {}", it.contents) } else { disk }
    };
    listed(hardware.disks.iter().filter(is_meant).map(words))
}
