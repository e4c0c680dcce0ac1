//! The interface and link resources, on machines that are not Deployed.

mod arguments;
mod cascades;
mod cost;
mod existing;

use maas_harness::{Maas, Value, items, text};

/// A fabric with a tagged VLAN, a dual-stack subnet on the untagged one and a subnet on the other.
const NETWORK: &str = r#"
    resource "maas_fabric" "a" {
      name = "${local.prefix}-a"
    }
    resource "maas_vlan" "a" {
      fabric = maas_fabric.a.id
      vid    = local.vid[0]
    }
    resource "maas_subnet" "v4" {
      cidr       = local.cidr[0]
      gateway_ip = cidrhost(local.cidr[0], 1)
      vlan       = maas_fabric.a.default_vlan_id
    }
    resource "maas_subnet" "v6" {
      cidr       = local.cidr6[0]
      gateway_ip = cidrhost(local.cidr6[0], 1)
      vlan       = maas_fabric.a.default_vlan_id
    }
    resource "maas_subnet" "tagged" {
      cidr = local.cidr[1]
      vlan = maas_vlan.a.id
    }
"#;

/// Registers the New machine `PREFIX-host`, whose `eth0` to `eth3` have the first four MACs.
fn new_host(maas: &Maas) -> String {
    let (name, macs) = (maas.name("host"), [0, 1, 2, 3].map(|index| maas.mac(index)));
    let mut form = vec![
        ("hostname", name.as_str()),
        ("architecture", "amd64/generic"),
        ("power_type", "manual"),
        ("commission", "false"),
    ];
    form.extend(macs.iter().map(|mac| ("mac_addresses", mac.as_str())));
    text(&maas.api.post("machines/", &form)["system_id"])
}

/// The interface as MAAS has it, or null.
fn nic(maas: &Maas, node: &str, name: &str) -> Value {
    let all = maas.api.get(&format!("nodes/{node}/interfaces/"));
    items(&all).iter().find(|one| one["name"] == name).cloned().unwrap_or_default()
}

fn nic_path(maas: &Maas, node: &str, name: &str) -> String {
    format!("nodes/{node}/interfaces/{}/", nic(maas, node, name)["id"])
}

/// One resource block. `;` separates the arguments.
fn block(kind: &str, name: &str, arguments: &str) -> String {
    let arguments = arguments.replace(';', "\n");
    format!("resource \"maas_interface_{kind}\" \"{name}\" {{\n{arguments}\n}}\n")
}

/// Like [`block`], on the machine of [`new_host`].
fn on_host(kind: &str, name: &str, arguments: &str) -> String {
    block(kind, name, &format!("machine = \"${{local.prefix}}-host\";{arguments}"))
}
