//! Draws valid whole layouts for the disks of [`hardware`](super::hardware).
//!
//! Each aspect of a layout has a random stream of its own. Drawing again with only some of the
//! streams changed gives a near relative: the same arrays with their members or names shuffled.

use fastrand::Rng;
use types::{CacheMode, RaidLevel};

use super::serial;
use crate::storage::sizes::{GIB, MIB};
use crate::storage::{
    Member, Members, SWAP, Size, Wanted, WantedBcache, WantedDisk, WantedFilesystem, WantedGroup,
    WantedPartition, WantedRaid, WantedVolume, least_active,
};

/// Names, and sizes in GB.
pub(super) const DISKS: [(&str, i64); 6] =
    [("sda", 40), ("sdb", 40), ("sdc", 40), ("sdd", 30), ("sde", 30), ("sdf", 20)];
const LEVELS: [RaidLevel; 7] = {
    use RaidLevel::{Raid0, Raid1, Raid5, Raid6, Raid10};
    [Raid0, Raid1, Raid1, Raid1, Raid5, Raid6, Raid10]
};
/// The size of a logical volume that something else may stand on.
const BASE_VOLUME: i64 = 400 * MIB;

/// A machine has the first layout, and is to get the second.
#[derive(Clone, Debug)]
pub struct Pair {
    pub first: Wanted,
    pub second: Wanted,
}

/// The same endless pairs for the same seed.
pub fn pairs(seed: u64) -> impl Iterator<Item = Pair> {
    let mut rng = Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let first: [u64; 7] = std::array::from_fn(|_| rng.u64(..));
        let is_unrelated = rng.u8(..5) == 0;
        let second =
            first.map(|seed| if is_unrelated || rng.u8(..4) == 0 { rng.u64(..) } else { seed });
        let renames = (rng.u8(..5) == 0).then(|| rng.fork());
        Pair { first: Draw::new(first).layout(None), second: Draw::new(second).layout(renames) }
    })
}

struct Draw {
    disks: Rng,
    arrays: Rng,
    members: Rng,
    sizes: Rng,
    filesystems: Rng,
    /// The names and mount points that are still to be had.
    raid_names: Vec<String>,
    group_names: Vec<String>,
    bcache_names: Vec<String>,
    volume_names: Vec<String>,
    mount_points: Vec<String>,
    /// What has no filesystem and is not a member yet.
    free: Vec<Member>,
    wanted: Wanted,
}

fn shuffled(rng: &mut Rng, words: &str) -> Vec<String> {
    let mut words: Vec<_> = words.split(' ').map(str::to_owned).collect();
    rng.shuffle(&mut words);
    words
}

fn tags(rng: &mut Rng) -> Option<Vec<String>> {
    rng.bool().then(|| ["a", "b"].into_iter().filter(|_| rng.bool()).map(str::to_owned).collect())
}

impl Draw {
    fn new(seeds: [u64; 7]) -> Self {
        let [disks, arrays, members, sizes, filesystems, mut names, mut mounts] =
            seeds.map(Rng::with_seed);
        // RAIDs and logical volumes share one space of names.
        let mut raid_names = shuffled(&mut names, "md0 md1 md2 data");
        let mut volume_names = shuffled(&mut names, "root home var srv tmp opt log usr");
        volume_names.extend(raid_names.pop());
        Self {
            disks,
            arrays,
            members,
            sizes,
            filesystems,
            raid_names,
            group_names: shuffled(&mut names, "vg0 vg1 vg2"),
            bcache_names: shuffled(&mut names, "bcache0 bcache1 bcache2"),
            volume_names,
            mount_points: shuffled(&mut mounts, "/ /boot /boot/efi /srv /var /home"),
            free: Vec::new(),
            wanted: Wanted::default(),
        }
    }

    /// With `renames`, the disks that it names trade their names.
    fn layout(mut self, renames: Option<Rng>) -> Wanted {
        let named: Vec<_> = DISKS
            .iter()
            .map(|it| it.0)
            .filter(|it| *it == "sda" || self.disks.u8(..6) > 0)
            .collect();
        let mut names = named.clone();
        renames.into_iter().for_each(|mut rng| rng.shuffle(&mut names));
        let boot = self.disks.usize(..named.len().min(2));
        for (index, (first_name, name)) in named.into_iter().zip(names).enumerate() {
            self.disk(name, serial(first_name), index == boot);
        }
        self.members.shuffle(&mut self.free);
        for _ in 0..self.arrays.u8(..3) {
            self.raid();
        }
        for _ in 0..self.arrays.u8(..4).saturating_sub(1) {
            self.bcache();
        }
        for _ in 0..self.arrays.u8(..3) {
            self.group(BASE_VOLUME);
        }
        if self.arrays.u8(..4) == 0 {
            self.bcache();
        }
        if self.arrays.u8(..3) == 0 {
            self.raid();
        }
        if self.arrays.u8(..3) == 0 {
            self.group(BASE_VOLUME / 4);
        }
        self.wanted
    }

