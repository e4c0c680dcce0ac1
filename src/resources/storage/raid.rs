use super::ids::{Number, Sort};
use super::layout::{Holder, Layout, pick};
use super::lifecycle::{self, Added, ObservedStorage, Stored, shared_calls};
use super::planner::REMOVE_IT_FIRST;
use super::planner::filesystem::Filesystem;
use super::planner::members::Seats;
use super::rules::{self, Member, Members};
use super::sizes;
use super::steps::Step;
use crate::prelude::*;
use plugin::model::Referent;

/// A software RAID of a machine's disks or partitions.
///
/// Members change in place, by id, name or `path`. A number that may be the id of
/// another sort of object is refused. If one gives way to a partition that the same apply
/// makes, as when partitions are resized, the RAID is replaced. Destroy is refused while the RAID
/// has partitions or is in a volume group. Every change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "raid", subcategory = "Storage", reads = ObservedStorage<View>)]
pub struct Raid {
    /// `raid/` and MAAS's number for it. A state that has the bare number keeps that.
    #[tf(identity, from = Sort::Raid.id::<Raid>(it.id))]
    id: Computed<Ref<Raid>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The name of the RAID and of its block device, such as `md0`.
    #[tf(update, key, from = it.own.name)]
    name: Text,
    /// The RAID level.
    #[tf(replace, one_of = ["0", "1", "5", "6", "10"], from = it.own.level)]
    level: String,
    /// Whole disks that are active members. The boot disk can join only through a partition.
    #[tf(update, follows(spare_devices), from = it.own.members[0])]
    block_devices: Option<Members>,
    /// Partitions that are active members.
    #[tf(update, follows(spare_partitions), from = it.own.members[1])]
    partitions: Option<Members>,
    /// Whole disks that are spares. `[]` removes them.
    #[tf(update, follows(block_devices), from = it.own.members[2])]
    spare_devices: Option<Members>,
    /// Partitions that are spares. `[]` removes them.
    #[tf(update, follows(partitions), from = it.own.members[3])]
    spare_partitions: Option<Members>,
    /// The filesystem. Leave it out for a RAID in a volume group.
    #[tf(update, from = it.own.filesystem.fs_type)]
    #[tf(clearable, one_of = rules::FS_TYPES)]
    fs_type: Option<Text>,
    /// Where it is mounted, or `none` to use swap. `""` unmounts it.
    #[tf(update, follows(fs_type), from = it.own.filesystem.mount_point)]
    mount_point: Option<Text>,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(update, follows(fs_type, mount_point), from = it.own.filesystem.mount_options)]
    mount_options: Option<Text>,
    /// Usable size in GB (10^9 bytes), to the nearest one.
    #[tf(from = it.own.gigabytes)]
    #[tf(follows(block_devices, partitions, spare_devices, spare_partitions))]
    size_gigabytes: Computed<i64>,
    /// The id of the block device that the RAID provides, for a volume group or another RAID.
    #[tf(from = it.own.device_id.map(Id))]
    block_device_id: Computed<Id<BlockDeviceId>>,
}

#[derive(Default)]
pub struct View {
    name: String,
    level: String,
    members: [Vec<Ref<Member>>; 4],
    filesystem: Filesystem,
    gigabytes: i64,
    device_id: Option<BlockDeviceId>,
}

impl Referent for Raid {
    const NOUN: &'static str = "RAID";
}

impl Raid {
    fn filesystem(&self) -> Filesystem {
        Filesystem::declared(&self.fs_type, &self.mount_point, &self.mount_options)
    }

    fn lists(&self) -> [&Option<Members>; 4] {
        [&self.block_devices, &self.partitions, &self.spare_devices, &self.spare_partitions]
    }

    fn request(&self, seats: &Seats) -> api::RaidParams {
        let (name, level) = (Some(self.name.to_string()), self.level.parse().ok());
        api::RaidParams {
            name,
            level,
            block_devices: seats.ids(0),
            partitions: seats.ids(1),
            spare_devices: seats.ids(2),
            spare_partitions: seats.ids(3),
        }
    }
}

fn seats(raid: &api::Raid) -> Seats {
    Seats::held(&raid.devices, &raid.spare_devices)
}

impl Stored for Raid {
    type Id = RaidId;
    type View = View;
    const NOUN: &'static str = "RAID";

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<RaidId> {
        Sort::Raid.parse(&self.id).map(RaidId)
    }

