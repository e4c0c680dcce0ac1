//! `maas_machine_storage`.

mod disturbed;
mod lifecycle;
mod pairs;
mod refusals;

use maas_harness::{Maas, Setup};

/// Machines that boot by UEFI, each with the SSDs `sda` and `sdb` of 100 GB.
fn sandbox(machines: usize) -> Maas {
    Setup::new().machines(machines).start_sandbox()
}

/// Adds a disk without tags.
fn add_disk(maas: &Maas, system_id: &str, name: &str, serial: &str, bytes: i64) {
    let size = bytes.to_string();
    let form = [
        ("name", name),
        ("serial", serial),
        ("size", &size),
        ("block_size", "512"),
        ("model", "M"),
    ];
    maas.api.post(&format!("nodes/{system_id}/blockdevices/"), &form);
}

fn storage(label: &str, machine: usize, maps: &str) -> String {
    format!(
        "resource \"maas_machine_storage\" \"{label}\" {{\nmachine = local.machines[{machine}]\n{maps}\n}}\n"
    )
}

const MIRROR: &str = r#"
    disks = {
      system = {
        match = { tags = ["ssd"], pick = "smallest" }
        count = 2
        boot  = true
        partitions = [
          { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
          { name = "root" },
        ]
      }
    }
    raids = { md0 = { level = 1, members = ["system.root"] } }
    volume_groups = {
      vg0 = {
        members = ["md0"]
        volumes = { root = { size = "40GiB", fs_type = "ext4", mount_point = "/" } }
      }
    }"#;

/// [`MIRROR`] with one piece of text replaced.
#[track_caller]
fn mirror_with(old: &str, new: &str) -> String {
    assert!(MIRROR.contains(old), "{old}");
    MIRROR.replacen(old, new, 1)
}
