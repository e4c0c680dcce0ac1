# Every type of canonical/maas v2.4.0 that this provider has. Most come twice: once with every
# argument and references by id, and once with few arguments and references by name.

resource "maas_space" "main" {
  name = "main"
}

resource "maas_fabric" "main" {
  name = "main"
}

resource "maas_vlan" "by_id" {
  fabric = maas_fabric.main.id
  vid    = 100
  name   = "hosts"
  mtu    = 9000
  space  = maas_space.main.name
}

resource "maas_vlan" "by_name" {
  fabric = maas_fabric.main.name
  vid    = 200
}

resource "maas_subnet" "by_id" {
  cidr        = "10.1.0.0/24"
  name        = "hosts"
  fabric      = maas_fabric.main.id
  vlan        = maas_vlan.by_id.id
  gateway_ip  = "10.1.0.1"
  dns_servers = ["10.1.0.3", "10.1.0.2"]
  allow_proxy = false
  rdns_mode   = 1
}

resource "maas_subnet" "by_name" {
  cidr   = "10.2.0.0/24"
  fabric = maas_fabric.main.name
  vlan   = maas_vlan.by_name.vid

  ip_ranges {
    type     = "reserved"
    start_ip = "10.2.0.200"
    end_ip   = "10.2.0.210"
    comment  = "switches"
  }
  ip_ranges {
    type     = "dynamic"
    start_ip = "10.2.0.220"
    end_ip   = "10.2.0.250"
  }
}

resource "maas_subnet" "bare" {
  cidr = "2001:db8:3::/64"
}

resource "maas_subnet_ip_range" "by_id" {
  subnet   = maas_subnet.by_id.id
  type     = "dynamic"
  start_ip = "10.1.0.200"
  end_ip   = "10.1.0.250"
  comment  = "enlistment"
}

resource "maas_subnet_ip_range" "by_name" {
  subnet   = maas_subnet.by_id.cidr
  type     = "reserved"
  start_ip = "10.1.0.2"
  end_ip   = "10.1.0.9"
}

resource "maas_dns_domain" "full" {
  name          = "full.example"
  ttl           = 600
  authoritative = true
}

resource "maas_dns_domain" "bare" {
  name = "bare.example"
}

resource "maas_dns_record" "by_id" {
  type   = "A/AAAA"
  name   = "api"
  domain = maas_dns_domain.full.id
  data   = "${cidrhost(maas_subnet.by_id.cidr, 51)} ${cidrhost(maas_subnet.by_id.cidr, 50)}"
  ttl    = 60
}

resource "maas_dns_record" "by_name" {
  type   = "TXT"
  name   = "note"
  domain = maas_dns_domain.full.name
  data   = "two words"
}

resource "maas_dns_record" "by_fqdn" {
  type = "CNAME"
  fqdn = "www.${maas_dns_domain.full.name}"
  data = "api"
}

resource "maas_resource_pool" "full" {
  name        = "full"
  description = "Has a description"
}

resource "maas_resource_pool" "bare" {
  name = "bare"
}

resource "maas_machine" "full" {
  hostname        = "full"
  domain          = maas_dns_domain.full.name
  zone            = "zone-b"
  pool            = maas_resource_pool.full.name
  pxe_mac_address = "52:54:00:aa:00:01"
  power_type      = "ipmi"
  power_parameters = jsonencode({
    power_address = "192.0.2.10"
    power_user    = "operator"
    power_pass    = "made-up"
  })

  timeouts {
    create = "5m"
  }
}

resource "maas_tag" "members" {
  name     = "members"
  comment  = "By id, hostname and FQDN"
  machines = [maas_machine.full.id, "node-0002", "node-0003.maas"]
}

resource "maas_tag" "bare" {
  name        = "bare"
  kernel_opts = "console=ttyS0"
}

resource "maas_device" "full" {
  hostname    = "switch"
  description = "Top of rack"
  domain      = maas_dns_domain.full.name
  zone        = "default"

  network_interfaces {
    mac_address = "52:54:00:dd:00:01"
  }
}

# The interfaces of a machine that stays Ready, by id.

resource "maas_network_interface_physical" "by_id" {
  machine     = maas_machine.full.id
  mac_address = "52:54:00:aa:00:02"
  name        = "data0"
  vlan        = data.maas_vlan.untagged.id
  mtu         = 9000
  tags        = ["fast"]
}

resource "maas_network_interface_vlan" "by_id" {
  machine   = maas_machine.full.id
  parent    = maas_network_interface_physical.by_id.name
  fabric    = maas_fabric.main.id
  vlan      = maas_vlan.by_id.id
  mtu       = 9000
  accept_ra = true
  tags      = ["hosts"]
}

