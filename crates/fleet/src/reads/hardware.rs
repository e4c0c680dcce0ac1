//! Which physical thing each name of a machine stands for. A saved plan is checked against it.

use serde::{Deserialize, Serialize};

use maas::{BlockDevice, BlockDeviceId, Filesystem, InterfaceKind, Machine, Status};

/// A machine's disks and interfaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub disks: Vec<KnownDisk>,
    /// Each interface's name, with its MAC if it is a NIC, and otherwise its type.
    pub interfaces: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownDisk {
    pub id: BlockDeviceId,
    pub name: String,
    pub serial: String,
    pub id_path: String,
    /// Its own filesystem and its partitions, in words.
    pub contents: String,
}

impl Hardware {
    /// `None` while commissioning is still finding it out.
    pub(crate) fn of(machine: &Machine) -> Option<Self> {
        let interfaces = machine.interface_set.iter().map(|it| {
            let mark = if it.r#type == InterfaceKind::Physical {
                it.mac_address.clone()
            } else {
                it.r#type.to_string()
            };
            (it.name.clone(), mark)
        });
        (machine.status != Status::Commissioning).then(|| Self {
            disks: machine.blockdevice_set.iter().map(KnownDisk::of).collect(),
            interfaces: interfaces.collect(),
        })
    }
}

impl KnownDisk {
    fn of(device: &BlockDevice) -> Self {
        let held = |filesystem: &Option<Filesystem>| match filesystem {
            Some(it) => format!("{} {}", it.fstype, it.mount_point).trim_end().to_owned(),
            None => "unformatted".to_owned(),
        };
        let mut partitions = Vec::from_iter(&device.partitions);
        partitions.sort_by_key(|it| it.id);
        let partitions =
            partitions.iter().map(|it| format!("partition {} ({})", it.id, held(&it.filesystem)));
        let contents = Vec::from_iter(partitions).join(", ");
        Self {
            id: device.id,
            name: device.name.clone(),
            serial: device.serial.clone(),
            id_path: device.id_path.clone(),
            contents: if contents.is_empty() { held(&device.filesystem) } else { contents },
        }
    }

    /// What tells it from every other disk. The namespaces of one NVMe drive share a serial number.
    pub fn identity(&self) -> String {
        let mark = if self.serial.is_empty() { &self.id_path } else { &self.serial };
        format!("{mark} (id {})", self.id).trim_start().to_owned()
    }
}
