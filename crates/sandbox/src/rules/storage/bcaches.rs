//! Bcaches and their cache sets.

use super::*;

const MODES: [&str; 3] = ["writeback", "writethrough", "writearound"];

fn is_set(group: &Group) -> bool {
    group.kind == GroupKind::CacheSet
}

fn is_bcache(group: &Group) -> bool {
    matches!(group.kind, GroupKind::Bcache { .. })
}

fn find(storage: &Storage, is_of_kind: fn(&Group) -> bool, text: &str) -> Option<Group> {
    let is_it = |it: &&Group| text.parse() == Ok(it.id) || storage.group_name(it) == text;
    storage.groups.iter().filter(|it| is_of_kind(it)).find(is_it).cloned()
}

fn bcache_in_path(call: &Call, machine: &Node) -> Result<Group> {
    find(&machine.storage, is_bcache, call.arg(1)).ok_or_else(|| Error::not_found("Bcache"))
}

fn set_in_path(call: &Call, machine: &Node) -> Result<Group> {
    find(&machine.storage, is_set, call.arg(1)).ok_or_else(|| Error::not_found("CacheSet"))
}

fn all(call: &mut Call, is_of_kind: fn(&Group) -> bool) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let groups = machine.storage.groups.iter().filter(|it| is_of_kind(it));
    let groups = groups.map(|group| Item::Group(group.id)).collect();
    Ok(ItemOf(machine, Item::List(groups)))
}

pub fn list(call: &mut Call) -> Result<ItemOf> {
    all(call, is_bcache)
}

pub fn list_sets(call: &mut Call) -> Result<ItemOf> {
    all(call, is_set)
}

pub fn read(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let id = bcache_in_path(call, &machine)?.id;
    Ok(ItemOf(machine, Item::Group(id)))
}

pub fn read_set(call: &mut Call) -> Result<ItemOf> {
    let machine = access::machine(call, Permission::View)?;
    let id = set_in_path(call, &machine)?.id;
    Ok(ItemOf(machine, Item::Group(id)))
}

/// What `{role}_device` or `{role}_partition` names, if it is free or a member of `own` already.
fn read_member(form: &mut Form, storage: &Storage, role: &str, own: Option<Id>) -> Option<Volume> {
    let is_free =
        |it: &Volume| storage.filesystem(*it).is_none_or(|it| own.is_some() && it.group == own);
    let disk = form.parse(&format!("{role}_device"), |text| {
        let is_usable = |it: &&Disk| it.partitions.is_empty() && (own.is_none() || it.group != own);
        let disk = find_disk(storage, text).filter(is_usable).map(|it| Volume::Disk(it.id));
        disk.filter(is_free).ok_or_else(|| not_a_choice(text))
    });
    let partition = form.parse(&format!("{role}_partition"), |text| {
        let partition = find_partition(storage, text).map(|it| Volume::Partition(it.id));
        partition.filter(is_free).ok_or_else(|| not_a_choice(text))
    });
    if own.is_none() && disk.is_some() == partition.is_some() {
        let complaint = match disk {
            Some(_) => format!("Cannot set both {role}_device and {role}_partition."),
            None => format!("Either {role}_device or {role}_partition must be specified."),
        };
        form.reject(WHOLE_FORM, complaint);
    }
    disk.or(partition)
}

/// The boot disk needs a partition table, so it joins through a partition.
fn join(ids: &mut Sequences, machine: &mut Node, volume: Volume, mark: Filesystem) -> Result<()> {
    let volume = match (volume, machine.storage.boot_disk()) {
        (Volume::Disk(id), Some(boot)) if boot.id == id => {
            add_partition(ids, machine, id, None, false)?
        }
        _ => volume,
    };
    machine.storage.set_filesystem(volume, Some(mark));
    Ok(())
}

pub fn create_set(call: &mut Call) -> Result<ItemOf> {
    let mut machine = ready_machine(call, "create cache set")?;
    let mut form = Form::new(call.form);
    let cache = read_member(&mut form, &machine.storage, "cache", None);
    let (cache, id) = (form.check_with(cache)?, call.world.ids.groups.next());
    join(&mut call.world.ids, &mut machine, cache, Filesystem::member("bcache-cache", id))?;
    let set = Group { id, kind: GroupKind::CacheSet, name: String::new(), uuid: new_uuid() };
    machine.storage.groups.push(set);
    Ok(store(call.world, machine, Item::Group(id)))
}

