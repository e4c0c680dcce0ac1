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
        (0..count).for_each(|number| self.prepare(&maas, number));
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

    /// Makes the VLAN that one object is on, with a dynamic range if DHCP needs it.
    fn prepare(&self, maas: &Maas, number: usize) {
        let vlan = || maas.api.post("fabrics/0/vlans/", &[("vid", &(1000 + number).to_string())]);
        if self.name.starts_with("interface_vlan") {
            vlan();
        } else if self.name == "vlan_dhcp" {
            let address = |host| format!("10.{}.{}.{host}", 64 + number / 256, number % 256);
            let (cidr, vlan) = (format!("{}/24", address(0)), vlan()["id"].to_string());
            maas.api.post("subnets/", &[("cidr", &cidr), ("vlan", &vlan)]);
            let (start, end) = (address(100), address(199));
            let range = [("type", "dynamic"), ("start_ip", &start), ("end_ip", &end)];
            maas.api.post("ipranges/", &range);
        }
    }

    pub fn workspace<'a>(&self, maas: &'a Maas, count: usize) -> Workspace<'a> {
        let mut machines = items(&maas.api.get("machines/")).to_vec();
        machines.sort_by_key(|machine| text(&machine["hostname"]));
        let second =
            |set: &str| Value::from_iter(machines.iter().map(|it| it[set][1]["id"].clone()));
        let mac = |number| format!("52:54:03:00:{:02x}:{:02x}", number / 256, number % 256);
        let ranges = maas.api.get("ipranges/");
        let values = json!({
            "variable": {"n": {"default": count}},
            "locals": {
                "disks": second("blockdevice_set"),
                "nics": second("interface_set"),
                "new_macs": Value::from_iter((0..count).map(mac)),
                "untagged": maas.api.get("fabrics/0/vlans/0/")["id"],
                "ranges": Value::from_iter(items(&ranges).iter().map(|it| it["id"].clone())),
            },
        });
        let workspace = Workspace::new(maas);
        workspace.write("many.tf.json", values.to_string()).config(self.config);
        workspace
    }
}
