resource "maas_boot_resource" "gold" {
  name         = "custom/gold"
  title        = "Hardened Ubuntu"
  architecture = "amd64/generic"
  base_image   = "ubuntu/jammy"
  file         = "${path.module}/gold.tar.gz"
  sha256       = filesha256("${path.module}/gold.tar.gz")

  timeouts {
    create = "2h"
  }
}

resource "maas_instance" "web" {
  deploy_params {
    distro_series = maas_boot_resource.gold.distro_series
  }
}