resource "maas_network_interface_bridge" "by_id" {
  machine     = maas_machine.full.id
  name        = "br0"
  parent      = "${maas_network_interface_vlan.by_id.parent}.100"
  vlan        = maas_vlan.by_id.id
  bridge_type = "standard"
  bridge_stp  = true
  bridge_fd   = 4
}

resource "maas_network_interface_link" "by_id" {
  machine           = maas_machine.full.id
  network_interface = maas_network_interface_bridge.by_id.id
  subnet            = maas_subnet.by_id.id
  mode              = "STATIC"
  ip_address        = "10.1.0.20"
  default_gateway   = true
}

resource "maas_block_device" "by_id" {
  machine        = maas_machine.full.id
  name           = "vdc"
  id_path        = "/dev/vdc"
  size_gigabytes = 40
  tags           = ["ssd"]

  partitions {
    size_gigabytes = 10
    fs_type        = "ext4"
    label          = "logs"
    mount_point    = "/var/log"
    mount_options  = "noatime"
  }
  partitions {
    size_gigabytes = 20
  }
}

# The interfaces of a machine that is then deployed, by name.

resource "maas_network_interface_physical" "by_name" {
  machine     = "node-0001"
  mac_address = "52:54:01:00:01:01"
  vlan        = data.maas_vlan.untagged.id
}

resource "maas_network_interface_physical" "by_fqdn" {
  machine     = "node-0001.maas"
  mac_address = "52:54:01:00:01:02"
  vlan        = data.maas_vlan.untagged.id
}

resource "maas_network_interface_bond" "by_name" {
  machine               = "node-0001"
  name                  = "bond0"
  parents               = [maas_network_interface_physical.by_name.name, maas_network_interface_physical.by_fqdn.name]
  vlan                  = data.maas_vlan.untagged.id
  bond_mode             = "802.3ad"
  bond_lacp_rate        = "fast"
  bond_xmit_hash_policy = "layer3+4"
  bond_miimon           = 100
}

resource "maas_network_interface_vlan" "by_name" {
  machine = "node-0001"
  parent  = maas_network_interface_bond.by_name.name
  fabric  = maas_fabric.main.name
  vlan    = maas_vlan.by_name.id
}

resource "maas_network_interface_link" "by_name" {
  machine           = "node-0001"
  network_interface = "${maas_network_interface_vlan.by_name.parent}.200"
  subnet            = maas_subnet.by_name.cidr
}

resource "maas_network_interface_link" "by_mac" {
  machine           = "52:54:01:00:03:00"
  network_interface = "52:54:01:00:03:01"
  subnet            = data.maas_subnet.seeded.cidr
  mode              = "DHCP"
}

resource "maas_block_device" "by_name" {
  machine        = "node-0001"
  name           = "vdc"
  model          = "made-up"
  serial         = "0001"
  size_gigabytes = 30
}

resource "maas_instance" "by_name" {
  allocate_params {
    hostname = "node-0001"
  }

  depends_on = [maas_network_interface_link.by_name, maas_block_device.by_name]
}

resource "maas_instance" "full" {
  allocate_params {
    system_id     = data.maas_machine.spare.id
    min_cpu_count = 2
    min_memory    = 1024
    zone          = "zone-b"
    pool          = "default"
    tags          = [maas_tag.members.name]
  }

  deploy_params {
    distro_series = "jammy"
    user_data     = "#cloud-config\npackages: [tmux]\n"
  }

  network_interfaces {
    name        = "eth0"
    subnet_cidr = data.maas_subnet.seeded.cidr
    ip_address  = "10.20.0.50"
  }
  network_interfaces {
    name        = "eth1"
    subnet_cidr = data.maas_subnet.seeded.cidr
  }
  network_interfaces {
    name = "eth2"
  }
}

data "maas_fabric" "main" {
  name = maas_fabric.main.name
}

data "maas_vlan" "untagged" {
  fabric = data.maas_fabric.main.id
  vlan   = 0
}

data "maas_subnet" "seeded" {
  cidr = "10.20.0.0/16"
}

data "maas_machine" "spare" {
  hostname = "node-0002"
}

data "maas_machine" "ready" {
  pxe_mac_address = "52:54:01:00:03:00"
}

data "maas_network_interface_physical" "boot" {
  machine = data.maas_machine.ready.id
  name    = "eth0"
}

data "maas_device" "switch" {
  hostname = maas_device.full.hostname
}

data "maas_rack_controller" "first" {
  hostname = "rack-1"
}

data "maas_resource_pool" "default" {
  name = "default"
}
