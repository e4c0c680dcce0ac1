data "maas_rack_controllers" "all" {}

output "racks" {
  value = data.maas_rack_controllers.all.controllers[*].hostname
}