    fn disk(&mut self, name: &str, serial: String, is_boot: bool) {
        let count = self.disks.usize(usize::from(is_boot)..4);
        let rest = self.disks.usize(..6);
        let partition = |index: usize| {
            let size = match self.sizes.u8(..6) {
                _ if index == rest => Size::Rest,
                0 => Size::Bytes(5_000_000_000),
                1 => Size::Share(1250),
                _ => Size::Bytes(2 * GIB),
            };
            let (is_raw, bootable) = (self.disks.u8(..3) > 0, Some(self.disks.u8(..6) == 0));
            let member = Member::Partition { disk: name.to_owned(), index };
            let filesystem = self.contents(is_raw.then_some(member));
            WantedPartition { size, bootable, filesystem, tags: tags(&mut self.filesystems) }
        };
        let partitions: Vec<_> = (0..count).map(partition).collect();
        let is_raw = self.disks.u8(..4) > 0;
        let filesystem = match partitions.is_empty() {
            true => self.contents(is_raw.then(|| Member::Named(name.to_owned()))),
            false => WantedFilesystem::default(),
        };
        let (name, serial, tags) = (name.to_owned(), Some(serial), tags(&mut self.filesystems));
        let disk = WantedDisk {
            name,
            serial,
            is_boot,
            tags,
            partitions,
            filesystem,
            ..Default::default()
        };
        self.wanted.disks.push(disk);
    }

    /// A filesystem, or none for something that is free to be `member`.
    fn contents(&mut self, member: Option<Member>) -> WantedFilesystem {
        if let Some(member) = member {
            self.free.push(member);
            return WantedFilesystem::default();
        }
        let rng = &mut self.filesystems;
        let fs_type = rng.choice(["ext4", "ext4", "xfs", SWAP]);
        let mount_point = match rng.u8(..5) {
            0 => None,
            _ if fs_type == Some(SWAP) => Some("none".to_owned()),
            _ => self.mount_points.pop(),
        };
        WantedFilesystem {
            fs_type: fs_type.map(str::to_owned),
            label: (rng.u8(..3) == 0).then(|| "root".to_owned()),
            mount_options: (rng.u8(..4) == 0 && mount_point.is_some()).then(|| "ro".to_owned()),
            mount_point,
        }
    }

    /// Takes the last that became free, so that arrays often stand on each other.
    fn take_members(&mut self, active: usize, spares: usize) -> Option<Members> {
        let taken = self.free.split_off(self.free.len().checked_sub(active + spares)?);
        let mut members = Members::new();
        for (index, member) in taken.into_iter().enumerate() {
            members.entry(member.list(index < spares)).or_default().push(member);
        }
        Some(members)
    }

    fn raid(&mut self) {
        let level = self.arrays.choice(LEVELS).unwrap_or(RaidLevel::Raid1);
        let active = least_active(level) + usize::from(self.arrays.u8(..4) == 0);
        let spares = usize::from(level != RaidLevel::Raid0 && self.arrays.u8(..3) == 0);
        let Some(members) = self.take_members(active, spares) else { return };
        let (name, is_raw) = (self.raid_names.pop().unwrap_or_default(), self.arrays.bool());
        let filesystem = self.contents(is_raw.then(|| Member::Named(name.clone())));
        self.wanted.raids.push(WantedRaid { id: None, name, level, members, filesystem });
    }

    fn bcache(&mut self) {
        let is_logical = |it: &Member| matches!(it, Member::Named(name) if name.starts_with("vg"));
        let Some(at) = self.free.iter().rposition(|it| !is_logical(it)) else { return };
        let backing = self.free.remove(at);
        let shared = self.wanted.bcaches.last().filter(|_| self.arrays.bool());
        let Some(cache) = shared.map(|it| it.cache.clone()).or_else(|| self.free.pop()) else {
            return;
        };
        let mode =
            if self.filesystems.bool() { CacheMode::Writeback } else { CacheMode::Writethrough };
        let (name, is_raw) = (self.bcache_names.pop().unwrap_or_default(), self.arrays.bool());
        let filesystem = self.contents(is_raw.then(|| Member::Named(name.clone())));
        self.wanted.bcaches.push(WantedBcache { name, backing, cache, mode, filesystem });
    }

    /// Its volumes have at most `largest` bytes each, but for one that takes the rest.
    fn group(&mut self, largest: i64) {
        // A group on a logical volume has room only for small ones.
        let is_on_volume = self.wanted.volumes.iter().any(|it| it.filesystem.fs_type.is_none());
        let largest = if is_on_volume { BASE_VOLUME / 4 } else { largest };
        let count = self.arrays.usize(1..3);
        let Some(members) = self.take_members(count, 0) else { return };
        let group = self.group_names.pop().unwrap_or_default();
        for index in 0..self.arrays.u8(..4) {
            let name = self.volume_names.pop().unwrap_or_default();
            let is_raw = self.arrays.u8(..4) == 0 && index == 0 && largest == BASE_VOLUME;
            let size = match self.sizes.bool() {
                _ if index == 2 => Size::Rest,
                false if is_raw => Size::Bytes(largest + 30 * MIB),
                false if self.sizes.bool() => Size::Share(1000),
                false => Size::Bytes(largest / 2),
                true => Size::Bytes(largest),
            };
            let filesystem =
                self.contents(is_raw.then(|| Member::Named(format!("{group}-{name}"))));
            let group = group.clone();
            self.wanted.volumes.push(WantedVolume { id: None, group, name, size, filesystem });
        }
        self.wanted.groups.push(WantedGroup { id: None, name: group, members });
    }
}
