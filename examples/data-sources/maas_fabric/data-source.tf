data "maas_fabric" "first" {
  name = "fabric-0"
}
