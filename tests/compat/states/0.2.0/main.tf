# Every resource type, in the ways that leave something in private state: references by name,
# objects that were found rather than made, write-only values, and what a release must put back.

resource "maas_boot_source" "main" {
  url = "http://images.maas.io/ephemeral-v3/stable/"
}

resource "maas_boot_source_selection" "focal" {
  boot_source = maas_boot_source.main.id
  os          = "ubuntu"
  release     = "focal"
  arches      = ["amd64"]
}

# The content reads as a form, so that the recording can replay its upload.
resource "terraform_data" "image" {
  provisioner "local-exec" {
    command = "printf image=gold > gold.tgz"
  }
}

resource "maas_boot_resource" "gold" {
  name         = "custom/gold"
  architecture = "amd64"
  file         = "gold.tgz"
  sha256       = sha256("image=gold")
  depends_on   = [terraform_data.image]
}

resource "maas_api_key" "main" {
  name = "main"
}

resource "maas_configuration" "ntp" {
  key   = "ntp_servers"
  value = "a.example, b.example"
}

resource "maas_license_key" "main" {
  distro_series  = "win2019"
  license_key_wo = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"
}

resource "maas_ssh_keys" "listed" {
  keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA1uQHnjZwPr03wAci9YkdKLDigR3BFLEpIVEjrczjYF main"]
}

resource "maas_ssh_keys" "imported" {
  keysource = "gh:alice"
}

resource "maas_ssl_key" "main" {
  key = <<-PEM
    -----BEGIN CERTIFICATE-----
    MIIBNjCB6aADAgECAhQkEU6nZ7AR65/dToGsp7FXhj6LRjAFBgMrZXAwEDEOMAwG
    A1UEAwwFd2lucm0wIBcNMjYxMjI5MjExMDA1WhgPMjEyNjEyMDUyMTEwMDVaMBAx
    DjAMBgNVBAMMBXdpbnJtMCowBQYDK2VwAyEAep19dVI01kTEqzEkG3ncJhAqt5zj
    RF8sDNetwyhkwBejUzBRMB0GA1UdDgQWBBSwMFtVhqzl/PucU5MyRFK0TwXEOjAf
    BgNVHSMEGDAWgBSwMFtVhqzl/PucU5MyRFK0TwXEOjAPBgNVHRMBAf8EBTADAQH/
    MAUGAytlcANBANipAPwkpsVcyzKIedA8aLZYtSpUsWwa4MNxoKVsAV6zRdjwPKni
    FND+R4QLdtMOJljpz5R/93aa1jca4IrwVg4=
    -----END CERTIFICATE-----
  PEM
}

resource "maas_user" "main" {
  name                = "main"
  email               = "main@example.com"
  password_wo         = "made-up"
  password_wo_version = 1
  transfer_to_user    = "admin"
}

resource "maas_space" "main" {
  name = "main"
}

resource "maas_fabric" "main" {
  name            = "main"
  description     = "MAAS never shows this again"
  keep_on_destroy = true
}

resource "maas_vlan" "untagged" {
  fabric = maas_fabric.main.id
  vid    = 0
  mtu    = 9000
}

resource "maas_vlan" "hosts" {
  fabric = maas_fabric.main.name
  vid    = 100
  space  = maas_space.main.name
}

resource "maas_subnet" "hosts" {
  cidr        = "10.1.0.0/24"
  vlan        = maas_vlan.hosts.id
  gateway_ip  = "10.1.0.1"
  dns_servers = ["10.1.0.2"]

  ip_ranges {
    type     = "reserved"
    start_ip = "10.1.0.2"
    end_ip   = "10.1.0.9"
  }
}

resource "maas_iprange" "dynamic" {
  subnet   = maas_subnet.hosts.cidr
  type     = "dynamic"
  start_ip = "10.1.0.200"
  end_ip   = "10.1.0.250"
}

resource "maas_iprange" "sized" {
  subnet = "10.20.0.0/16"
  size   = 3
}

