resource "maas_tag" "gpu" {
  name        = "gpu"
  kernel_opts = "intel_iommu=on"
  machines    = ["node-0001", "node-0002"]
}
