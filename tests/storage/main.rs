//! Disks, partitions, RAIDs and LVM; devices, reserved IPs and static routes.

mod devices;
mod guards;
mod hardware;
mod hidden;
mod ids;
mod imports;
mod layouts;
mod migration;
mod whole;

use maas_harness::{Maas, Need, Setup, Value, items};

/// Freshly commissioned machines, each with `sda` and `sdb` of 100 GB and this layout on `sda`.
fn commissioned(layouts: &[&str]) -> Option<Maas> {
    let maas = Setup::new().needs(Need::Seed).machines(layouts.len()).start()?;
    for (system_id, layout) in maas.machines.iter().zip(layouts) {
        let path = format!("nodes/{system_id}/blockdevices/");
        let held = maas.api.get(&path);
        for name in ["sda", "sdb"] {
            let form = [
                ("name", name),
                ("size", "100000000000"),
                ("block_size", "512"),
                ("model", "M"),
                ("serial", name),
            ];
            match items(&held).iter().find(|disk| disk["name"] == name) {
                Some(disk) => maas.api.put(&format!("{path}{}/", disk["id"]), &form),
                None => maas.api.post(&path, &form),
            };
        }
        set_layout(&maas, system_id, layout);
    }
    Some(maas)
}

fn set_layout(maas: &Maas, system_id: &str, layout: &str) {
    let path = format!("machines/{system_id}/?op=set_storage_layout");
    maas.api.post(&path, &[("storage_layout", layout)]);
}

/// What each block device and partition is used for, in MAAS's words, sorted by name.
fn uses(maas: &Maas, system_id: &str) -> Vec<String> {
    let devices = maas.api.get(&format!("nodes/{system_id}/blockdevices/"));
    let leaves = items(&devices).iter().flat_map(|device| match items(&device["partitions"]) {
        [] => std::slice::from_ref(device),
        partitions => partitions,
    });
    let mut uses: Vec<String> = leaves
        .map(|it| {
            format!("{}: {}", it.get("name").unwrap_or(&it["path"]), it["used_for"])
                .replace('"', "")
        })
        .map(|line| line.replace("/dev/disk/by-dname/", "").replace(" formatted filesystem", ""))
        .collect();
    uses.sort();
    uses
}

/// The block device with this name on the first machine.
fn held(maas: &Maas, name: &str) -> Value {
    // A URL would need a logical volume's name without that of its group.
    let all = maas.api.get(&format!("nodes/{}/blockdevices/", maas.machines[0]));
    maas_harness::items(&all).iter().find(|it| it["name"] == name).expect(name).clone()
}

/// Changes a block device of the first machine behind Terraform's back.
fn meddle(maas: &Maas, name: &str, form: &[(&str, &str)]) {
    let id = &held(maas, name)["id"];
    maas.api.put(&format!("nodes/{}/blockdevices/{id}/", maas.machines[0]), form);
}

/// Gives the first machine blank disks of 100 GB, each with its name as its serial number.
fn plug_in(maas: &Maas, names: &[&str]) {
    for name in names {
        let facts = [("size", "100000000000"), ("block_size", "512"), ("model", "M")];
        let form = [&facts[..], &[("name", name), ("serial", name)]].concat();
        maas.api.post(&format!("nodes/{}/blockdevices/", maas.machines[0]), &form);
    }
}

/// Adds a partition to a disk of the first machine, behind Terraform's back.
fn partition(maas: &Maas, name: &str, bytes: u64) -> Value {
    let path = format!("nodes/{}/blockdevices/{name}/partitions/", maas.machines[0]);
    maas.api.post(&path, &[("size", &bytes.to_string())])
}

/// A `maas_block_device` of 100 GB on the first machine, with partitions given as their arguments.
fn disk(name: &str, arguments: &str, partitions: &[&str]) -> String {
    let block = |body: &&str| format!("partitions {{\nsize_gigabytes = {body}\n}}\n");
    let body = format!("{arguments}\n{}", partitions.iter().map(block).collect::<String>());
    resource("block_device", name, &format!("size_gigabytes = 100; {body}"))
}

/// A resource on the first machine, with `name` as its label too. `;` separates arguments.
fn resource(kind: &str, name: &str, arguments: &str) -> String {
    let arguments = arguments.replace(';', "\n").replace('\'', "\"");
    format!(
        "resource \"maas_{kind}\" \"{name}\" {{\n\
         machine = local.machines[0]\nname = \"{name}\"\n{arguments}\n}}\n"
    )
}

/// Mirrored boot disks, with LVM on a partition of `gigabytes` and a root volume of `root`.
fn mirrored(gigabytes: u32, root: &str) -> String {
    let rest = gigabytes.to_string();
    let efi = "1; bootable = true; fs_type = 'fat32'";
    let mirror = |index: u8| {
        format!(
            "level = '1'; partitions = [maas_block_device.sda.partitions[{index}].id, \
             maas_block_device.sdb.partitions[{index}].id]"
        )
    };
    let on_group = "volume_group = maas_volume_group.vg0.id";
    [
        disk(
            "sda",
            "is_boot_device = true",
            &[&format!("{efi}; mount_point = '/boot/efi'"), "2", &rest],
        ),
        disk("sdb", "is_boot_device = false", &[efi, "2", &rest]),
        resource("raid", "md0", &format!("{}; fs_type = 'ext4'; mount_point = '/boot'", mirror(1))),
        resource("raid", "md1", &mirror(2)),
        resource("volume_group", "vg0", "block_devices = [maas_raid.md1.block_device_id]"),
        resource("logical_volume", "root", &format!("{on_group}; mount_point = '/'; {root}")),
        resource(
            "logical_volume",
            "swap",
            &format!("{on_group}; size_gigabytes = 8; fs_type = 'swap'; mount_point = 'none'"),
        ),
    ]
    .concat()
}

const ROOT: &str = "size_gigabytes = 30; fs_type = 'ext4'";
