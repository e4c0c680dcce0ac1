data "maas_devices" "all" {}

data "maas_device" "each" {
  for_each = toset(data.maas_devices.all.devices[*].hostname)

  hostname = each.key
}

output "addresses" {
  value = { for name, device in data.maas_device.each : name => device.ip_addresses }
}
