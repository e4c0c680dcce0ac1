//! RAID arrays, volume groups and logical volumes.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Raid,
    Lvm,
}

impl Family {
    fn has(self, group: &Group) -> bool {
        matches!((self, group.kind), (Self::Lvm, GroupKind::Lvm) | (Self::Raid, GroupKind::Raid(_)))
    }

    fn noun(self) -> &'static str {
        if self == Self::Lvm { "volume group" } else { "RAID" }
    }

    /// The form fields that list members, each with the filesystem that its members get.
    fn member_fields(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Lvm => &[("block_devices", "lvm-pv"), ("partitions", "lvm-pv")],
            Self::Raid => &[
                ("block_devices", "raid"),
                ("partitions", "raid"),
                ("spare_devices", "raid-spare"),
                ("spare_partitions", "raid-spare"),
            ],
        }
    }

    fn in_path(self, call: &Call, machine: &Node) -> Result<Group> {
        let text = call.arg(1);
        let mut groups = machine.storage.groups.iter().filter(|group| self.has(group));
        let group = groups.find(|group| text.parse() == Ok(group.id) || group.name == text);
        group
            .cloned()
            .ok_or_else(|| Error::not_found(if self == Self::Lvm { "VolumeGroup" } else { "RAID" }))
    }
}

pub fn list(call: &mut Call, family: Family) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let groups = machine.storage.groups.iter().filter(|group| family.has(group));
    let groups = groups.map(|group| Item::Group(group.id)).collect();
    Ok(ItemOf(machine, Item::List(groups)))
}

pub fn read(call: &mut Call, family: Family) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let id = family.in_path(call, &machine)?.id;
    Ok(ItemOf(machine, Item::Group(id)))
}

pub fn create(call: &mut Call, family: Family) -> Result<ItemOf> {
    let machine = ready_machine(call, &format!("create {}", family.noun()))?;
    let mut form = Form::new(call.form);
    form.require(&[if family == Family::Lvm { "name" } else { "level" }]);
    let level = form.choice("level", &["raid-0", "raid-1", "raid-5", "raid-6", "raid-10"]);
    let level = level.and_then(|level| level.strip_prefix("raid-")?.parse().ok());
    let kind = level.filter(|_| family == Family::Raid).map_or(GroupKind::Lvm, GroupKind::Raid);
    form.check()?;
    let name = call.form.filled("name").ok_or_else(|| Error::field("name", BLANK))?.into();
    let group = Group { id: call.world.ids.groups.next(), kind, name, uuid: new_uuid() };
    save(call, machine, family, group, "")
}

pub fn update(call: &mut Call, family: Family) -> Result<ItemOf> {
    let mut machine = ready_machine(call, &format!("update {}", family.noun()))?;
    let group = family.in_path(call, &machine)?;
    let mut form = Form::new(call.form);
    let (storage, mut removed) = (&machine.storage, Vec::new());
    let is_member = |volume| storage.members(group.id).any(|(own, ..)| own == volume);
    for (field, _) in family.member_fields() {
        // MAAS validates both lists against the current members, so one request cannot remove a
        // member and add it in another role.
        read_volumes(&mut form, storage, &format!("add_{field}"), |volume| !is_member(volume));
        removed.extend(read_volumes(&mut form, storage, &format!("remove_{field}"), is_member));
    }
    form.check()?;
    for volume in removed {
        machine.storage.set_filesystem(volume, None);
    }
    // MAAS validates a RAID after the removals and before the additions.
    if let Some(fault) = fault(&machine.storage, &group).filter(|_| family == Family::Raid) {
        return Err(Error::form(fault));
    }
    save(call, machine, family, group, "add_")
}

fn read_volumes(
    form: &mut Form,
    storage: &Storage,
    key: &str,
    is_allowed: impl Fn(Volume) -> bool,
) -> Vec<Volume> {
    let mut volumes = Vec::new();
    for text in form.params.all(key) {
        let volume = match key.ends_with("partitions") {
            true => find_partition(storage, text).map(|partition| Volume::Partition(partition.id)),
            false => find_disk(storage, text).map(|disk| Volume::Disk(disk.id)),
        };
        match volume.filter(|volume| is_allowed(*volume)) {
            Some(volume) => volumes.push(volume),
            None => form.reject(key, not_a_choice(text)),
        }
    }
    volumes
}

