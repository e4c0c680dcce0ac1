module "site" {
  source = "../../modules/site"
  maas_networking = [{ fabric = "data", vlans = [
    { vid = 41, subnets = [{ cidr = "192.0.2.0/24", gateway = "192.0.2.1" }] },
    { vid = 42, subnets = [{ cidr = "198.51.100.0/24" }] },
  ] }]
}

locals {
  ports = { for n in [0, 1] : "fast${n}" => { match = { min_speed = 25000, index = n } } }
  bonds = { bond0 = { interfaces = ["fast0", "fast1"], mode = "802.3ad" } }
  front = { link = "bond0", id = 41, addresses = ["front_ip"], default_gateway = true }
  back  = { link = "bond0", id = 42, addresses = ["back_ip"] }
  efi   = { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }
  ssds  = { match = { tags = ["ssd"], pick = "smallest" }, count = 2, boot = true, partitions = [local.efi, { name = "root" }] }
  root  = { level = 1, members = ["system.root"], fs_type = "ext4", mount_point = "/" }
}

module "rack" {
  source       = "../../modules/rack"
  depends_on   = [module.site]
  hosts        = provider::maas::parse_hosts(filebase64(var.hosts_file))
  bmc_username = var.bmc_username
  bmc_password = var.bmc_password
  profiles = {
    storage = {
      network = { ethernets = local.ports, bonds = local.bonds, vlans = { front = local.front, back = local.back } }
      storage = { disks = { system = local.ssds }, raids = { md0 = local.root } }
    }
    compute = {
      network = { ethernets = local.ports, bonds = local.bonds, vlans = { front = local.front } }
      image   = "noble"
    }
  }
}
