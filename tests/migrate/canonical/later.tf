# The types and arguments that canonical/maas gained after v2.4.0.

resource "maas_zone" "full" {
  name        = "full"
  description = "Has a description"
}

resource "maas_zone" "bare" {
  name = "bare"
}

resource "maas_vlan_dhcp" "racks" {
  fabric                    = maas_fabric.main.id
  vlan                      = maas_vlan.by_id.vid
  primary_rack_controller   = data.maas_rack_controller.first.id
  secondary_rack_controller = data.maas_rack_controller.second.id
  ip_ranges                 = [maas_subnet_ip_range.by_id.id]
}

resource "maas_vlan_dhcp" "relayed" {
  fabric     = maas_fabric.main.id
  vlan       = maas_vlan.by_name.vid
  relay_vlan = maas_vlan.by_id.id
  subnets    = [maas_subnet.by_name.id]

  depends_on = [maas_vlan_dhcp.racks]
}

resource "maas_static_route" "by_name" {
  source      = maas_subnet.by_id.name
  destination = data.maas_subnet.seeded.name
  gateway_ip  = "10.1.0.1"
  metric      = 5
}

resource "maas_machine" "scripted" {
  pxe_mac_address  = "52:54:00:bb:00:01"
  power_type       = "ipmi"
  power_parameters = jsonencode({ power_address = "192.0.2.11" })
  skip_bmc_config  = true
  testing_scripts  = ["none"]
}

resource "maas_instance" "released_with_care" {
  allocate_params {
    hostname     = "node-0004"
    architecture = "amd64/generic"
  }

  release_params {
    comment     = "Done with it"
    erase       = true
    quick_erase = true
  }

  timeouts {
    delete = "10m"
  }
}

resource "maas_network_interface_link" "device" {
  device            = maas_device.full.id
  network_interface = one(maas_device.full.network_interfaces).id
  subnet            = data.maas_subnet.seeded.cidr
  mode              = "STATIC"
  ip_address        = "10.20.0.60"
}

resource "maas_network_interface_tag" "by_name" {
  machine      = "node-0003"
  interface_id = data.maas_network_interface_physical.boot.id
  tags         = ["boot", "slow"]
}

resource "maas_network_interface_tag" "device" {
  device       = maas_device.full.hostname
  interface_id = one(maas_device.full.network_interfaces).id
  tags         = ["uplink"]
}

resource "maas_block_device" "member" {
  count = 3

  machine        = maas_machine.scripted.id
  name           = "member${count.index}"
  id_path        = "/dev/member${count.index}"
  size_gigabytes = 20
}

resource "maas_block_device" "split" {
  machine        = maas_machine.scripted.id
  name           = "split"
  id_path        = "/dev/split"
  size_gigabytes = 50

  partitions {
    size_gigabytes = 20
  }
  partitions {
    size_gigabytes = 20
  }
}

resource "maas_block_device_tag" "by_name" {
  machine         = maas_machine.scripted.hostname
  block_device_id = maas_block_device.split.id
  tags            = ["shared"]
}

resource "maas_raid" "mirror" {
  machine       = maas_machine.scripted.id
  name          = "md0"
  level         = "1"
  block_devices = [maas_block_device.member[0].id]
  partitions    = [maas_block_device.split.partitions[0].id]
  spare_devices = [maas_block_device.member[1].id]
  fs_type       = "ext4"
  mount_point   = "/srv"
}

resource "maas_volume_group" "data" {
  machine       = maas_machine.scripted.id
  name          = "data"
  block_devices = [maas_block_device.member[2].id]
  partitions    = [maas_block_device.split.partitions[1].id]
}

resource "maas_logical_volume" "formatted" {
  machine        = maas_machine.scripted.id
  volume_group   = maas_volume_group.data.id
  name           = "home"
  size_gigabytes = 10
  fs_type        = "xfs"
  mount_point    = "/home"
  mount_options  = "noatime"
}

resource "maas_logical_volume" "bare" {
  machine        = maas_machine.scripted.id
  volume_group   = maas_volume_group.data.id
  name           = "scratch"
  size_gigabytes = 5
}

data "maas_rack_controller" "second" {
  hostname = "rack-2"
}

data "maas_rack_controllers" "all" {}

data "maas_machines" "all" {}

data "maas_devices" "all" {}

data "maas_zone" "default" {
  name = "default"
}
