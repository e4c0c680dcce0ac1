resource "maas_device" "switch" {
  hostname    = "switch-1"
  description = "Top of rack 1"

  network_interfaces {
    mac_address = "52:54:00:5e:00:01"
  }
}
