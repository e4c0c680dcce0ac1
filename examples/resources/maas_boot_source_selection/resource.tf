data "maas_boot_source" "main" {}

resource "maas_boot_source_selection" "focal" {
  boot_source = data.maas_boot_source.main.id
  os          = "ubuntu"
  release     = "focal"
  arches      = ["amd64", "arm64"]
}

resource "maas_instance" "legacy" {
  deploy_params {
    distro_series = maas_boot_source_selection.focal.release
  }
}
