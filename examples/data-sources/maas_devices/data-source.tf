data "maas_devices" "all" {}

output "hostnames" {
  value = data.maas_devices.all.devices[*].hostname
}
