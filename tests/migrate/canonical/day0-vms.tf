resource "maas_zone" "vms" {
  name = "vms"
}

resource "maas_resource_pool" "vms" {
  name = "vms"
}

resource "maas_dns_domain" "vms" {
  name = "vms.example"
}

resource "maas_vm_host" "virsh" {
  type                     = "virsh"
  name                     = "kvm"
  power_address            = "qemu+ssh://ubuntu@192.0.2.5/system"
  power_user               = "ubuntu"
  power_pass               = "made-up"
  zone                     = maas_zone.vms.name
  pool                     = maas_resource_pool.vms.name
  tags                     = ["kvm"]
  cpu_over_commit_ratio    = 1.1
  memory_over_commit_ratio = 2
  default_macvlan_mode     = "vepa"
}

resource "maas_vm_host" "lxd" {
  type          = "lxd"
  name          = "lxd"
  power_address = "192.0.2.6:8443"
  project       = "guests"
  password      = "made-up"
}

# The certificate that MAAS made for the host above saves having a private key in this file.
resource "maas_vm_host" "trusted" {
  type          = "lxd"
  power_address = "192.0.2.7:8443"
  certificate   = maas_vm_host.lxd.certificate
  key           = maas_vm_host.lxd.key
}

resource "maas_vm_host_machine" "nested" {
  vm_host  = maas_vm_host.virsh.name
  hostname = "nested"
  domain   = maas_dns_domain.vms.name
  zone     = maas_zone.vms.name
  pool     = maas_resource_pool.vms.name
  cores    = 4
  memory   = 8192

  storage_disks {
    size_gigabytes = 60
    pool           = "default"
  }

  storage_disks {
    size_gigabytes = 10
  }
}

resource "maas_vm_host" "installed" {
  type    = "lxd"
  machine = maas_vm_host_machine.nested.id

  deploy_params {
    distro_series  = "noble"
    hwe_kernel     = "ga-24.04"
    enable_hw_sync = true
    user_data      = "#cloud-config\n"
  }
}

# A VM that names its NICs needs DHCP on one of their VLANs.
resource "maas_subnet_ip_range" "vms" {
  subnet   = "10.20.0.0/16"
  type     = "dynamic"
  start_ip = "10.20.200.1"
  end_ip   = "10.20.200.99"
}

data "maas_rack_controller" "vms" {
  hostname = "rack-1"
}

resource "maas_vlan_dhcp" "vms" {
  fabric                  = 0
  vlan                    = 0
  primary_rack_controller = data.maas_rack_controller.vms.id
  ip_ranges               = [maas_subnet_ip_range.vms.id]
}

resource "maas_vm_host_machine" "pinned" {
  vm_host      = maas_vm_host.installed.id
  cores        = 2
  pinned_cores = 3

  network_interfaces {
    name        = "eth0"
    fabric      = "fabric-0"
    vlan        = "untagged"
    subnet_cidr = "10.20.0.0/16"
    ip_address  = "10.20.8.8"
  }

  depends_on = [maas_vlan_dhcp.vms]
}

data "maas_vm_host" "lxd" {
  name = maas_vm_host.lxd.name
}
