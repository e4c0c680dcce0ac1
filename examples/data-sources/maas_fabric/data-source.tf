data "maas_fabric" "first" {
  name = "fabric-0"
}

output "fabric_id" {
  value = data.maas_fabric.first.id
}
