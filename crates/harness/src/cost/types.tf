# Many objects of each type. Each paragraph is one workload, named by its first line.

# api_key
resource "maas_api_key" "it" {
  count = var.n
  name  = "key-${count.index}"
}

# block_device
resource "maas_block_device" "it" {
  count   = var.n
  machine = local.machines[count.index]
  name    = "sdb"
  partitions { size_gigabytes = 50 }
}

# block_device_tag
resource "maas_block_device_tag" "it" {
  count           = var.n
  machine         = local.machines[count.index]
  block_device_id = local.disks[count.index]
  tags            = ["fast"]
}

# boot_resource
resource "maas_boot_resource" "it" {
  count        = var.n
  name         = "custom/image-${count.index}"
  architecture = "amd64"
  file         = "versions.tf"
  sha256       = filesha256("versions.tf")
}

# boot_source
resource "maas_boot_source" "it" {
  count        = var.n
  url          = "http://mirror-${count.index}.example/"
  keyring_data = base64encode("key")
  additional   = true
}

# device
resource "maas_device" "it" {
  count    = var.n
  hostname = "device-${count.index}"
  network_interfaces { mac_address = local.new_macs[count.index] }
}

# dhcp_snippet
resource "maas_dhcp_snippet" "it" {
  count = var.n
  name  = "snippet-${count.index}"
  value = "default-lease-time 600;"
}

# dns_domain
resource "maas_dns_domain" "it" {
  count = var.n
  name  = "d${count.index}.example"
}

# dns_record, A
resource "maas_dns_record" "it" {
  count = var.n
  type  = "A"
  fqdn  = "a${count.index}.maas"
  data  = cidrhost("10.20.128.0/17", count.index)
}

# dns_record, TXT
resource "maas_dns_record" "it" {
  count = var.n
  type  = "TXT"
  fqdn  = "t${count.index}.maas"
  data  = "text"
}

# fabric
resource "maas_fabric" "it" {
  count = var.n
  name  = "f${count.index}"
}

# instance
resource "maas_instance" "it" {
  count = var.n
  allocate_params { system_id = local.machines[count.index] }
}

# interface_bond
resource "maas_interface_bond" "it" {
  count   = var.n
  machine = local.machines[count.index]
  name    = "bond0"
  parents = ["eth1", "eth2"]
}

# interface_bridge
resource "maas_interface_bridge" "it" {
  count   = var.n
  machine = local.machines[count.index]
  parent  = "eth1"
}

# interface_link
resource "maas_interface_link" "it" {
  count             = var.n
  machine           = local.machines[count.index]
  network_interface = "eth1"
  subnet            = "10.20.0.0/16"
  mode              = "STATIC"
  ip_address        = cidrhost("10.20.128.0/17", count.index)
}

# interface_physical
resource "maas_interface_physical" "it" {
  count       = var.n
  machine     = local.machines[count.index]
  mac_address = local.new_macs[count.index]
  name        = "data0"
}

# interface_vlan, on one host
resource "maas_interface_vlan" "it" {
  count   = var.n
  machine = local.machines[0]
  parent  = "eth1"
  vid     = 1000 + count.index
}

# ip_address, given
resource "maas_ip_address" "it" {
  count      = var.n
  ip_address = cidrhost("10.20.128.0/17", count.index)
}

# ip_address, next free
resource "maas_ip_address" "it" {
  count  = var.n
  subnet = "10.20.0.0/16"
}

# iprange, given
resource "maas_iprange" "it" {
  count    = var.n
  subnet   = "10.20.0.0/16"
  start_ip = cidrhost("10.20.128.0/17", 4 * count.index)
  end_ip   = cidrhost("10.20.128.0/17", 4 * count.index + 3)
}

# iprange, by size
resource "maas_iprange" "it" {
  count  = var.n
  subnet = "10.20.0.0/16"
  size   = 4
}

# logical_volume and volume_group
resource "maas_volume_group" "it" {
  count         = var.n
  machine       = local.machines[count.index]
  name          = "data"
  block_devices = ["sdb"]
}
resource "maas_logical_volume" "it" {
  count          = var.n
  machine        = local.machines[count.index]
  volume_group   = "data"
  name           = "one"
  size_gigabytes = 10
  depends_on     = [maas_volume_group.it]
}

# machine
resource "maas_machine" "it" {
  count           = var.n
  hostname        = "new-${count.index}"
  pxe_mac_address = local.new_macs[count.index]
}

# machine_lock
resource "maas_machine_lock" "it" {
  count   = var.n
  machine = local.machines[count.index]
}

# machine_network
resource "maas_machine_network" "it" {
  count     = var.n
  machine   = local.machines[count.index]
  ethernets = { eth1 = {}, eth2 = {} }
  bonds     = { bond0 = { interfaces = ["eth1", "eth2"], addresses = [cidrhost("10.20.128.0/17", count.index)] } }
}

