# Boot sources, selections and images. canonical/maas sends `keyring_data` in a form that MAAS
# ignores, so no state of its has that argument.

resource "maas_boot_source" "candidate" {
  url              = "http://images.maas.io/ephemeral-v3/candidate/"
  keyring_filename = "/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg"
}

data "maas_boot_source" "candidate" {
  depends_on = [maas_boot_source.candidate]
}

resource "maas_boot_source_selection" "full" {
  boot_source = maas_boot_source.candidate.id
  os          = "ubuntu"
  release     = "focal"
  arches      = ["amd64", "arm64"]
  subarches   = ["generic"]
  labels      = ["*"]

  timeouts {
    create = "10m"
    update = "10m"
    delete = "10m"
  }
}

resource "maas_boot_source_selection" "commissioning" {
  boot_source = data.maas_boot_source.candidate.id
  os          = "ubuntu"
  release     = "noble"
  arches      = ["amd64", "arm64", "s390x"]
}

data "maas_boot_source_selection" "full" {
  boot_source = maas_boot_source_selection.full.boot_source
  os          = maas_boot_source_selection.full.os
  release     = maas_boot_source_selection.full.release
}

data "maas_boot_resources" "full" {
  os      = maas_boot_source_selection.full.os
  release = maas_boot_source_selection.full.release
}
