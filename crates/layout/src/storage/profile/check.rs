//! What makes a profile wrong for any machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use types::RaidLevel;

use super::{Disks, Entry, Fault, Match, Part, Profile, footing, named};
use crate::storage::{Filesystem, SWAP, Size, least_active};

type Result<T = ()> = std::result::Result<T, Fault>;

impl Profile {
    pub fn check(&self) -> Result {
        let entries = self.entries();
        self.check_disks()?;
        self.check_names(&entries)?;
        check_filesystems(&entries)?;
        self.check_members(&entries)?;
        for (key, group) in &self.groups {
            let volume = |name: &String| Part::Volume(key.clone(), name.clone());
            check_sizes(group.volumes.iter().map(|(name, it)| (volume(name), it.size)))?;
        }
        let is_circular = |it: &&Entry| footing(&entries, it).iter().any(|own| own.part == it.part);
        entries.iter().find(is_circular).map_or(Ok(()), |it| {
            let detail = format!("{:?} is built on itself.", it.name);
            Err(it.part.fault("The members form a circle", detail))
        })
    }

    fn check_disks(&self) -> Result {
        if self.disks.is_empty() {
            return Err(Part::Everything.fault("Invalid disks", "At least one key is needed."));
        }
        let mut booting = None;
        for (key, Disks { matching, boot, partitions, filesystem, .. }) in &self.disks {
            let part = Part::Disks(key.clone());
            if *matching == Match::default() {
                let detail = "It may not be empty. Give a trait, such as `tags` or `serial`.";
                return Err(part.invalid("match", detail));
            }
            let Match { name, serial, id_path, model, tags, .. } = matching;
            let texts =
                [("name", name), ("serial", serial), ("id_path", id_path), ("model", model)];
            let texts =
                texts.into_iter().filter_map(|(argument, it)| Some((argument, it.as_ref()?)));
            let mut texts = texts.chain(tags.iter().map(|tag| ("tags", tag)));
            if let Some((argument, _)) = texts.find(|(_, text)| text.trim().is_empty()) {
                let detail =
                    format!("Empty text in `{argument}` does not tell one disk from another.");
                return Err(part.invalid("match", detail));
            }
            if matching.min_size.zip(matching.max_size).is_some_and(|(least, most)| least > most) {
                return Err(part.invalid("match", "`min_size` is more than `max_size`."));
            }
            if *boot && let Some(other) = booting.replace(key) {
                let detail = format!("Both {other:?} and {key:?} have it, and only one key can.");
                return Err(part.invalid("boot", detail));
            }
            if !partitions.is_empty() && !filesystem.fs_type.is_empty() {
                let detail = "A disk has either partitions or a filesystem of its own.";
                return Err(part.invalid("fs_type", detail));
            }
            let sizes = partitions.iter().enumerate();
            check_sizes(sizes.map(|(index, it)| (Part::Partition(key.clone(), index), it.size)))?;
        }
        Ok(())
    }

    fn check_names(&self, entries: &[Entry]) -> Result {
        let (mut references, mut devices) = (BTreeSet::new(), BTreeSet::new());
        let groups = self.groups.keys().map(|key| Part::Group(key.clone()));
        for part in entries.iter().map(|it| it.part.clone()).chain(groups) {
            let (name, is_device) = match &part {
                Part::Raid(name) | Part::Bcache(name) | Part::Volume(_, name) => (name, true),
                Part::Disks(name) | Part::Group(name) => (name, false),
                Part::Everything | Part::Partition(..) => continue,
            };
            if name.is_empty() || name.trim() != name || name.contains(['\0', '/']) {
                let detail =
                    format!("{name:?} is empty, has a slash, or has white space around it.");
                return Err(part.fault("Invalid key", detail));
            }
            if is_device && !devices.insert(name.clone()) {
                let detail = format!(
                    "{name:?} is used twice. MAAS wants the names of a machine's RAIDs, bcaches \
                     and logical volumes all different, even across volume groups."
                );
                return Err(part.fault("The name is taken", detail));
            }
        }
        let repeated =
            entries.iter().find(|it| !it.name.is_empty() && !references.insert(&it.name));
        repeated.map_or(Ok(()), |it| {
            Err(it.part.fault("The name is taken", format!("{:?} means two things.", it.name)))
        })
    }

