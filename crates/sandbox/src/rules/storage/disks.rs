//! Block devices and partitions.

use super::*;

pub fn list(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let disks = machine.storage.disks.iter().map(|disk| Item::ListedDisk(disk.id)).collect();
    Ok(ItemOf(machine, Item::List(disks)))
}

pub fn list_partitions(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let partitions = disk_in_path(call, &machine)?.partitions.iter();
    if partitions.len() == 0 {
        return Err(Error::crash("PartitionTable matching query does not exist."));
    }
    let partitions = partitions.map(|p| Item::Volume(Volume::Partition(p.id))).collect();
    Ok(ItemOf(machine, Item::List(partitions)))
}

/// Reads a disk or a partition.
pub fn read(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let volume = volume_in_path(call, &machine)?;
    Ok(ItemOf(machine, Item::Volume(volume)))
}

/// A disk can be added in any status.
pub fn create(call: &mut Call) -> Result<ItemOf> {
    call.require_admin_for_endpoint()?;
    let machine = access::machine(call, Permission::Admin)?;
    let mut form = Form::new(call.form);
    form.require(&["name", "size", "block_size"]);
    let id = call.world.ids.disks.next();
    save(call, form, machine, Disk { id, ..Disk::default() })
}

pub fn update(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::Admin)?;
    let disk = disk_in_path(call, &machine)?.clone();
    if machine.status != Status::Deployed {
        ready_machine(call, "update block device")?;
    } else if disk.group.is_some() {
        let message = "Cannot update virtual block device because the machine is Deployed.";
        return Err(Error::wrong_state(message));
    }
    save(call, Form::new(call.form), machine, disk)
}

fn save(call: &mut Call, mut form: Form, mut machine: Node, mut disk: Disk) -> Result<ItemOf> {
    let (params, storage) = (call.form, &mut machine.storage);
    let old = storage.disk(disk.id);
    let group = disk.group.and_then(|id| storage.group(id));
    if let Some(name) = params.filled("name") {
        disk.name = name.into();
    }
    // A Deployed machine takes only the fields that identify a disk.
    if old.is_none() || machine.status != Status::Deployed {
        let largest = group.map_or(MAX_SIZE, |group| disk.size + storage.group_free(group));
        let size = form.bytes("size", ALIGNMENT..=largest);
        disk.size =
            size.map_or(disk.size, |size| if group.is_some() { align_down(size) } else { size });
        disk.block_size = form.bytes("block_size", 512..=MAX_SIZE).unwrap_or(disk.block_size);
    }
    if group.is_none() {
        params.assign("model", &mut disk.model);
        params.assign("serial", &mut disk.serial);
        params.assign("id_path", &mut disk.id_path);
        if disk.id_path.is_empty() && (disk.model.is_empty() || disk.serial.is_empty()) {
            form.reject(WHOLE_FORM, "serial/model are required if id_path is not provided.");
        }
    }
    form.check()?;
    check_name_is_free(storage, &disk)?;
    let item = Item::Volume(Volume::Disk(disk.id));
    match storage.disk_mut(disk.id) {
        Some(old) => *old = disk,
        None => storage.disks.push(disk),
    }
    Ok(store(call.world, machine, item))
}

pub(super) fn check_name_is_free(storage: &Storage, disk: &Disk) -> Result<()> {
    if storage.disks.iter().any(|other| other.name == disk.name && other.id != disk.id) {
        return Err(Error::form("Block device with this Node config and Name already exists."));
    }
    Ok(())
}

/// Deletes a disk or a partition.
pub fn delete(call: &mut Call) -> Result<()> {
    let mut machine = ready_machine(call, &format!("delete {}", noun(call)))?;
    let volume = volume_in_path(call, &machine)?;
    remove(&mut machine.storage, volume, noun(call))?;
    nodes::save(call.world, machine);
    Ok(())
}

pub(super) fn remove(storage: &mut Storage, volume: Volume, noun: &str) -> Result<()> {
    if let Some(group) = membership(storage, volume) {
        return Err(Error::bad_request(format!(
            "Cannot delete {noun} because its part of a {group}."
        )));
    }
    storage.disks.retain(|disk| Volume::Disk(disk.id) != volume);
    for disk in &mut storage.disks {
        if let Some(at) = disk.partitions.iter().position(|it| Volume::Partition(it.id) == volume) {
            disk.partitions.remove(at);
            disk.partitions.iter_mut().skip(at).for_each(|later| later.number -= 1);
        }
    }
    // Deleting a group's last member deletes the group, and deleting a RAID's device deletes the
    // RAID.
    let is_spent = |group: &&Group| {
        storage.members(group.id).next().is_none()
            || (!matches!(group.kind, GroupKind::Lvm | GroupKind::CacheSet)
                && storage.disks_of(group.id).next().is_none())
    };
    for id in storage.groups.iter().filter(is_spent).map(|group| group.id).collect::<Vec<_>>() {
        storage.remove_group(id);
    }
    Ok(())
}

/// A formatted disk is partitioned without complaint.
pub fn create_partition(call: &mut Call) -> Result<ItemOf> {
    let mut machine = ready_machine(call, "create partition")?;
    let Disk { id, size, .. } = *disk_in_path(call, &machine)?;
    let mut form = Form::new(call.form);
    let size = form.bytes("size", ALIGNMENT..=size);
    form.check()?;
    let bootable = call.form.is_checked("bootable");
    let partition = add_partition(&mut call.world.ids, &mut machine, id, size, bootable)?;
    Ok(store(call.world, machine, Item::Volume(partition)))
}

/// Tags a disk, which needs Ready, or a partition, which does not.
pub fn tag(call: &mut Call, present: bool) -> Result<ItemOf> {
    let mut machine = access::machine(call, Permission::Admin)?;
    let volume = volume_in_path(call, &machine)?;
    let tags = match volume {
        Volume::Disk(id) => {
            ready_machine(call, "update block device")?;
            machine.storage.disk_mut(id).map(|disk| &mut disk.tags)
        }
        Volume::Partition(id) => machine.storage.partition_mut(id).map(|p| &mut p.tags),
    };
    if let Some(tags) = tags {
        set_tag(tags, call.form.mandatory("tag")?, present);
    }
    Ok(store(call.world, machine, Item::Volume(volume)))
}

pub fn set_boot_disk(call: &mut Call) -> Result<&'static str> {
    let mut machine = ready_machine(call, "set as boot disk")?;
    let disk = disk_in_path(call, &machine)?;
    if disk.group.is_some() {
        return Err(Error::bad_request("Cannot set a virtual block device as the boot disk."));
    }
    machine.storage.chosen_boot_disk = Some(disk.id);
    nodes::save(call.world, machine);
    Ok("OK")
}
