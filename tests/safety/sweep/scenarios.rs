//! The applies that the sweep disturbs.

use maas_harness::{Maas, Setup, Workspace, lab};

use crate::{MAY_EDIT, deploy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scenario {
    Lab,
    Edit,
    Deployment,
    /// A deployment with a key that is not an administrator's.
    Tenant,
    Handover,
    Destroy,
    Storage,
    /// A running host's whole network.
    Network,
    /// A deployment with a whole network.
    Wiring,
    /// A new image for a group, one host at a time.
    Group,
}

const INSTANCE: &str = r#"
    resource "maas_instance" "a" {
      hostname    = "web"
      tags_to_add = ["held"]
      network_interfaces {
        subnet_cidr = "10.20.0.0/16"
        ip_address  = "10.20.9.3"
      }
    }"#;

const WIRED: &str = r#"
    resource "maas_instance" "a" {
      network = {
        ethernets = { left = { match = { name = "eth0" } }, right = { match = { name = "eth1" } } }
        bonds     = { bond0 = { interfaces = ["left", "right"], mtu = 9000 } }
        bridges   = { br0 = { interfaces = ["bond0"], addresses = ["10.20.9.3"], default_gateway = true } }
      }
    }"#;

const TENANT: &str = r##"
    resource "maas_instance" "a" {
      deploy_params { user_data_wo = "#cloud-config" }
    }"##;

const NETWORK: &str = r#"
    resource "maas_fabric" "a" { name = "back" }
    resource "maas_vlan" "a" {
      fabric = maas_fabric.a.id
      vid    = 200
    }
    resource "maas_subnet" "a" {
      cidr = "192.0.2.0/24"
      vlan = maas_vlan.a.id
    }
    resource "maas_iprange" "a" {
      subnet = maas_subnet.a.id
      size   = 4
    }
    resource "maas_ip_address" "a" {
      subnet     = maas_subnet.a.id
      ip_address = "192.0.2.100"
      hostname   = "vip.maas"
    }"#;

const RECORDS: &str = r#"
    resource "maas_dns_record" "a" {
      for_each = { old = "10.20.9.1", new = "10.20.9.2" }
      type     = "A"
      fqdn     = "${each.key}.maas"
      data     = each.value
    }
    resource "maas_dns_record" "text" {
      type       = "TXT"
      fqdn       = "old.maas"
      data       = "kept"
      depends_on = [maas_dns_record.a]
    }"#;

/// The second disk is behind a bcache, or else in a RAID.
fn storage(cached: bool) -> String {
    let rest = match cached {
        true => {
            r#"bcaches = { fast = { backing = "data", cache = "system.spare", fs_type = "xfs" } }"#
        }
        false => r#"raids = { md0 = { level = 0, members = ["data", "system.spare"] } }"#,
    };
    let volume = if cached { "root" } else { "old" };
    format!(
        r#"
        resource "maas_machine_storage" "a" {{
          machine = local.machines[0]
          disks = {{
            data = {{ match = {{ name = "sdb" }} }}
            system = {{
              match = {{ name = "sda" }}
              partitions = [
                {{ size = "1GB", fs_type = "fat32", mount_point = "/boot/efi" }},
                {{ name = "spare", size = "{}%" }},
                {{ name = "lvm" }},
              ]
            }}
          }}
          volume_groups = {{
            vg0 = {{ members = ["system.lvm"], volumes = {{ {volume} = {{ fs_type = "ext4", mount_point = "/" }} }} }}
          }}
          {rest}
        }}"#,
        if cached { 10 } else { 20 }
    )
}

fn bond(mtu: u32) -> String {
    format!(
        r#"
        resource "maas_interface_bond" "a" {{
          machine = local.machines[0]
          name    = "bond0"
          parents = ["eth1", "eth2"]
          mtu     = {mtu}
        }}"#
    )
}

/// Two NICs that swap names and are bonded, and an address that moves from one to a bridge on top.
fn whole_network(is_bonded: bool) -> String {
    let maps = match is_bonded {
        false => r#"ethernets = { eth1 = { addresses = ["10.20.9.1"] }, eth2 = {} }"#,
        true => {
            r#"ethernets = {
            eth1 = { match = { name = "eth2" } }
            eth2 = { match = { name = "eth1" } }
          }
          bonds   = { bond0 = { interfaces = ["eth1", "eth2"], mtu = 9000 } }
          bridges = { br0 = { interfaces = ["bond0"], addresses = ["10.20.9.1"] } }"#
        }
    };
    format!(
        r#"
        resource "maas_machine_network" "a" {{
          machine = local.machines[0]
          {maps}
        }}"#
    )
}