# machine_storage
resource "maas_machine_storage" "it" {
  count   = var.n
  machine = local.machines[count.index]
  disks = {
    system = {
      match      = { name = "sdb" }
      partitions = [{ size = "1GB", fs_type = "fat32", mount_point = "/boot/efi" }, { fs_type = "xfs", mount_point = "/" }]
    }
  }
}

# network_interface_tag
resource "maas_network_interface_tag" "it" {
  count        = var.n
  machine      = local.machines[count.index]
  interface_id = local.nics[count.index]
  tags         = ["fast"]
}

# node_script
resource "maas_node_script" "it" {
  count  = var.n
  name   = "script-${count.index}"
  script = base64encode("#!/bin/sh\n")
}

# package_repository
resource "maas_package_repository" "it" {
  count = var.n
  name  = "repository-${count.index}"
  url   = "http://mirror.example/${count.index}"
}

# power
resource "maas_power" "it" {
  count      = var.n
  machine    = local.machines[count.index]
  power_type = "ipmi"
  address    = "10.253.${floor(count.index / 50)}.${count.index % 50 + 1}"
}

# raid
resource "maas_raid" "it" {
  count         = var.n
  machine       = local.machines[count.index]
  name          = "md0"
  level         = "1"
  block_devices = ["sdb", "sdc"]
}

# reserved_ip
resource "maas_reserved_ip" "it" {
  count       = var.n
  ip          = cidrhost("10.20.128.0/17", count.index)
  mac_address = local.new_macs[count.index]
}

# resource_pool
resource "maas_resource_pool" "it" {
  count = var.n
  name  = "pool-${count.index}"
}

# space
resource "maas_space" "it" {
  count = var.n
  name  = "s${count.index}"
}

# ssh_keys
resource "maas_ssh_keys" "it" {
  count = var.n
  keys  = [format("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK4L7J6dM8VjVL1hLIpgEIQDJPxbl4bOChi2lrME%04d", count.index)]
}

# ssl_key
resource "maas_ssl_key" "it" {
  count = var.n
  key   = <<-PEM
    -----BEGIN CERTIFICATE-----
    MIIBNjCB6aADAgECAhQkEU6nZ7AR65/dToGsp7FXhj6LRjAFBgMrZXAwEDEOMAwG
    A1UEAwwFd2lucm0wIBcNMjYxMjI5MjExMDA1WhgPMjEyNjEyMDUyMTEwMDVaMBAx
    DjAMBgNVBAMMBXdpbnJtMCowBQYDK2VwAyEAep19dVI01kTEqzEkG3ncJhAqt5zj
    RF8sDNetwyhkwBejUzBRMB0GA1UdDgQWBBSwMFtVhqzl/PucU5MyRFK0TwXEOjAf
    BgNVHSMEGDAWgBSwMFtVhqzl/PucU5MyRFK0TwXEOjAPBgNVHRMBAf8EBTADAQH/
    MAUGAytlcANBANipAPwkpsVcyzKIedA8aLZYtSpUsWwa4MNxoKVsAV6zRdjwPKni
    FND+R4QLdtMOJljpz5R/93aa1jca4${format("%04d", count.index)}g4=
    -----END CERTIFICATE-----
  PEM
}

# static_route
resource "maas_static_route" "it" {
  count       = var.n
  source      = "10.20.0.0/16"
  destination = "10.250.0.0/24"
  gateway_ip  = cidrhost("10.20.128.0/17", count.index)
}

# subnet
resource "maas_subnet" "it" {
  count = var.n
  cidr  = cidrsubnet("10.64.0.0/12", 12, count.index)
}

# tag
resource "maas_tag" "it" {
  count    = var.n
  name     = "tag-${count.index}"
  machines = [local.machines[count.index]]
}

# user
resource "maas_user" "it" {
  count       = var.n
  name        = "user-${count.index}"
  email       = "user-${count.index}@example.com"
  password_wo = "secret"
}

# vlan
resource "maas_vlan" "it" {
  count  = var.n
  fabric = "fabric-0"
  vid    = 1000 + count.index
}

# vlan_dhcp
resource "maas_vlan_dhcp" "it" {
  count      = var.n
  fabric     = 0
  vlan       = 1000 + count.index
  relay_vlan = local.untagged
  ip_ranges  = [local.ranges[count.index]]
}

# vm_host
resource "maas_vm_host" "it" {
  count         = var.n
  type          = "virsh"
  name          = "hypervisor-${count.index}"
  power_address = "qemu+ssh://10.253.${floor(count.index / 50)}.${count.index % 50 + 1}/system"
}

# vm_host_machine
resource "maas_vm_host" "it" {
  count                 = 5
  type                  = "virsh"
  power_address         = "qemu+ssh://10.253.0.${count.index + 1}/system"
  cpu_over_commit_ratio = 10
}
resource "maas_vm_host_machine" "it" {
  count    = var.n
  vm_host  = maas_vm_host.it[count.index % 5].id
  hostname = "vm-${count.index}"
  cores    = 1
  memory   = 1024
  storage_disks { size_gigabytes = 5 }
}

# zone
resource "maas_zone" "it" {
  count = var.n
  name  = "z${count.index}"
}