    fn check_members(&self, entries: &[Entry]) -> Result {
        let mut members = Members { profile: self, entries, roles: BTreeMap::new() };
        for (key, raid) in &self.raids {
            let (part, least) = (Part::Raid(key.clone()), least_active(raid.level));
            let count = members.seat(&part, "members", &raid.members)?;
            if count < least {
                let detail = format!("RAID {} needs {least} or more, not {count}.", raid.level);
                return Err(part.invalid("members", detail));
            }
            if members.seat(&part, "spares", &raid.spares)? > 0 && raid.level == RaidLevel::Raid0 {
                return Err(part.invalid("spares", "RAID 0 cannot have spares."));
            }
        }
        for (key, group) in &self.groups {
            let part = Part::Group(key.clone());
            if members.seat(&part, "members", &group.members)? == 0 {
                return Err(part.invalid("members", "A volume group needs at least one."));
            }
        }
        for (key, bcache) in &self.bcaches {
            let part = Part::Bcache(key.clone());
            for (argument, name) in [("backing", &bcache.backing), ("cache", &bcache.cache)] {
                if let count @ 2.. = members.seat(&part, argument, [name])? {
                    let detail =
                        format!("{name:?} stands for {count} devices, and this takes one.");
                    return Err(part.invalid(argument, detail));
                }
            }
            let backing = named(entries, &bcache.backing);
            if backing.is_some_and(|it| matches!(it.part, Part::Volume(..))) {
                return Err(part.invalid("backing", "MAAS takes no logical volume here."));
            }
        }
        Ok(())
    }
}

struct Members<'a> {
    profile: &'a Profile,
    entries: &'a [Entry<'a>],
    /// The argument in which each member has been listed.
    roles: BTreeMap<&'a String, &'static str>,
}

impl<'a> Members<'a> {
    /// Gives the number of devices that `names` stand for.
    fn seat(
        &mut self,
        part: &Part,
        argument: &'static str,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<usize> {
        let mut count = 0;
        for name in names {
            let refuse = |why: &str| Err(part.invalid(argument, format!("{name:?} {why}")));
            let Some(entry) = named(self.entries, name) else {
                let known = self.entries.iter().map(|it| &*it.name).filter(|it| !it.is_empty());
                let known = Vec::from_iter(known).join(", ");
                return refuse(&format!("is not declared. A member is one of: {known}."));
            };
            if !entry.filesystem.fs_type.is_empty() {
                return refuse("has a filesystem, and a member must hold nothing else.");
            }
            if self.profile.disks.get(name).is_some_and(|it| !it.partitions.is_empty()) {
                return refuse(&format!("has partitions. List one, as in \"{name}.NAME\"."));
            }
            let earlier = self.roles.insert(name, argument);
            if earlier.is_some_and(|earlier| [earlier, argument] != ["cache"; 2]) {
                return refuse("is a member twice. Only a cache can be shared.");
            }
            count += entry.count;
        }
        Ok(count)
    }
}

/// For the partitions of one disk, or the volumes of one group.
fn check_sizes(sizes: impl Iterator<Item = (Part, Size)>) -> Result {
    let (mut has_rest, mut shared) = (false, 0);
    for (part, size) in sizes {
        if size == Size::Rest && std::mem::replace(&mut has_rest, true) {
            return Err(
                part.fault("Missing size", "Only one can leave `size` out and take the rest.")
            );
        }
        shared += if let Size::Share(share) = size { share } else { 0 };
        if shared > Size::WHOLE {
            return Err(part.invalid("size", "The percentages add up to more than 100."));
        }
    }
    Ok(())
}

fn check_filesystems(entries: &[Entry]) -> Result {
    let mut mounted = BTreeSet::new();
    for Entry { part, filesystem, .. } in entries {
        let Filesystem { fs_type, label, mount_point: at, mount_options } = filesystem;
        for (argument, value, other, needed) in [
            ("label", label, "fs_type", fs_type),
            ("mount_point", at, "fs_type", fs_type),
            ("mount_options", mount_options, "mount_point", at),
        ] {
            if !value.is_empty() && needed.is_empty() {
                return Err(part.invalid(argument, format!("`{argument}` needs `{other}` too.")));
            }
        }
        if at.is_empty() || fs_type == SWAP {
            continue;
        }
        if !at.starts_with('/') {
            let detail = "Expected an absolute path, such as \"/srv\". Only swap takes \"none\".";
            return Err(part.invalid("mount_point", detail));
        }
        // As paths, `/srv`, `/srv/` and `//srv` are equal.
        if !mounted.insert(Path::new(at)) {
            return Err(
                part.invalid("mount_point", format!("Two filesystems are mounted at {at}."))
            );
        }
    }
    Ok(())
}