fn link(address: &str) -> String {
    format!(
        r#"
        resource "maas_interface_link" "a" {{
          machine           = local.machines[0]
          network_interface = "eth0"
          subnet            = "10.20.0.0/16"
          mode              = "STATIC"
          ip_address        = "{address}"
        }}"#
    )
}

fn power(password: &str, version: u32) -> String {
    format!(
        r#"
        resource "maas_power" "a" {{
          machine             = local.machines[0]
          power_type          = "ipmi"
          password_wo         = "{password}"
          password_wo_version = {version}
          depends_on          = [maas_interface_bond.a]
        }}"#
    )
}

fn group(image: &str) -> String {
    format!(
        r#"
        resource "maas_instance" "member" {{
          count = 2
          deploy_params {{ distro_series = "{image}" }}
          reinstall {{ group = "members" }}
        }}"#
    )
}

/// The lab with one host of each kind: with a bond, and with one NIC and a BMC that is dead.
fn small_inventory() -> String {
    let at = |text| lab::INVENTORY.find(text).expect("a host of the lab");
    [&lab::INVENTORY[..at("  osd002.")], &lab::INVENTORY[at("  mon001.")..]].concat()
}

impl Scenario {
    pub const ALL: [Self; 10] = [
        Self::Lab,
        Self::Edit,
        Self::Deployment,
        Self::Handover,
        Self::Destroy,
        Self::Tenant,
        Self::Storage,
        Self::Network,
        Self::Wiring,
        Self::Group,
    ];

    /// A sandbox whose first machine, where the scenario edits one, is running.
    pub fn maas(self, version: &str) -> Maas {
        let setup = if self == Self::Lab { lab::setup() } else { Setup::new().machines(2) };
        let maas = setup.version(version).hardware_millis(50);
        let maas = maas.start_sandbox();
        if matches!(self, Self::Edit | Self::Handover | Self::Destroy | Self::Network) {
            deploy(&maas, &maas.machines[0]);
        }
        maas
    }

    /// A workspace whose next apply is the one to disturb.
    pub fn prepare(self, maas: &Maas) -> Workspace<'_> {
        let (before, after) = match self {
            Self::Lab => {
                let workspace = lab::workspace(maas);
                workspace.write("lab.yaml", small_inventory());
                return workspace;
            }
            Self::Edit => (
                bond(9000) + &power("first", 1),
                bond(4000) + &link("10.20.9.1") + &power("second", 2),
            ),
            Self::Deployment => (String::new(), INSTANCE.to_owned()),
            Self::Wiring => (String::new(), WIRED.to_owned()),
            Self::Group => (group("jammy"), group("noble")),
            Self::Tenant => (String::new(), TENANT.to_owned()),
            Self::Storage => (storage(false), storage(true)),
            Self::Handover => (link("10.20.9.1") + RECORDS, link("10.20.9.2") + RECORDS),
            Self::Network => (whole_network(false) + RECORDS, whole_network(true) + RECORDS),
            Self::Destroy => {
                let all = [&bond(9000), &link("10.20.9.1"), RECORDS, INSTANCE, NETWORK];
                (all.concat(), String::new())
            }
        };
        let mut workspace = Workspace::new(maas);
        if self == Self::Tenant {
            workspace.env("MAAS_API_KEY", &maas.user().key);
        }
        workspace.provider(MAY_EDIT);
        if !before.is_empty() {
            workspace.config(&before).apply().assert_ok();
        }
        workspace.config(&after);
        workspace
    }
}