    fn numbers(&self) -> Vec<Number> {
        let device = self.block_device_id.known().map(|id| (Sort::Device, id.0.into()));
        device.into_iter().chain(Sort::Raid.number(&self.id)).collect()
    }

    fn locate(&self, layout: &Layout) -> Result<Option<RaidId>> {
        Ok(layout.raids.iter().find(|raid| raid.name == *self.name).map(|raid| raid.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<RaidId>> {
        let found =
            pick("RAID", Sort::Raid.bare(text), &layout.raids, |raid| (raid.id, vec![&raid.name]))?;
        Ok(found.map(|raid| raid.id))
    }

    fn view(layout: &Layout, id: RaidId, before: Option<&Self>) -> Option<View> {
        let raid = layout.raid(id)?;
        let device = raid.virtual_device.as_ref().map(Holder::device);
        Some(View {
            name: raid.name.clone(),
            level: raid.level.to_string(),
            members: seats(raid).references(layout),
            filesystem: Filesystem::shown(device, before.map(Self::filesystem).as_ref()),
            gigabytes: sizes::gigabytes(raid.size),
            device_id: raid.virtual_device.as_ref().map(|device| device.id),
        })
    }

    fn steps(
        &self,
        layout: &Layout,
        id: Option<RaidId>,
        _: Option<&Self>,
        _: Added,
    ) -> Result<Vec<Step>> {
        let raid = id.and_then(|id| layout.raid(id));
        let held = raid.map(seats).unwrap_or_default();
        let goal = held.goal(layout, &self.lists().map(rules::spellings))?;
        let mut steps = match raid {
            None => vec![Step::CreateRaid(self.request(&goal))],
            Some(raid) => {
                let mut stages = held.stages(&goal);
                if stages.is_empty() && raid.name != *self.name {
                    stages.push(goal);
                }
                stages.iter().map(|stage| Step::UpdateRaid(raid.id, self.request(stage))).collect()
            }
        };
        let device = raid.and_then(|raid| raid.virtual_device.as_ref());
        steps.extend(self.filesystem().steps(device.map(Holder::device)).at(Self::FS_TYPE)?);
        Ok(steps)
    }

    fn removal(&self, layout: &Layout, id: RaidId, _: Added) -> Result<Vec<Step>> {
        // MAAS would delete the partitions, and leave the volume group without its member.
        let is_used =
            |it: &&api::BlockDevice| Holder::device(it).is_member() || !it.partitions.is_empty();
        match still_there(layout.raid(id))?.virtual_device.as_ref().filter(is_used) {
            Some(device) => Err(Holder::device(device).in_use(REMOVE_IT_FIRST)),
            None => Ok(vec![Step::DeleteRaid(id)]),
        }
    }
}

impl Lifecycle<Maas> for Raid {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let Some(level) = config.get(Self::LEVEL) else { return Ok(()) };
        let least = match level.as_str() {
            "0" | "1" => 2,
            "6" => 4,
            _ => 3,
        };
        let active = rules::count(config, [Self::BLOCK_DEVICES, Self::PARTITIONS]);
        let spares = rules::count(config, [Self::SPARE_DEVICES, Self::SPARE_PARTITIONS]);
        let fault = if active.is_some_and(|count| count < least) {
            format!(
                "RAID {level} needs at least {least} members in `block_devices` and `partitions`."
            )
        } else if level == "0" && spares.is_some_and(|count| count > 0) {
            "RAID 0 cannot have spares.".to_owned()
        } else {
            let keys = [Self::FS_TYPE, Self::MOUNT_POINT, Self::MOUNT_OPTIONS];
            return rules::validate_filesystem(config, keys);
        };
        Err(Diagnostic::error("The members do not suit the level", fault).at(Self::LEVEL))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let layout = lifecycle::plan(cx, plan, Self::MACHINE).await?;
        let keys =
            [Self::BLOCK_DEVICES, Self::PARTITIONS, Self::SPARE_DEVICES, Self::SPARE_PARTITIONS];
        super::pins::members(cx, plan, Self::MACHINE, &keys).await?;
        let prior = plan.prior.as_ref().map(|it| it.lists().map(Clone::clone)).unwrap_or_default();
        rules::plan_members(cx, plan, layout, keys.into_iter().zip(prior).collect()).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedStorage<View>>>> {
        Ok(lifecycle::find(cx, want).await?.map(Existing::Conflict))
    }

    /// By its number, since `id` has two spellings.
    fn object(&self) -> Option<String> {
        Some(format!("raid {}", self.object_id().ok()?))
    }

    shared_calls!();
}
