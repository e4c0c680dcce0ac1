//! Formatting and mounting a disk or a partition.

use super::*;

const TYPES: [&str; 10] =
    ["ext2", "ext4", "xfs", "fat32", "vfat", "swap", "ramfs", "tmpfs", "btrfs", "zfsroot"];

/// Replaces the filesystem of the volume in the path with what `edit` makes of it. The owner of an
/// Allocated machine may do so too, until the release.
fn change(
    call: &mut Call,
    verb: &str,
    edit: impl FnOnce(&Storage, Volume, Option<Filesystem>) -> Result<Option<Filesystem>>,
) -> Result<ItemOf> {
    let mut machine = access::machine(call, Permission::Edit)?;
    let volume = volume_in_path(call, &machine)?;
    let refusal = format!("Cannot {verb} {} because", noun(call));
    let storage = &mut machine.storage;
    let old = storage.filesystem(volume).cloned();
    match machine.status {
        Status::Allocated => storage.before_allocation.push((volume, old.clone())),
        Status::Ready if call.is_admin() => {}
        Status::Ready => {
            let message = format!("{refusal} you don't have the permissions on a Ready machine.");
            return Err(Error::forbidden(message));
        }
        _ => {
            return Err(Error::wrong_state(format!(
                "{refusal} the machine is not Ready or Allocated."
            )));
        }
    }
    let new = edit(storage, volume, old)?;
    storage.set_filesystem(volume, new);
    Ok(store(call.world, machine, Item::Volume(volume)))
}

pub fn format(call: &mut Call) -> Result<ItemOf> {
    let (mut form, noun) = (Form::new(call.form), noun(call));
    change(call, "format", |storage, volume, old| {
        form.require(&["fstype"]);
        let fstype = form.choice("fstype", &TYPES);
        if matches!(volume, Volume::Disk(id) if storage.disk(id).is_some_and(|d| !d.partitions.is_empty()))
        {
            form.reject(WHOLE_FORM, "Cannot format block device with a partition table.");
        }
        if let Some(Filesystem { fstype, group: Some(_), .. }) = old {
            let message = format!("Cannot format a {noun} that has a filesystem type of {fstype}.");
            return Err(Error::bad_request(message));
        }
        let label = form.params.text("label").unwrap_or_default();
        let fstype = form.check_with(fstype)?;
        if storage.boot_disk().is_some_and(|disk| Volume::Disk(disk.id) == volume) {
            return Err(Error::form(
                "Cannot place filesystem directly on the boot disk. \
                 Create a partition on the boot disk first and then format the partition.",
            ));
        }
        Ok(Some(Filesystem::new(fstype, Some(label), None)))
    })
}

pub fn unformat(call: &mut Call) -> Result<ItemOf> {
    let noun = noun(call);
    change(call, "unformat", |storage, volume, old| {
        if old.ok_or_else(|| not_formatted(volume))?.mount_point.is_some() {
            return Err(Error::bad_request(format!(
                "Filesystem is mounted and cannot be unformatted. \
                 Unmount the filesystem before unformatting the {noun}."
            )));
        }
        membership(storage, volume).map_or(Ok(None), |group| {
            Err(Error::bad_request(format!(
                "Filesystem is part of a {group}, and cannot be unformatted. \
                 Remove {noun} from {group} before unformatting the {noun}."
            )))
        })
    })
}

pub fn mount(call: &mut Call) -> Result<ItemOf> {
    let params = call.form;
    change(call, "mount", |storage, volume, old| {
        let unformatted = || Error::form("Cannot mount an unformatted partition or block device.");
        let mut filesystem = old.ok_or_else(unformatted)?;
        if filesystem.group.is_some() {
            return Err(Error::form(
                "Filesystem is part of a filesystem group, and cannot be mounted.",
            ));
        }
        let mount_point = match params.filled("mount_point") {
            _ if filesystem.fstype == "swap" => "none",
            Some(path) if path.starts_with('/') => path,
            Some(_) => return Err(Error::field("mount_point", INVALID)),
            None => return Err(Error::field("mount_point", REQUIRED)),
        };
        let others = storage.volumes().filter(|(other, ..)| *other != volume).filter_map(|it| it.2);
        let mut others = others.chain(storage.special.iter().map(|it| &it.filesystem));
        if mount_point != "none" && others.any(|it| it.mount_point.as_deref() == Some(mount_point))
        {
            return Err(Error::form(format!(
                "Another filesystem is already mounted at {mount_point}."
            )));
        }
        filesystem.mount_point = Some(mount_point.into());
        filesystem.mount_options = Some(params.text("mount_options").unwrap_or_default().into());
        Ok(Some(filesystem))
    })
}

pub fn unmount(call: &mut Call) -> Result<ItemOf> {
    change(call, "unmount", |_, volume, old| {
        let filesystem = old.ok_or_else(|| not_formatted(volume))?;
        if filesystem.mount_point.is_none() {
            return Err(Error::bad_request("Filesystem is already unmounted."));
        }
        Ok(Some(Filesystem { mount_point: None, mount_options: None, ..filesystem }))
    })
}

fn not_formatted(volume: Volume) -> Error {
    Error::bad_request(match volume {
        Volume::Disk(_) => "Block device is not formatted.",
        Volume::Partition(_) => "Partition is not formatted.",
    })
}