resource "maas_vlan_dhcp" "hosts" {
  fabric                  = maas_fabric.main.id
  vlan                    = maas_vlan.hosts.vid
  primary_rack_controller = "rack-1"
  ip_ranges               = [maas_iprange.dynamic.id]
}

resource "maas_static_route" "seeded" {
  source      = maas_subnet.hosts.cidr
  destination = "10.20.0.0/16"
  gateway_ip  = "10.1.0.1"
}

resource "maas_reserved_ip" "printer" {
  subnet      = maas_subnet.hosts.id
  ip          = "10.1.0.30"
  mac_address = "52:54:00:dd:00:02"
}

resource "maas_ip_address" "vip" {
  subnet     = maas_subnet.hosts.cidr
  ip_address = "10.1.0.40"
}

resource "maas_dhcp_snippet" "leases" {
  name   = "leases"
  subnet = maas_subnet.hosts.cidr
  value  = "default-lease-time 600;\n"
}

resource "maas_dns_domain" "main" {
  name = "main.example"
  ttl  = 600
}

resource "maas_dns_record" "address" {
  type   = "A"
  name   = "api"
  domain = maas_dns_domain.main.name
  data   = maas_interface_link.static.ip_address
}

resource "maas_dns_record" "alias" {
  type = "CNAME"
  fqdn = "www.${maas_dns_domain.main.name}"
  data = "api"
}

resource "maas_node_script" "check" {
  script = base64encode(<<-END
    #!/bin/sh
    # --- Start MAAS 1.0 script metadata ---
    # name: check
    # destructive: true
    # tags: [nightly]
    # --- End MAAS 1.0 script metadata ---
  END
  )
}

resource "maas_package_repository" "tools" {
  name       = "tools"
  url        = "http://mirror.example/tools"
  components = ["main"]
}

resource "maas_package_repository" "mirror" {
  name = "main_archive"
  url  = "http://mirror.example/ubuntu"
  key  = "a public key"
}

resource "maas_zone" "main" {
  name = "main"
}

resource "maas_resource_pool" "main" {
  name        = "main"
  description = "Has a description"
}

resource "maas_tag" "members" {
  name     = "members"
  machines = ["node-0003", maas_machine.commissioned.id]
}

resource "maas_device" "switch" {
  hostname = "switch"

  network_interfaces {
    mac_address = "52:54:00:dd:00:01"
  }
}

resource "maas_machine" "commissioned" {
  hostname                  = "commissioned"
  zone                      = maas_zone.main.name
  pool                      = maas_resource_pool.main.name
  pxe_mac_address           = "52-54-00-AA-00-01"
  mac_addresses             = ["52:54:00:aa:00:02", "52:54:00:aa:00:03"]
  tags                      = ["own"]
  power_type                = "ipmi"
  power_parameters          = jsonencode({ power_address = "192.0.2.10", power_user = "operator" })
  power_password_wo         = "made-up"
  power_password_wo_version = 1

  timeouts {
    create = "5m"
  }
}

resource "maas_machine" "running" {
  hostname        = "running"
  pxe_mac_address = "52:54:00:bb:00:01"
  deployed        = true
  keep_on_destroy = true
}

resource "maas_power" "running" {
  machine             = maas_machine.running.hostname
  power_type          = "ipmi"
  address             = "192.0.2.11"
  username            = "operator"
  password_wo         = "made-up"
  password_wo_version = 1
}

resource "maas_machine_lock" "running" {
  machine = maas_power.running.machine
}

resource "maas_interface_physical" "found" {
  machine     = maas_machine.commissioned.hostname
  mac_address = "52:54:00:aa:00:02"
  vlan        = maas_vlan.untagged.id
}

resource "maas_interface_physical" "made" {
  machine     = maas_machine.commissioned.id
  mac_address = "52:54:00:aa:00:04"
  name        = "data0"
  vlan        = maas_vlan.untagged.id
}

resource "maas_interface_bond" "main" {
  machine   = maas_machine.commissioned.id
  name      = "bond0"
  parents   = [maas_interface_physical.found.mac_address, maas_interface_physical.made.name]
  bond_mode = "802.3ad"
}

