//! Draws a machine's storage as it is before the plan, from steps and without the planner.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use types::{BlockDeviceId, RaidLevel};

use crate::storage::sizes::{self, GIB, MIB};
use crate::storage::{DeviceFields, Handle, Layout, Step, Volume, simulate};

/// The size of each disk.
pub const GIGABYTES: i64 = 40;
pub const SD1: BlockDeviceId = BlockDeviceId(1);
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

    /// Takes the `making` steps, and puts this on what the first of them makes.
    fn make(&self, layout: &Layout, mut making: Vec<Step>, paths: &mut Vec<&str>) -> Layout {
        if ["ext4", "xfs", "swap"].contains(&self.kind) {
            let (volume, fs_type, label) = (Handle::Made(0), self.kind.into(), self.label.into());
            let mount = Step::Mount { volume, at: paths.pop().unwrap().into(), options: "".into() };
            making.push(Step::Format { volume, fs_type, label });
            making.extend(self.is_mounted.then_some(mount));
        }
        simulate(layout, &making).unwrap()
    }
}

/// The disks `sd1` to `sd4`, whose ids are 1 to 4. The machine boots from the first.
pub fn blank() -> Layout {
    let disk = |id: u8| {
        Step::CreateDisk(DeviceFields {
            name: Some(format!("sd{id}")),
            size: Some(sizes::bytes(GIGABYTES)),
            block_size: Some(4096),
            model: Some("M".into()),
            serial: Some(format!("S{id}")),
            id_path: None,
        })
    };
    simulate(&Layout::default(), &[1, 2, 3, 4].map(disk)).unwrap()
}

/// The first two disks have up to three partitions each. On those there may be a mirror `md0`, and
/// a volume group `vgroot` with one volume, which at times is the layout that commissioning leaves.
pub fn layouts() -> impl Strategy<Value = Layout> {
    let size = select(vec![512 * MIB, 1_000_000_000, 10_000_000_000, 10 * GIB]);
    let content = Content::drawn(&["", "", "ext4", "ext4", "xfs", "swap", "md0", "md0", "vgroot"]);
    let disk = prop::collection::vec((size, any::<bool>(), tags(), content), 0..=3);
    let raid = Content::drawn(&["", "ext4", "vgroot"]);
    let volume = prop::option::weighted(0.8, Content::drawn(&["", "ext4", "ext4"]));
    let parts = (prop::collection::vec(disk, 2), raid, volume, paths());
    parts.prop_map(|(disks, raid, volume, mut paths)| {
        let (mut layout, mut kinds) = (blank(), Vec::new());
        for (id, partitions) in (1..).map(BlockDeviceId).zip(disks) {
            for (size, bootable, tags, content) in partitions {
                let (device, size, bootable) = (Handle::Held(id), Some(size), Some(bootable));
                let mut steps = vec![Step::AddPartition { device, size, bootable }];
                steps.extend(tags.into_iter().map(|tag| Step::AddTag(Handle::Made(0), tag)));
                layout = content.make(&layout, steps, &mut paths);
                let new = layout.device(id).unwrap().partitions.last().unwrap();
                kinds.push((Handle::Held(new.holder().volume), content.kind));
            }
        }
        let of_kind = |kind: &str| -> Vec<_> {
            kinds.iter().filter(|(_, own)| *own == kind).map(|(member, _)| *member).collect()
        };
        let mut members = of_kind("vgroot");
        if let Some((active, spares)) = of_kind("md0").split_at_checked(2) {
            let (active, spares) = (active.to_vec(), spares.to_vec());
            let new =
                Step::CreateRaid { name: "md0".into(), level: RaidLevel::Raid1, active, spares };
            layout = raid.make(&layout, vec![new], &mut paths);
            let md0 = layout.raids[0].device.filter(|_| raid.kind == "vgroot");
            members.extend(md0.map(|id| Handle::Held(Volume::Device(id))));
        }
        if members.is_empty() {
            return layout;
        }
        layout =
            simulate(&layout, &[Step::CreateGroup { name: "vgroot".into(), members }]).unwrap();
        let Some(content) = volume else { return layout };
        // No larger than the smallest member, so that the group can trade any member for any other.
        let group = Handle::Held(layout.groups[0].id);
        let new = Step::CreateVolume { group, name: "lvroot".into(), size: 500 * MIB };
        content.make(&layout, vec![new], &mut paths)
    })
}

/// Whether `volume` is still there with what it held, but for an unmounted default layout.
pub fn is_untouched(before: &Layout, after: &Layout, volume: Volume) -> bool {
    let (old, Some(new)) = (before.holder(volume).unwrap(), after.holder(volume)) else {
        return false;
    };
    let [then, now] = [old, new].map(|it| it.filesystem().map(|it| (&it.fs_type, &it.label)));
    old.contents.filesystem == new.contents.filesystem || old.is_default_mount() && then == now
}
