//! Many objects of one type, for seeing how the cost grows with their number.

use crate::{Maas, Setup, Value, Workspace, items, json, text};

/// One paragraph of `types.tf`.
#[derive(Clone, Copy)]
pub struct Many {
    /// The type without its prefix, and which of its forms this is.
    pub name: &'static str,
    config: &'static str,
}

impl Many {
    pub fn all() -> impl Iterator<Item = Many> {
        include_str!("types.tf").split("\n\n").skip(1).map(|paragraph| {
            let (title, config) = paragraph.split_once('\n').expect("a paragraph has a title");
            Many { name: title.trim_start_matches("# "), config }
        })
    }

    /// Whether each object is on a machine of its own.
    pub fn has_machines(&self) -> bool {
        self.config.contains("local.machines[count.index]")
    }

    /// A MAAS with what `count` of the objects need.
    pub fn maas(&self, count: usize) -> Maas {
        let machines = if self.has_machines() { count } else { 1 };
        let maas = Setup::new().machines(machines).hardware_millis(0).start_simulator();
        if self.name.starts_with("interface_vlan") {
            for vid in 1000..1000 + count {
                maas.api.post("fabrics/0/vlans/", &[("vid", &vid.to_string())]);
            }
        }
        for id in &maas.machines {
            if self.name == "raid" {
                let size = [("size", "100000000000"), ("block_size", "512")];
                let disk = [[("name", "sdc"), ("id_path", "/dev/sdc")], size].concat();
                maas.api.post(&format!("nodes/{id}/blockdevices/"), &disk);
            } else if self.name == "machine_lock" {
                maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
            }
        }
        maas
    }

    pub fn workspace<'a>(&self, maas: &'a Maas, count: usize) -> Workspace<'a> {
        let mut machines = items(&maas.api.get("machines/")).to_vec();
        machines.sort_by_key(|machine| text(&machine["hostname"]));
        let second =
            |set: &str| Value::from_iter(machines.iter().map(|it| it[set][1]["id"].clone()));
        let mac = |number| format!("52:54:03:00:{:02x}:{:02x}", number / 256, number % 256);
        let values = json!({
            "variable": {"n": {"default": count}},
            "locals": {
                "disks": second("blockdevice_set"),
                "nics": second("interface_set"),
                "new_macs": Value::from_iter((0..count).map(mac)),
            },
        });
        let workspace = Workspace::new(maas);
        workspace.write("many.tf.json", values.to_string()).config(self.config);
        workspace
    }
}
