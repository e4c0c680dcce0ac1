//! Draws a machine's storage as it is before the plan.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::prelude::api::{self, Volume};
use crate::resources::storage::layout::Layout;
use crate::resources::storage::planner::model;
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::{Step, Target};

/// The size of each disk.
pub const GIGABYTES: i64 = 40;
pub const FIRST: api::BlockDeviceId = api::BlockDeviceId(1);
const PATHS: [&str; 10] = ["/", "/boot/efi", "/boot", "/a", "/b", "/c", "/d", "/e", "/f", "/g"];

pub fn tags() -> impl Strategy<Value = Vec<String>> {
    subsequence(vec!["a".to_owned(), "b".to_owned()], 0..=2)
}

pub fn paths() -> impl Strategy<Value = Vec<&'static str>> {
    Just(PATHS.to_vec()).prop_shuffle()
}

/// What is on a partition, a RAID or a logical volume.
#[derive(Clone, Debug)]
struct Content {
    /// A filesystem, or the name of what it is a member of.
    kind: &'static str,
    label: &'static str,
    is_mounted: bool,
}

impl Content {
    fn drawn(kinds: &'static [&'static str]) -> impl Strategy<Value = Self> {
        let parts = (select(kinds), select(&["", "root", "root", "efi"][..]), any::<bool>());
        parts.prop_map(|(kind, label, is_mounted)| Self { kind, label, is_mounted })
    }

    /// The steps for what the step before them makes.
    fn steps(&self, paths: &mut Vec<&str>) -> Vec<Step> {
        if !["ext4", "xfs", "swap"].contains(&self.kind) {
            return Vec::new();
        }
        let (target, fs_type, label) = (Target::New, self.kind.into(), self.label.into());
        let at = if self.kind == "swap" { "none" } else { paths.pop().unwrap() };
        let mount = Step::Mount { target, at: at.into(), options: String::new() };
        let mount = self.is_mounted.then_some(mount);
        [Step::Format { target, fs_type, label }].into_iter().chain(mount).collect()
    }
}

/// The disks `sd1` to `sd4`, whose ids are 1 to 4. The machine boots from the first.
pub fn blank() -> Layout {
    let disk = |id: u8| {
        Step::CreateDisk(api::BlockDeviceParams {
            name: Some(format!("sd{id}")),
            size: Some(sizes::bytes(GIGABYTES)),
            block_size: Some(4096),
            model: Some("M".into()),
            serial: Some(format!("S{id}")),
            id_path: None,
        })
    };
    let steps: Vec<_> = (1..=4).map(disk).chain([Step::SetBootDisk(Some(FIRST))]).collect();
    model::run(&Layout::default(), &steps)
}

/// The first two disks have up to three partitions each. On those there may be a mirror `md0`, and
/// a volume group `vgroot` with one volume, which at times is the layout that commissioning leaves.
pub fn layouts() -> impl Strategy<Value = Layout> {
    let size = select(vec![512 * MIB, 1_000_000_000, 10_000_000_000, 10 << 30]);
    let content = Content::drawn(&["", "", "ext4", "ext4", "xfs", "swap", "md0", "md0", "vgroot"]);
    let disk = prop::collection::vec((size, any::<bool>(), tags(), content), 0..=3);
    let raid = Content::drawn(&["", "ext4", "vgroot"]);
    let volume = prop::option::weighted(0.8, Content::drawn(&["", "ext4", "ext4"]));
    let parts = (prop::collection::vec(disk, 2), raid, volume, paths());
    parts.prop_map(|(disks, raid, volume, mut paths)| {
        let (mut layout, mut kinds) = (blank(), Vec::new());
        for (device_id, partitions) in (1..).map(api::BlockDeviceId).zip(disks) {
            for (size, bootable, tags, content) in partitions {
                let new = api::PartitionParams { size: Some(size), bootable: Some(bootable) };
                let mut steps = vec![Step::AddPartition(Some(device_id), new)];
                steps.extend(tags.into_iter().map(|tag| Step::AddTag(Target::New, tag)));
                steps.extend(content.steps(&mut paths));
                layout = model::run(&layout, &steps);
                kinds.push((layout.holders().map(|it| it.id()).max().unwrap(), content.kind));
            }
        }
        let of_kind = |kind: &str| -> Vec<api::PartitionId> {
            kinds
                .iter()
                .filter(|(_, own)| *own == kind)
                .map(|(id, _)| api::PartitionId(*id))
                .collect()
        };
        let layout = with_raid(layout, of_kind("md0"), raid.steps(&mut paths));
        let md0 = layout.raids.iter().filter_map(|it| it.virtual_device.as_ref());
        let devices = md0.filter(|_| raid.kind == "vgroot").map(|device| device.id).collect();
        with_group(layout, devices, of_kind("vgroot"), volume.map(|it| it.steps(&mut paths)))
    })
}

fn with_raid(layout: Layout, partitions: Vec<api::PartitionId>, content: Vec<Step>) -> Layout {
    if partitions.len() < 2 {
        return layout;
    }
    let (active, spare) = partitions.split_at(2);
    let new = api::RaidParams {
        name: Some("md0".into()),
        level: Some(api::RaidLevel::Raid1),
        partitions: Some(active.to_vec()),
        spare_partitions: Some(spare.to_vec()),
        ..Default::default()
    };
    model::run(&layout, &[vec![Step::CreateRaid(new)], content].concat())
}

fn with_group(
    layout: Layout,
    devices: Vec<api::BlockDeviceId>,
    partitions: Vec<api::PartitionId>,
    volume: Option<Vec<Step>>,
) -> Layout {
    if devices.is_empty() && partitions.is_empty() {
        return layout;
    }
    let (block_devices, partitions) = (Some(devices), Some(partitions));
    let new = api::VolumeGroupParams { name: Some("vgroot".into()), block_devices, partitions };
    let layout = model::run(&layout, &[Step::CreateGroup(new)]);
    let Some(content) = volume else { return layout };
    // No larger than the smallest member, so that the group can trade any member for any other.
    let new = api::LogicalVolumeParams { name: Some("lvroot".into()), size: Some(500 * MIB) };
    model::run(&layout, &[vec![Step::CreateVolume(layout.groups[0].id, new)], content].concat())
}

/// Whether `volume` is still there with what it held, but for an unmounted default layout.
pub fn is_untouched(before: &Layout, after: &Layout, volume: Volume) -> bool {
    let (old, Some(new)) = (before.holder(volume).unwrap(), after.holder(volume)) else {
        return false;
    };
    let kind = |it: Option<&api::Filesystem>| it.map(|it| (it.fstype.clone(), it.label.clone()));
    old.filesystem == new.filesystem
        || old.is_default_mount() && kind(old.filesystem) == kind(new.filesystem)
}
