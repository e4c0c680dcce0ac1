resource "maas_resource_pool" "storage" {
  name        = "storage"
  description = "Kept for the Ceph cluster"
}
