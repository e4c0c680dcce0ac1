//! Filesystems that need no disk.

use super::*;

fn machine_for(call: &Call, verb: &str) -> Result<Node> {
    let machine = access::machine(call, Permission::Edit)?;
    if !matches!(machine.status, Status::Ready | Status::Allocated) {
        let message =
            format!("Cannot {verb} the filesystem because the machine is not Ready or Allocated.");
        return Err(Error::wrong_state(message));
    }
    Ok(machine)
}

fn read_path<'a>(form: &mut Form<'a>) -> Option<&'a str> {
    form.require(&["mount_point"]);
    form.matching("mount_point", |path| path.starts_with('/'))
}

pub fn mount(call: &mut Call) -> Result<Node> {
    let mut machine = machine_for(call, "mount")?;
    let mut form = Form::new(call.form);
    form.require(&["fstype"]);
    let sent = form.choice("fstype", &["ramfs", "tmpfs"]).zip(read_path(&mut form));
    let (fstype, path) = form.check_with(sent)?;
    let storage = &machine.storage;
    let on_disks = storage.volumes().filter_map(|(.., filesystem)| filesystem);
    let paths = on_disks.chain(storage.special.iter().map(|it| &it.filesystem));
    if paths.filter_map(|it| it.mount_point.as_deref()).any(|taken| taken == path) {
        return Err(Error::form(format!("Another filesystem is already mounted at {path}.")));
    }
    let mount_options = Some(call.form.text("mount_options").unwrap_or_default().into());
    let filesystem = Filesystem { mount_options, ..Filesystem::new(fstype, None, Some(path)) };
    machine.storage.special.push(Special { filesystem, acquired: machine.owner.is_some() });
    Ok(nodes::save(call.world, machine))
}

pub fn unmount(call: &mut Call) -> Result<Node> {
    let mut machine = machine_for(call, "unmount")?;
    let mut form = Form::new(call.form);
    let path = read_path(&mut form);
    let path = form.check_with(path)?;
    let special = &mut machine.storage.special;
    let index = special.iter().position(|it| it.filesystem.mount_point.as_deref() == Some(path));
    let index = index.ok_or_else(|| {
        Error::field("mount_point", "No special filesystem is mounted at this path.")
    })?;
    // An allocation copies the filesystems for its owner, and MAAS then finds both.
    if !special.remove(index).acquired && machine.status == Status::Allocated {
        return Err(Error::crash("get() returned more than one Filesystem -- it returned 2!"));
    }
    Ok(nodes::save(call.world, machine))
}
