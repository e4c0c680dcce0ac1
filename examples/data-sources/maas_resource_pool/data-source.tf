data "maas_resource_pool" "default" {
  name = "default"
}
