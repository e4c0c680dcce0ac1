data "maas_rack_controller" "primary" {
  hostname = "rack-1"
}

output "rack_id" {
  value = data.maas_rack_controller.primary.id
}
