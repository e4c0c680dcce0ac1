use super::prelude::*;

/// Looks up one of a machine's block devices: a disk, a RAID or a logical volume.
///
/// Set one of `name`, `id` and `serial`. One that fits several devices is refused.
#[derive(Model)]
#[tf(name = "block_device", subcategory = "Storage", reads = api::BlockDevice)]
pub struct BlockDevice {
    /// The machine's system id, hostname, FQDN or MAC address.
    #[tf(unread)]
    machine: String,
    /// Its name, such as `sda`, or `vg0-root` for a logical volume.
    #[tf(conflicts(id, serial))]
    name: Option<String>,
    /// Its id.
    #[tf(conflicts(serial), from = it.id.to_string())]
    id: Option<String>,
    /// Its serial number, or `""` if it has none.
    serial: Option<String>,
    /// `physical` for a disk, and `virtual` for anything made of disks.
    #[tf(from = if it.r#type == api::BlockDeviceKind::Physical { "physical" } else { "virtual" })]
    r#type: Computed<String>,
    /// Its model, or `""`.
    model: Computed<String>,
    /// Its path under `/dev/disk/by-id`, or `""`.
    id_path: Computed<String>,
    /// Its path under `/dev/disk/by-dname` on the deployed host.
    path: Computed<String>,
    /// Its size in bytes.
    #[tf(from = it.size)]
    size_bytes: Computed<i64>,
    /// Its size in whole GB of 10^9 bytes.
    #[tf(from = it.size / 1_000_000_000)]
    size_gigabytes: Computed<i64>,
    /// The size of its blocks, in bytes.
    block_size: Computed<i64>,
    /// Its tags, such as `ssd` or `rotary`.
    tags: Computed<Set<String>>,
    /// What MAAS says it is used for, such as `Unused`.
    used_for: Computed<String>,
}

fn unnamed() -> Diagnostic {
    Diagnostic::error("Missing argument", "Set one of `name`, `id` and `serial`.")
        .at(BlockDevice::NAME)
}

fn describe(device: &&api::BlockDevice) -> String {
    match device.serial.as_str() {
        "" => format!("{} (id {})", device.name, device.id),
        serial => format!("{} (id {}, serial {serial})", device.name, device.id),
    }
}

/// The one device whose `field` is `text`.
fn find(
    machine: &api::Machine,
    text: &str,
    field: fn(&api::BlockDevice) -> String,
) -> Result<api::BlockDevice> {
    let mut all = Vec::from_iter(&machine.blockdevice_set);
    all.sort_by_key(|device| device.id);
    let fitting = all.iter().copied().filter(|device| !text.is_empty() && field(device) == text);
    fleet::only("block device", text, fitting, describe)?.cloned().ok_or_else(|| {
        let names = all.iter().map(describe).collect::<Vec<_>>().join(", ");
        let names = if names.is_empty() { "none" } else { &names };
        let detail = format!("{} has no block device {text:?}. It has: {names}.", machine.hostname);
        Diagnostic::error("No such block device", detail)
    })
}

impl DataSource<Maas> for BlockDevice {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let is_named =
            config.is_set(Self::NAME) || config.is_set(Self::ID) || config.is_set(Self::SERIAL);
        if is_named { Ok(()) } else { Err(unnamed()) }
    }

    async fn read(cx: &Context, config: &Self) -> Result<api::BlockDevice> {
        let machine = to::Machine::get(cx, &config.machine).await.at(Self::MACHINE)?;
        match (&config.name, &config.id, &config.serial) {
            (Some(name), ..) => find(&machine, name, |it| it.name.clone()).at(Self::NAME),
            (_, Some(id), _) => find(&machine, id, |it| it.id.to_string()).at(Self::ID),
            (_, _, Some(serial)) => find(&machine, serial, |it| it.serial.clone()).at(Self::SERIAL),
            _ => Err(unnamed()),
        }
    }
}
