data "maas_resource_pool" "default" {
  name = "default"
}

output "pool_id" {
  value = data.maas_resource_pool.default.id
}
