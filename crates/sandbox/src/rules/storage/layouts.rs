//! Storage layouts, which replace whatever is on a machine's disks.

use super::*;
use crate::rules::settings::DEFAULT_LAYOUT;

pub const LAYOUTS: [&str; 7] = ["flat", "lvm", "blank", "bcache", "custom", "vmfs6", "vmfs7"];
const EFI_SIZE: u64 = 512 * MIB;

pub fn set(call: &mut Call) -> Result<Node> {
    let mut machine = access::machine(call, Permission::Admin)?;
    if machine.status != Status::Ready {
        let message = "Cannot change the storage layout on a machine that is not Ready.";
        return Err(Error::wrong_state(message));
    }
    let mut form = Form::new(call.form);
    form.require(&["storage_layout"]);
    let layout = form.listed_choice("storage_layout", &LAYOUTS);
    apply(&mut call.world.ids, &mut machine, form.check_with(layout)?, call.form)?;
    Ok(nodes::save(call.world, machine))
}

pub fn restore(call: &mut Call) -> Result<Node> {
    let mut machine = access::machine(call, Permission::Admin)?;
    if !matches!(machine.status, Status::Ready | Status::FailedTesting) {
        return Err(Error::wrong_state(
            "Machine must be in a ready or failed testing state to restore storage configuration.",
        ));
    }
    if !machine.skip_storage {
        apply_default(call.world, &mut machine);
    }
    Ok(nodes::save(call.world, machine))
}

/// The layout of the setting `default_storage_layout`, or blank disks where that does not fit.
pub fn apply_default(world: &mut World, machine: &mut Node) {
    let layout = world.settings.get(DEFAULT_LAYOUT).and_then(|it| it.as_str()).unwrap_or("flat");
    if apply(&mut world.ids, machine, layout, &Params::default()).is_err() {
        machine.storage.clear();
    }
}

fn apply(ids: &mut Sequences, machine: &mut Node, layout: &str, params: &Params) -> Result<()> {
    let no_disk =
        || Error::bad_request("Machine is missing a boot disk; no storage layout can be applied.");
    let boot = machine.storage.boot_disk().ok_or_else(no_disk)?.id;
    machine.storage.clear();
    match layout {
        "blank" => return Ok(()),
        "flat" | "lvm" => {}
        _ => return Err(Error::not_simulated(&format!("the {layout} layout"))),
    }
    let mut form = Form::new(params);
    let [boot_size, root_size, lv_size] =
        ["boot_size", "root_size", "lv_size"].map(|key| form.bytes(key, ALIGNMENT..=MAX_SIZE));
    let root_disk =
        form.reference("root_device", |text| Some(find_disk(&machine.storage, text)?.id));
    form.check()?;

    let efi_size = machine.uefi.then_some(EFI_SIZE);
    for (size, fstype, label, path) in
        [(efi_size, "fat32", "efi", "/boot/efi"), (boot_size, "ext4", "boot", "/boot")]
    {
        if size.is_some() {
            let partition = add_partition(ids, machine, boot, size, true)?;
            machine
                .storage
                .set_filesystem(partition, Some(Filesystem::new(fstype, Some(label), Some(path))));
        }
    }
    let mut root = add_partition(ids, machine, root_disk.unwrap_or(boot), root_size, false)?;
    let storage = &mut machine.storage;
    if layout == "lvm" {
        let name = params.filled("vg_name").unwrap_or("vgroot").into();
        let group = Group { id: ids.groups.next(), kind: GroupKind::Lvm, name, uuid: new_uuid() };
        storage.set_filesystem(root, Some(Filesystem::member("lvm-pv", group.id)));
        let free = storage.group_free(&group);
        if lv_size.is_some_and(|size| size > free) {
            return Err(Error::field(
                "lv_size",
                format!("Size is too large. Maximum size is {free}."),
            ));
        }
        let (name, size) =
            (params.filled("lv_name").unwrap_or("lvroot"), lv_size.map_or(free, align_down));
        root = Volume::Disk(groups::add_disk(ids, storage, &group, name, size));
        storage.groups.push(group);
    }
    storage.set_filesystem(root, Some(Filesystem::new("ext4", Some("root"), Some("/"))));
    Ok(())
}
