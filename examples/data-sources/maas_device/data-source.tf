data "maas_devices" "all" {}

data "maas_device" "each" {
  for_each = toset(data.maas_devices.all.devices[*].hostname)

  hostname = each.key
}
