resource "maas_space" "storage" {
  name = "storage"
}
