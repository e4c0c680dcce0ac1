resource "maas_boot_source" "main" {
  url              = var.image_server
  keyring_filename = var.keyring_filename
}

# Each ends when its images can be deployed.
resource "maas_boot_source_selection" "ubuntu" {
  for_each    = var.releases
  boot_source = maas_boot_source.main.id
  os          = "ubuntu"
  release     = each.key
  arches      = each.value

  timeouts {
    create = "2h"
    update = "2h"
  }
}

data "maas_subnet" "boot" {
  cidr = var.boot_cidr
}

data "maas_fabric" "boot" {
  name = data.maas_subnet.boot.fabric
}

resource "maas_iprange" "dynamic" {
  subnet   = data.maas_subnet.boot.id
  type     = "dynamic"
  start_ip = cidrhost(var.boot_cidr, var.dynamic_range[0])
  end_ip   = cidrhost(var.boot_cidr, var.dynamic_range[1])
}

resource "maas_vlan_dhcp" "boot" {
  fabric                  = data.maas_fabric.boot.id
  vlan                    = data.maas_subnet.boot.vid
  primary_rack_controller = var.rack_controller
  ip_ranges               = [maas_iprange.dynamic.id]

  # A machine that boots before the images are there cannot enlist.
  depends_on = [maas_boot_source_selection.ubuntu]
}

resource "maas_configuration" "this" {
  for_each = var.settings
  key      = each.key
  value    = each.value

  # MAAS takes a default release only once it has the images.
  depends_on = [maas_boot_source_selection.ubuntu]
}

resource "maas_ssh_keys" "own" {
  count = length(var.ssh_keys) > 0 ? 1 : 0
  keys  = var.ssh_keys
}