/// Adds the members that the fields with this prefix name, and checks the result.
fn save(
    call: &mut Call,
    mut machine: Node,
    family: Family,
    mut group: Group,
    prefix: &str,
) -> Result<ItemOf> {
    let ids = &mut call.world.ids;
    let mut form = Form::new(call.form);
    group.name = call.form.filled("name").map_or(group.name, Into::into);
    group.uuid = call.form.filled("uuid").map_or(group.uuid, Into::into);
    // The boot disk needs a partition table, so it joins through a partition. In a new RAID, every
    // other disk then does too.
    let boot = machine.storage.boot_disk().map(|disk| disk.id);
    let mut named =
        ["block_devices", "spare_devices"].into_iter().flat_map(|key| call.form.all(key));
    let partition_all = family == Family::Raid
        && prefix.is_empty()
        && named.any(|text| {
            find_disk(&machine.storage, text).is_some_and(|disk| Some(disk.id) == boot)
        });
    for (field, fstype) in family.member_fields() {
        let storage = &machine.storage;
        let is_free = |volume| {
            let is_blank = |disk: &Disk| disk.partitions.is_empty() && disk.group != Some(group.id);
            storage.filesystem(volume).is_none()
                && !matches!(volume, Volume::Disk(id) if !storage.disk(id).is_some_and(is_blank))
        };
        for volume in read_volumes(&mut form, storage, &format!("{prefix}{field}"), is_free) {
            let volume = match volume {
                Volume::Disk(id) if partition_all || Some(id) == boot => {
                    add_partition(ids, &mut machine, id, None, false)?
                }
                _ => volume,
            };
            machine.storage.set_filesystem(volume, Some(Filesystem::member(fstype, group.id)));
        }
    }
    form.check()?;

    let storage = &mut machine.storage;
    storage.groups.retain(|other| other.id != group.id);
    storage.groups.push(group.clone());
    storage.groups.sort_by_key(|group| group.id);
    if let Some(fault) = fault(storage, &group) {
        return Err(Error::form(fault));
    }
    if family == Family::Raid {
        let existing = storage.disks_of(group.id).next().map(|disk| disk.id);
        let id = existing.unwrap_or_else(|| add_disk(ids, storage, &group, "", 0));
        let size = storage.group_size(&group);
        if let Some(disk) = storage.disk_mut(id) {
            (disk.name, disk.size) = (group.name, size);
        }
        storage.disk(id).map_or(Ok(()), |disk| disks::check_name_is_free(storage, disk))?;
    }
    Ok(store(call.world, machine, Item::Group(group.id)))
}

fn fault(storage: &Storage, group: &Group) -> Option<String> {
    let spares = storage.members(group.id).filter(|(.., spare)| *spare).count();
    let active = storage.members(group.id).count() - spares;
    let GroupKind::Raid(level) = group.kind else {
        let is_too_small = storage.group_size(group) < storage.group_used(group);
        return match active {
            0 => Some("At least one valid block device or partition is required.".into()),
            _ => is_too_small
                .then(|| "Volume group cannot be smaller than its logical volumes.".into()),
        };
    };
    let needed = match level {
        0 | 1 => 2,
        6 => 4,
        _ => 3,
    };
    let allowed = if level == 0 { "no spares" } else { "any number of spares" };
    (active < needed || (level == 0 && spares > 0)).then(|| {
        format!("RAID level {level} must have at least {needed} raid devices and {allowed}.")
    })
}

/// Adds a virtual disk that the group provides.
pub(super) fn add_disk(
    ids: &mut Sequences,
    storage: &mut Storage,
    group: &Group,
    name: &str,
    size: u64,
) -> Id {
    let (id, uuid) = (ids.disks.next(), Some(new_uuid()));
    let block_size = if group.kind == GroupKind::Lvm { 4096 } else { 512 };
    let (name, group) = (name.into(), Some(group.id));
    storage.disks.push(Disk { id, name, size, block_size, uuid, group, ..Disk::default() });
    id
}

pub fn delete(call: &mut Call, family: Family) -> Result<()> {
    let mut machine = ready_machine(call, &format!("delete {}", family.noun()))?;
    let id = family.in_path(call, &machine)?.id;
    if family == Family::Lvm && machine.storage.disks_of(id).next().is_some() {
        return Err(Error::bad_request(
            "This volume group has logical volumes; it cannot be deleted.",
        ));
    }
    machine.storage.remove_group(id);
    nodes::save(call.world, machine);
    Ok(())
}

pub fn create_logical_volume(call: &mut Call) -> Result<ItemOf> {
    let mut machine = ready_machine(call, "create logical volume")?;
    let group = Family::Lvm.in_path(call, &machine)?;
    let storage = &mut machine.storage;
    let free = storage.group_free(&group);
    let mut form = Form::new(call.form);
    form.require(&["name"]);
    let size = form.bytes("size", ALIGNMENT..=free).unwrap_or(free);
    if free == 0 {
        let name = &group.name;
        form.reject(WHOLE_FORM, format!("Volume group ({name}) cannot hold any more logical volumes, because it doesn't have enough free space."));
    }
    let name = form.check_with(call.form.filled("name"))?;
    let id = add_disk(&mut call.world.ids, storage, &group, name, align_down(size));
    storage.disk(id).map_or(Ok(()), |disk| disks::check_name_is_free(storage, disk))?;
    Ok(store(call.world, machine, Item::NewLogicalVolume(id)))
}

/// Succeeds for a volume that does not exist.
pub fn delete_logical_volume(call: &mut Call) -> Result<()> {
    let mut machine = ready_machine(call, "delete logical volume")?;
    let group = Family::Lvm.in_path(call, &machine)?;
    let volume = find_disk(&machine.storage, call.form.mandatory("id")?);
    if let Some(id) = volume.filter(|disk| disk.group == Some(group.id)).map(|disk| disk.id) {
        disks::remove(&mut machine.storage, Volume::Disk(id), "block device")?;
        nodes::save(call.world, machine);
    }
    Ok(())
}