resource "maas_interface_vlan" "hosts" {
  machine = maas_machine.commissioned.id
  parent  = maas_interface_bond.main.name
  vid     = maas_vlan.hosts.vid
}

resource "maas_interface_bridge" "hosts" {
  machine = maas_machine.commissioned.id
  name    = "br0"
  parent  = maas_interface_vlan.hosts.id
}

resource "maas_interface_link" "static" {
  machine           = maas_machine.commissioned.id
  network_interface = maas_interface_bridge.hosts.name
  subnet            = maas_subnet.hosts.cidr
  mode              = "STATIC"
  ip_address        = "10.1.0.20"
}

resource "maas_interface_link" "found" {
  machine           = "node-0003"
  network_interface = "eth0"
  subnet            = "10.20.0.0/16"
}

resource "maas_machine_network" "whole" {
  machine = "node-0002"

  ethernets = {
    pxe   = { match = { boot = true }, auto = ["10.20.0.0/16"] }
    fast0 = { match = { name = "eth1" } }
    fast1 = { match = { name = "eth2" } }
  }
  bonds   = { bond0 = { interfaces = ["fast0", "fast1"], mode = "802.3ad" } }
  bridges = { br0 = { interfaces = ["bond0"], addresses = ["10.20.9.30"] } }
}

resource "maas_network_interface_tag" "uplink" {
  device       = maas_device.switch.hostname
  interface_id = one(maas_device.switch.network_interfaces).id
  tags         = ["uplink"]
}

resource "maas_block_device" "boot" {
  for_each = toset(["sda", "sdb"])

  machine        = "node-0002"
  name           = each.key
  size_gigabytes = 100

  partitions {
    size_gigabytes = 1
    bootable       = true
    fs_type        = "fat32"
    mount_point    = each.key == "sda" ? "/boot/efi" : null
  }
  partitions {
    size_gigabytes = 90
  }
}

resource "maas_block_device_tag" "first" {
  machine         = "node-0002"
  block_device_id = maas_block_device.boot["sda"].id
  tags            = ["first"]
}

resource "maas_raid" "system" {
  machine    = "node-0002"
  name       = "md0"
  level      = "1"
  partitions = [for disk in maas_block_device.boot : disk.partitions[1].id]
}

resource "maas_volume_group" "system" {
  machine       = "node-0002"
  name          = "system"
  block_devices = [maas_raid.system.block_device_id]
}

resource "maas_logical_volume" "root" {
  machine        = "node-0002"
  volume_group   = maas_volume_group.system.id
  name           = "root"
  size_gigabytes = 40
  fs_type        = "ext4"
  mount_point    = "/"
}

resource "maas_instance" "web" {
  hostname    = "web"
  domain      = maas_dns_domain.main.name
  tags_to_add = ["web"]
  on_failure  = "keep"

  allocate_params {
    hostname = "node-0001"
  }

  deploy_params {
    distro_series        = "noble"
    user_data_wo         = "#cloud-config\n"
    user_data_wo_version = 1
  }

  network_interfaces {
    subnet_cidr = "10.20.0.0/16"
    ip_address  = "10.20.1.10"
  }

  reinstall {
    trigger = "1"
  }

  release_params {
    comment = "Done with it"
  }
}

resource "maas_vm_host" "kvm" {
  type                  = "virsh"
  name                  = "kvm"
  power_address         = "qemu+ssh://ubuntu@192.0.2.5/system"
  power_pass_wo         = "made-up"
  cpu_over_commit_ratio = 1.5
}

resource "maas_vm_host_machine" "guest" {
  vm_host  = maas_vm_host.kvm.id
  hostname = "guest"
  cores    = 2

  storage_disks {
    size_gigabytes = 20
  }
}

resource "maas_machine_storage" "whole" {
  machine = maas_machine.commissioned.id

  disks = {
    system = {
      match = { tags = ["ssd"], pick = "smallest" }
      count = 2
      partitions = [
        { size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
        { name = "root" },
      ]
    }
  }
  raids = { md0 = { level = 1, members = ["system.root"], fs_type = "ext4", mount_point = "/" } }
}