pub fn create(call: &mut Call) -> Result<ItemOf> {
    let machine = ready_machine(call, "create Bcache")?;
    save(call, machine, None)
}

pub fn update(call: &mut Call) -> Result<ItemOf> {
    let machine = ready_machine(call, "update Bcache")?;
    let old = bcache_in_path(call, &machine)?;
    save(call, machine, Some(old))
}

fn save(call: &mut Call, mut machine: Node, old: Option<Group>) -> Result<ItemOf> {
    let (mut form, storage) = (Form::new(call.form), &machine.storage);
    let (old_set, old_mode) = match old.as_ref().map(|it| it.kind) {
        Some(GroupKind::Bcache { cache_set, mode }) => (Some(cache_set), Some(mode)),
        _ => (None, None),
    };
    if old.is_none() {
        form.require(&["cache_set", "cache_mode"]);
    }
    let mode = form.choice("cache_mode", &MODES);
    let mode = MODES.into_iter().find(|it| Some(*it) == mode).or(old_mode);
    let set = form
        .parse("cache_set", |text| find(storage, is_set, text).ok_or_else(|| not_a_choice(text)));
    let set = set.map(|it| it.id).or(old_set);
    let backing = read_member(&mut form, storage, "backing", old.as_ref().map(|it| it.id));
    let (cache_set, mode) = form.check_with(set.zip(mode))?;
    let name = call.form.filled("name").or(old.as_ref().map(|it| &*it.name));
    let name = name.ok_or_else(|| Error::field("name", BLANK))?.to_owned();
    let below = match backing {
        Some(Volume::Disk(id)) => storage.disk(id).and_then(|disk| storage.group(disk.group?)),
        _ => None,
    };
    if below.is_some_and(|it| it.kind == GroupKind::Lvm) {
        return Err(Error::form("Bcache cannot use a logical volume as a backing device."));
    }

    let (ids, is_new) = (&mut call.world.ids, old.is_none());
    let (id, uuid) = old.map_or_else(|| (ids.groups.next(), new_uuid()), |it| (it.id, it.uuid));
    if let Some(backing) = backing {
        let former = machine.storage.members(id).next();
        former.inspect(|(volume, ..)| machine.storage.set_filesystem(*volume, None));
        join(ids, &mut machine, backing, Filesystem::member("bcache-backing", id))?;
    }
    let group = Group { id, kind: GroupKind::Bcache { cache_set, mode }, name, uuid };
    let storage = &mut machine.storage;
    let existing = storage.disks_of(id).next().map(|disk| disk.id);
    let device = existing.unwrap_or_else(|| groups::add_disk(ids, storage, &group, "", 0));
    let size = storage.group_size(&group);
    if let Some(disk) = storage.disk_mut(device) {
        (disk.name, disk.size) = (group.name.clone(), size);
    }
    storage.groups.retain(|other| other.id != id);
    storage.groups.push(group);
    storage.groups.sort_by_key(|group| group.id);
    storage.disk(device).map_or(Ok(()), |disk| disks::check_name_is_free(storage, disk))?;
    Ok(store(call.world, machine, if is_new { Item::NewBcache(id) } else { Item::Group(id) }))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let mut machine = ready_machine(call, "delete Bcache")?;
    let id = bcache_in_path(call, &machine)?.id;
    machine.storage.remove_group(id);
    nodes::save(call.world, machine);
    Ok(())
}

pub fn delete_set(call: &mut Call) -> Result<()> {
    let mut machine = ready_machine(call, "delete cache set")?;
    let id = set_in_path(call, &machine)?.id;
    let uses_it =
        |it: &Group| matches!(it.kind, GroupKind::Bcache { cache_set, .. } if cache_set == id);
    if machine.storage.groups.iter().any(uses_it) {
        return Err(Error::bad_request("Cannot delete cache set; it's currently in use."));
    }
    machine.storage.remove_group(id);
    nodes::save(call.world, machine);
    Ok(())
}
